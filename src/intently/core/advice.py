"""When a searcher is told to try something else."""

from intently.core.results import Results

_HARD, _SURE = 0.8, 0.99


def is_hard(results: Results) -> bool:
    """Difficulty alone would also warn of a shop's everyday words, whose results are sure and right."""
    return bool(results.matches) and (results.difficulty or 0) > _HARD and results.confidence < _SURE
