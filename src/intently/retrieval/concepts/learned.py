"""A concept's classifier, from its prompt and the owner's answers."""

from dataclasses import dataclass, field

import numpy as np

from intently.core.arrays import Floats, Mask, evenly
from intently.core.concepts import SAME_VECTOR
from intently.core.query import VECTOR
from intently.learning.teaching import taught
from intently.retrieval.corpora.snapshot import Snapshot
from intently.retrieval.scoring.sight import level_of, without_hubs
from intently.store.activity.concepts import Entry
from intently.store.model import Model

_SAMPLE = 2000
_WITHOUT_PROMPT = -2.5  # the log-odds, since few pictures show any one concept
_BETWEEN_OPPOSITES = -0.5  # a picture that fits both as well most often shows neither
_ANSWERED = 6.0  # the least that the owner's own answer is worth
_ROUNDING = 2e-3


@dataclass(frozen=True, slots=True)
class Learned:
    """One version of a concept, in one snapshot."""

    entry: Entry
    snapshot: Snapshot
    pictures: list[int] = field(compare=False)
    answers: Mask = field(compare=False)
    vectors: Floats = field(compare=False)
    weights: Floats = field(compare=False)
    bias: float = field(compare=False)
    is_manual: bool = True

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def version(self) -> tuple[Entry, bytes, float]:
        """Without the snapshot, which keeps things under this name and must not hold itself."""
        return self.entry, self.weights.tobytes(), self.bias

    def features(self, family: str) -> Floats:
        return self.vectors if family == VECTOR else self.snapshot.picture_features(family, self.pictures)

    def log_odds(self, vectors: Floats) -> Floats:
        """The owner's answer about a picture overrules the classifier."""
        odds: Floats = vectors @ self.weights + self.bias
        if not self.pictures:
            return odds
        # Only a picture that scores as an answered one does can be that one, which rules most out cheaply.
        known = np.sort(self.vectors @ self.weights + self.bias)
        near = np.flatnonzero(known.searchsorted(odds - _ROUNDING) < known.searchsorted(odds + _ROUNDING))
        for part in np.array_split(near, len(near) // _SAMPLE + 1):
            is_same = vectors[part] @ self.vectors.T >= SAME_VECTOR
            says = np.sign(is_same @ np.where(self.answers, 1, -1))
            odds[part] = np.where(says, says * np.maximum(says * odds[part], _ANSWERED), odds[part])
        return odds


def learned(entry: Entry, given: dict[int, bool | None], snapshot: Snapshot, model: Model) -> Learned:
    """`given` has the answers by picture."""
    pictures = [picture for picture, answer in given.items() if answer is not None]
    answers = np.array([given[picture] for picture in pictures], bool)
    direction, level = _hunch(entry, model)
    points = snapshot.picture_features(VECTOR, pictures) if pictures else direction[None][:0]
    read = np.flatnonzero(snapshot.has_picture)
    usual = snapshot.features(VECTOR, evenly(read, _SAMPLE)) if pictures else direction[None]
    found = taught(points, points @ direction + level, answers, usual, (usual @ direction).mean() + level)
    weights, bias = found.weights + found.trust * direction, found.bias + found.trust * level
    return Learned(entry, snapshot, pictures, answers, points, weights, float(bias))


def _hunch(entry: Entry, model: Model) -> tuple[Floats, float]:
    """The prompt's log-odds, as a linear function of a picture's vector."""
    space = model.space()
    if not entry.prompt:
        return np.zeros(space.dimensions, np.float32), _WITHOUT_PROMPT
    words = model.text_vector(entry.prompt)
    if entry.opposite:
        return space.logit_scale * (words - model.text_vector(entry.opposite)), _BETWEEN_OPPOSITES
    return space.logit_scale * without_hubs(words, model.encoder()), level_of(space)
