"""The manual's pages, their blocks of code, and the commands in those."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", "CHANGELOG.md"]
PAGES += sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/**/*.md"))

_BLOCK = re.compile(r"^( *)```(\S*) ?([^\n]*)\n(.*?)^\1```$", re.DOTALL | re.MULTILINE)
_TOKEN = re.compile(r"""#[^\n]*|\\\n|\n|\||(?:'[^']*'|"[^"]*"|[^\s'"|])+""")


class Block(NamedTuple):
    language: str
    file: str  # data may be named after its language, for later examples to use
    code: str


class Command(NamedTuple):
    """A line of the shell. Each stage of its pipeline is a list of words, still in their quotes."""

    stages: list[list[str]]

    def __str__(self):
        return " | ".join(map(" ".join, self.stages))


def text_of(page):
    return (ROOT / page).read_text("utf-8")


def prose_of(page):
    return _BLOCK.sub("", text_of(page))


def blocks_of(page):
    found = _BLOCK.findall(text_of(page))
    return [
        Block(language, file, re.sub(f"(?m)^{indent}", "", code)) for indent, language, file, code in found
    ]


def commands_in(code):
    stages = [[]]
    for token in _TOKEN.findall(code + "\n"):
        if token == "|":
            stages.append([])
        elif token == "\n" and stages[-1]:
            yield Command(stages)
            stages = [[]]
        elif not token.startswith(("#", "\n", "\\\n")):
            stages[-1].append(token)


def commands_of(page):
    return [each for block in blocks_of(page) if block.language == "sh" for each in commands_in(block.code)]
