"""The command line, in this process and with the colour encoder."""

import json
import os
import pty
import re
import shlex
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest
from PIL import Image

from helpers import save
from intently.store.store import Store


@pytest.fixture
def three(photos):
    return [
        save(photos / "apple night.png"),
        save(photos / "apple.png", "lime"),
        save(photos / "sky.png", "blue"),
    ]


def test_search_in_indexes_what_is_new_and_looks_only_there(run, three, tmp_path):
    save(tmp_path / "elsewhere" / "other.png", "blue")
    run("add elsewhere")
    first, again = run("search blue --in photos"), run("search blue --in photos")
    assert (first.code, first.err, again.err) == (0, "Found 3 new. Embedded 3 pictures.\n", "")
    _, best, divider, *weak = first.out.splitlines()
    assert best.endswith(str(three[2])) and "Weaker" in divider and len(weak) == 2 and again.out == first.out


def test_like_takes_a_file_or_an_id_from_the_table(run, three):
    id = run("search lime --in photos").out.splitlines()[1].split()[2]
    assert run(f"search apple --like {id} --paths -n 1").out == f"{three[1]}\n"
    assert run("search apple --like 'photos/apple night.png' --paths -n1").out == f"{three[0]}\n"


def test_a_minus_word_is_no_option(run, three):
    assert run("search apple -night -2019 --in photos --matches -0").out == f"{three[1]}\0"
    assert run("search apple --nite").code == 2


def test_json_is_all_that_stdout_holds(run, manifest):
    added = run(f"add {manifest({'id': 'k1', 'caption': 'a couch'}, {'path': '.'})} --json")
    assert json.loads(added.out)["embedded"] == 1 and "skipped" in added.err
    found = run("search sofa --json")
    results = json.loads(found.out)
    assert (results["hits"][0]["key"], results["synonyms"]) == ("k1", {"sofa": ["couch"]})
    assert found.err == "Also searched for sofa: couch\n"
    assert json.loads(run("status --json").out)["pictures"] == 1


def test_odd_names_are_exact_in_paths_and_harmless_in_tables(run, photos):
    path = save(photos / os.fsdecode(b"a\n\x1b[2J\xff [red].png"))
    assert run("search --in photos -0").out == f"{path}\0"
    table = run("search red").out
    assert "\x1b" not in table and "[red].png" in table and table.count("\n") == 2


def test_a_join_is_reported_and_private_columns_are_not_printed(run, three, tmp_path):
    (tmp_path / "c.csv").write_text("ref,title,donor,price\nsky,Dusk,Ashcombe,1234\nsea,Dawn,x,1\n")
    told = run("add photos c.csv --private donor,price").err
    assert "Joined 1 row" in told and "line 3: sea" in told and f"  {three[1]}" in told
    found = run("search dusk --json --sheet out.html").out + (tmp_path / "out.html").read_text()
    assert "Dusk" in found and "Ashcombe" not in found and '"price"' not in found


def test_status_and_remove(run, three, photos):
    (photos / "notes.txt").write_text("x")
    assert f"skipped {photos / 'notes.txt'}: not a picture" in run("add photos").err
    status = run("status --skipped").out.splitlines()
    assert status[-3].split() == ["3", "0", "1", str(photos)] and "notes.txt" in status[-1]
    assert run("remove photos").err == "Removed 4 entries from the index.\n"
    assert run("search red").err == "No pictures found.\n"


def test_the_index_may_be_named_before_or_after_the_command(run, three):
    run("--index mine add photos")
    assert run("search blue -apple --index mine --paths").out == f"{three[2]}\n"
    assert run("--index mine search blue -apple --paths").out == f"{three[2]}\n"


def test_methods_are_listed_with_their_needs(run):
    assert "hand-made features; needs an example picture" in run("methods").out


@pytest.mark.parametrize("name", ["out.jpg", "out.png"])
def test_a_contact_sheet_shows_the_results_and_may_be_written_again(run, three, tmp_path, name):
    for colour, expected in (("red", (255, 0, 0)), ("blue", (0, 0, 255))):
        assert run(f"search {colour} --in photos --sheet {name}").code == 0
        assert Image.open(tmp_path / name).getpixel((130, 180)) == pytest.approx(expected, abs=12)


