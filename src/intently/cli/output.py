"""Printing results, reports and status."""

import json
import os
import sys
from collections.abc import Collection
from dataclasses import asdict
from itertools import islice

from intently.cli.rows import aligned
from intently.cli.terminal import say
from intently.core.advice import is_hard
from intently.core.display.text import harmless
from intently.core.locations import is_url
from intently.core.reports import AddReport, ExportReport, JoinReport, Skipped, Status
from intently.core.results import Hit, Results, Sense, size_of, weak_heading

_ID_CHARS = 10
_CAPTION_CHARS = 60
_MOST_LISTED = 20
KEY_ADVICE = "If these are your own ids, add the table that has them: intently add TABLE --key COLUMN"


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def print_json(records: object) -> None:
    print(json.dumps(records, indent=2, default=asdict))


def print_paths(results: Results, end: bytes) -> None:
    sys.stdout.buffer.writelines(os.fsencode(hit.location) + end for hit in results)
    sys.stdout.flush()


def print_table(results: Results, offset: int) -> None:
    """Rows are never cut or wrapped, so that a path can be copied."""
    digits, was_match = len(str(offset + len(results))), True
    width = max((len(hit.location) for hit in results), default=0)
    if results:
        print(f"{'#':>{digits}}   score  {'id':<{_ID_CHARS}}  location")
    for rank, hit in enumerate(results, offset + 1):
        if was_match and not hit.is_match:
            print(f"{'':>{digits}}  -- {weak_heading(results)} --")
        was_match, id = hit.is_match, hit.id[:_ID_CHARS] if hit.preview else "(unread)"
        caption = f"[{hit.key}] {hit.caption}" if hit.key else hit.caption
        caption = caption if len(caption) <= _CAPTION_CHARS else caption[: _CAPTION_CHARS - 1] + "…"
        print(
            harmless(
                f"{rank:>{digits}}  {hit.score:6.2f}  {id:<{_ID_CHARS}}  {hit.location:<{width}}  {caption}"
            ).rstrip()
        )
        if reasons := _reasons(hit):
            print(harmless(f"{'':>{digits}}  {'':>6}  {reasons}"))


def _reasons(hit: Hit) -> str:
    parts = {"found at": _bounds(hit)}
    if why := hit.why:
        labels = (label.name if label.origin == "text" else f"{label.name}?" for label in why.labels)
        parts |= {
            "confidence": f"{hit.confidence:.0%}",
            "text has": ", ".join(why.words),
            "labels": ", ".join(labels),
            "stands out as": ", ".join(why.stands_out),
            "likeness": "" if why.likeness is None else f"{why.likeness:.2f}",
        }
    parts["near-copy of"] = (hit.copy_of or "")[:_ID_CHARS]
    return "; ".join(f"{name} {value}" for name, value in parts.items() if value)


def _bounds(hit: Hit) -> str:
    """As --box takes them."""
    if not (hit.region and hit.width and hit.height):
        return ""
    xs, ys = zip(*hit.region, strict=True)
    sides = max(min(xs), 0), max(min(ys), 0), min(max(xs), hit.width), min(max(ys), hit.height)
    return ",".join(str(round(side)) for side in sides)


def print_questions(hits: list[Hit]) -> None:
    for hit in hits:
        print(harmless(f"{hit.id[:_ID_CHARS]}  {hit.location}"))
    if not hits:
        say("There is nothing left to ask about.")


def print_senses(senses: list[Sense[Hit]]) -> None:
    rows = [(size_of(sense), sense.name, sense.id, sense.cover.location) for sense in senses]
    if rows:
        print(aligned([("size", "name", "id", "cover"), *rows], "><"))


def tell_skipped(skipped: Collection[Skipped]) -> None:
    tell_some([f"skipped {each.location}: {each.reason}" for each in skipped])


def tell_export(report: ExportReport) -> None:
    tell_skipped(report.skipped)
    copies = f", leaving out {counted(report.copies, 'near-copy', 'near-copies')}" if report.copies else ""
    say(f"Exported {counted(report.exported, 'match', 'matches')} to {report.path}{copies}.")


