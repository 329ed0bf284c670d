"""What is typed in the search box: words, "quoted phrases" and -exclusions."""

import re
from dataclasses import dataclass

from intently.core.limits import MAX_QUERY_CHARS

_QUOTES = str.maketrans(dict.fromkeys("“”„«»＂", '"'))
# A quote opens only at the start of a word, so that the inches in 12" stay what they are.
_PART = re.compile(r'(-(?=["\w]))?(?:"([^"]*)"|(\S+))')


@dataclass(frozen=True, slots=True)
class Parsed:
    words: str  # all that is wanted, phrases too
    loose: str  # the words outside quotes
    phrases: tuple[str, ...]
    excluded: tuple[str, ...]


def parse(text: str) -> Parsed:
    """Any text is a valid query."""
    text = text[:MAX_QUERY_CHARS].encode(errors="replace").decode().translate(_QUOTES)
    words, loose, phrases, excluded = (list[str]() for _ in range(4))
    for minus, phrase, word in _PART.findall(text):
        part = phrase.strip() or word.strip('"')
        if part and minus:
            excluded.append(part)
        elif part:
            words.append(part)
            (phrases if phrase else loose).append(part)
    return Parsed(" ".join(words), " ".join(loose), tuple(phrases), tuple(excluded))
