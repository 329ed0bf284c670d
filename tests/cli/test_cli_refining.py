"""Boxes, attributes, concepts and questions on the command line."""

import base64
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from badges import BOX, FLAGS, bounds, collection, expected_bounds
from intently import IntentlyError, Results
from intently.core.advice import is_hard
from intently.core.spelling import written_box

BOXED = f"search --like 'badge 0.png' --box {BOX}"


@pytest.fixture
def ids(run, tmp_path):
    return collection(tmp_path.resolve())[1]


def titles(done):
    assert done.code == 0, done.err
    return [Path(line).stem for line in done.out.splitlines()]


def outline_in(sheet):
    """The size of what has the outline's colour."""
    rows, columns = np.nonzero(np.abs(np.asarray(sheet, int) - (255, 214, 10)).max(axis=2) < 22)
    return (np.ptp(columns), np.ptp(rows)) if len(rows) > 100 else None


@pytest.mark.parametrize(
    "text", ["1,2,30,40", " 1, 2, 30, 40 ", "(1, 2, 30, 40)", "[1.2,2,30.0,40]", "1 2 30 40"]
)
def test_a_box_is_read_as_people_write_it(text):
    assert written_box(text) == (1, 2, 30, 40)


@pytest.mark.parametrize(
    "text", ["", "1,2,3", "1,2,3,4,5", "1,2,3,inf", "1,,2,3,4", "9" * 400 + ",1,2,3"], ids=len
)
def test_what_is_no_box_is_refused(text):
    with pytest.raises(IntentlyError, match="four numbers"):
        written_box(text)


def test_a_found_region_is_in_json_the_table_and_sheets(run, ids):
    hits = {hit["caption"]: hit for hit in json.loads(run(f"{BOXED} --json").out)["hits"]}
    assert bounds(hits["badge 1"]["region"]) == pytest.approx(expected_bounds("badge 1"), abs=4)
    assert hits["decoy 0"]["region"] is None

    one = f"{BOXED} --where 'title=badge 1'"
    told = re.search(r"found at (\S+)", run(f"{one} --sheet a.png").out)[1]
    assert written_box(told) == pytest.approx(expected_bounds("badge 1"), abs=4)
    assert outline_in(Image.open("a.png")) == pytest.approx((90, 90), abs=8)
    run(f"{one} --sheet a.html")
    inline = base64.b64decode(re.search(r'base64,([^"]+)', Path("a.html").read_text())[1])
    assert outline_in(Image.open(io.BytesIO(inline))) == pytest.approx((120, 120), abs=15)
    run("search --where 'title=badge 1' --sheet a.png")
    assert outline_in(Image.open("a.png")) is None


def test_statements_name_files_or_ids_in_search_export_and_rerank(run, ids):
    said = f"--attribute 'more blue@flag 2.png' --attribute 'less blue than {ids['flag 6'][:16]}'"
    assert sorted(titles(run(f"search flag {said} --matches --paths"))) == FLAGS[3:6]
    assert "Exported 3 matches" in run(f"export flag {said} --to out.csv").err
    files = " ".join(f"'{title}.png'" for title in FLAGS)
    assert sorted(titles(run(f"rerank flag {files} {said} -n 3"))) == FLAGS[3:6]
    assert "stands out as blue" in run("search flag --attribute blue --explain -n 1").out


def test_the_concept_that_the_words_chose_is_told(run, ids, index):
    index.concepts.add("sea", "blue")
    index.concepts.link("flag", "sea")
    chosen, named, without = (
        run(f"search flag --paths {each}") for each in ("", "--concept sea", "--concept none")
    )
    assert "chose the concept sea" in chosen.err and "concept" not in named.err + without.err
    assert titles(chosen)[0] == titles(named)[0] == "flag 9" != titles(without)[0]


def test_questions_leave_out_what_was_answered(run, ids):
    asked = run(
        f"questions flag --like 'flag 0.png' --unlike 'flag 9.png' --skip {ids['flag 4']} -n 7 --json"
    )
    assert len(json.loads(asked.out)) == 7
    assert not {hit["caption"] for hit in json.loads(asked.out)} & {"flag 0", "flag 9", "flag 4"}
    assert len(run("questions flag -n 2 --sheet q.jpg").out.splitlines()) == 2 and Path("q.jpg").exists()


def test_only_difficult_words_with_unsure_matches_are_called_hard():
    cases = [(3, 0.9, 0.7), (3, 0.9, 0.999), (3, 0.5, 0.7), (3, None, 0.7), (0, 0.9, 0.2)]
    told = [
        is_hard(Results(total=500, matches=n, difficulty=hard, confidence=sure)) for n, hard, sure in cases
    ]
    assert told == [True, False, False, False, False]
    assert not is_hard(Results(total=16, matches=1, difficulty=0.95, confidence=0.78))  # a cat in the samples


def test_preparing_for_boxes_is_done_once(run, ids):
    assert [run("prepare --regions").err.split()[1] for _ in range(2)] == [str(len(ids)), "0"]


def test_methods_of_every_kind_are_listed_with_needs_and_options(run):
    listed = {(each["name"], each["kind"]): each for each in json.loads(run("methods --json").out)}
    assert listed["total-recall", "ranks"]["needs"] == ["a box on an example picture"]
    assert listed["whittle", "ranks"]["can_be_trained"] and not listed["cosine", "ranks"]["can_be_trained"]
    assert {("kmeans", "groups"), ("active", "asks")} <= listed.keys()
    table = run("methods").out
    assert all(f"  {name} " in table for name, _ in listed) and ":balance=" in table
