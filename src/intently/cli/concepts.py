"""The commands that teach concepts, link them to keywords, and move their answers in and out."""

import shlex
from dataclasses import asdict
from typing import Any

import click
from click import argument, option

from intently.cli import lessons
from intently.cli.help import Group
from intently.cli.options import (
    flag,
    index_option,
    json_flag,
    limit_option,
    opened,
    repeatable,
    sheet_option,
)
from intently.cli.output import counted, print_json, tell_skipped
from intently.cli.rows import aligned
from intently.cli.terminal import say
from intently.core.errors import IntentlyError

_name = argument("name")
_names = argument("names", metavar="[NAME]...", nargs=-1)
_prompt = option("--prompt", metavar="WORDS", help='What it looks like, if not its name. "" for nothing.')
_opposite = option("--opposite", metavar="WORDS", help="What pictures without it look like.")
_asker = option("--method", metavar="NAME", default="auto", help="An asker that `intently methods` lists.")
_limit = limit_option("Questions at a time.", 5, least=1)
_where = repeatable("--where", metavar="FILTER", help="Ask only about these pictures.")


@click.group(cls=Group, invoke_without_command=True)
@index_option
@click.pass_context
def concept(context: click.Context, path: str | None) -> None:
    """Teach concepts by yes and no, to rank, filter and label by them."""
    context.default_map = {context.invoked_subcommand or "": {"path": path}}
    if not context.invoked_subcommand:
        context.invoke(list_concepts, path=path)


@concept.command("list")
@json_flag
@index_option
def list_concepts(as_json: bool, path: str | None) -> None:
    """List your concepts, and then the starters."""
    with opened(path, create=False) as index:
        concepts = index.concepts.list()
    if as_json:
        return print_json(concepts)
    rows = [(each.name, str(each.yes), str(each.no), each.prompt) for each in concepts]
    return print(aligned([("name", "yes", "no", "prompt"), *rows], "<>><"))


@concept.command()
@_name
@_prompt
@_opposite
@index_option
def add(name: str, prompt: str | None, opposite: str | None, path: str | None) -> None:
    """Make a concept, or change its prompt. It works at once."""
    with opened(path, create=False) as index:
        say(lessons.progress_of(index.concepts.add(name, prompt, opposite)))


@concept.command()
@_name
@_prompt
@_opposite
@_asker
@_limit
@_where
@sheet_option
@index_option
def teach(name: str, prompt: str | None, opposite: str | None, path: str | None, **asking: Any) -> None:
    """Answer yes or no about pictures, one by one. The concept is made if need be."""
    from intently.ranking.choosing import asker_named

    asker_named(asking["method"])  # before a concept is made
    with opened(path, create=False) as index:
        lessons.teach(index.concepts, index.concepts.add(name, prompt, opposite).name, **asking)


@concept.command()
@_name
@_asker
@_limit
@_where
@sheet_option
@json_flag
@index_option
def ask(name: str, as_json: bool, path: str | None, **asking: Any) -> None:
    """List the pictures whose answers would teach it most."""
    with opened(path, create=False) as index:
        hits = lessons.questions(index.concepts, name, **asking)
    if as_json:
        print_json(hits)
    elif hits:
        rows = [(str(n), f"{hit.confidence:.0%}", hit.id[:10], hit.location) for n, hit in enumerate(hits, 1)]
        print(aligned([("#", "chance", "id", "location"), *rows], ">><"))
        say(f"Answer with: intently concept answer {shlex.quote(name)} --yes ID,ID --no ID,ID")
    else:
        say("No picture is left to ask about.")


@concept.command()
@_name
@repeatable("--yes", metavar="IDS", help="Pictures that show it.")
@repeatable("--no", metavar="IDS", help="Pictures that do not.")
@repeatable("--skip", metavar="IDS", help="Pictures that you cannot tell. They are not asked again.")
@repeatable("--forget", metavar="IDS", help="Pictures whose answers you take back.")
@index_option
def answer(name: str, path: str | None, **answers: tuple[str, ...]) -> None:
    """Say which pictures show a concept, by their ids."""
    given = {kind: " ".join(ids).replace(",", " ").split() for kind, ids in answers.items()}
    if not any(given.values()):
        raise click.UsageError("give some ids with --yes, --no, --skip or --forget")
    with opened(path, create=False) as index:
        say(lessons.progress_of(index.concepts.answer(name, **given)))


