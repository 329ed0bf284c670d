"""Methods side by side, against judgments or a click log."""

from intently.evaluation.experiment import evaluate
from intently.evaluation.replays.experiment import replay
from intently.evaluation.replays.results import Replay
from intently.evaluation.report import write_report
from intently.evaluation.results import Comparison, Evaluation, Outcome
from intently.evaluation.runs import write_runs

__all__ = [
    "Comparison",
    "Evaluation",
    "Outcome",
    "Replay",
    "evaluate",
    "replay",
    "write_report",
    "write_runs",
]
