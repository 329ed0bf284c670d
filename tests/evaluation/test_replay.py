"""Replaying a log, checked against simulated visitors whose true gain is known."""

import json
import shutil
from contextlib import closing

import numpy as np
import pytest

from helpers import indexed, save
from intently import Index, IntentlyError
from intently.core.visits import Thing
from intently.evaluation import replay
from intently.evaluation.replays.history import split_off
from intently.store.activity.access import Activity
from replay_check import estimated, time_at, write

LENGTH = 10
THINGS = [Thing(f"k{number}", "") for number in range(LENGTH)]
LOOKS = np.arange(1, LENGTH + 1) ** -0.7
APPEALS = np.array([0.1, 0.4, 0.1, 0.1, 0.5, 0.1, 0.1, 0.5, 0.1, 0.1])
BEST = np.argsort(-APPEALS, kind="stable")


def simulated(seed, count, things=THINGS, shuffled=0.0, looks=LOOKS, appeals=APPEALS, text="apple"):
    random = np.random.default_rng(seed)
    for number in range(count):
        order = random.permutation(LENGTH) if random.random() < shuffled else np.arange(LENGTH)
        clicked = np.flatnonzero(random.random(LENGTH) < looks * appeals[order])
        yield text, f"client {seed}.{number}", [things[at] for at in order], clicked


def judged(pages, order=BEST):
    return estimated(pages, [THINGS[at] for at in order], earlier=600)


def true_gain(order, shuffled, looks=LOOKS):
    logged = (1 - shuffled) * looks @ APPEALS + shuffled * looks.sum() * APPEALS.mean()
    return looks @ APPEALS[order] / logged - 1


def test_the_interval_covers_the_true_gain():
    found = [judged(simulated(seed, 900, shuffled=0.5)) for seed in range(20)]
    truth = true_gain(BEST, 0.5)
    assert sum(each.gain.low <= truth <= each.gain.high for each in found) >= 17
    assert np.mean([each.gain.estimate for each in found]) == pytest.approx(truth, abs=0.07)
    assert {each.verdict for each in found} == {"better"}


@pytest.mark.parametrize("shuffled", [0, 0.5])
def test_random_clicks_show_no_gain(shuffled):
    """With one over the position taken on trust, this reversal would more than double the clicks."""
    logs = (
        simulated(seed, 900, shuffled=shuffled, looks=1, appeals=np.full(LENGTH, 0.2)) for seed in range(8)
    )
    found = [judged(pages, np.arange(LENGTH)[::-1]) for pages in logs]
    assert sum(each.verdict == "unclear" for each in found) >= 7
    assert max(abs(each.gain.estimate) for each in found) < 0.05


def test_the_logged_order_gains_exactly_nothing():
    found = judged(simulated(0, 900), np.arange(LENGTH))
    assert (found.gain.low, found.gain.estimate, found.gain.high, found.gain_if_flatter.estimate) == (0,) * 4
    assert (found.verdict, found.worse) == ("same", ())


def test_an_assumed_curve_gives_a_weaker_verdict():
    found = judged(simulated(0, 2000))
    assert found.verdict == "probably better" and found.gain_if_flatter.estimate < found.gain.estimate


def test_a_worse_order_is_found_with_its_query():
    pages = [*simulated(0, 900, shuffled=0.5), ("pear", "one", THINGS, [1])]
    found = judged(pages, BEST[::-1])
    assert found.verdict == "worse" and found.gain.low <= true_gain(BEST[::-1], 0.5) <= found.gain.high
    assert [(each.text, each.is_clear) for each in found.worse] == [("apple", True), ("pear", False)]


def test_one_client_counts_once_for_a_query():
    pages, bot = list(simulated(0, 900)), [("apple", "bot", THINGS, [7])]
    once, often = (judged(pages + bot * count) for count in (1, 300))
    assert often.gain.estimate == pytest.approx(once.gain.estimate)


def test_a_few_clients_get_no_verdict():
    found = judged([*simulated(0, 600), *(("apple", name, THINGS, [7]) for name in "abcde")])
    assert found.gain.low > 0 and found.verdict == "unclear" and "has 5" in found.reason


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    paints = ["lime" if appeal > 0.1 else "red" for appeal in APPEALS]
    lines = [
        "id,path,caption",
        *(f"k{at},{save(folder / f'{at}.png', paint).name},apple" for at, paint in enumerate(paints)),
    ]
    return indexed(folder, lines)


@pytest.fixture
def index(built, tmp_path, encoder):
    with Index(shutil.copytree(built, tmp_path / "index"), model=encoder) as copy:
        yield copy


@pytest.fixture
def things(index):
    return [Thing(hit.key, hit.id) for hit in sorted(index.search("apple"), key=lambda hit: hit.key)]


@pytest.fixture
def db(index):
    with closing(Activity(index.path / "activity.db")) as activity:
        yield activity.writer


def test_learning_from_earlier_clicks_shows_a_gain_and_leaves_the_log_alone(index, things, db):
    write(db, simulated(0, 1500, things))
    before = db.rows("SELECT * FROM topics"), db.value("SELECT count(*) FROM events")
    found = replay(index=index, methods=["auto", "auto:clicks=off", "click-debias"], split="40%")
    assert (found.earlier_visits, found.held_out_visits, found.with_earlier_clicks) == (900, 600, 1)
    assert [each.verdict for each in found.methods.values()] == ["probably better", "same", "probably better"]
    assert before == (db.rows("SELECT * FROM topics"), db.value("SELECT count(*) FROM events"))


