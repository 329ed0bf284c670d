"""Which attributes a picture has, and which of them stand out: the predictor of M22."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from intently.core.arrays import Floats, sigmoid
from intently.core.attributes import Statement
from intently.core.pool import Collection, Kept
from intently.core.query import VECTOR
from intently.core.trained import Trained
from intently.ranking.parts.fitted import fitted

NAME = "dominance"

_RIDGE = 1.0


@dataclass(frozen=True, slots=True)
class Attributes:
    """Some attributes. Arrays about them have a column for each, and then one for the absence of each."""

    names: list[str]
    directions: Floats  # scaled, so that less `offsets` they give log-odds: z-scores, or an SVM's
    offsets: Floats
    weights: Floats | None = None  # the predictor of the first ones' dominance, if they are trained

    @classmethod
    def measured(cls, names: Sequence[str], texts: Floats, collection: Collection) -> "Attributes":
        sample = collection.sample()
        vectors = collection.features(VECTOR, sample[collection.has_picture(sample)])
        along = (vectors if len(vectors) else np.zeros((1, texts.shape[1]), np.float32)) @ texts.T
        spreads = np.where(along.std(axis=0) > 1e-6, along.std(axis=0), np.inf)
        return cls(list(names), texts / spreads[:, None], along.mean(axis=0) / spreads)

    @classmethod
    def named(cls, names: Sequence[str], collection: Collection) -> "Attributes":
        return cls.measured(names, np.stack([collection.text_vector(each) for each in names]), collection)

    @classmethod
    def known(cls, trained: Trained | None, collection: Collection) -> "Attributes":
        """The trained ones, or else the vocabulary's qualities. Neither needs the model."""
        if kept := fitted(trained, NAME, collection):
            return cls(kept["attributes"].tolist(), kept["directions"], kept["offsets"], kept["weights"])
        words = collection.vocabulary
        texts = words.vectors(len(words.things) + np.arange(len(words.qualities)))
        return cls.measured(words.qualities, texts, collection)

    def including(self, names: Sequence[str], collection: Collection) -> "Attributes":
        if not (new := [each for each in dict.fromkeys(names) if each not in self.names]):
            return self
        more = self.named(new, collection)
        directions = np.vstack([self.directions, more.directions])
        return Attributes(self.names + new, directions, np.append(self.offsets, more.offsets), self.weights)

    def column(self, statement: Statement) -> int:
        return self.names.index(statement.attribute) + len(self.names) * statement.is_absent

    def log_odds(self, vectors: Floats) -> Floats:
        scores = vectors @ self.directions.T - self.offsets
        return np.hstack([scores, -scores])

    def dominance(self, log_odds: Floats) -> Floats:
        """Z-scores if untrained. Beside trained ones, they are brought to the scale of shares of votes."""
        if self.weights is None:
            return log_odds
        first = np.arange(len(self.weights) // 2)
        trained, values = np.append(first, first + len(self.names)), sigmoid(log_odds)
        values[:, trained] = values[:, trained] @ self.weights
        return values

    def fits(self, vectors: Floats, lists: Sequence[Sequence[Statement]], ordered: bool = True) -> Floats:
        """For each picture and list, the logarithm of DAP's product, and of Πu if the list is `ordered`."""
        log_odds = self.log_odds(vectors)
        log_chances = -np.logaddexp(0, -log_odds)
        fits = np.column_stack([log_chances[:, list(map(self.column, each))].sum(axis=1) for each in lists])
        return fits + self.agreement(log_odds, lists) if ordered else fits

    def agreement(self, log_odds: Floats, lists: Sequence[Sequence[Statement]]) -> Floats:
        """The logarithm of Πu. Each u is divided by its mean over attributes, so long lists lose nothing."""
        ranks = np.argsort(np.argsort(-self.dominance(log_odds), axis=1, kind="stable"), axis=1)
        places = np.arange(ranks.shape[1])
        u = 1 / (1 + np.log1p(np.abs(places[:, None] - places)))
        logs = np.log(u / u.mean(axis=0))
        columns = (list(dict.fromkeys(map(self.column, each))) for each in lists)
        return np.column_stack([logs[ranks[:, each], places[: len(each)]].sum(axis=1) for each in columns])


def fit(attributes: Attributes, vectors: Floats, shares: Floats) -> Kept:
    """`shares` has a row for each picture: the shares of votes that its category's attributes won."""
    chances = sigmoid(attributes.log_odds(vectors)).astype(np.float64)
    weights = np.linalg.solve(chances.T @ chances + _RIDGE * np.eye(chances.shape[1]), chances.T @ shares)
    return {
        "attributes": np.array(attributes.names),
        "directions": attributes.directions,
        "offsets": attributes.offsets,
        "weights": weights.astype(np.float32),
    }


def class_fits(
    attributes: Attributes, vectors: Floats, classes: Sequence[Sequence[Statement]], ordered: bool
) -> Floats:
    """Zero-shot DAP. What another class lists, and this one does not, is taken to be absent."""
    listed = dict.fromkeys(each.attribute for own in classes for each in own)
    whole = [
        [*own, *(Statement(name, is_absent=True) for name in listed if name not in _names(own))]
        for own in classes
    ]
    fits = attributes.fits(vectors, whole, ordered=False)
    return fits + attributes.agreement(attributes.log_odds(vectors), classes) if ordered else fits


def _names(statements: Sequence[Statement]) -> list[str]:
    return [each.attribute for each in statements]