def test_a_contact_sheet_never_replaces_another_file(run, three):
    before = three[2].read_bytes()
    assert "is not a contact sheet" in run("search red --in photos --sheet photos/sky.png").err
    assert three[2].read_bytes() == before


def test_text_stays_text_in_an_html_sheet(run, manifest, tmp_path):
    markup = '"><script>alert(1)</script>'
    table = manifest({"caption": markup, "id": markup, "link": "javascript:alert(1)"})
    run(f"search {shlex.quote(markup)} --in {table} --sheet out.html")
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed((tmp_path / "out.html").read_text())
    assert "script" not in dict(tags) and dict(tags)["img"]["alt"] == markup
    assert [attributes["href"][:5] for tag, attributes in tags if tag == "a"] == ["file:"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("add missing", "cannot add missing: No such file or directory"),
        ("search x --in missing", "cannot add missing"),
        ("search x --index nowhere", "there is no index in"),
        ("status --index photos", "there is no index in"),
        ("add photos --private donor", "column roles need a table"),
        ("add photos --recipe best", "no recipe 'best'"),
        ("search x --like lost.jpg", "lost.jpg as an example"),
        ("search x --method classic", "needs an example picture"),
        ("search x --limit -1", "cannot be negative"),
        ("search x --sheet out.pdf", "ends in .jpg"),
        ("search x --sheet no/out.jpg", "cannot write no/out.jpg"),
        ("remove nothing", "not a source"),
        ("add --ignore x", "name the one that these are for"),
        ("unhide photos", "is not hidden"),
    ],
)
def test_an_error_is_one_line(run, three, line, message):
    run("add photos")
    failed = run(line)
    assert (failed.code, failed.out, failed.err.count("\n")) == (1, "", 1) and message in failed.err


def test_search_in_answers_while_another_process_writes(run, three, monkeypatch):
    run("add photos")
    monkeypatch.setattr(Store.writing.__wrapped__, "__defaults__", (0.05,))
    with Store(None).writing():
        found = run("search blue --in photos --paths -n 1")
    assert found.out == f"{three[2]}\n" and "another process" in found.err


def test_a_terminal_gets_a_progress_bar(run, three, monkeypatch):
    screen, terminal = pty.openpty()
    monkeypatch.setenv("TERM", "xterm")
    with open(terminal, "w") as stderr, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", stderr)
        run("add photos")
        stderr.write("END\n"), stderr.flush()
        shown = b""
        while b"END" not in shown:
            shown += os.read(screen, 1 << 16)
    os.close(screen)
    assert b"Indexing" in shown and b"3/3" in shown


def test_help_loads_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "intently", "--help"], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (
        "search" in done.stdout and "click" in loaded and not loaded & {"numpy", "PIL", "onnxruntime", "rich"}
    )


def test_a_name_that_starts_with_a_tilde_need_not_be_a_home(run, tmp_path):
    path = save(tmp_path / "~old-scans" / "a.png")
    found = run("search red --in ~old-scans --index ~old-index --model ~old-model --paths")
    assert found.out == f"{path.resolve()}\n" and (tmp_path / "~old-index" / "catalogue.db").exists()


@pytest.fixture
def cranes(run, manifest):
    rows = (
        {"caption": f"crane {kind}", "paint": (colour, "black", n / 100)}
        for kind, colour in (("bird", "red"), ("tower", "lime"))
        for n in range(12)
    )
    run(f"add {manifest(*rows)}")


def test_senses_are_listed_and_can_be_searched_and_exported(run, cranes, tmp_path):
    rows = [line.split() for line in run("senses crane -sky --sheet senses.html").out.splitlines()]
    assert rows[0] == ["size", "name", "id", "cover"]
    assert sorted(row[:3] for row in rows[1:]) == [["12", "crane", "bird"], ["12", "crane", "tower"]]
    assert "<h2>crane tower (12)</h2>" in (tmp_path / "senses.html").read_text()
    [sense, _] = json.loads(run("senses crane --json -n 1").out)
    found = json.loads(run(f"search crane --sense {sense['id']} --json").out)
    assert found["matches"] == 12 and found["hits"][0]["id"] == sense["cover"]["id"] == sense["hits"][0]["id"]
    assert "Exported 12 matches" in run("export crane --sense 'crane tower' --to out.csv").err
    assert "No good match" in run("senses yellow").err


