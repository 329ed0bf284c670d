"""When a searcher is told to try something else."""

from intently.core.results import Results

_HARD, _SURE = 0.8, 0.99
_FEW = 100  # among so few, the top 20 that difficulty reads are mostly other things


def is_hard(results: Results) -> bool:
    """Difficulty alone would also warn of a shop's everyday words, whose results are sure and right."""
    is_difficult = results.total > _FEW and (results.difficulty or 0) > _HARD
    return bool(results.matches) and is_difficult and results.confidence < _SURE
