"""What the commands share: options, and opening the index."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, reduce, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import IntRange, argument, option

from intently.cli.help import Bounded
from intently.cli.output import tell_report
from intently.cli.terminal import progress_line, say
from intently.core.columns import Columns
from intently.core.errors import BusyError
from intently.core.locations import is_remote, location_of
from intently.core.results import UNREAD_ID_PREFIX
from intently.core.spelling import written_box
from intently.encoding.recipes import RECIPES

if TYPE_CHECKING:
    from intently.index import Index

Command = Callable[..., None]

flag = partial(option, is_flag=True)
repeatable = partial(option, multiple=True)
bounded = partial(option, cls=Bounded)
json_flag = flag("--json", "as_json", help="Print JSON.")
index_option = option(
    "--index", "path", metavar="DIR", help="The index, if not $INTENTLY_INDEX or the default."
)
method_option = option(
    "--method", metavar="NAME", default="auto", help="One of those that `intently methods` lists."
)
sheet_option = option(
    "--sheet", metavar="FILE", type=Path, help="Write a contact sheet: .jpg, .png or .html."
)
text_option = repeatable("--text", metavar="COLUMNS", help="Search only these columns.")
key_option = option(
    "--key", metavar="COLUMN", help="Your own id, such as a SKU, if not called id. Results are one for each."
)
path_column_option = option("--path-column", metavar="COLUMN", help="What names each row's picture.")
allow_host_option = repeatable(
    "--allow-host",
    "allowed_hosts",
    metavar="HOST",
    help="Fetch from here, though it is not public.",
)
ray_option = option(
    "--ray", metavar="ADDRESS", help="Read and embed on this Ray cluster: HOST:PORT, or auto."
)
attribute_option = repeatable(
    "--attribute",
    "attributes",
    metavar="TEXT",
    help='"more formal" than the last --like, or "less dark@PICTURE"; or "shiny", to stand out.',
)
concept_option = option("--concept", metavar="NAME", help="One of those that `intently concept list` gives.")


@dataclass(frozen=True, slots=True)
class Asked:
    """What the commands that search have in common."""

    query: str
    like: list[str | Path]
    where: list[str]
    sources: tuple[str, ...]


def limit_option(help: str, default: int | None = None, least: int = 0) -> Callable[[Any], Any]:
    return bounded(
        "--limit",
        "-n",
        metavar="N",
        type=IntRange(least),
        default=default,
        show_default=default is not None,
        help=help,
    )


def asking(command: Command) -> Command:
    """Give a command the words and options of a search, as its argument `asked`."""

    @wraps(command)
    def run(
        words: tuple[str, ...],
        sources: tuple[str, ...],
        like: tuple[str, ...],
        where: tuple[str, ...],
        **rest: Any,
    ) -> None:
        query = " ".join(word.strip() for word in words)
        command(Asked(query, examples(like), [*where, *inside(sources)], sources), **rest)

    parameters = (
        repeatable("--like", metavar="PICTURE", help="A file or id to move toward."),
        repeatable("--where", metavar="FILTER", help="Such as date=2019..2021, width>=2000 or COLUMN=VALUE."),
        repeatable("--in", "sources", metavar="SOURCE", help="Add this source, and search only there."),
        argument("words", nargs=-1),
    )
    return reduce(lambda decorated, parameter: parameter(decorated), parameters, run)


def steering(command: Command) -> Command:
    """Give a command that is `asking` all that a search says besides its words, as its argument `intent`."""

    @wraps(command)
    def run(
        asked: Asked, unlike: tuple[str, ...], box: str | None, attributes: tuple[str, ...], **rest: Any
    ) -> None:
        intent = {
            "like": asked.like,
            "unlike": examples(unlike),
            "where": asked.where,
            "box": None if box is None else written_box(box),
            "attributes": statements(attributes),
        }
        intent |= {name: rest.pop(name) for name in ("sense", "concept")}
        command(asked, intent, **rest)

    parameters = (
        concept_option,
        attribute_option,
        option("--box", metavar="X0,Y0,X1,Y1", help="An object on the first --like, in its pixels."),
        repeatable("--sense", metavar="NAME", help="A name or id that `intently senses` gave."),
        repeatable("--unlike", metavar="PICTURE", help="A file or id to move away from."),
    )
    return reduce(lambda decorated, parameter: parameter(decorated), parameters, run)


def adding_options(command: Command) -> Command:
    """Give a command the keywords of `Index.add` as its argument `options`, and also `allowed_hosts`."""

    @wraps(command)
    def run(text: tuple[str, ...], private: tuple[str, ...], ignore: tuple[str, ...], **rest: Any) -> None:
        roles = (rest.pop(name) for name in ("date", "link", "key", "path_column", "day_first"))
        options = {"columns": Columns(listed(text), listed(private), *roles), "ignore": ignore or None}
        options |= {
            name: rest.pop(name) for name in ("replay", "base_url", "live", "rate", "max_pages", "ocr")
        }
        command(options=options, **rest)

    parameters = (
        option(
            "--ocr/--no-ocr",
            default=None,
            help="Read the words inside pictures. It is on if the ocr extra is installed.",
        ),
        allow_host_option,
        option("--max-pages", metavar="N", type=int, help="Crawl no more pages than this."),
        option("--rate", metavar="N", type=float, help="A crawl's requests a second to one host."),
        option("--live/--no-live", default=None, help="Fetch what an archive or a saved site lacks."),
        option("--base-url", metavar="URL", help="Where a saved site is published."),
        option("--replay", metavar="TEMPLATE", help="An archive's links, with {timestamp} and {url}."),
        repeatable("--ignore", metavar="PATTERN", help="Pass over these paths, as .gitignore would."),
        option("--day-first/--month-first", default=None, help="How to read a date such as 01/02/2024."),
        path_column_option,
        key_option,
        option("--link", metavar="COLUMN", help="The link to your record, if not called link."),
        option("--date", metavar="COLUMN", help="The picture's date, if not called date."),
        repeatable("--private", metavar="COLUMNS", help="Never search or show these columns."),
        text_option,
    )
    return reduce(lambda decorated, parameter: parameter(decorated), parameters, run)


def model_options(command: Command) -> Command:
    choices = f"One of {', '.join(RECIPES)}. The default, auto, uses a GPU if there is one."
    recipe = option("--recipe", metavar="NAME", help=choices)
    model = option("--model", metavar="NAME", help="A SigLIP checkpoint's name or folder, for a new index.")
    return model(recipe(command))


@contextmanager
def working() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        say("Stopped. The work so far is kept, and the same command goes on from there.")
        sys.exit(130)
    finally:
        progress_line.clear()


@contextmanager
def opened(path: str | None, **settings: Any) -> Iterator["Index"]:
    from intently.index import Index

    with working(), Index(path, progress=progress_line.show, **settings) as index:
        yield index


@contextmanager
def refreshed(sources: tuple[str, ...], **settings: Any) -> Iterator["Index"]:
    """Open an index that exists, or one to which these sources are added first."""
    with opened(**settings, create=bool(sources)) as index:
        from intently.ingest.decoder import end_spare_decoders

        try:
            if not index.is_read_only and (
                present := [each for each in sources if not _is_unplugged(each, index)]
            ):
                tell_report(index.add(*present), only_news=True)
                end_spare_decoders()  # there is no next add, and the text tower needs the room
        except BusyError:
            say("warning: another process is writing the index, so this searches what is there now")
        yield index


def _is_unplugged(source: str, index: "Index") -> bool:
    location = location_of(source)
    is_missing = not (is_remote(location) or os.path.exists(location))
    if is_known := is_missing and any(each.location == location for each in index.status().sources):
        say(f"warning: {location} is missing, so this searches what was indexed there")
    return is_known


def inside(sources: tuple[str, ...]) -> list[str]:
    """The filters that keep a command within these sources."""
    return [
        f"in={each if is_remote(each) else Path(os.path.expanduser(each)).absolute()}" for each in sources
    ]


def listed(values: tuple[str, ...]) -> list[str] | None:
    return [name.strip() for value in values for name in value.split(",")] if values else None


def example(text: str) -> str | Path:
    """What could be an id, and is no file, is an id."""
    return text if _could_be_id(text) and not os.path.exists(text) else Path(text)


def examples(texts: tuple[str, ...]) -> list[str | Path]:
    return list(map(example, texts))


def statements(texts: tuple[str, ...]) -> list[str | tuple[str, str | Path]]:
    """The picture that one names may be a file."""
    if not texts:  # the import would hold the model's loading up
        return []
    from intently.retrieval.evidence.statements import pairs_in

    return [words if name is None else (words, example(name)) for words, name in pairs_in(list(texts))]


def _could_be_id(text: str) -> bool:
    return text.startswith(UNREAD_ID_PREFIX) or bool(text and not text.lower().strip("0123456789abcdef"))
