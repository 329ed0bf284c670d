"""Derive the package's thesaurus from WordNet 3.0 (Debian's wordnet-base).

    python scripts/make_thesaurus.py [/usr/share/wordnet]

A wrong sense does more harm than a missing synonym, so words form a group only when they are mostly used
as nouns and the commonest sense of each is the same thing that a picture can show.
"""

import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

from intently.retrieval.thesaurus import GENERAL_THESAURUS

# WordNet's lexicographer files.
THINGS = {"05": "animal", "06": "artifact", "08": "body", "11": "event", "13": "food", "15": "location"}
THINGS |= {
    "17": "object",
    "18": "person",
    "19": "phenomenon",
    "20": "plant",
    "25": "shape",
    "27": "substance",
}
PLAIN_WORDS = re.compile(r"[a-z]{3,}(_[a-z]{3,})?")


def entries(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text().splitlines() if not line.startswith(" ")]


def main() -> None:
    wordnet = Path(sys.argv[1] if sys.argv[1:] else "/usr/share/wordnet")
    first_sense = {entry[0]: entry[-int(entry[2])] for entry in entries(wordnet / "index.noun")}
    uses: dict[str, Counter[bool]] = defaultdict(Counter)  # by word, and by whether it was a noun
    for sense, _, count in entries(wordnet / "cntlist.rev"):
        word, _, kind = sense.partition("%")
        uses[word][kind.startswith("1")] += int(count)

    groups = []
    for offset, file, _, size, *rest in entries(wordnet / "data.noun"):
        if file not in THINGS or ";u" in rest:  # a usage note marks slang, slurs and trade names
            continue
        least_uses = 2 if THINGS[file] == "person" else 0  # rare words for people are often unkind
        words = [
            word
            for word in rest[: 2 * int(size, 16) : 2]
            if PLAIN_WORDS.fullmatch(word)
            and first_sense[word] == offset
            and uses[word][True] >= max(uses[word][False], least_uses)
        ]
        if len(words) > 1:
            words.sort(key=lambda word: -uses[word][True])
            groups.append(",".join(words).replace("_", " "))
    GENERAL_THESAURUS.write_text("".join(f"{group}\n" for group in sorted(groups)))


if __name__ == "__main__":
    main()
