"""Training methods from judgments (M10, M14), and undoing it."""

import json
import re

import numpy as np
import pytest

from helpers import drawn, names
from intently import Index, IntentlyError
from intently.core.arrays import unit
from intently.evaluation import evaluate
from intently.learning.boosting import boosted
from intently.ranking.by_example.intent_weights import KINDS
from intently.ranking.by_order.prototype import meta_scores
from intently.training.prototype import weights_from

WORDS = ("ant", "bee", "cat", "dog")
SHADES = ("yellow", "lime", "blue", "red")  # the last two are held out, and show an edge against white


def test_training_where_the_first_is_always_wrong_lowers_its_weight():
    def weights(wrong):
        random, pairs = np.random.default_rng(0), []
        for _ in range(40):
            kinds = np.append(np.zeros(5, int), random.integers(0, 4, 55))
            kinds[wrong] = 1
            scores = meta_scores(unit(np.eye(16)[kinds] + random.normal(0, 0.2, (60, 16))), "single")
            better, worse = (random.choice(np.flatnonzero(each), 50) for each in (kinds == 0, kinds > 0))
            pairs.append(scores[better] - scores[worse])
        return weights_from(pairs)

    first_wrong, fifth_wrong = weights(0), weights(4)
    assert first_wrong[0] < first_wrong[1:5].min() and fifth_wrong[0] > fifth_wrong[4]
    assert first_wrong[0] < fifth_wrong[0] / 2


def test_boosting_finds_the_least_loss_and_gives_nothing_to_a_misleading_feature():
    # Three pairs agree with the first feature and one does not: 3e⁻ʷ + eʷ is least at ln(3) / 2.
    found = boosted(np.array([[1, -1], [1, -1], [1, -1], [-1, -1.0]]))
    assert found == pytest.approx([np.log(3) / 2, 0], abs=0.01)


@pytest.fixture
def labels(index, manifest, photos):
    """Each word's wanted pictures come last by their text, and share a colour but not its amount."""
    rows, lines = [], ["path,label"]
    for number, word in enumerate(WORDS):
        for n in range(16):
            colour = SHADES[number] if n >= 10 else SHADES[number - 1]
            drawn(colour, "white", n % 5 / 6, mark=len(rows)).save(photos / f"{len(rows)}.png")
            rows.append({"caption": word + " x" * n})
            lines += [f"{len(rows) - 1}.png,{word}"] * (n >= 10)
    index.add(manifest(*rows))
    (photos / "labels.csv").write_text("\n".join(lines))
    return photos / "labels.csv"


def without(word, labels):
    kept = [line for line in labels.read_text().splitlines() if word not in line]
    (path := labels.with_name("some.csv")).write_text("\n".join(kept))
    return path


def precisions(index, labels, task, *methods):
    found = evaluate(labels=labels, index=index, methods=methods, baseline=methods[0], task=task)
    by_case = (found.tasks[task].methods[name].by_case for name in methods)
    return [np.mean([each[id]["mAP"] for id in each if id.startswith("dog")]) for each in by_case], found


@pytest.mark.parametrize("variant", ["single", "mean", "svm"])
def test_a_trained_prototype_helps_a_word_that_was_held_out(index, labels, variant):
    name = f"prototype:pool=text:variant={variant}"
    report = index.train("prototype:pool=text", without("dog", labels))
    assert (report.method, report.summary, report.warnings) == (
        "prototype",
        "each variant, from 3 topics",
        [],
    )
    (trained, untrained), found = precisions(index, labels, "words", name, f"{name}:trained=no")
    assert trained > 0.9 > 0.5 > untrained
    assert found.notes == [f"topics whose words {name} was trained on, which flatters it (3): ant, bee, cat"]


def test_trained_intent_weights_help_a_word_that_was_held_out(index, labels):
    """Here a kind is a band of some height, in any colour."""
    rows = (f"{n}.png,{WORDS[n // 16]}/{n % 16 % 5}\n" for n in range(64) if n % 16 % 5 in (2, 4))
    labels.write_text("path,label\n" + "".join(rows))
    report = index.train(name := "intent-weights:pool=text", without("dog", labels))
    assert report.summary == "plain, from 18 simulated clicks"
    assert report.warnings == ["categories that stay untrained (4): object, scene, portrait, …"]
    weights = dict(zip(KINDS, np.load(index.path / "trained/intent-weights.npz")["plain"], strict=True))
    assert min(weights.values()) >= 0 and weights["vector"] < weights["shape"] + weights["edges"]
    (trained, untrained), _ = precisions(index, labels, "click", name, f"{name}:trained=no")
    assert trained > untrained + 0.1


def test_a_training_is_kept_and_seen_at_once_until_it_is_undone(index, labels, encoder):
    def order(searched):
        return names(searched.search("ant", method="prototype:pool=text"))

    before = order(index)
    with Index(index.path, model=encoder) as other:
        other.train("prototype:pool=text", labels)
    assert order(index) != before
    assert index.untrain("prototype") and not index.untrain("prototype")
    assert order(index) == before


def test_qrels_teach_what_labels_do(index, labels, run, photos):
    rows = [line.split(",") for line in labels.read_text().splitlines()[1:]]
    (photos / "topics").write_text("".join(f"{word}\t{word}\n" for word in WORDS))
    (photos / "qrels").write_text("".join(f"{word} 0 {path} 1\n" for path, word in [*rows, ("lost", "ant")]))
    index.train("prototype", labels)
    expected = np.load(stored := index.path / "trained/prototype.npz")["mean"]
    assert run("train prototype --undo").err == "prototype is untrained again.\n" and not stored.exists()
    done = run("train prototype photos/qrels --topics photos/topics --json")
    assert json.loads(done.out)["warnings"] == ["judged documents that the index lacks (1): lost"]
    assert np.load(stored)["mean"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("line", "content", "message"),
    [
        ("cosine photos/bad.csv", "", "'cosine' cannot be trained; choose from .*prototype"),
        ("prototype", "", "either a file to train from, or --undo"),
        ("prototype nowhere.csv", "", "no such file"),
        ("prototype photos/0.png", "", "not a table of labels; if it holds qrels, give --topics"),
        ("prototype photos/bad.csv", "path,label", "has no rows"),
        ("prototype photos/bad.csv", "path,colour\n0.png,red", "has no label column"),
        ("prototype photos/bad.csv", "path,label\nlost.png,ant", "nothing that .* is in the index"),
        ("prototype:pool=text photos/bad.csv", "path,label\n0.png,zebra", "teaches nothing"),
        ("intent-weights photos/bad.csv", "path,label\n0.png,ant", "takes 5 relevant pictures"),
        ("prototype:x=1 photos/bad.csv", "", "no option 'x'"),
    ],
)
def test_a_bad_training_says_why_and_keeps_the_last(index, labels, run, photos, line, content, message):
    (stored := index.path / "trained").mkdir()
    (stored / "prototype.npz").write_bytes(b"earlier")
    (photos / "bad.csv").write_text(content)
    done = run(f"train {line}")
    assert done.code == 1 and re.match(f"error: .*{message}", done.err.splitlines()[-1])
    assert [path.read_bytes() for path in stored.iterdir()] == [b"earlier"]


def test_a_damaged_training_harms_only_its_method(index, labels):
    (index.path / "trained").mkdir()
    (index.path / "trained/prototype.npz").write_bytes(b"PK broken")
    with pytest.raises(IntentlyError, match="training of prototype; train it again"):
        index.search("ant", method="prototype")
    assert index.search("ant") and index.untrain("prototype") and index.search("ant", method="prototype")
