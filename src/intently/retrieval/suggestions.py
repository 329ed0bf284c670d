"""Completing what is being typed: from the collection's texts, and from what the model sees in it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from intently.core.arrays import evenly, softmax
from intently.core.query import VECTOR
from intently.core.words import Text
from intently.retrieval.corpora.snapshot import Snapshot
from intently.store.derived.analysis import is_stop_word, stems, unaccented
from intently.store.model import Model

_TYPED_CHARS = 200
_STEMS, _TEXTS_READ = 12, 24  # the commonest stems that fit, and the texts that are read for each
_PLACES_LISTED = 1000
_LONGEST_ENDING = 6  # what stemming may take off a word
_LONGEST_PHRASE = 3
_PICTURES_SEEN, _LEAST_CHANCE = 1000, 0.2

Stems = tuple[str, ...]


class Suggestions:
    """Serves one snapshot. Texts are found through the word index, so even a word used once is suggested."""

    def __init__(self, snapshot: Snapshot, model: Model) -> None:
        self._snapshot, self._model = snapshot, model

    def complete(self, typed: str, limit: int) -> list[str]:
        """The last word is finished and carried on, in the commonest ways first."""
        *before, last = typed.encode(errors="replace").decode().split() or [""]
        if len(typed) > _TYPED_CHARS or not last[:1].isalpha():
            return []
        counts, spellings = Counter[Stems](), defaultdict[Stems, Counter[str]](Counter)
        for phrase, count in self._written(before, last):
            counts[stems(phrase)] += count
            spellings[stems(phrase)][" ".join([*before, phrase])] += count
        for thing, count in self._seen.items():
            if thing.startswith(" ".join([*before, last]).lower()):
                ending = stems(thing.split(maxsplit=len(before))[-1])
                counts[ending] += count
                spellings[ending][thing] += count
        ranked = sorted(counts, key=lambda each: (-counts[each], len(each), each))
        found = (spellings[each].most_common(1)[0][0] for each in ranked)
        return [each for each in found if each.casefold() != " ".join([*before, last]).casefold()][:limit]

    def _written(self, before: list[str], last: str) -> Iterator[tuple[str, int]]:
        """Phrases that start so, in texts that hold the earlier words, with estimates of how many do."""
        snapshot, start = self._snapshot, unaccented(last)
        required = [
            stem for word in before if not is_stop_word(word) and word[0] != "-" for stem in stems(word)
        ]
        shorter = (start[:-cut] for cut in range(1, min(len(start), _LONGEST_ENDING + 1)))
        for stem in dict.fromkeys([*snapshot.words.starting_with(start, _STEMS), *stems(last), *shorter]):
            listed, total = snapshot.words.some_holding([*required, stem], _PLACES_LISTED)
            rows = evenly(np.array(listed, np.int64), _TEXTS_READ)
            owners = snapshot.candidates.of_place[snapshot.positions(rows)]
            texts = snapshot.texts(np.unique(owners[owners >= 0]))
            found = Counter(phrase for text in texts for phrase in _phrases(text, stem, start))
            for phrase, count in found.items():
                if count > 1 or " " not in phrase or total == len(rows):
                    yield phrase, round(count * total / len(rows))

    @cached_property
    def _seen(self) -> Counter[str]:
        """The vocabulary's things that a sample of the pictures shows, with estimates of how many do."""
        read = np.flatnonzero(self._snapshot.has_picture)
        if not len(read) or not (vocabulary := self._model.vocabulary()).things:
            return Counter()
        sample = evenly(read, _PICTURES_SEEN)
        chances = softmax(vocabulary.likelihoods(self._snapshot.features(VECTOR, sample)))
        counts = (chances >= _LEAST_CHANCE).sum(axis=0) * len(read) // len(sample)
        return Counter(
            {vocabulary.things[each].lower(): int(counts[each]) for each in np.flatnonzero(counts).tolist()}
        )


def _phrases(text: Text, stem: str, start: str) -> set[str]:
    return {
        " ".join(word.spelling.lower() for word in run[at : at + length])
        for run in text
        for at, first in enumerate(run)
        if first.stem == stem and unaccented(first.spelling).startswith(start)
        for length in range(1, _LONGEST_PHRASE + 1)
    }
