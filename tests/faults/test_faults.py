"""Kills and full disks, at seeded points. Each time nothing acknowledged is lost, and a rerun ends as usual.

INTENTLY_FAULTS=200 gives that many kills among add, remove, learn and migration, and others in proportion.
INTENTLY_POWER=1 also cuts the power at each kill. That needs root and mkfs.ext4, for a disk in a file.
"""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest

from intently import Index
from intently.core.errors import SourceError
from scenarios import ALL_OR_NOTHING, STEPS, click, everything, facts, opened, prepare

_SHARES = {"add": 0.35, "remove": 0.2, "learn": 0.25, "migrate catalogue": 0.12, "migrate log": 0.08}
_OTHERS_SHARE = 0.1
_PAGE = 4096
_CUTS_POWER = bool(os.environ.get("INTENTLY_POWER"))


@pytest.fixture(scope="module")
def count(request):
    """How many faults a scenario gets."""
    total = int(os.environ.get("INTENTLY_FAULTS", 30 if request.config.getoption("--all") else 1))
    return lambda scenario, part=1: max(round(total * part * _SHARES.get(scenario, _OTHERS_SHARE)), 1)


class Trials:
    def __init__(self, root, victim):
        self.root, self.starts, self._victim = root, prepare(root), victim
        with opened(shutil.copytree(root / "index", root / "sealing")) as index:
            self.starts |= {"snapshot": root / "index", "restore": index.snapshot(root / "snapshot")}
        self.undisturbed = cache(self._undisturbed)

    def run(self, scenario, **fault):
        """The outcome, and the folder as the fault has left it."""
        shutil.rmtree(self.root / "trial", ignore_errors=True)
        folder = shutil.copytree(self.starts[scenario], self.root / "trial" / "index")
        job = {"scenario": scenario, "index": str(folder), "root": str(self.root), **fault}
        print(json.dumps(job), file=self._victim.stdin, flush=True)
        outcome = json.loads(self._victim.stdout.readline())
        assert "crash" not in outcome, f"{fault}: {outcome['crash']}"
        return outcome, folder

    def killed(self, scenario, count):
        """Each at another stretch of the work. One that comes after its end does not count."""
        rng, moments = random.Random(scenario), self.run(scenario)[0]["moments"]
        for number in range(count):
            moment, delay = (
                int((number + rng.random()) / count * moments),
                rng.choice([0, rng.randrange(2000)]),
            )
            while (
                "moments" in (trial := self.run(scenario, moment=moment, delay=delay, power=_CUTS_POWER))[0]
            ):
                moment, delay = moment * 9 // 10, 0
            assert trial[0]["status"] == -signal.SIGKILL
            yield trial
        for step in range(len(STEPS.get(scenario, [scenario])) * _CUTS_POWER):  # just as it is acknowledged
            yield self.run(scenario, last=step + 1, power=True)

    def filled(self, scenario, count):
        """With room for ever more of the work, but never for all."""
        rng, enough = random.Random(scenario), 8
        while "error" in self.run(scenario, free=enough * _PAGE)[0]:
            enough *= 2
        for number in range(count):
            pages = int((number + rng.random()) / count * enough)
            while "error" not in (trial := self.run(scenario, free=pages * _PAGE))[0]:
                assert trial[0]["status"] == 0 and pages
                pages = rng.randrange(pages)
            for outcome in (trial[0], trial[0]["search"]):
                assert outcome["status"] == 0 and "crash" not in outcome, outcome
                assert (
                    "disk is full" in outcome.get("error", "disk is full") or "No space" in outcome["error"]
                )
            yield trial

    def verify(self, scenario, outcome, folder, searches_first):
        states, end = self.undisturbed(scenario)
        done = outcome["acknowledged"]
        before, after = states[done], states[min(done + 1, len(states) - 1)]
        with opened(folder) as index:
            assert not searches_first or index.search("red")[0].is_match
            assert (report := index.check()).problems == report.unchecked == []
            if (
                _CUTS_POWER and click in STEPS[scenario][:done]
            ):  # the one thing that does not wait for the disk
                click(index, self.root)
            found = facts(folder)
            assert before & after <= found <= before | after
            assert scenario not in ALL_OR_NOTHING or found in (before, after)
            for step in STEPS[scenario][done:]:
                with suppress(*[SourceError] * (found == after)):  # what has been removed is unknown
                    step(index, self.root)
            for part, expected in zip(everything(index), end, strict=True):
                assert part == expected
            assert index.check().problems == []

    def verify_copy(self, scenario, outcome, folder):
        """There is no copy, or a whole one. The next try leaves nothing of the last."""
        copy = folder.with_name("copy")
        with opened(folder) as index:
            assert index.check().problems == []
            if not copy.exists():
                assert not outcome["acknowledged"]
                index.snapshot(copy) if scenario == "snapshot" else Index.restore(folder, copy).close()
                assert {path.name for path in folder.parent.iterdir() if any(path.rglob("*.db"))} == {
                    "index",
                    "copy",
                }
        with opened(copy) as copied:
            assert copied.is_read_only == (scenario == "snapshot") and copied.check().problems == []
            assert facts(copy) == self.undisturbed("add")[0][0]

    def _undisturbed(self, scenario):
        """What is settled before each step and after the last, and all that there is in the end."""
        with opened(folder := shutil.copytree(self.starts[scenario], self.root / scenario)) as index:
            states = [facts(folder)]
            for step in STEPS[scenario]:
                step(index, self.root)
                states.append(facts(folder))
                assert states[-1] != states[-2] or "migrate" in scenario
            return states, everything(index)


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    root, disk = (tmp_path_factory.mktemp(name).resolve() for name in ("faults", "disk"))
    command = [sys.executable, Path(__file__).with_name("victim.py"), disk]
    can_mount = shutil.which("unshare") and not subprocess.run(["unshare", "-rm", "true"]).returncode
    command = ["unshare", "-m" if _CUTS_POWER else "-rm", *command] if can_mount else command
    own = {"INTENTLY_OCR": "0", "INTENTLY_VISITS": str(root / "visits"), "OPENBLAS_NUM_THREADS": "1"}
    settings = os.environ | own | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True, env=settings) as victim:
        trials = Trials(root, victim)
        trials.can_mount = can_mount
        yield trials


pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's timers and namespaces")


def slow_but(quick, scenarios):
    return [pytest.param(name, marks=[pytest.mark.slow] * (name not in quick)) for name in scenarios]


@pytest.mark.parametrize("scenario", slow_but(_SHARES, STEPS))
def test_a_kill_loses_nothing(trials, count, scenario):
    tally = Counter()
    for number, (outcome, folder) in enumerate(trials.killed(scenario, count(scenario))):
        trials.verify(scenario, outcome, folder, searches_first=number % 2)
        tally[outcome["acknowledged"]] += 1
    print(f"\n{scenario}: {tally.total()} kills; by acknowledged steps {dict(tally)}")


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ["snapshot", "restore"])
def test_a_killed_copy_is_never_used(trials, count, scenario):
    verified = [trials.verify_copy(scenario, *trial) for trial in trials.killed(scenario, count(scenario))]
    print(f"\n{scenario}: {len(verified)} kills")


@pytest.mark.parametrize("scenario", slow_but(["add"], [*STEPS, "snapshot", "restore"]))
def test_a_full_disk_loses_nothing(trials, count, scenario):
    if not trials.can_mount:
        pytest.skip("this user cannot make a private mount")
    tally = Counter()
    for number, (outcome, folder) in enumerate(trials.filled(scenario, count(scenario, 0.5))):
        if scenario in STEPS:
            trials.verify(scenario, outcome, folder, searches_first=number % 2)
        else:
            trials.verify_copy(scenario, outcome, folder)
        tally[outcome["search"]["acknowledged"]] += 1
    print(f"\n{scenario}: {tally.total()} full disks; a search worked on {tally[1]} before room was made")
