"""The manual's Python example runs, and its links and options exist."""

import re
from pathlib import Path

import pytest

from helpers import drawn, encoded, save
from intently.cli.commands import app
from serving import serving

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_python_example_runs(tmp_path, monkeypatch, encoder, capsys):
    monkeypatch.setattr("intently.store.model.SiglipEncoder", lambda *_: encoder)
    monkeypatch.chdir(tmp_path)
    save("photos/a1.png"), save("photos/b2.png", "blue"), save("shelf.png", "blue")
    Path("catalogue.csv").write_text("ref,title,donor\na1,apple,x\n")
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL)[1], {})
    assert capsys.readouterr().out.splitlines()[0].endswith(f"True {Path('photos/b2.png').resolve()}")


def test_the_reranking_examples_run(tmp_path, monkeypatch, encoder, capsys):
    monkeypatch.setattr("intently.store.model.SiglipEncoder", lambda *_: encoder)
    monkeypatch.setattr(
        "intently.sources.network.download.download_public", lambda *_: encoded(drawn("blue"))
    )
    monkeypatch.chdir(tmp_path)
    save("shelf.png")
    direct, by_client = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/reranking.md").read_text("utf-8"), re.DOTALL
    )
    exec(direct, {})
    assert sorted(line[0] for line in capsys.readouterr().out.splitlines()[:4]) == list("0123")
    with serving(tmp_path / "served") as served:
        exec(by_client.replace("http://127.0.0.1:8420", served.url), names := {})
    assert len(names["answer"].results) == 2


def test_the_example_of_logging_runs(index, manifest):
    index.add(manifest(*[{"caption": "apple"}] * 35))
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/clicks.md").read_text("utf-8"), re.DOTALL)
    exec(example, names := {"index": index})
    assert (index.log.status().events, len(names["more"])) == (1, 5)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_commands_lead_somewhere(page):
    text = page.read_text("utf-8")
    for target, heading in re.findall(r"\]\(([\w/.-]+)(?:#([\w-]+))?\)", text):
        linked = (page.parent / target).read_text("utf-8", "replace").lower()
        headings = re.findall("^#+ (.*)", linked.replace("'", "").replace("-", " "), re.MULTILINE)
        assert not heading or heading.replace("-", " ") in headings
    for command, rest in re.findall(r"^intently (\w+)([^#|\n]*)", text, re.MULTILINE):
        named = [app.commands[command], *getattr(app.commands[command], "commands", {}).values()]
        options = {name for each in named for parameter in each.params for name in parameter.opts}
        assert set(re.findall(r"--[\w-]+", rest)) <= options