def tell_notes(results: Results, words_choose: bool) -> None:
    if results.concept and words_choose:
        say(f"The words chose the concept {results.concept}. For no concept, add --concept none.")
    for word, synonyms in results.synonyms.items():
        say(f"Also searched for {word}: {', '.join(synonyms)}")
    if results.added_words:
        say(f"Added to the search: {', '.join(results.added_words)}")
    for note in results.notes:
        say(f"Note: {note}.")
    if is_hard(results):
        say("These words are hard to match. Try others, an example (--like), or `intently senses`.")
    if results.pending:
        say(f"Still to be read, and found only by their text: {counted(results.pending, 'picture')}")
    if not results.total:
        say("No pictures found.")


def tell_report(report: AddReport, only_news: bool = False) -> None:
    """With `only_news`, say nothing if nothing changed."""
    for move in report.moves:
        say(f"{move.old} has moved to {move.new}, and the index has followed it.")
    for warning in report.warnings:
        say(f"warning: {warning}")
    tell_skipped(report.skipped)
    has_news = bool(report.added or report.updated or report.removed or report.embedded)
    if only_news and not has_news:
        return
    for join in report.joins:
        _tell_join(join, has_news)
    counts = {
        "new": report.added,
        "changed": report.updated,
        "unchanged": report.unchanged,
        "gone": report.removed,
    }
    found = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count) or "nothing"
    skipped_count = len(report.skipped) + report.still_skipped
    # The index keeps no list of a crawl's broken links.
    is_listed = report.still_skipped or not all(is_url(each.location) for each in report.skipped)
    see = " (see intently status --skipped)" if is_listed else ""
    skips = f", skipped {skipped_count:,}{see}" if skipped_count else ""
    say(f"Found {found}. Embedded {counted(report.embedded, 'picture')}{skips}.")


def _tell_join(join: JoinReport, with_names: bool) -> None:
    say(f"Joined {counted(join.matched_rows, 'row')} of {join.catalogue} by the column {join.column!r}.")
    rows = [f"line {line}: {cell or '(empty)'}" for line, cell in join.unmatched_rows.items()]
    for heading, lines in (
        (f"{counted(len(rows), 'row')} named no file, or more than one", rows),
        (f"{counted(len(join.unmatched_files), 'file')} had no row", join.unmatched_files),
    ):
        if lines and with_names:
            say(f"{heading}:")
            tell_some([f"  {line}" for line in lines])
        elif lines:
            say(f"{heading}. For the list: intently add --json")


def tell_some(lines: Collection[str]) -> None:
    """Thousands of them would bury what matters."""
    for line in islice(lines, _MOST_LISTED):
        say(line)
    if len(lines) > _MOST_LISTED:
        say(f"  and {len(lines) - _MOST_LISTED:,} more, which --json lists")


def print_status(status: Status, with_skipped: bool) -> None:
    lines = [
        f"Index     {status.path} (format {status.format_version})",
        *[f"Snapshot  taken at {status.snapshot_time}, and read-only"] * bool(status.snapshot_time),
        f"Model     {status.model or 'none yet'}",
        f"Pictures  {status.pictures:,}"
        + (f", and {status.pending:,} still to be read" if status.pending else ""),
        "",
        "  indexed   pending   skipped  source",
    ]
    for source in status.sources:
        name = " + ".join([source.location, *source.catalogues])
        lines.append(f"{source.indexed:>9,} {source.pending:>9,} {source.skipped:>9,}  {name}")
    if status.hidden:
        lines += ["", "   hidden  by", *(f"{rule.pictures:>9,}  {rule.target}" for rule in status.hidden)]
    if with_skipped and status.skipped:
        lines += ["", *(f"skipped {skipped.location}: {skipped.reason}" for skipped in status.skipped)]
    print(*map(harmless, lines), sep="\n")
