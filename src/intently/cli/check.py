"""The command that checks an index."""

import sys
from dataclasses import asdict

import click

from intently.cli.options import index_option, json_flag, opened
from intently.cli.output import counted, print_json
from intently.core.checks import CheckReport, Problem
from intently.core.display.text import harmless
from intently.core.errors import DamagedError


@click.command()
@json_flag
@index_option
def check(as_json: bool, path: str | None) -> None:
    """Verify the whole index or snapshot, and say what mends each problem.

    Damaged derived files and caches are rebuilt, and the next add makes lost previews again. Searches go on
    meanwhile. The exit status is 1 if anything was wrong, even if it has been mended.
    """
    try:
        with opened(path, create=False) as index:
            report = index.check()
    except DamagedError as error:
        problem = Problem("index", error.fault, error.remedy)
        report = CheckReport([problem], ["all the rest, since the index does not open"])
    if as_json:
        print_json({"is_clean": report.is_clean, **asdict(report)})
    else:
        _print(report)
    sys.exit(0 if report.is_clean else 1)


def _print(report: CheckReport) -> None:
    for each in report.problems:
        print(harmless(f"{each.part}: {each.fault}"))
        print(harmless(f"  {'Mended' if each.is_mended else 'To mend it'}: {each.remedy}"))
    for part in report.unchecked:
        print(harmless(f"Not checked: {part}"))
    mended = sum(each.is_mended for each in report.problems)
    found = f"Found {counted(len(report.problems), 'problem')}, and mended {mended:,}."
    print("Found no problems." if report.is_clean else found)
