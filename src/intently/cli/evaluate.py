"""The evaluate command."""

from textwrap import fill
from typing import TYPE_CHECKING, Any

import click
from click import argument, option

from intently.cli.options import (
    flag,
    index_option,
    json_flag,
    key_option,
    listed,
    model_options,
    path_column_option,
    repeatable,
    text_option,
    working,
)
from intently.cli.output import print_json, tell_report
from intently.cli.rows import aligned
from intently.cli.terminal import progress_line, say
from intently.core.columns import Columns
from intently.core.display.text import harmless
from intently.core.errors import IntentlyError
from intently.core.visits import columns_in

if TYPE_CHECKING:
    from intently.evaluation import Evaluation

_WIDTH = 100
_ONLY_FOR_A_REPLAY = ("split", "columns")
_FOR_A_REPLAY = (
    *_ONLY_FOR_A_REPLAY,
    "sources",
    "replay",
    "methods",
    "sample",
    "seed",
    "as_json",
    "report",
    "path",
)


@click.command(no_args_is_help=True)
@argument("sources", metavar="[SOURCE | LOG...]", nargs=-1)
@flag("--replay", help="Replay a click log instead: these files, or else the index's own.")
@option("--split", metavar="WHEN", help="For a replay: the share to hold out, or a date.  [default: 0.2]")
@repeatable("--column", "columns", metavar="ROLE=NAME", help="For a replay: a table's column, as for learn.")
@option("--labels", metavar="FILE", help="A table of paths and labels, if the manifest has none.")
@option("--label-column", metavar="COLUMN", help="The labels, if not called label, class or category.")
@option("--query-column", metavar="COLUMN", help="The words to type for a row's labels, if not called query.")
@option("--separators", metavar="CHARACTERS", help="What divides the labels in a cell.  [default: ,;|]")
@option("--topics", metavar="FILE", help="TREC topics: an id, a tab and words on each line, or <top>.")
@option("--qrels", metavar="FILE", help="TREC judgments of those topics.")
@repeatable("--method", "--methods", "methods", metavar="NAMES", help="Compare only these methods.")
@option("--baseline", metavar="NAME", help="The method to test the others against.  [default: cosine]")
@option("--task", metavar="NAME", help="Only words, or only click: words and one simulated click.")
@option("--clicks", metavar="N", type=int, help="How many clicks to try for each topic.  [default: 3]")
@option("--sample", metavar="N", type=int, help="Draw only this many topics, or lists to replay.")
@option("--seed", metavar="N", type=int, help="Another draw of clicks and topics.  [default: 0]")
@option("--depth", metavar="N", type=int, help="How many results to judge.  [default: 1000]")
@text_option
@repeatable("--private", metavar="COLUMNS", help="Hide these columns too.")
@key_option
@path_column_option
@json_flag
@option("--runs", metavar="DIR", help="Write TREC runs and qrels there.")
@option("--report", metavar="FILE", help="Write an HTML report, with curves and top pictures.")
@index_option
@model_options
def evaluate(
    sources: tuple[str, ...],
    replay: bool,
    columns: tuple[str, ...],
    methods: tuple[str, ...],
    text: tuple[str, ...],
    private: tuple[str, ...],
    key: str | None,
    path_column: str | None,
    as_json: bool,
    runs: str | None,
    report: str | None,
    path: str | None,
    **settings: Any,
) -> None:
    """Compare ranking methods against labels, TREC judgments, or a click log.

    SOURCE, a manifest or folder, gets an index of its own in which labels cannot be searched. Without it,
    your index is searched as it is. Separate several methods or columns with commas.

    --replay learns from a log's earlier part, and estimates what re-ranking would have gained in the rest.
    """
    _check_mode(replay, sources)
    settings = {name: value for name, value in settings.items() if value is not None}
    from intently import evaluation
    from intently.evaluation.report import check_report_path
    from intently.evaluation.runs import prepare_runs_folder

    if runs:
        prepare_runs_folder(runs)
    if report:
        check_report_path(report)
    if replay:
        roles = columns_in(columns)
        names = listed(methods) or ["auto"]
        _replay(sources, as_json, report, index=path, methods=names, columns=roles, **settings)
        return
    with working():
        found = evaluation.evaluate(
            *sources,
            methods=listed(methods) or (),
            columns=Columns(listed(text), listed(private), key=key, path=path_column),
            index=path,
            progress=progress_line.show,
            **settings,
        )
    if found.added:
        tell_report(found.added, only_news=True)
    for note in found.notes:
        say(f"warning: {note}")
    if runs:
        evaluation.write_runs(found, runs)
    if report:
        evaluation.write_report(found, report)
    if as_json:
        print_json(found.as_dict())
    else:
        print(_as_text(found))


def _check_mode(replay: bool, sources: tuple[str, ...]) -> None:
    context = click.get_current_context()
    for parameter in context.command.params:
        is_unfit = parameter.name not in _FOR_A_REPLAY if replay else parameter.name in _ONLY_FOR_A_REPLAY
        if is_unfit and context.params.get(parameter.name or "") not in (None, ()):
            raise IntentlyError(
                f"{parameter.opts[0]} cannot be used {'with' if replay else 'without'} --replay"
            )
    if len(sources) > 1 and not replay:
        raise IntentlyError("an evaluation takes one source; only --replay takes several files")


def _replay(logs: tuple[str, ...], as_json: bool, report: str | None, **settings: Any) -> None:
    from intently import evaluation
    from intently.evaluation.replays.tables import blocks

    try:
        found = evaluation.replay(*logs, progress=progress_line.show, **settings)
    finally:
        progress_line.clear()
    for note in found.notes:
        say(f"Note: {note}")
    if report:
        evaluation.write_report(found, report)
    if as_json:
        print_json(found)
    else:
        print(
            *(fill(each, _WIDTH) if isinstance(each, str) else aligned(each) for each in blocks(found)),
            sep="\n\n",
        )


def _as_text(found: "Evaluation") -> str:
    from intently.evaluation.tables import LEGEND, hidden_columns, overall_rows, scope_rows, summary

    blocks = []
    for comparison in found.tasks.values():
        heading = f"{comparison.task.heading}\n{fill(summary(found, comparison), _WIDTH)}"
        blocks += [heading, aligned(overall_rows(comparison)), aligned(scope_rows(comparison))]
    legend = (fill(harmless(line), _WIDTH) for line in (*LEGEND, hidden_columns(found)) if line)
    return "\n\n".join([*blocks, "\n".join(legend)])