def test_added_words_and_reasons_are_shown(run, cranes, tmp_path):
    for number in range(100):  # a word is added only if its pictures are in the pool's top tenth
        save(tmp_path / "skies" / f"{number}.png", "blue")
    run("add skies")
    assert "Added to the search: bird" in run("search crane --like photos/3.png --method intent-search").err
    assert re.search(r"text has bird; labels .*cherry\?", run("search bird --explain -n 1").out)


def test_keywords_are_prepared_from_a_file(run, cranes, tmp_path):
    (tmp_path / "words.txt").write_bytes("crane\r\n\r\n".encode("utf-16"))
    assert run("prepare --file words.txt").out == "crane: bird crane, tower crane\n"
    assert "name some keywords" in run("prepare").err


def test_add_alone_refreshes_and_a_moved_root_is_told(run, three, photos):
    assert "there is no index" in run("add").err
    assert "Found 2 new" in run("add photos --ignore sky.png --no-ocr --allow-host nas").err
    photos.rename(new := photos.parent / "new")
    assert f"intently remove {photos}" in run("add").err and run("add photos").code == 1
    assert run("search lime --in photos --paths -n 1").out == f"{three[1]}\n"
    assert f"{photos} has moved to {new}" in run("add new").err
    assert run("add").err == "Found 2 unchanged. Embedded 0 pictures.\n"


def test_hide_and_unhide(run, three):
    run("add photos")
    assert run("hide photos/sky.png").err.startswith("Hid 1 picture.")
    assert run("status").out.splitlines()[-1].split() == ["1", str(three[2])]
    assert run("unhide photos/sky.png").err == "Unhid 1 picture.\n"


def test_many_skipped_files_do_not_bury_the_summary(run, photos):
    for number in range(30):
        (photos / f"{number}.jpg").write_text("no picture")
    added = run("add photos --json")
    assert added.err.count("skipped /") == 20 and "and 10 more" in added.err
    assert len(json.loads(added.out)["skipped"]) == 30


def test_a_refresh_counts_the_files_without_a_row_but_does_not_name_them_again(run, photos):
    save(photos / "a1.png"), save(photos / "stray.png")
    Path("catalogue.csv").write_text("ref,title\na1,apple\n")
    assert "stray.png" in run("add photos catalogue.csv").err
    again = run("add").err
    assert "1 file had no row" in again and "stray.png" not in again


def test_ids_that_are_all_unknown_lead_to_the_key_option(run, manifest):
    table = manifest({"sku": "SH-1"}, {"sku": "SH-2"})
    Path("log.csv").write_text("query,sku,clicks\nboots,SH-1,3\n")
    run(f"add {table}")
    assert all("--key COLUMN" in run(line).err for line in ("rerank boots SH-1 SH-2", "learn log.csv"))
    run(f"add {table} --key sku")
    assert not any("--key" in run(line).err for line in ("rerank boots SH-1 SH-9", "learn log.csv"))


@pytest.mark.parametrize("line", ["", "concept", "log", "serve"])
def test_help_cuts_nothing_short_and_shows_no_formula(run, line):
    body = run(f"{line} --help").out.partition("\n")[2]
    assert "...\n" not in body and "<=" not in body


def test_only_skips_that_status_lists_are_said_to_be_there(run, site, photos):
    folder, address = site
    save(folder / "a.png", size=(64, 64))
    (folder / "index.html").write_text('<img src="a.png"><a href="gone.html">more</a>')
    assert run(f"add {address}/").err.endswith("skipped 1.\n") and "gone" not in run("status --skipped").out
    (photos / "b.jpg").write_text("no picture")
    assert "status --skipped" in run("add photos").err and "b.jpg" in run("status --skipped").out
