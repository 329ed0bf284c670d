"""Training methods from an owner's file. Each file here that defines a `Trainer` adds one."""

from collections.abc import Mapping
from pathlib import Path

from intently.answers.questions import Inquiries
from intently.core.errors import QueryError
from intently.core.files import existing
from intently.core.modules import defined_in
from intently.core.reports import OnProgress
from intently.core.trained import TrainReport
from intently.judgments.documents import Searchable
from intently.judgments.topics import note
from intently.ranking.choosing import method_named
from intently.store.folder import TRAINED
from intently.store.trained import Shelf
from intently.training.lesson import Lesson, Trainer

TRAINERS = {each.method: each for each in defined_in(__name__, Trainer)}


def train(
    index: Searchable,
    inquiries: Inquiries,
    method: str,
    file: str | Path,
    options: Mapping[str, str | Path | None],
    progress: OnProgress,
) -> TrainReport:
    """An earlier training is replaced only once the new one has succeeded."""
    trainer = _trainer(method)
    said = {name: str(value) for name, value in options.items() if value is not None}
    if unknown := sorted(said.keys() - trainer.options):
        known = f"only {', '.join(trainer.options)}" if trainer.options else "none"
        raise QueryError(f"training {method} has no option {unknown[0]!r}; it has {known}")
    lesson = Lesson(method_named(method), existing(file), said, index, inquiries, progress)
    learned = trainer.fit(lesson)
    note(lesson.notes, "pictures that the index lacks", list(dict.fromkeys(lesson.missing)))
    Shelf.now(index.path / TRAINED).put(trainer.method, learned.arrays)
    return TrainReport(trainer.method, learned.summary, lesson.notes)


def untrain(folder: Path, method: str) -> bool:
    shelf, name = Shelf.now(folder / TRAINED), _trainer(method).method
    shelf.drop(name)
    return name in dict(shelf.stamps)


def _trainer(text: str) -> Trainer:
    method = str(text).partition(":")[0]
    if method not in TRAINERS:
        raise QueryError(f"the method {method!r} cannot be trained; choose from {', '.join(TRAINERS)}")
    return TRAINERS[method]