@concept.command()
@_name
@json_flag
@index_option
def show(name: str, as_json: bool, path: str | None) -> None:
    """Show a concept's prompt, answers, matches and links."""
    with opened(path, create=False) as index:
        found, results = index.concepts.get(name), index.search(concept=name, limit=0)
        links = [link for link in index.concepts.links() if link.concept == found.name]
    if as_json:
        return print_json(asdict(found) | {"matches": results.matches, "links": links})
    rows = {
        "Name": found.name,
        "Prompt": found.prompt,
        "Opposite": found.opposite,
        "Answers": f"{found.yes:,} yes, {found.no:,} no, {found.skipped:,} skipped",
        "Waiting": f"{counted(found.waiting, 'answer')} about pictures that the index lacks"
        * bool(found.waiting),
        "Matches": f"{results.matches:,} of {results.total:,}",
        "Keywords": ", ".join(f"{link.keyword} ({link.weight:g})" for link in links),
    }
    return print(aligned([row for row in rows.items() if row[1]], "<"))


@concept.command()
@argument("file")
@_names
@index_option
def label(file: str, names: tuple[str, ...], path: str | None) -> None:
    """Write each picture's chance of showing these concepts, or all, as .csv, .tsv or .jsonl."""
    with opened(path, create=False) as index:
        say(f"Labelled {counted(index.concepts.label(file, *names), 'picture')} in {file}.")


@concept.command()
@argument("keyword", required=False)
@argument("name", required=False)
@option("--weight", metavar="N", type=float, help="From 0, which deletes the link, to 1 (the default).")
@json_flag
@index_option
def link(
    keyword: str | None, name: str | None, weight: float | None, as_json: bool, path: str | None
) -> None:
    """Let a keyword choose a concept.

    With a keyword alone, show its weights as use has changed them. With nothing, list your links.
    """
    from intently.core.concepts import Link

    if weight is not None and name is None:
        raise click.UsageError("--weight needs both a keyword and a concept's name")
    with opened(path, create=False) as index:
        if keyword is not None and name is not None:
            index.concepts.link(keyword, name, 1.0 if weight is None else weight)
        learned = index.concepts.weights(keyword or "").items()
        links = [Link(keyword, *each) for each in learned] if keyword else index.concepts.links()
    if as_json:
        return print_json(links)
    rows = [(each.keyword, each.concept, f"{each.weight:.2f}") for each in links]
    return print(aligned([("keyword", "concept", "weight"), *rows], "<<>")) if rows else say("No links.")


@concept.command()
@argument("file")
@_names
@index_option
def export(file: str, names: tuple[str, ...], path: str | None) -> None:
    """Write prompts and answers as .csv, .tsv or .jsonl."""
    with opened(path, create=False) as index:
        say(f"Exported {counted(index.concepts.export(file, *names), 'answer')} to {file}.")


@concept.command("import")
@argument("file")
@json_flag
@index_option
def load(file: str, as_json: bool, path: str | None) -> None:
    """Read a table with the columns concept, answer, and picture_id, path, url or id."""
    with opened(path, create=False) as index:
        report = index.concepts.load(file)
    tell_skipped(report.skipped)
    concepts = counted(len(report.concepts), "concept")
    rest = f", and skipped {counted(len(report.skipped), 'row')}" * bool(report.skipped)
    say(f"Imported {counted(report.answers, 'answer')} about {concepts}{rest}.")
    if report.waiting:
        say(f"{report.waiting:,} of them will count once their pictures are in the index.")
    if as_json:
        print_json(report)


@concept.command()
@_name
@flag("--force", help="Even if it has answers.")
@index_option
def remove(name: str, force: bool, path: str | None) -> None:
    """Delete a concept, with its answers and links."""
    with opened(path, create=False) as index:
        found = index.concepts.get(name)
        if (count := found.yes + found.no + found.waiting) and not force:
            raise IntentlyError(f"{found.name!r} has {counted(count, 'answer')}; add --force to delete them")
        index.concepts.remove(name)
    say(f"Removed {found.name}.")
