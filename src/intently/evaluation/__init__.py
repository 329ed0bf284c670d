"""Methods side by side, against judgments."""

from intently.evaluation.experiment import evaluate
from intently.evaluation.report import write_report
from intently.evaluation.results import Comparison, Evaluation, Outcome
from intently.evaluation.runs import write_runs

__all__ = ["Comparison", "Evaluation", "Outcome", "evaluate", "write_report", "write_runs"]