def test_no_held_out_click_is_learned_from(index, things, db):
    """Not under its own query, nor by making an earlier query count as its kin."""
    stranger = [Thing("gone", "")]
    earlier = [("apple", f"a{number}", things, []) for number in range(40)]
    earlier += [("an apple", f"b{number}", things + stranger, [10]) for number in range(40)]
    later = [(text, f"c{number}", things, [7]) for number in range(40) for text in ("apple", "an apple")]
    write(db, earlier + later)
    found = replay(index=index, methods=["click-debias"], split=0.5)
    assert (found.methods["click-debias"].verdict, found.with_earlier_clicks) == ("same", 0.5)
    assert replay(index=index, methods=["click-debias"], split=0.25).methods["click-debias"].gain.estimate > 0
    split_off(db, 0.5, 0, 0)
    assert db.rows("SELECT thing FROM favourites") == [(stranger[0].number,)]


def test_coverage_leaves_out_what_cannot_be_replayed(index, things, db):
    strangers = [Thing("https://shop.invalid/a.jpg", ""), Thing("b", "")]
    later = [("apple", things), ("pear", things + strangers), ("apple", strangers), ("plum", things)]
    write(
        db,
        [
            *simulated(0, 50, things),
            *((text, f"c{at}", shown, [1]) for at, (text, shown) in enumerate(later)),
        ],
    )
    found = replay(index=index, split=time_at(50))
    assert (found.held_out_visits, found.replayable, found.clicked_visits) == (4, 0.75, 3)
    assert found.with_earlier_clicks == 0.25


def test_the_work_is_bounded_and_equal_lists_are_ranked_once(index, things, db):
    write(db, simulated(0, 400, things, shuffled=0.3))
    steps = []
    found = replay(index=index, sample=5, progress=steps.append)
    assert [step.total for step in steps if step.task == "Replaying auto"] == [5] * 5
    assert found.clicked_visits > 5 and "sample" in found.notes[0]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ("DELETE FROM visits", {}, "holds no searches"),
        ("UPDATE visits SET time = 1000", {}, "holds no searches"),
        ("UPDATE visits SET shown = NULL", {}, "only clicks or their totals"),
        ("UPDATE visits SET stamp = 0", {}, "no times"),
        ("DELETE FROM events", {}, "too short"),
        ("DELETE FROM visits WHERE id != 'v0'", {}, "one part empty"),
        ("SELECT 1", {"split": "2001-01-01"}, "one part empty"),
        ("SELECT 1", {"split": "1.5"}, "the share to hold out"),
        ("SELECT 1", {"methods": ["classic"]}, "needs an example"),
        ("SELECT 1", {"methods": ["nothing"]}, "no method"),
        ("SELECT 1", {"sample": 0}, "at least 1"),
    ],
)
def test_what_cannot_be_replayed_gets_a_message(index, things, db, change, options, message):
    write(db, simulated(0, 20, things))
    db.rows(change)
    with pytest.raises(IntentlyError, match=message):
        replay(index=index, **options)


def test_the_command_prints_a_verdict_json_and_a_report(index, things, db, run, tmp_path):
    write(db, simulated(0, 300, things, text="<b>\x1b[2j red"))
    done = run("evaluate --replay --method cosine --report report.html")
    assert "cosine: " in done.out and "assumed" in done.out and "worse with cosine" in done.out
    assert "\x1b" not in done.out
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "&lt;b&gt;" in page and "<b>" not in page
    assert json.loads(run("evaluate --replay --json").out)["held_out_visits"] == 60
    assert "--labels cannot be used with --replay" in run("evaluate --replay --labels x.csv").err
    assert "--split cannot be used without --replay" in run("evaluate photos --split 0.5").err


def test_files_are_replayed_however_old_without_entering_the_index(index, things, run, tmp_path):
    lines = []
    for number, (text, client, shown, clicked) in enumerate(simulated(0, 100, things)):
        ids = {
            "query_id": f"q{number}",
            "client_id": client,
            "timestamp": f"{1990 + number // 10}-01-01T00:00:00Z",
        }
        lines.append(ids | {"user_query": text, "query_response_hit_ids": [each.key for each in shown]})
        lines += [
            ids | {"action_name": "click", "event_attributes": {"object": {"object_id": shown[at].key}}}
            for at in clicked
        ]
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, lines)) + "\n{broken\n")
    done = run("evaluate --replay log.jsonl --split 1997-01-01 --json")
    found = json.loads(done.out)
    assert (found["earlier_visits"], found["held_out_visits"], found["replayable"]) == (70, 30, 1)
    assert "skipped" in done.err
    assert not (index.path / "activity.db").exists()


def test_a_file_that_cannot_be_replayed_gets_its_reason(index, tmp_path):
    (tmp_path / "totals.csv").write_text("query,item,clicks\napple,k1,5\n")
    with pytest.raises(IntentlyError, match="only clicks or their totals"):
        replay(tmp_path / "totals.csv", index=index)
    (tmp_path / "other.csv").write_text("term,sku\napple,k99\n")
    with pytest.raises(IntentlyError, match=r"unknown picture.*line 2"):
        replay(tmp_path / "other.csv", index=index, columns={"query": "term", "item": "sku"})
