"""Query-specific semantic signatures (Wang, Qiu, Liu and Tang, 2014): M6, M7, M8 and M9.

A signature says how likely a picture is to belong to each of a keyword's reference classes.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from intently.core.arrays import Floats, best_first, softmax, unit
from intently.core.pool import Collection, Kept, Pool, Ranking
from intently.core.query import PALETTE, VECTOR, Query
from intently.core.words import WordTable
from intently.learning.linear import margins
from intently.ranking.by_example import cosine
from intently.ranking.by_example.expansions import MOST_EXPANSIONS, expansions
from intently.ranking.by_example.reference_classes import COMBINED, WORDS, features_of, learn
from intently.ranking.method import Method, Need, Option
from intently.ranking.parts.features import FEATURES, points_for, points_of
from intently.ranking.parts.likeness import by_look, stacked

_SAME_PHRASE, _SHARPNESS = 0.95, 100
_BITS, _SHORTLIST = 128, 100
_NAMING_NEIGHBOURS = 16
_PER_FEATURE = (VECTOR, PALETTE, WORDS)

Signatures = dict[str, Floats]  # by kind of feature, a row for each picture


@dataclass(frozen=True, slots=True)
class Classifiers:
    """What was learned for a keyword."""

    kept: Kept
    notes: tuple[str, ...] = ()
    features: str = VECTOR
    sharpness: float = _SHARPNESS  # of the chances that prompts give

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(self.kept["classes"].tolist())

    def sign_pool(self, pool: Pool) -> Signatures:
        return self.sign(points_of(pool, self.features), pool.features(PALETTE), pool.words)

    def sign(self, vectors: Floats, colours: Floats, words: WordTable) -> Signatures:
        if "phrases" in self.kept:
            by_prompts = softmax(self.sharpness * vectors @ self.kept["phrases"].T)
            return {VECTOR: by_prompts, COMBINED: by_prompts}
        features = features_of(vectors, colours, words, self.kept["stems"].tolist())
        return {kind: softmax(margins(self.kept[kind], values)) for kind, values in features.items()}


def classifiers(pool: Pool, keyword: str, zero_shot: bool = False, features: str = VECTOR) -> Classifiers:
    """Read what was learned for the keyword, or learn it now."""
    collection, keyword = pool.collection, _plain(keyword)
    notes: tuple[str, ...] = ()
    if not zero_shot:
        kept = collection.kept(_kept_as(keyword, features), partial(learn, collection, keyword, features))
        if len(kept["classes"]):
            return Classifiers(kept, features=features)
        notes = (
            f"the text gives under two reference classes for {keyword!r}, so these are zero-shot signatures"
            + " on the model's vectors" * (features != VECTOR),
        )
    return Classifiers(collection.kept(f"phrases {keyword}", partial(_phrases, collection, keyword)), notes)


def learned_before(collection: Collection, keyword: str) -> Classifiers | None:
    """Learning takes seconds, which labels on a page must not."""

    def absent() -> Kept:
        raise KeyError(keyword)

    with suppress(KeyError):
        if len((kept := collection.kept(_kept_as(_plain(keyword), VECTOR), absent))["classes"]):
            return Classifiers(kept)
    return None


def _plain(keyword: str) -> str:
    return " ".join(keyword.lower().split())


def _kept_as(keyword: str, features: str) -> str:
    return f"signatures on {features}: {keyword}"


def _signed(
    pool: Pool, keyword: str, zero_shot: bool, features: str, sharpness: float
) -> tuple[Classifiers, Signatures]:
    learned = replace(pool.once(classifiers, keyword, zero_shot, features), sharpness=sharpness)
    return learned, learned.sign_pool(pool)


def of_examples(query: Query, pool: Pool, learned: Classifiers) -> Signatures:
    words = WordTable([example.text() for example in query.like])
    return learned.sign(points_for(query.like, pool, learned.features), stacked(query.like, PALETTE), words)


def rank(
    query: Query,
    pool: Pool,
    kinds: tuple[str, ...] = _PER_FEATURE,
    zero_shot: bool = False,
    correlated: bool = False,
    hashed: bool = False,
    features: str = VECTOR,
    sharpness: float = _SHARPNESS,
) -> Ranking:
    learned, own = pool.once(_signed, query.words, zero_shot, features, sharpness)
    clicked = of_examples(query, pool, learned)
    if correlated and "correlations" in learned.kept:
        own, clicked = (
            {kind: each @ learned.kept["correlations"] for kind, each in side.items()}
            for side in (own, clicked)
        )
    distances = []
    for number, example in enumerate(query.like):
        usable = [kind for kind in kinds if kind in own and (kind != WORDS or example.text())]
        rows, click = [own[kind] for kind in usable], [clicked[kind][number] for kind in usable]
        distances.append(hashed_distances(rows, click) if hashed else exact_distances(rows, click))
    return replace(by_look(pool, -np.min(distances, axis=0)), notes=learned.notes)


def exact_distances(signatures: list[Floats], clicked: list[Floats]) -> Floats:
    """L1 distances, in which a kind of feature counts for more if it is sure of the clicked picture."""
    weights = [1 / (1 + np.exp(-each @ np.log(each.clip(1e-12)))) for each in clicked]
    parts = [np.abs(rows - each).sum(axis=1) for rows, each in zip(signatures, clicked, strict=True)]
    distances: Floats = np.array(weights) @ np.array(parts)
    return distances


def hashed_distances(signatures: list[Floats], clicked: list[Floats]) -> Floats:
    """M8: exact for a shortlist that random bits choose (Charikar, 2002). The rest follow by their bits."""
    roots = np.sqrt(np.vstack([np.hstack(signatures), np.hstack(clicked)]))
    planes = np.random.default_rng(0).standard_normal((roots.shape[1], _BITS), np.float32)
    codes = np.packbits((roots - roots[:-1].mean(axis=0)) @ planes > 0, axis=1)
    differing = np.bitwise_count(codes[:-1] ^ codes[-1]).sum(axis=1)
    shortlist = np.argsort(differing, kind="stable")[:_SHORTLIST]
    distances: Floats = len(signatures) + differing / _BITS  # beyond any exact distance
    distances[shortlist] = exact_distances([rows[shortlist] for rows in signatures], clicked)
    return distances


def rank_by_image(query: Query, pool: Pool) -> Ranking:
    """M9: the example need not be in the collection, and its neighbours supply a missing keyword."""
    if query.words:
        return rank(query, pool)
    if pool.prior.matches.any() and (keyword := _keyword(pool)):
        return replace(rank(replace(query, words=keyword), pool), added_words=(keyword,))
    cause = (
        "no word describes the example" if pool.prior.matches.any() else "nothing is much like the example"
    )
    return replace(cosine.rank(query, pool), notes=(f"{cause}, so this is plain cosine",))


def _keyword(pool: Pool) -> str | None:
    """The commonest word of the nearest pictures or, if they share none, the vocabulary's word for them."""
    nearest = np.flatnonzero(pool.prior.matches)[:_NAMING_NEIGHBOURS]
    counts = pool.words.holds[nearest].sum(axis=0) * pool.words.telling(())
    if counts.max(initial=0) > 1:
        return pool.words.spellings[int(counts.argmax())]
    vocabulary = pool.collection.vocabulary
    likelihoods = vocabulary.likelihoods(pool.vectors[nearest].mean(axis=0))
    return vocabulary.things[int(likelihoods.argmax())] if vocabulary.things else None


