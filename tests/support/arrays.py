"""A collection that is no index, as a caller's own results would be."""

from dataclasses import dataclass

import numpy as np

from helpers import drawn
from intently.core.arrays import best_first, unit
from intently.core.clicks import Clicks, Counts
from intently.core.inverted import WORDS, InvertedFile
from intently.core.pool import Pool, Ranking
from intently.core.query import VECTOR, Query
from intently.core.region import Coverage, Keypoints
from intently.core.vocabulary import Vocabulary
from intently.core.words import stems_of
from intently.imaging.features.families import FAMILIES
from intently.store.derived.analysis import runs_of

SIZES = {VECTOR: 8} | {family: len(compute(drawn())) for family, compute in FAMILIES.items()}


class Arrays:
    """Its arrays are read-only. A prior of 0 or more is a match, and `pooled` candidates make the pool."""

    def __init__(
        self, count, identical=False, unread=0, vectors=None, captions=None, prior=None, pooled=None, **rows
    ):
        random = np.random.default_rng(1)
        self.read, self.pooled = np.arange(count) >= unread, pooled
        self.rows = {
            family: unit(random.random((1 if identical else count, size), np.float32)) * self.read[:, None]
            for family, size in SIZES.items()
        }
        self.rows |= rows | ({} if vectors is None else {VECTOR: unit(np.float32(vectors))})
        usual = np.zeros(count) if identical else np.linspace(2, -2, count)
        self.prior = usual if prior is None else np.broadcast_to(np.float64(prior), count)
        self.captions = captions or [""] * count
        self.dimensions, self.prompts, self.stored = self.rows[VECTOR].shape[1], {}, {}
        self.vocabulary = Vocabulary.of([], [], np.zeros((0, self.dimensions), np.float32), 100)
        for array in (*self.rows.values(), self.prior):
            array.flags.writeable = False

    def pool(self):
        return Pool(self, np.argsort(-self.prior, kind="stable")[: self.pooled])

    def pool_for(self, words, filtered=True):
        """Those whose captions hold all the words, or else all."""
        wanted = self.stems(words)
        holders = [n for n, caption in enumerate(self.captions) if wanted <= self.stems(caption)]
        return Pool(self, np.array(holders)) if holders else self.pool()

    def text_vector(self, text):
        random = np.random.default_rng(list(text.encode()))
        return unit(np.float32(self.prompts.get(text, random.normal(size=self.dimensions))))

    def stems(self, text):
        return stems_of(runs_of(text))

    def features(self, family, candidates):
        chosen = self.rows[family][candidates]
        chosen.flags.writeable = False
        return chosen

    def spread(self, family):
        return self.rows[family].std(axis=0)

    def has_picture(self, candidates):
        return self.read[candidates]

    def texts(self, candidates):
        return [runs_of(self.captions[each]) for each in candidates]

    def first_stage(self, candidates):
        return Ranking(self.prior, self.prior)[candidates]

    def word_scores(self, candidates):
        return Ranking(self.prior + 2, self.prior)[candidates]

    def similarity(self, candidates):
        return Ranking(self.prior / 20, self.prior)[candidates]

    def resemblance(self, examples, vectors):
        return 20 * ((vectors @ examples.T).max(axis=1) - 0.75)

    is_large = False

    def matches(self):
        return best_first(self.prior, int((self.prior >= 0).sum()))

    def nearest(self, vectors, count, least_evidence):
        able = np.flatnonzero(self.read & (self.prior >= least_evidence))
        return able[best_first((self.rows[VECTOR][able] @ vectors.T).max(axis=1), count)]

    def allows(self, candidates):
        return np.ones(len(candidates), bool)

    def sample(self):
        return np.arange(len(self.prior))

    def kept(self, name, make):
        if name not in self.stored:
            self.stored[name] = make()
        return self.stored[name]


@dataclass(frozen=True)
class Member:
    collection: Arrays
    number: int

    def features(self, family):
        return self.collection.rows[family][self.number]

    def text(self):
        return self.collection.texts([self.number])[0]


def spots(count, seed):
    random = np.random.default_rng(seed)
    places, axes = random.random((2, count)) + 1j * random.random((2, count))
    descriptors, words = random.integers(0, 255, (count, 128), np.uint8), random.integers(0, WORDS, count)
    return Keypoints(100 + 100j, 100 * places, 4 + axes, descriptors, words)


@dataclass(frozen=True)
class Boxed:
    """A region with so many local features, which candidates 12 and 15 show."""

    count: int

    @property
    def keypoints(self):
        return spots(self.count, 0)

    @property
    def own(self):
        return {}

    def keypoints_of(self, candidates):
        return [self.keypoints if each in (12, 15) else spots(each % 3 * 4, each + 1) for each in candidates]

    def coverage(self):
        return Coverage(*np.zeros((2, 0), int), InvertedFile([]))


@dataclass(frozen=True)
class Taught:
    """A concept with these answers, which the vector's first dimension tells."""

    given: tuple
    name: str = "bright"
    is_manual: bool = True

    @property
    def answers(self):
        return np.array(self.given, bool)

    def features(self, family):
        return Arrays(len(self.given)).rows[family]

    def log_odds(self, vectors):
        return 20 * (vectors[:, 0] - 0.3)


def clicks_of(*visits, totals=False):
    """Each visit is the candidates that one client clicked, of some that all were sure to look at."""
    items, choices = np.unique(np.concatenate(visits), return_inverse=True)
    clicked, none = np.bincount(choices).astype(float), np.zeros(len(items))
    shown, choosers = none + len(visits), np.repeat(np.arange(len(visits)), list(map(len, visits)))
    columns = [*[none] * 5, clicked, clicked] if totals else [shown, shown, none, *[clicked] * 3, none]
    return Clicks(items, Counts(*columns), choosers, choices)


def without_clicks(known):
    """The names of the methods for which words and an example are enough."""
    query = Query("x", like=(object(),))
    return [name for name, method in known.items() if all(need.is_met(query) for need in method.needs)]


def planted(*sizes, noise=0.05, dimensions=32, seed=0):
    """Vectors in groups of these sizes, each round an axis of its own, and the group of each."""
    kinds = np.repeat(np.arange(len(sizes)), sizes)
    scatter = np.random.default_rng(seed).normal(0, noise, (len(kinds), dimensions))
    return np.eye(dimensions)[kinds] + scatter, kinds


def ranked(method, query, collection):
    """The candidates in the order that a method gives them."""
    ranking = method(query, pool := collection.pool())
    return (ranking.pool or pool).candidates[ranking.order()]
