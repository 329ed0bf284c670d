"""Reading WordNet 3.0's nouns, as Debian's wordnet-base installs them."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

FOLDER = Path("/usr/share/wordnet")

# WordNet's lexicographer files.
FILES = {"05": "animal", "06": "artifact", "08": "body", "11": "event", "13": "food", "15": "location"}
FILES |= {"17": "object", "18": "person", "19": "phenomenon", "20": "plant", "25": "shape", "27": "substance"}


@dataclass(frozen=True)
class Synset:
    kind: str | None  # one of FILES
    words: list[str]
    parents: list[str]
    is_named: bool  # one person, place or thing
    is_marked: bool  # as slang, a slur or a trade name


def entries(name: str) -> list[list[str]]:
    return [line.split() for line in (FOLDER / name).read_text().splitlines() if not line.startswith(" ")]


@cache
def synsets() -> dict[str, Synset]:
    found = {}
    for offset, file, _, size, *rest in entries("data.noun"):
        rest = rest[: rest.index("|")]
        parents = [rest[n + 1] for n, symbol in enumerate(rest) if symbol == "@"]
        found[offset] = Synset(
            FILES.get(file), rest[: 2 * int(size, 16) : 2], parents, "@i" in rest, ";u" in rest
        )
    return found


@cache
def senses() -> dict[str, list[str]]:
    """Each word's synsets, commonest first."""
    return {entry[0]: entry[-int(entry[2]) :] for entry in entries("index.noun")}


@cache
def ancestry(offset: str) -> frozenset[str]:
    """A synset, and all that it is a kind of."""
    return frozenset([offset]).union(*map(ancestry, synsets()[offset].parents))


@cache
def uses() -> dict[str, Counter[str]]:
    """How often each word was met in tagged text: as a noun of one of FILES, another "noun", or "other"."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for sense, _, count in entries("cntlist.rev"):
        word, _, key = sense.partition("%")
        part, file, *_ = key.split(":")
        counts[word][FILES.get(file, "noun") if part == "1" else "other"] += int(count)
    return counts
