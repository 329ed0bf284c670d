"""Derive the package's thesaurus from WordNet 3.0 (Debian's wordnet-base).

    python scripts/make_thesaurus.py

A wrong sense does more harm than a missing synonym, so words form a group only when they are mostly used
as nouns and the commonest sense of each is the same thing that a picture can show.
"""

import re

from intently.retrieval.words.thesaurus import GENERAL_THESAURUS
from wordnet import senses, synsets, uses

PLAIN_WORDS = re.compile(r"[a-z]{3,}(_[a-z]{3,})?")


def noun_uses(word: str) -> int:
    return uses()[word].total() - uses()[word]["other"]


def main() -> None:
    groups = []
    for offset, synset in synsets().items():
        if not synset.kind or synset.is_marked:
            continue
        least_uses = 2 if synset.kind == "person" else 0  # rare words for people are often unkind
        words = [
            word
            for word in synset.words
            if PLAIN_WORDS.fullmatch(word)
            and senses()[word][0] == offset
            and noun_uses(word) >= max(uses()[word]["other"], least_uses)
        ]
        if len(words) > 1:
            groups.append(",".join(sorted(words, key=noun_uses, reverse=True)).replace("_", " "))
    GENERAL_THESAURUS.write_text("".join(f"{group}\n" for group in sorted(groups)))


if __name__ == "__main__":
    main()
