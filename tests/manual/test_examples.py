"""Every command and snippet of the manual runs, or is listed with the reason why it cannot."""

import csv
import json
import re
import shlex
import shutil
import threading
import tomllib
from contextlib import chdir
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import click
import pytest

import workspace
from intently import Columns, Index
from intently.cli.commands import app
from manual import PAGES, ROOT, blocks_of, commands_in, commands_of, prose_of
from not_run import NOT_RUN, is_listed
from reader import Reader, stand_in

# What is neither run nor parsed is output, a diagram, or another program's settings.
PARSERS = {
    "csv": lambda code: list(csv.reader(code.splitlines(), strict=True)),
    "json": lambda code: list(map(json.loads, code.splitlines())),
    "toml": tomllib.loads,
    "text": str,
    "nginx": str,
}


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """The home, a copy from which it is put back, and its address. Its index knows it by its path."""
    folder = tmp_path_factory.mktemp("manual").resolve()
    home, kept = folder / "home", folder / "kept"
    home.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=home)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        with chdir(home), Index("index", model=stand_in()) as index:
            workspace.make(site := f"http://127.0.0.1:{server.server_port}")
            index.add("photos", ocr=False)
            index.add("products.csv", columns=Columns(key="sku"))
            index.learn("clicks.jsonl")
        yield home, shutil.copytree(home, kept), site
        server.shutdown()


@pytest.fixture
def reader(made, page, monkeypatch):
    """The README and the guides start from nothing. Other pages find an index."""
    home, kept, site = made
    shutil.rmtree(home)
    starts = page == "README.md" or "/guides/" in page
    shutil.copytree(kept, home, ignore=shutil.ignore_patterns(*["index"] * starts))
    with Reader(home, site, monkeypatch) as opened:
        yield opened


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)])
def test_the_examples_run_in_their_order(page, reader):
    for language, file, code in blocks_of(page):
        if language == "python":
            reader.python(code)
        elif language == "sh":
            for command in commands_in(code):
                print(command)  # shown with a failure
                if not is_listed(page, command):
                    reader.shell(command)
        else:
            PARSERS[language](code)
            if file:
                reader.keep(file, code)


@pytest.mark.parametrize("page", PAGES)
def test_commands_that_are_not_run_or_only_mentioned_exist(page):
    for command in commands_of(page):
        for words in command.stages if is_listed(page, command) else ():
            check(shlex.split(" ".join(words)), is_whole=True)
    for mention in re.findall(
        r"`((?:intently|python3?|pip) [^`]+|(?:scripts|benchmarks)/\w+\.py)`", prose_of(page)
    ):
        check(mention.split(), is_whole=False)
    for block in (each for each in blocks_of(page) if each.language == "text"):
        assert not re.search(r"(?m)^(\w+=\S+ )*(python3?|pytest|pip|curl) ", block.code), "mark it as sh"
        for mention in re.findall(r"\bintently [\w -]+", block.code):  # as in a shell's start-up file
            check(mention.split(), is_whole=True)


def check(words, is_whole):
    options = {word.partition("=")[0] for word in words if re.match("--[a-z]", word)}
    if words[0] == "intently":
        command, rest = app, words[1:]
        while isinstance(command, click.Group) and rest and rest[0].islower() and rest[0][0] != "-":
            command = command.commands[rest.pop(0)]
        known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        assert options <= known | {"--help"}, words
        if is_whole:
            command.make_context(None, rest)
    for script in (word for word in words if re.fullmatch(r"(scripts|benchmarks|tests)/[\w/]+(\.py)?", word)):
        assert (ROOT / script).exists(), words
        if script.endswith(".py") and "pytest" not in words:
            assert all(option in (ROOT / script).read_text("utf-8") for option in options), words
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
    for named in re.findall(r"(?:\.|intently)\[([\w,]+)\]", " ".join(words)):
        assert set(named.split(",")) <= extras.keys(), words


def test_all_that_is_listed_as_not_run_is_still_in_the_manual():
    listed = [each for entries in NOT_RUN.values() for each in entries]
    assert [
        (page, part) for page, part in listed if all(part not in str(each) for each in commands_of(page))
    ] == []
