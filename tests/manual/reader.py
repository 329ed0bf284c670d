"""Follows a page as its reader would, but in this process, with the stand-in model, and on loopback."""

import io
import os
import re
import subprocess
import sys
import threading
from contextlib import ExitStack, chdir, redirect_stderr, redirect_stdout
from functools import cached_property
from pathlib import Path

import httpx
import uvicorn

from helpers import ColourEncoder
from intently import Index
from intently.cli import main
from intently.core.reports import silently
from intently.encoding.recipes import DEFAULT_MODEL
from intently.server import running, worker
from intently.server.service import Service
from intently.sources.network import download
from serving import TOKEN, eventually, serving

_SERVER = re.compile(r"http://[\w.]+:8420")
_EXAMPLE_HOST = re.compile(r"https?://([\w.]*\bexample(\.org)?|localhost:8080)\b")
_EXAMPLE_IDS = ("3fa85f6457", "9d1c0b7e52", "c41e77a0d9")
_COMPLAINT = re.compile(r"^(warning|skipped|error)\b.*", re.IGNORECASE | re.MULTILINE)
_PROGRAMS = ("curl", "my-engine", "xargs", "zcat")  # any other might install or fetch something
_TYPED = b"y\nn\nq\n"


def stand_in(name=DEFAULT_MODEL, *_):
    return ColourEncoder(name)


class Reader(ExitStack):
    def __init__(self, home, site, monkeypatch):
        super().__init__()
        self.home, self.site, self.monkeypatch, self.names = home, site, monkeypatch, {}
        self.enter_context(chdir(home))
        own = {"HOME": home, "INTENTLY_INDEX": home / "index", "INTENTLY_CACHE": home / "cache"}
        own |= {"INTENTLY_TOKEN": TOKEN, "no_proxy": "*", "PATH": f"{home / 'bin'}:{os.environ['PATH']}"}
        for name, value in own.items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.setattr("intently.store.model.SiglipEncoder", stand_in)
        monkeypatch.setattr("intently.cli.serve._has_screen", lambda: False)
        fetch = download.download_public
        monkeypatch.setattr(download, "download_public", lambda url, _: fetch(url, [site.partition("//")[2]]))

    @cached_property
    def index(self):
        return self.enter_context(Index())

    @cached_property
    def server(self):
        self.monkeypatch.setenv("INTENTLY_TOKEN", TOKEN)
        return self.enter_context(serving(Path(os.environ["INTENTLY_INDEX"]), stand_in()))

    def keep(self, name, text):
        Path(name).write_text(text, "utf-8")

    def python(self, code):
        if re.search(r"\bindex\.", code) and "as index" not in code:
            self.names["index"] = self.index
        exec(self._here(code), self.names)

    def shell(self, command):
        piped = _TYPED
        for words in command.stages:
            piped = self._stage(list(map(self._here, words[2:] if words[0] == "ssh" else words)), piped)

    def _here(self, text):
        """With this workspace's addresses and ids in place of the examples'."""
        text = _EXAMPLE_HOST.sub(self.site, _SERVER.sub(lambda _: self.server.url, text))
        assert not re.search(r"://(?!127\.0\.0\.1:)", text), f"{text} would leave the workspace"
        for number, id in enumerate(_EXAMPLE_IDS):
            if id in text:
                text = text.replace(id, self.index.search("apple", method="text")[number].id)
        return re.sub(r"^/(shared|mnt|srv|var)/", rf"{self.home}/\1/", text)

    def _stage(self, words, piped):
        if words[-2:-1] == [">"]:
            Path(*_expanded(words[-1:])).write_bytes(self._stage(words[:-2], piped))
            return b""
        if words[0] == "export":
            name = words[1].partition("=")[0]
            self.monkeypatch.setenv(name, _bash(f'{" ".join(words)}; printf %s "${name}"').decode())
            return b""
        if words[0] == "intently":
            return self._intently(_expanded(words[1:]), piped)
        assert words[0] in _PROGRAMS, f"list {words[0]} in not_run.py, or allow it here"
        return _bash(" ".join(words), piped)

    def _intently(self, arguments, piped):
        (typed := self.home.with_name("stdin")).write_bytes(piped)
        printed, err = self.home.with_name("stdout"), io.StringIO()
        with (
            open(typed, encoding="utf-8") as stdin,
            open(printed, "w", encoding="utf-8") as out,
            redirect_stdout(out),
            redirect_stderr(err),
            self.monkeypatch.context() as patch,
        ):
            patch.setattr(sys, "stdin", stdin)
            if "serve" in arguments:
                _serve_briefly(patch)
            try:
                main(arguments)
            except SystemExit as exit:
                assert not exit.code, err.getvalue()
        is_few = "train" in arguments  # which rightly says that so few pictures teach little
        assert is_few or not _COMPLAINT.search(err.getvalue()), err.getvalue()
        return printed.read_bytes()


def _serve_briefly(patch):
    """It indexes here and not in a child, which would load the real model. It stops once it has answered."""
    listening, run = running.listening, uvicorn.Server.run

    def start(service):
        if job := service.settings.first_job:
            report = worker._do(service.settings.workplace, job, silently)
            assert not (report.warnings or report.skipped)

    def briefly(server, listeners):
        (thread := threading.Thread(target=run, args=[server, listeners], daemon=True)).start()
        try:
            eventually(lambda: server.started)
            address = f"http://127.0.0.1:{listeners[0].getsockname()[1]}"
            assert all(httpx.get(address + path, verify=False).is_success for path in ("/", "/health"))
        finally:
            server.should_exit = True
            thread.join()

    patch.setattr(running, "listening", lambda *_: listening("127.0.0.1", 0))
    patch.setattr(Service, "start", start)
    patch.setattr(uvicorn.Server, "run", briefly)


def _expanded(words):
    return os.fsdecode(_bash(f"printf '%s\\0' {' '.join(words)}")).split("\0")[:-1]


def _bash(line, piped=b""):
    strict = 'set -eu; curl() { command curl --silent --show-error --fail-with-body "$@"; }; '
    done = subprocess.run(["bash", "-c", strict + line], input=piped, capture_output=True)
    assert not done.returncode, (done.stderr + done.stdout).decode()
    return done.stdout
