"""How --help reads."""

import inspect
from typing import Any

import click

_SECTIONS = {
    "Search": "serve search senses questions suggest export duplicates",
    "Keep the index": "add status hide unhide remove check snapshot restore reembed",
    "Re-rank, and learn from clicks": "rerank learn log insights",
    "Teach and compare": "concept classify methods evaluate train prepare",
}


def summary_of(command: click.Command) -> str:
    """Its first sentence, whole."""
    return " ".join(inspect.cleandoc(command.help or "").split()).split(". ")[0].rstrip(".") + "."


def sections_of(group: click.Group) -> dict[str, list[str]]:
    """The names of its commands, by heading. One that has no section comes last."""
    if group.name != "app":
        return {"Commands": list(group.commands)}
    sections = {
        heading: [name for name in names.split() if name in group.commands]
        for heading, names in _SECTIONS.items()
    }
    rest = sorted(set(group.commands).difference(*sections.values()))
    return {heading: names for heading, names in (sections | {"Set up": rest}).items() if names}


class Group(click.Group):
    """Lists its commands by what they are for, and cuts no summary short."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for heading, names in sections_of(self).items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), summary_of(self.commands[name])) for name in names])


class Bounded(click.Option):
    """Its range is told only to someone who leaves it."""

    def get_help_extra(self, ctx: click.Context) -> Any:
        return {name: value for name, value in super().get_help_extra(ctx).items() if name != "range"}
