"""The evaluate command."""

from textwrap import fill
from typing import TYPE_CHECKING, Any

import click
from click import argument, option

from intently.cli.options import (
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
from intently.cli.terminal import harmless, progress_line, say
from intently.core.columns import Columns

if TYPE_CHECKING:
    from intently.evaluation import Evaluation

_WIDTH = 100


@click.command(no_args_is_help=True)
@argument("source", required=False)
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
@option("--sample", metavar="N", type=int, help="Draw only this many topics.")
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
    """Compare ranking methods against labels or TREC judgments.

    SOURCE, a manifest or folder, gets an index of its own in which labels cannot be searched. Without it,
    your index is searched as it is. Separate several methods or columns with commas.
    """
    from intently import evaluation
    from intently.evaluation.report import check_report_path
    from intently.evaluation.runs import prepare_runs_folder

    if runs:
        prepare_runs_folder(runs)
    if report:
        check_report_path(report)
    with working():
        found = evaluation.evaluate(
            methods=listed(methods) or (),
            columns=Columns(listed(text), listed(private), key=key, path=path_column),
            index=path,
            progress=progress_line.show,
            **{name: value for name, value in settings.items() if value is not None},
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


def _as_text(found: "Evaluation") -> str:
    from intently.evaluation.tables import LEGEND, hidden_columns, overall_rows, scope_rows, summary

    blocks = []
    for comparison in found.tasks.values():
        heading = f"{comparison.task.heading}\n{fill(summary(found, comparison), _WIDTH)}"
        blocks += [heading, _aligned(overall_rows(comparison)), _aligned(scope_rows(comparison))]
    legend = (fill(harmless(line), _WIDTH) for line in (*LEGEND, hidden_columns(found)) if line)
    return "\n\n".join([*blocks, "\n".join(legend)])


def _aligned(rows: list[list[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows)
