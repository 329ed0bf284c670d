"""Any history of changes leaves an index that agrees with a simple model of it.

For a long run: INTENTLY_HISTORIES=300 pytest --all tests/store/test_histories.py
"""

import hashlib
import os
import shutil
import tempfile
from itertools import count
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from PIL.PngImagePlugin import PngInfo

from helpers import ColourEncoder, drawn, encoded
from intently import Index
from intently.store.derived import publishing

COLOURS, WORDS = ["red", "lime", "blue"], ["heron", "stork", "crane", "ibis"]
PATHS = [f"{source}/{name}.png" for source in "AB" for name in ("1", "2", "sub/3", "sub/4")]


class File(NamedTuple):
    look: tuple[str, int]
    caption: str

    @property
    def data(self):
        (text := PngInfo()).add_text("Description", self.caption)
        return encoded(drawn(self.look[0], mark=80 * self.look[1]), pnginfo=text)

    @property
    def id(self):
        return hashlib.sha256(self.data).hexdigest()


paths = st.sampled_from(PATHS)
looks = st.tuples(st.sampled_from(COLOURS), st.integers(0, 2))
captions = st.lists(st.sampled_from(WORDS), min_size=1, max_size=2).map(" ".join)
files, choices = st.builds(File, looks, captions), st.integers(0, len(PATHS) - 1)
has_files, has_places = precondition(lambda self: self.disk), precondition(lambda self: self.indexed)


def chosen(among, choice):
    return sorted(among)[choice % len(among)]


class Histories(RuleBasedStateMachine):
    """`disk` and `indexed` have a `File` by path. `hidden` has a look by the id that hid it."""

    steps = 0

    def __init__(self):
        super().__init__()
        self.root, self.encoder = Path(tempfile.mkdtemp()).resolve(), ColourEncoder()
        self.disk, self.indexed, self.hidden, self.clock = {}, {}, {}, count(1)
        self.former = {}  # by each id that must lead to a picture, its look
        self.index, self.reader = self.opened(), self.opened()
        for source in "AB":  # a folder without any file is taken for an unplugged disk
            (self.root / source / "sub").mkdir(parents=True)
            (self.root / source / "notes.md").write_text("no picture")

    def opened(self):
        return Index(self.root / "index", model=self.encoder)

    def put(self, path, file):
        (self.root / path).write_bytes(file.data)
        os.utime(self.root / path, (time := next(self.clock), time))
        self.disk[path] = file

    def shown(self):
        return {path: file for path, file in self.indexed.items() if file.look not in self.hidden.values()}

    def located(self, hits):
        places = ((place.location, hit.id) for hit in hits for place in hit.places)
        return {os.path.relpath(location, self.root): id for location, id in places}

    def settle(self):
        looks = {file.look for file in self.indexed.values()}
        known = self.former | {file.id: file.look for file in self.indexed.values()}
        self.former = {id: look for id, look in known.items() if look in looks}

    @initialize(first=st.dictionaries(paths, files, min_size=3))
    def start(self, first):
        for path, file in first.items():
            self.put(path, file)
        self.add("AB")

    @rule(path=paths, file=files)
    def write_or_repaint(self, path, file):
        self.put(path, file)

    @has_files
    @rule(choice=choices, caption=captions)
    def edit_caption(self, choice, caption):
        self.put(path := chosen(self.disk, choice), self.disk[path]._replace(caption=caption))

    @has_files
    @rule(choice=choices, to=paths)
    def copy(self, choice, to):
        self.put(to, self.disk[chosen(self.disk, choice)])

    @has_files
    @rule(choice=choices, to=paths)
    def move(self, choice, to):
        (self.root / (path := chosen(self.disk, choice))).replace(self.root / to)
        self.disk[to] = self.disk.pop(path)

    @has_files
    @rule(choice=choices)
    def delete(self, choice):
        (self.root / (path := chosen(self.disk, choice))).unlink()
        del self.disk[path]

    @rule(named=st.sampled_from(["A", "B", "AB"]))
    def add(self, named):
        had, now = set(self.indexed.values()), {p: file for p, file in self.disk.items() if p[0] in named}
        new = {file for file in now.values() if file.look not in {each.look for each in had}}
        report = self.index.add(*(self.root / source for source in named))
        assert len({file.look for file in new}) <= report.embedded <= len(new)
        self.indexed = {path: file for path, file in self.indexed.items() if path[0] not in named} | now
        self.settle()

    @rule()
    def add_both(self):
        self.add("AB")

    @has_places
    @rule(choice=choices, how=st.sampled_from(["path", "folder", "id"]), quick=st.booleans())
    def remove(self, choice, how, quick):
        file = self.indexed[path := chosen(self.indexed, choice)]
        if how == "id":
            target, gone = file.id, [each for each in self.indexed if self.indexed[each] == file]
        else:
            path = os.path.dirname(path) if how == "folder" else path
            target, gone = self.root / path, [each for each in self.indexed if each.startswith(path)]
        assert self.index.remove(target, quick=quick) >= len(gone)
        self.indexed = {each: file for each, file in self.indexed.items() if each not in gone}
        self.settle()

    @precondition(lambda self: self.shown())
    @rule(choice=choices)
    def hide(self, choice):
        file = self.indexed[chosen(self.shown(), choice)]
        alike = {each for each in self.indexed.values() if each.look == file.look}
        assert self.index.hide(file.id) == len(alike)
        self.hidden[file.id] = file.look

    @precondition(lambda self: self.hidden)
    @rule(choice=choices)
    def unhide(self, choice):
        self.index.unhide(id := chosen(self.hidden, choice))
        del self.hidden[id]

    @rule(loses_derived_files=st.booleans())
    def reopen(self, loses_derived_files):
        self.index.close()
        if loses_derived_files:
            shutil.rmtree(self.root / "index" / "derived")
        self.index = self.opened()

    @rule(words=captions, colour=st.sampled_from(COLOURS), folder=st.sampled_from(["A", "B/sub"]))
    def search(self, words, colour, folder):
        def found(*query, **more):
            return set(self.located(hit for hit in self.reader.search(*query, **more) if hit.is_match))

        def having(test):
            return {path for path, file in self.shown().items() if test(file)}

        assert found(f'"{words}"', method="text") == having(lambda file: words in file.caption)
        assert found(colour, method="cosine") == having(lambda file: file.look[0] == colour)
        inside = {file for path, file in self.shown().items() if path.startswith(folder)}
        assert {hit.id for hit in self.reader.search(where=f"folder={self.root / folder}")} == {
            file.id for file in inside
        }
        for id, look in self.former.items():
            if look not in self.hidden.values():
                [hit] = self.reader.look_up(id)
                assert hit.id in {file.id for file in self.indexed.values() if file.look == look}

    @invariant()
    def lists_what_the_model_has(self):
        Histories.steps += 1
        assert self.located(self.reader.search()) == {path: file.id for path, file in self.shown().items()}
        previews = {path.stem for path in self.root.glob("index/previews/*/*")}
        assert previews == {file.id for file in self.indexed.values()}

    def teardown(self):
        with self.index, self.reader:
            assert self.index.check().problems == []
        shutil.rmtree(self.root)


@pytest.mark.parametrize(
    "histories", [2, pytest.param(int(os.environ.get("INTENTLY_HISTORIES", 10)), marks=pytest.mark.slow)]
)
def test_any_history_agrees_with_the_model(histories, monkeypatch):
    monkeypatch.setattr(publishing, "PART_ROWS", 8)
    run_state_machine_as_test(Histories, settings=settings(max_examples=histories, stateful_step_count=40))
    print(f"{Histories.steps} steps")