def _phrases(collection: Collection, keyword: str) -> Kept:
    """M7's classes: the keyword's expansions, or else the vocabulary's words for its pictures."""
    pool, vocabulary = collection.pool_for(keyword, filtered=False), collection.vocabulary
    phrases = [f"{word} {keyword}" for word in expansions(pool, keyword)]
    if len(phrases) < 2:
        top = pool.vectors[: max(int(pool.prior.matches.sum()), MOST_EXPANSIONS)]
        votes = softmax(vocabulary.likelihoods(top)).sum(axis=0)
        phrases = [vocabulary.things[thing] for thing in best_first(votes, MOST_EXPANSIONS)] or [keyword]
    kept: dict[str, Floats] = {}
    for phrase in phrases:
        vector = unit(collection.text_vector(f"a photo of {phrase}"))
        if all(vector @ better <= _SAME_PHRASE for better in kept.values()):
            kept[phrase] = vector
    return {"classes": np.array(list(kept)), "phrases": np.stack(list(kept.values()))}


_CLICK = (Need.WORDS, Need.EXAMPLE)
METHODS = (
    Method(
        "signatures",
        "classifiers learned for the keyword, one for each kind of feature",
        rank,
        _CLICK,
        options=FEATURES,
    ),
    Method(
        "combined-signatures",
        "signatures from one classifier on all features",
        partial(rank, kinds=(COMBINED,)),
        _CLICK,
        options=FEATURES,
    ),
    Method(
        "correlated-signatures",
        "signatures in which related classes count as closer",
        partial(rank, correlated=True),
        _CLICK,
        options=FEATURES,
    ),
    Method(
        "hashed-signatures",
        "signatures, shortlisted by 128 bits",
        partial(rank, hashed=True),
        _CLICK,
        options=FEATURES,
    ),
    Method(
        "zero-shot-signatures",
        "signatures from prompts, with no training",
        partial(rank, zero_shot=True),
        _CLICK,
        options={"sharpness": Option("a number from 1 to 1000", float, lambda value: 1 <= value <= 1000)},
    ),
    Method(
        "by-image",
        "signatures for any picture, finding a keyword if there is none",
        rank_by_image,
        (Need.EXAMPLE,),
    ),
)
