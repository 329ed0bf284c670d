"""The phrases by which one group's texts differ from those of other groups."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations
from statistics import fmean

from intently.core.words import Text

_LONGEST = 4
_MOST_TRIED = 12
_LEAST_FIT, _LOOSE_FIT, _LEAST_PART = 0.6, 0.35, 0.15
_BONUS = 0.02  # for each word, so that "Granny Smith" beats "Granny"
_SECOND_PHRASE_COST = 0.1

Phrase = tuple[str, ...]


class Phrases:
    """One phrase or two name a group if most of its texts hold them, and few of any other group's."""

    def __init__(
        self,
        groups: Sequence[Sequence[Text]],
        words: str,
        stems: set[str],
        stands_alone: Callable[[str], bool],
    ) -> None:
        self._stands_alone = stands_alone
        self._words, self._stems, self._sizes = words, stems, list(map(len, groups))
        self._spellings: dict[Phrase, str] = {}
        self._positions: dict[Phrase, int] = defaultdict(int)  # summed over its texts
        self._beside: set[str] = set()  # the stems that share a run with the query's
        self._holders: list[dict[Phrase, set[int]]] = [defaultdict(set) for _ in groups]
        for holders, texts in zip(self._holders, groups, strict=True):
            for row, text in enumerate(texts):
                for phrase in self._read(text):
                    holders[phrase].add(row)

    def names(self, number: int, loosely: bool = False) -> Iterator[str]:
        """The best first. `loosely`, it is enough that few of the other groups' texts hold them."""
        fit = partial(self._fit, number, fmean if loosely else max)
        least_fit = _LOOSE_FIT if loosely else _LEAST_FIT
        holders, least = self._holders[number], max(least_fit * self._sizes[number], 2)
        common = [
            phrase
            for phrase in holders
            if len(holders[phrase]) >= least
            and not self._stems.issuperset(phrase)
            and fit([phrase]) >= _LEAST_PART
        ]
        common = sorted(common, key=lambda phrase: -fit([phrase]))[:_MOST_TRIED]
        pairs = [
            sorted(pair, key=self._place)
            for pair in combinations(common, 2)
            if not set(pair[0]) & set(pair[1])
        ]
        for chosen in sorted([[phrase] for phrase in common] + pairs, key=lambda chosen: -fit(chosen)):
            if fit(chosen) >= least_fit:
                yield self._spelled(chosen)

    def _fit(self, number: int, rivalry: Callable[[list[float]], float], phrases: list[Phrase]) -> float:
        shares = [
            len(set.intersection(*(holders.get(phrase, set()) for phrase in phrases))) / size
            for holders, size in zip(self._holders, self._sizes, strict=True)
        ]
        own = shares.pop(number)
        return (
            own - rivalry(shares) + _BONUS * sum(map(len, phrases)) - _SECOND_PHRASE_COST * (len(phrases) - 1)
        )

    def _spelled(self, phrases: list[Phrase]) -> str:
        """The query's words go where the texts have them, or else last. A tag or folder is in brackets."""
        name = " ".join(self._spellings[phrase] for phrase in phrases)
        if (
            not self._words
            or self._stands_alone(name)
            or any(self._stems.intersection(phrase) for phrase in phrases)
        ):
            return name
        places = [self._place((stem,)) for stem in self._stems if (stem,) in self._spellings]
        if places and not self._beside.intersection(phrases[0]):
            return f"{self._words} ({name})"
        is_first = bool(places) and max(places) < self._place(phrases[0])
        return f"{self._words} {name}" if is_first else f"{name} {self._words}"

    def _place(self, phrase: Phrase) -> float:
        return self._positions[phrase] / sum(len(holders.get(phrase, ())) for holders in self._holders)

    def _read(self, text: Text) -> list[Phrase]:
        found: dict[Phrase, int] = {}
        passed = 0
        for run in text:
            stems, spellings = zip(*run, strict=True)
            self._beside.update(stems if self._stems.intersection(stems) else ())
            for start in range(len(run)):
                for end in range(start + 1, min(start + _LONGEST, len(run)) + 1):
                    found.setdefault(phrase := stems[start:end], passed + start)
                    if phrase not in self._spellings:
                        self._spellings[phrase] = " ".join(spellings[start:end])
            passed += len(run)
        for phrase, position in found.items():
            self._positions[phrase] += position
        return list(found)
