"""Writing TREC runs, and the qrels against which trec_eval gives the same figures."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from intently.core.errors import IntentlyError
from intently.core.files import replacing
from intently.evaluation.cases import Task
from intently.evaluation.measures import scored
from intently.evaluation.results import Comparison, Evaluation

# TREC files have no room for a mark, so this lists the digests of those that may be written over.
_LEDGER = ".intently-runs"


def prepare_runs_folder(folder: str | Path) -> None:
    folder = Path(os.path.expanduser(folder))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _LEDGER).touch()
        ours = (folder / _LEDGER).read_bytes().split()
        for task in Task:
            for path in [*folder.glob(f"{task}.qrels"), *folder.glob(f"{task}.*.run")]:
                if _digest(path.read_bytes()) not in ours:
                    raise IntentlyError(f"{path} is not as an evaluation wrote it; choose another folder")
    except OSError as error:
        raise IntentlyError(f"cannot write runs in {folder}: {error.strerror}") from error


def write_runs(evaluation: Evaluation, folder: str | Path) -> None:
    """Write TASK.qrels and TASK.METHOD.run, replacing only what an earlier call wrote."""
    prepare_runs_folder(folder := Path(os.path.expanduser(folder)))
    try:
        for comparison in evaluation.tasks.values():
            _write(folder / f"{comparison.task}.qrels", _qrels(comparison))
            for name, outcome in comparison.methods.items():
                _write(
                    folder / f"{comparison.task}.{name.replace(':', '_')}.run",
                    _run(name, outcome.trial.rankings),
                )
    except OSError as error:
        raise IntentlyError(f"cannot write runs in {folder}: {error.strerror}") from error


def _qrels(comparison: Comparison) -> Iterator[str]:
    for case in comparison.cases:
        for document, grade in case.grades.items():
            yield f"{case.id} 0 {document} {grade}\n"


def _run(method: str, rankings: dict[str, list[str]]) -> Iterator[str]:
    for case, ranking in rankings.items():
        for rank, (document, score) in enumerate(scored(ranking).items(), 1):
            yield f"{case} Q0 {document} {rank} {score} {method}\n"


def _write(path: Path, lines: Iterable[str]) -> None:
    data = "".join(lines).encode()
    with (path.parent / _LEDGER).open("ab") as ledger:
        ledger.write(_digest(data) + b"\n")
    with replacing(path) as file:
        file.write(data)


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()
