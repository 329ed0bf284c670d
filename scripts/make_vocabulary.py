"""Derive the general vocabulary from WordNet 3.0 (Debian's wordnet-base), and embed it for the default model.

    python scripts/make_vocabulary.py

It takes the nouns for things that a picture can show, if they are common: the model's tokeniser has a token
for the whole word, or WordNet's own definitions use it. Words for people are ours, and few, since a guess
at who someone is can offend.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from sentencepiece import SentencePieceProcessor

from intently.encoding.checkpoint import Checkpoint
from intently.encoding.recipes import DEFAULT_MODEL, statistics_path
from intently.encoding.siglip import SiglipEncoder
from intently.encoding.vocabulary import FILE, THINGS, write_vocabulary
from wordnet import FOLDER, ancestry, senses, synsets, uses

PLAIN_WORDS = re.compile(r"[a-z]{3,}(_[a-z]{3,})?")
TAXON = re.compile("family|genus")
KINDS = {"animal", "artifact", "food", "object", "plant"}
# Words with the numbers of their senses: all that is a kind of these is taken, or is left out.
ALSO = {"sport": 1, "atmospheric_phenomenon": 1, "tract": 1, "gem": 2}
NEVER = {"drug": 1, "microorganism": 1, "particle": 2, "contraceptive": 1, "instrument_of_execution": 1}
NEVER |= {"instrument_of_punishment": 1, "cell": 2, "fungus_genus": 1}
TOPS = ["animal", "plant", "food"]  # WordNet files these apart from their kinds
OURS = """
man, woman, child, boy, girl, baby, couple, family, crowd, face, hand, eye, portrait, selfie, group photo,
wedding, party, concert, parade, meeting, ceremony, festival, race, dance, fireworks, fire, sunset,
night sky, moon, city, skyline, village, countryside, garden, underwater scene, aerial view, interior,
supermarket shelf, packaging, logo, sign, icon, text, handwriting, document, receipt, screenshot, website,
chart, diagram, map, poster, cartoon, comic, clip art, drawing, painting, pattern, graffiti, tattoo,
advertisement, book cover, smartphone, tablet computer, beer, wine, cocktail, t-shirt, hoodie, drone,
game console, selfie stick, solar panel, wind turbine
"""


def kinds_of(words: dict[str, int]) -> set[str]:
    return {senses()[word][number - 1] for word, number in words.items()}


def mentions() -> Counter[str]:
    """How often WordNet's definitions hold each word and pair of words, singular or plural."""
    lines = (line for part in ("noun", "verb", "adj") for line in (FOLDER / f"data.{part}").open())
    text = " ".join(line.partition("|")[2] for line in lines).lower()
    words = [word.removesuffix("s") for word in re.findall(r"[a-z]+|[^a-z\s]", text)]
    return Counter(words) + Counter(map("_".join, pairwise(words)))


def things(pieces: SentencePieceProcessor) -> list[str]:
    also, never, mentioned, ranks = kinds_of(ALSO), kinds_of(NEVER), mentions(), {}
    for offset, synset in synsets().items():
        is_wanted = synset.kind in KINDS or ancestry(offset) & also
        if not is_wanted or synset.is_named or synset.is_marked or ancestry(offset) & never:
            continue
        for word in filter(PLAIN_WORDS.fullmatch, synset.words):
            as_a_thing = sum(uses()[word][kind] for kind in {*KINDS, synset.kind or "noun"})
            otherwise = uses()[word].total() - as_a_thing - 0.9 * uses()[word]["other"]  # verbs mislead less
            if offset not in senses()[word][:2] or as_a_thing < min(otherwise - 1, 5):
                continue
            count = mentioned["_".join(part.removesuffix("s") for part in word.split("_"))]
            _, *tokens = pieces.encode(f"a {word}")
            if (
                len(word) <= 4
                and not as_a_thing
                and (count < 6 or offset != senses()[word][0] or word[-1] == "s")
            ):
                continue  # its token is more likely a piece of other words
            if len(tokens) == 1 and count:
                ranks[word] = tokens[0]  # tokens are numbered from the commonest
            elif offset == senses()[word][0] and count >= (2 if word == synset.words[0] else 3):
                ranks[word] = len(pieces) + 1 / count
    derived = [word for word in sorted(ranks, key=ranks.get) if not TAXON.search(word)]
    return list(
        dict.fromkeys([*TOPS, *(word.replace(" ", "_") for word in re.split(r",\s", OURS.strip())), *derived])
    )


def lines(words: list[str]) -> Iterator[str]:
    """Each word, with how many of the words are kinds of it in one of its two commonest senses."""
    kinds = Counter(offset for word in words if word in senses() for offset in ancestry(senses()[word][0]))
    for word in words:
        count = max(
            (
                kinds[offset]
                for offset in senses().get(word, [])[:2]
                if synsets()[offset].kind or word in TOPS
            ),
            default=0,
        )
        yield f"{word.replace('_', ' ')},{count}\n"


def main() -> None:
    pieces = SentencePieceProcessor(str(Checkpoint.find(DEFAULT_MODEL).vocabulary))
    THINGS.write_text("".join(lines(things(pieces))))
    encoder = SiglipEncoder(DEFAULT_MODEL)
    write_vocabulary(encoder, statistics_path(encoder.space.id, FILE), lambda _: None)


if __name__ == "__main__":
    main()
