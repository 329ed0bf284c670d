"""Tab, in a real bash."""

import os
import subprocess
import sys

import pytest
from click.shell_completion import get_completion_class

from intently.cli import completion  # noqa: F401  (it registers the shells)
from intently.cli.commands import app


def offered(line, shell="bash"):
    *words, typed = line.split(" ")
    found = get_completion_class(shell)(app, {}, "intently", "").get_completions(words, typed)
    return [each.value if each.type == "plain" else f"<{each.type}>" for each in found]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("sen", ["senses"]),
        ("model f", ["fetch"]),
        ("search cat --li", ["--like", "--limit"]),
        ("search --nothing", []),
        ("search cat --method mm", ["mmr"]),
        ("search cat --method = mm", ["mmr"]),
        ("search cat --method km", []),
        ("senses cat --method km", ["kmeans"]),
        ("train wh", ["whittle"]),
        ("add --recipe f", ["fast", "float32"]),
        ("add pho", ["<file>"]),
        ("search --index ", ["<file>"]),
        ("completion z", ["zsh"]),
    ],
)
def test_what_is_offered(line, expected):
    assert sorted(offered(line)) == expected


def test_every_shell_gets_a_script_and_the_same_names(run):
    for shell in ("bash", "zsh", "fish"):
        assert f"_INTENTLY_COMPLETE={shell}_complete" in run(f"completion {shell}").out
        assert offered("search --method mm", shell) == ["mmr"]


def test_tab_completes_a_line_that_is_typed_into_bash(tmp_path):
    (program := tmp_path / "intently").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m intently "$@"\n')
    program.chmod(0o755)
    (tmp_path / "my photos").mkdir()
    # The function takes the command's place at Enter, but not for completion, which runs the program.
    keys = """eval "$(intently completion bash)"; intently() { printf '%s\\n' "$@" > typed; }
intently sea\t--method mm\t--in my\t
exit
"""
    settings = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "HISTFILE": "", "INPUTRC": os.devnull}
    subprocess.run(
        ["bash", "--norc", "-i"],
        input=keys.encode(),
        cwd=tmp_path,
        env=os.environ | settings,
        start_new_session=True,
        check=True,
    )
    assert (tmp_path / "typed").read_text().splitlines() == [
        "search",
        "--method",
        "mmr",
        "--in",
        "my photos/",
    ]
