"""Write docs/reference from the code: its help texts, docstrings, routes and methods.

python scripts/make_reference.py    a test fails until this has been run after a change
"""

import ast
import inspect
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

import click
from fastapi import FastAPI

import intently
from intently import evaluation
from intently.answers.intent import Intent
from intently.cli.commands import app
from intently.cli.help import sections_of
from intently.clicks.log import Log
from intently.concepts.teaching import Concepts
from intently.core.options import Options
from intently.ranking.known import ASKERS, GROUPERS, METHODS
from intently.server.app import ROUTERS
from intently.training import TRAINERS

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / "docs" / "reference"

_NOTICE = "<!-- Written by scripts/make_reference.py. Change the code, and run that. -->"
# What the server and the evaluation call, and a program has no use for.
_INTERNAL = """probe totals preloading prepare_model warm_up expect_clicks forget_orders for_visitors with_log
    keep_stray shown open has_snapshots""".split()  # noqa: SIM905
_VARIABLES = {
    "INTENTLY_INDEX": "The index's folder, unless `--index` names one. By default `intently/index` in your "
    "data folder.",
    "INTENTLY_CACHE": "Where [built models](../models.md) and evaluations' indexes are kept. By default "
    "`intently` in your cache folder.",
    "INTENTLY_RECIPE": "The [recipe](../models.md#recipes), unless `--recipe` names one.",
    "INTENTLY_OCR": "0 or 1: whether to read [the words in pictures](../pictures.md#words-in-the-picture), "
    "in an index that has made no choice.",
    "INTENTLY_TOKEN": "The [owner's token](../security.md#who-may-do-what). By default `serve` makes a new "
    "one at each start.",
    "INTENTLY_VISITS": "Where a reader of a [snapshot](../snapshots.md) keeps its visits, unless `--visits` "
    "says.",
}
_VARIABLES_OF_LIBRARIES = {
    "`HF_HOME`, `HF_HUB_OFFLINE`, `HF_ENDPOINT`": "Where the checkpoint is kept, and whether and from where "
    "it is downloaded.",
    "`AWS_*`": "Credentials, region and endpoint for [S3](../adding.md#s3).",
    "`https_proxy`, `http_proxy`, `no_proxy`": "A proxy, for [the hosts that you name](../security.md#urls).",
    "`CUDA_VISIBLE_DEVICES`": "Which [GPU](../models.md#gpu) is used.",
    "`ORT_DISABLE_TELEMETRY`, `HF_HUB_DISABLE_TELEMETRY`": "Intently sets these to 1, unless they are set.",
    "`BROWSER`": "The browser that `serve` opens.",
}


def pages() -> dict[str, str]:
    writers = (commands, python, http, methods, environment)
    return {f"{each.__name__}.md": "\n\n".join(filter(None, [_NOTICE, *each()])) + "\n" for each in writers}


def commands() -> Iterator[str]:
    yield "# Commands"
    yield (
        "Results go to stdout; progress and warnings go to stderr. An error is one line, with a non-zero "
        "exit status. An option with … may be repeated. Every command takes `--help`."
    )
    sections = sections_of(app)
    yield _table(
        ["To", "Use"],
        [(to, ", ".join(f"[{name}](#{name})" for name in names)) for to, names in sections.items()],
    )
    yield _options(app)
    for names in sections.values():
        for name in names:
            yield from _command(app.commands[name], name)


def _command(command: click.Command, name: str) -> Iterator[str]:
    context = click.Context(command)
    usage = [piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]"]
    yield f"{'#' * (2 + name.count(' '))} {name}"
    yield f"`{' '.join(['intently', name, *usage])}`"
    yield _prose(command.help)
    yield _options(command)
    for each, subcommand in getattr(command, "commands", {}).items():
        yield from _command(subcommand, f"{name} {each}")


def _options(command: click.Command) -> str:
    """Those of the whole app are given once, and not for each command."""
    context, rows = click.Context(command), []
    for option in command.params:
        is_said = command is not app and option.opts in [each.opts for each in app.params]
        if isinstance(option, click.Option) and not is_said and (record := option.get_help_record(context)):
            rows.append((f"`{record[0]}`" + " …" * option.multiple, " ".join(record[1].split())))
    return _table(["Option", "Meaning"], rows)


def python() -> Iterator[str]:
    yield "# Python reference"
    yield (
        "[The Python API](../python.md) is the introduction. `**intent` stands for the keywords "
        f"{', '.join(f'`{name}`' for name in Intent.__annotations__)}, as `search` describes them."
    )
    for heading, owner in (("Index", intently.Index), ("index.log", Log), ("index.concepts", Concepts)):
        yield f"## {heading}"
        yield _prose(owner.__doc__) if owner is intently.Index else ""
        calls = [each for each in _tree(owner).body if isinstance(each, ast.FunctionDef)]
        shown = [each for each in calls if each.name[0] != "_" and each.name not in _INTERNAL]
        yield "\n".join(map(_call, [calls[0]] * (owner is intently.Index) + shown))
    exported = []
    for package in (intently, evaluation):
        yield f"## Functions of {package.__name__}"
        exported += (own := [getattr(package, name) for name in package.__all__])
        yield "\n".join(_call(_tree(each)) for each in own if inspect.isfunction(each))
    yield "## Records"
    yield "The commands' `--json` prints the same fields. `Options` has the further keywords of `add`."
    for record in sorted(filter(is_dataclass, [*exported, Options]), key=lambda each: each.__name__):
        yield from _record(record)


def _tree(defined: Any) -> Any:
    """From the source, so that every version of Python gives the same."""
    return ast.parse(inspect.getsource(defined)).body[0]


