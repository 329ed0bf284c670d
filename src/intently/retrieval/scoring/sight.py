"""What the model sees of some words in a picture."""

from intently.core.arrays import Floats
from intently.encoding.encoder import Encoder, Space

_MATCHING_LOG_ODDS = -5.5  # a cosine of 0.10 for the default model
_HUB_CORRECTION = 0.4


def without_hubs(words: Floats, encoder: Encoder) -> Floats:
    """Some pictures are a little like every text. Taking a part of the average text away evens that out."""
    return words - _HUB_CORRECTION * encoder.average_text


def log_odds_of(cosines: Floats, space: Space) -> Floats:
    """The model's log-odds that words describe a picture, counted from those of a bare match."""
    return space.logit_scale * cosines + level_of(space)


def level_of(space: Space) -> float:
    """Those log-odds at a cosine of 0."""
    return space.logit_bias - _MATCHING_LOG_ODDS
