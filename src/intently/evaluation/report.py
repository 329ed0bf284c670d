"""The report: one HTML file that needs no other."""

import os
from html import escape
from importlib.resources import files
from pathlib import Path
from urllib.parse import unquote

from intently.core.display.inline import data_url, shrunk
from intently.core.errors import IntentlyError
from intently.core.files import check_replaceable, replacing
from intently.core.results import Hit
from intently.evaluation.cases import Case
from intently.evaluation.curves import all_curves, one_curve
from intently.evaluation.replays.results import Replay
from intently.evaluation.replays.tables import blocks
from intently.evaluation.results import Comparison, Evaluation
from intently.evaluation.tables import LEGEND, Rows, hidden_columns, overall_rows, scope_rows, summary

# A report says what it is near its start, so that no other file is ever written over.
_MARK = "Intently evaluation report"
_CASES_SHOWN, _THUMBNAIL, _MOST_CHARS = 8, 120, 200

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="{mark}">
<meta name="viewport" content="width=device-width">
<title>Evaluation of {title}</title>
<style>
{style}</style>
<h1>Evaluation of {title}</h1>
<p>{about}</p>
<ul>{notes}</ul>
{body}
</html>
"""

_TASK = """<h2>{heading}</h2>
<p>{summary}</p>
{overall}
<p>{legend}</p>
<h3>Precision by scope</h3>
<p>The share of relevant pictures among the first 10 to 100, with the baseline in the colour of the text.</p>
<div class="all">{chart}</div>
<div class="panels">{panels}</div>
{scopes}
<h3>Top pictures</h3>
<p>Topics are taken evenly from the baseline's worst to its best. ✓ is relevant; ✗ is not, or unjudged.</p>
{cases}
"""


def check_report_path(path: str | Path) -> None:
    path = Path(os.path.expanduser(path))
    if path.suffix.lower() not in (".html", ".htm"):
        raise IntentlyError(f"a report's name ends in .html, unlike {path}")
    check_replaceable(path, _MARK, "an evaluation report")


def write_report(evaluation: Evaluation | Replay, path: str | Path) -> None:
    """Write the tables and, for judgments, curves and top pictures. It replaces only an earlier report."""
    check_report_path(path := Path(os.path.expanduser(path)))
    pictures = _Pictures()
    if isinstance(evaluation, Replay):
        title, about = "a click log", ""
        body = "\n".join(
            f"<p>{escape(each)}</p>" if isinstance(each, str) else _table(each) for each in blocks(evaluation)
        )
    else:
        title = evaluation.title
        about = f"Model: {_text(evaluation.model or 'none')}. {_text(hidden_columns(evaluation))}"
        body = "".join(_task(evaluation, comparison, pictures) for comparison in evaluation.tasks.values())
    page = _PAGE.format(
        mark=_MARK,
        title=_text(title),
        style=files(__package__).joinpath("report.css").read_text("utf-8") + pictures.style(),
        about=about,
        notes="".join(f"<li>{_text(note, 3 * _MOST_CHARS)}</li>" for note in evaluation.notes),
        body=body,
    )
    try:
        with replacing(path) as file:
            file.write(page.encode(errors="replace"))
    except OSError as error:
        raise IntentlyError(f"cannot write {path}: {error.strerror}") from error


class _Pictures:
    """Each picture is a class of the style sheet, so that it is stored once however often it is shown."""

    def __init__(self) -> None:
        self._numbers: dict[str | None, int] = {}  # by preview

    def tile(self, hit: Hit, grade: int | None = None) -> str:
        number = self._numbers.setdefault(hit.preview, len(self._numbers))
        kind, verdict = ("right", "relevant") if grade else ("wrong", "not relevant")
        if grade is None:
            kind, verdict = "", "clicked"
        name = _text(f"{verdict}: {hit.key or Path(hit.location).name} {hit.caption}".strip())
        mark = f' data-grade="{grade}"' if grade and grade > 1 else ""
        return f'<span class="picture p{number} {kind}" role="img" title="{name}"{mark}></span>'

    def style(self) -> str:
        return "".join(
            f".p{number} {{ background-image: url({data_url(shrunk(preview, _THUMBNAIL))}) }}\n"
            for preview, number in self._numbers.items()
            if preview and os.path.exists(preview)
        )


def _task(evaluation: Evaluation, comparison: Comparison, pictures: _Pictures) -> str:
    return _TASK.format(
        heading=comparison.task.heading,
        summary=summary(evaluation, comparison),
        overall=_table(overall_rows(comparison)),
        legend="<br>".join(LEGEND),
        chart=all_curves(comparison),
        panels="".join(
            f"<figure><figcaption>{escape(name)}</figcaption>{one_curve(comparison, name)}</figure>"
            for name in comparison.methods
        ),
        scopes=_table(scope_rows(comparison)),
        cases="\n".join(_case(evaluation, comparison, case, pictures) for case in _shown(comparison)),
    )


def _shown(comparison: Comparison) -> list[Case]:
    by_case = comparison.methods[comparison.baseline].by_case
    firsts = {case.topic: case for case in reversed(comparison.cases)}
    rising = sorted(firsts.values(), key=lambda case: by_case[case.id]["mAP"])
    count = min(_CASES_SHOWN, len(rising))
    return [rising[step * (len(rising) - 1) // max(count - 1, 1)] for step in range(count)]


def _case(evaluation: Evaluation, comparison: Comparison, case: Case, pictures: _Pictures) -> str:
    rows = []
    for name, outcome in comparison.methods.items():
        tops = zip(outcome.trial.tops[case.id], outcome.trial.rankings[case.id], strict=False)
        tiles = "".join(f"<td>{pictures.tile(hit, case.grades.get(document, 0))}" for hit, document in tops)
        rows.append(
            f"<tr><th>{escape(name)}<br><small>AP {outcome.by_case[case.id]['mAP']:.3f}</small>{tiles}"
        )
    if case.clicked:
        rows.insert(0, f"<tr><th>simulated click<td>{pictures.tile(evaluation.documents[case.clicked])}")
    relevant = sum(grade > 0 for grade in case.grades.values())
    return (
        f"<details open><summary>“{_text(case.words)}” <small>topic {_text(unquote(case.topic))}, "
        f"{relevant:,} relevant</small></summary>"
        f'<div class="scrolls"><table class="tops">{"".join(rows)}</table></div></details>'
    )


def _table(rows: Rows) -> str:
    header, *body = ([escape(cell) for cell in row] for row in rows)
    lines = ["<th>".join(header), *("<td>".join(row) for row in body)]
    return f'<div class="scrolls"><table>{"".join(f"<tr><th>{line}" for line in lines)}</table></div>'


def _text(text: str, most: int = _MOST_CHARS) -> str:
    return escape(text if len(text) <= most else text[: most - 1] + "…")
