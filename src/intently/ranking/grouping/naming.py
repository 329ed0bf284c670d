"""Names for groups of pictures: from their text if it tells them apart, and else from the vocabulary."""

from collections.abc import Iterator, Sequence
from itertools import chain, count

import numpy as np

from intently.core.arrays import Ints, best_first, evenly, softmax
from intently.core.pool import Collection
from intently.core.query import VECTOR
from intently.core.vocabulary import Vocabulary
from intently.ranking.grouping.phrases import Phrases

_TEXTS_READ, _PICTURES_SEEN = 40, 16  # of each group
_RELATEDNESS = 15.0
_MANY_KINDS = 50
_CLEAR_SHARE, _FAIR_SHARE = 0.2, 0.08  # of a group's likelihood, that a thing must have
_MOST_ELSEWHERE = 0.3  # of a thing's likelihood in its group, that it may have in another
_LEAST_LEANING, _LEAST_CONTRAST = 1.5, 0.6  # in log-odds
_EXCEPTIONS = 0.2


def names_of(groups: Sequence[Ints], words: str, collection: Collection) -> list[str]:
    """A distinct name for each group. One group is simply what the query means."""
    read = [group for group in groups if collection.has_picture(group[:1])]
    unread = ["not read yet"] * (len(groups) - len(read))
    if len(read) < 2:
        return [words or "all", *unread][: len(groups)]
    vocabulary = collection.vocabulary
    texts = [collection.texts(evenly(group, _TEXTS_READ)) for group in read]

    def stands_alone(phrase: str) -> bool:
        """A kind needs no broad word beside it: "tiger", and not "tiger animal"."""
        is_thing = vocabulary.kinds_of(phrase) is not None and phrase.lower() not in vocabulary.qualities
        return is_thing and _is_broad(words, vocabulary)

    phrases = Phrases(texts, words, collection.stems(words), stands_alone)
    looks, names = _Looks(read, words, collection), list[str]()
    for number in range(len(read)):
        options = chain(
            phrases.names(number),
            looks.names(number),
            phrases.names(number, loosely=True),
            [words or "others"],
        )
        taken = list(map(collection.stems, names))
        numbered = (f"{words or 'others'} ({repeat})" for repeat in count(2))
        new = chain((option for option in options if collection.stems(option) not in taken), numbered)
        names.append(next(name for name in new if name not in names))
    return [*names, *unread]


def _is_broad(words: str, vocabulary: Vocabulary) -> bool:
    return (vocabulary.kinds_of(words) or 0) >= _MANY_KINDS


class _Looks:
    """A group is named for a thing that only it shows, or else for a quality by which it stands out."""

    def __init__(self, groups: Sequence[Ints], words: str, collection: Collection) -> None:
        vocabulary = self._vocabulary = collection.vocabulary
        self._words, self._stems = words, collection.stems
        seen = [collection.features(VECTOR, evenly(group, _PICTURES_SEEN)) for group in groups]
        # Of the things that a picture could be, those related to the query are the likelier meaning.
        related = _RELATEDNESS * vocabulary.cosines(collection.text_vector(words)) if words else 0
        by_picture = softmax(vocabulary.likelihoods(np.vstack(seen)) + related)
        by_group = np.split(by_picture, np.cumsum(list(map(len, seen)))[:-1])
        self._shares = np.stack([each.mean(axis=0) for each in by_group])
        self._leanings = list(map(vocabulary.leanings, seen))

    def _own_things(self, number: int, least_share: float) -> list[str]:
        shares, elsewhere = self._shares[number], np.delete(self._shares, number, axis=0).max(axis=0)
        least = max(least_share, 3 * least_share * shares.max(initial=0))
        own = [
            thing
            for thing in best_first(shares, 3)
            if shares[thing] >= max(least, elsewhere[thing] / _MOST_ELSEWHERE)
        ]
        names = (self._vocabulary.things[thing] for thing in own)
        return [name for name in names if not self._stems(name) <= self._stems(self._words)]

    def names(self, number: int) -> Iterator[str]:
        yield from self._own_things(number, _CLEAR_SHARE)
        shares, words = self._shares[number], self._words
        likeliest = [self._vocabulary.things[thing] for thing in best_first(shares, 3)]
        if words and words.casefold() not in self._vocabulary.qualities:
            by_thing = [f"{thing} and more" for thing in self._own_things(number, _FAIR_SHARE)]
            by_quality = [
                f"{each} {words}" for each in self._qualities(number) if words.casefold() not in each
            ]
            yield from by_thing + by_quality if _is_broad(words, self._vocabulary) else by_quality + by_thing
        elif likeliest and shares.max() >= _CLEAR_SHARE:
            yield likeliest[0]
            yield from (f"{quality} {likeliest[0]}" for quality in self._qualities(number))
        elif likeliest:  # it holds many kinds of thing
            yield f"{', '.join(likeliest)} and more"

    def _qualities(self, number: int) -> list[str]:
        """Those that nearly all of the group's pictures have, and that the others have less."""
        own = np.quantile(self._leanings[number], _EXCEPTIONS, axis=0)
        others = self._leanings[:number] + self._leanings[number + 1 :]
        contrast = own - np.mean([each.mean(axis=0) for each in others], axis=0)
        fit = np.where((own >= _LEAST_LEANING) & (contrast >= _LEAST_CONTRAST), own + contrast, 0)
        return [self._vocabulary.qualities[quality] for quality in best_first(fit, 2) if fit[quality]]
