"""The pictures in a page's body, and making one mention of those that are the same."""

from collections import Counter
from collections.abc import Iterable, Iterator

from intently.sources.web.pages.furniture import is_a_placeholder, is_in_the_frame, is_small, why_furniture
from intently.sources.web.pages.outline import Box, Outline
from intently.sources.web.pages.page import Mention
from intently.sources.web.pages.surroundings import texts_around
from intently.sources.web.pages.variants import is_a_picture, variants_of

_MOST_TEXTS_OF_A_KIND = 4


def mentions_in(outline: Outline, base: str, targets: dict[Box, str]) -> Iterator[Mention]:
    """`targets` says where the outline's links lead."""
    for box in outline.pictures:
        urls = [url for url in variants_of(base, box.sources) if not is_a_placeholder(url)]
        target = targets.get(box.link, "") if box.link else ""
        texts = {} if is_in_the_frame(box) else texts_around(box, outline)
        is_a_thumbnail = bool(box.link and box.link.last - box.link.first == 1 and is_a_picture(target))
        if is_a_thumbnail:
            urls, target = [target, *([] if is_small(box) else urls)], ""
        if urls:
            furniture = why_furniture(box, is_described=is_a_thumbnail or any(texts.get("caption", ())))
            yield Mention(urls, texts, furniture, box.region == "article", is_a_thumbnail, target)
    for link, target in targets.items():
        if link.last - link.first != 1 and is_a_picture(target):
            furniture = why_furniture(link, is_described=True)
            yield Mention([target], texts_around(link, outline), furniture, is_linked=True)


def merged(mentions: list[Mention]) -> list[Mention]:
    """Two are the same if one's best URL is among the other's."""
    # What several pictures fall back on is a placeholder, or a button that enlarges them.
    pairs = {(each.urls[0], url) for each in mentions for url in each.urls[1:] if url != each.urls[0]}
    uses = Counter(url for _, url in pairs)
    better = {url: best for best, url in pairs if uses[url] == 1}
    groups: dict[str, list[Mention]] = {}
    for each in mentions:
        each.urls[1:] = [url for url in each.urls[1:] if uses[url] <= 1]
        groups.setdefault(better.get(each.urls[0], each.urls[0]), []).append(each)
    return [_one(best, group) for best, group in groups.items()]


def _one(best: str, group: list[Mention]) -> Mention:
    content = [each for each in group if not each.furniture] or group
    kinds = dict.fromkeys(kind for each in content for kind in each.texts)
    texts = {kind: _distinct(text for each in content for text in each.texts.get(kind, ())) for kind in kinds}
    return Mention(
        _distinct([best, *(url for each in group for url in each.urls)], 32),
        {kind: each for kind, each in texts.items() if each},
        content[0].furniture,
        any(each.is_featured for each in content),
        any(each.is_linked for each in content),
        min(each.leads_to for each in content),
    )


def _distinct(texts: Iterable[str], most: int = _MOST_TEXTS_OF_A_KIND) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))[:most]