def _call(function: ast.FunctionDef) -> str:
    function.args.args = [each for each in function.args.args if each.arg not in ("self", "cls")]
    for argument in ast.walk(function.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    is_property = "property" in map(ast.unparse, function.decorator_list)
    name = function.name.replace("__init__", "Index")
    call = name if is_property else f"{name}({ast.unparse(function.args)})"
    result = ast.unparse(function.returns).replace("builtins.", "") if function.returns else "None"
    about = " ".join((ast.get_docstring(function) or "").split())
    return f"- `{call}`" + f" → `{result}`" * (result != "None") + f"<br>{about}" * bool(about)


def _record(record: Any) -> Iterator[str]:
    tree, lines = _tree(record), inspect.getsource(record).splitlines()
    yield f"### {record.__name__}"
    yield _prose(ast.get_docstring(tree))
    fields = [each for each in tree.body if isinstance(each, ast.AnnAssign)]
    notes = {ast.unparse(each.target): lines[each.lineno - 1].partition("  # ")[2] for each in fields}
    yield "Fields: " + ", ".join(f"`{name}`" for name in notes) + "."
    yield "\n".join(f"- `{name}`: {note}" for name, note in notes.items() if note)


def http() -> Iterator[str]:
    yield "# HTTP routes"
    yield (
        "[The HTTP API](../api.md) is the introduction, and a running server has the shapes of all answers "
        "at `/docs` and `/openapi.json`. *Who* is the least [role](../security.md#who-may-do-what) that may "
        "ask. Parameters go in the URL, and those in braces in a JSON body. Each is explained where it "
        "first occurs."
    )
    served, roles, tags = FastAPI(), {}, {}
    for router in ROUTERS:
        served.include_router(router)
        roles |= {(route.path, *route.methods): route.least_role for route in router.routes}
    schema = served.openapi()
    for path, operations in schema["paths"].items():
        for verb, operation in operations.items():
            rows, meanings = tags.setdefault(operation["tags"][0], ([], {}))
            in_url = {each["name"]: each["schema"] for each in operation.get("parameters", [])}
            in_url = {name: each for name, each in in_url.items() if f"{{{name}}}" not in path}
            content = operation.get("requestBody", {}).get("content", {})
            in_body = _properties(content.get("application/json", {}).get("schema", {}), schema)
            takes = [", ".join(in_url), f"{{{', '.join(in_body)}}}" * bool(in_body)]
            route, role = f"{verb.upper()} {path}", roles[path, verb.upper()].name.lower()
            rows.append((f"`{route}`", role, operation["description"], " ".join(takes)))
            for name, each in (in_url | in_body).items():
                meanings.setdefault(name, {}).setdefault(_meaning(each), []).append(f"`{route}`")
    said: set[tuple[str, str]] = set()
    for tag, (rows, meanings) in tags.items():
        new = [
            (f"`{name}`", f"{', '.join(routes)}: " * (len(kinds) > 1) + meaning)
            for name, kinds in meanings.items()
            for meaning, routes in kinds.items()
            if meaning and (name, meaning) not in said
        ]
        said |= {(name, meaning) for name, kinds in meanings.items() for meaning in kinds}
        yield f"## {tag}"
        yield _table(["Route", "Who", "Does", "Takes"], rows)
        yield _table(["Parameter", "Meaning"], new)


def _properties(shape: dict[str, Any], schema: dict[str, Any]) -> dict[str, Any]:
    name = shape.get("anyOf", [shape])[0].get("$ref", "").rpartition("/")[2]
    return schema["components"]["schemas"][name]["properties"] if name else {}


def _meaning(shape: dict[str, Any]) -> str:
    choices = shape.get("anyOf", [shape])[0].get("enum")
    said = [shape.get("description"), choices and f"One of {', '.join(choices)}."]
    default = shape.get("default") and f"By default {json.dumps(shape['default'])}."
    return " ".join(filter(None, [*said, default])) if any(said) else ""


def methods() -> Iterator[str]:
    yield "# Methods and their options"
    yield (
        "[Methods](../methods.md) says how each works, and who published it. Options follow the name, as in "
        "`mmr:balance=0.8`. A ranker that needs no clicks also takes `pool=text`."
    )
    for heading, known in (("Rankers", METHODS), ("Groupers", GROUPERS), ("Askers", ASKERS)):
        rows = [
            (
                f"`{name}`",
                each.summary + "; can be trained" * (known is METHODS and name in TRAINERS),
                " and ".join(need.value for need in each.needs),
                "<br>".join(f"`{option}`: {value.expects}" for option, value in each.options.items()),
            )
            for name, each in known.items()
        ]
        yield f"## {heading}"
        yield _table(["Name", "Does", "Needs", "Options"], rows)


def environment() -> Iterator[str]:
    code = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    if differing := _VARIABLES.keys() ^ set(re.findall(r'"(INTENTLY_[A-Z_]+)"', code)):
        raise SystemExit(f"the code and this script disagree about {', '.join(sorted(differing))}")
    yield "# Environment variables"
    yield _table(["Variable", "Meaning"], [(f"`{name}`", meaning) for name, meaning in _VARIABLES.items()])
    yield "These are the libraries' own:"
    yield _table(["Variable", "Meaning"], _VARIABLES_OF_LIBRARIES.items())


def _prose(text: str | None) -> str:
    return inspect.cleandoc(text or "").replace("\b\n", "")


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [" | ".join(_cell(cell) for cell in row) for row in rows]
    top = [" | ".join(header), " | ".join("---" for _ in header)]
    return "\n".join(f"| {line} |" for line in top + lines) if lines else ""


def _cell(text: str) -> str:
    return re.sub(r"<(?!br>)", "&lt;", " ".join(text.split())).replace("|", r"\|")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, text in pages().items():
        (FOLDER / name).write_text(text, "utf-8", newline="\n")
