"""One call that runs a whole evaluation."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from intently.core.columns import Columns
from intently.core.errors import QueryError, SourceError
from intently.core.files import existing
from intently.core.reports import AddReport, OnProgress, silently
from intently.encoding.encoder import Encoder
from intently.evaluation.cases import Case, Task, cases_of, shuffled
from intently.evaluation.measures import SCOPES
from intently.evaluation.results import Comparison, Evaluation, compared
from intently.evaluation.trials import run_trials
from intently.evaluation.workplace import is_for_evaluation, open_index, roles_in
from intently.index import Index
from intently.judgments.documents import Documents
from intently.judgments.labels import SEPARATORS, Labels
from intently.judgments.topics import Judgments, Topic, answerable, note
from intently.judgments.trec import Trec
from intently.ranking.choosing import method_named
from intently.ranking.known import METHODS
from intently.sources.tables.table import is_table
from intently.store.folder import TRAINED
from intently.store.trained import Shelf


def evaluate(
    source: str | Path | None = None,
    *,
    labels: str | Path | None = None,
    label_column: str | None = None,
    query_column: str | None = None,
    separators: str = SEPARATORS,
    topics: str | Path | None = None,
    qrels: str | Path | None = None,
    methods: Sequence[str] = (),
    baseline: str = "cosine",
    task: str | None = None,
    clicks: int = 3,
    sample: int | None = None,
    seed: int = 0,
    depth: int = 1000,
    columns: Columns | None = None,
    index: Index | str | Path | None = None,
    model: str | Path | Encoder | None = None,
    recipe: str | None = None,
    progress: OnProgress = silently,
) -> Evaluation:
    """Compare methods on the pictures of `source` (a manifest or folder), or else on those of `index`.

    Judgments are `topics` and `qrels`, or a table of `labels`, or else the manifest's own labels. A source
    gets an index of its own, and nothing is ever added to one of yours. docs/evaluating.md has the rest.
    """
    plan = _methods_by_task([methods] if isinstance(methods, str) else methods, baseline, task)
    if clicks < 1 or depth < SCOPES[-1] or (sample is not None and sample < 1):
        raise QueryError(f"clicks and sample must be at least 1, and depth at least {SCOPES[-1]}")
    source, columns = existing(source) if source else None, columns or Columns()
    judgments: Judgments
    if topics and qrels and not (labels or label_column or query_column):
        judgments = Trec(existing(topics), existing(qrels))
    elif not (topics or qrels) and (table := labels or (source and is_table(source) and source)):
        as_manifest = columns if existing(table) == source else None
        judgments = Labels(existing(table), as_manifest, label_column, query_column, separators)
    else:
        raise SourceError(
            "give one kind of judgments: a manifest with labels, --labels, or --topics and --qrels"
        )

    with (
        nullcontext(index) if isinstance(index, Index) else open_index(source, index, model, recipe, progress)
    ) as opened:
        added, hidden = _refresh(opened, source, columns, judgments)
        documents, status = Documents(opened, source), opened.status()
        notes, missing = list[str](), list[str]()
        chosen = _drawn(answerable(judgments, documents, notes, missing), sample, seed)
        _note_trainings(opened, {name for names in plan.values() for name in names}, chosen, notes)
        tasks: dict[str, Comparison] = {}
        for each, names in plan.items():
            if cases := _cases(each, chosen, documents, clicks, seed, notes):
                trials = run_trials(opened, documents, each, cases, names, depth, progress)
                tasks[each.value] = compared(each, cases, trials, baseline)
    if not tasks:
        raise SourceError(
            f"a click needs two relevant pictures, and no topic of {judgments.location} has two"
        )
    return Evaluation(
        title="/".join(Path(source or judgments.location).parts[-2:]),
        index=status.path,
        model=status.model,
        depth=depth,
        seed=seed,
        tasks=tasks,
        notes=notes,
        hidden=hidden,
        missing=missing,
        documents=documents.hits,
        added=added,
    )


def _methods_by_task(names: Sequence[str], baseline: str, task: str | None) -> dict[Task, list[str]]:
    """Each task gets the methods whose needs it meets. It is dropped if that leaves nothing to compare."""
    if task is not None and task not in list(Task):
        raise QueryError(f"there is no task {task!r}; choose from {', '.join(Task)}")
    tasks = [Task(task)] if task else list(Task)
    for method in map(method_named, [baseline, *names]):
        if not any(each.suits(method) for each in tasks):
            needs = " and ".join(need.value for need in method.needs)
            raise QueryError(f"the method {method.name} needs {needs}, which the task {tasks[-1]} lacks")
    suited = {each: [name for name in names or METHODS if each.suits(method_named(name))] for each in tasks}
    return {
        each: list(dict.fromkeys([baseline, *able]))
        for each, able in suited.items()
        if able and each.suits(method_named(baseline))
    }


def _refresh(
    index: Index, source: str | None, columns: Columns, judgments: Judgments
) -> tuple[AddReport | None, list[str]]:
    """Bring an evaluation's own index up to date, and say which columns it hides."""
    if source and is_for_evaluation(index):
        roles = roles_in(source, columns, judgments.secret_columns)
        return index.add(source, columns=roles), list(roles.private or ())
    if columns.text or columns.private:
        raise SourceError(f"--text and --private would change your index in {index.path}; leave them out")
    return None, []


def _note_trainings(index: Index, methods: set[str], topics: list[Topic], notes: list[str]) -> None:
    shelf = Shelf.now(index.path / TRAINED)
    for name in sorted(each for each in methods if method_named(each).settings.get("trained") != "no"):
        words = (shelf.get(name.partition(":")[0]) or {}).get("words", ())
        seen = [topic.words for topic in topics if topic.words in words]
        note(notes, f"topics whose words {name} was trained on, which flatters it", seen)


def _drawn(topics: list[Topic], sample: int | None, seed: int) -> list[Topic]:
    ids = set(shuffled([topic.id for topic in topics], seed)[:sample])
    return [topic for topic in topics if topic.id in ids]


def _cases(
    task: Task, topics: list[Topic], documents: Documents, clicks: int, seed: int, notes: list[str]
) -> list[Case]:
    by_topic = {topic.id: cases_of(task, topic, documents, clicks, seed) for topic in topics}
    lonely = [id for id, cases in by_topic.items() if not cases]
    note(notes, "topics that get no click, for want of a second relevant picture", lonely)
    return [case for cases in by_topic.values() for case in cases]
