"""Where matches end (M30), how hard a query is (M29), and why a hit is there (M4)."""

import numpy as np
import pytest

from arrays import planted
from helpers import matching, names, save
from intently import Index
from intently.core.arrays import unit
from intently.encoding.calibration import Calibration
from intently.retrieval.scoring.confidence import reconstruction_error, resemblance
from samples import sample_photos


def test_coherent_but_off_topic_results_are_hard_and_error_falls_as_precision_rises():
    vectors, _ = planted(20, 20)
    words, right, wrong = np.eye(32)[0], vectors[:20], vectors[20:]
    errors = [
        reconstruction_error(words, np.vstack([right[:count], wrong[count:]])) for count in range(0, 21, 4)
    ]
    assert errors == sorted(errors, reverse=True) and errors[0] > 1.8 and errors[-1] < 0.1


def test_resemblance_is_the_cosine_without_the_mean_picture():
    vectors = unit(np.float32(planted(5, 5, noise=0.3)[0]))
    mean = vectors.mean(axis=0)
    calibration = Calibration(mean_picture=mean, example_cosine=0.4, example_slope=10)
    cosines = unit(vectors - mean) @ unit(vectors[:2] - mean).T
    assert resemblance(vectors[:2], vectors, calibration) == pytest.approx(
        10 * (cosines.max(axis=1) - 0.4), abs=1e-4
    )


def test_confidence_agrees_with_the_verdict(index, photos):
    index.add(*(save(photos / f"{n}.png", "red", "blue", n / 10) for n in range(10)))
    for query in ({"query": "red"}, {"like": photos / "0.png"}, {"query": "red", "method": "text"}, {}):
        hits = index.search(**query)
        assert all(0 <= hit.confidence <= 1 and hit.is_match == (hit.confidence >= 0.5) for hit in hits)
        assert hits.confidence == pytest.approx(max(hit.confidence for hit in hits))
    assert 0 < index.search("red").matches < 10 and index.search("yellow").confidence < 0.1


def test_a_catalogues_categories_keep_look_alikes_out_but_missing_tags_do_not(index, manifest):
    """All of it is red to the model. The two catalogues differ only in where the word is missing."""
    paints = [("red", other, 0.5 + n / 500) for other in ("blue", "yellow") for n in range(16)]
    for name, lacks in (("categories", lambda n: n >= 16), ("tags", lambda n: n % 2)):
        rows = [
            {"path": f"{n}.png", "caption": "other" if lacks(n) else "red", "paint": paint}
            for n, paint in enumerate(paints)
        ]
        index.add(table := manifest(*rows, name=f"{name}.csv"))
        assert index.search("red", where={"in": table}).matches == (16 if name == "categories" else 32)


def test_a_sentence_that_lacks_the_word_does_not_hide_its_picture(index, manifest):
    captions = [f"{thing} on the lawn behind our old house early one morning" for thing in ("red", "Rex")]
    rows = (
        {"caption": captions[n // 16], "paint": ("red", ["blue", "yellow"][n // 16], 0.5 + n / 500)}
        for n in range(32)
    )
    index.add(manifest(*rows))
    assert index.search("red").matches == 32


def test_another_brand_is_no_match_though_the_model_sees_the_thing(index, manifest):
    index.add(
        manifest(*({"caption": f"{['Acme', 'Bolt'][n % 2]} red shoes", "paint": "red"} for n in range(20)))
    )
    hits = index.search("acme red shoes")
    assert {hit.caption for hit in hits if hit.is_match} == {"Acme red shoes"} and hits.matches == 10


def test_a_hit_says_why_it_is_there_and_inherits_its_neighbours_tag(index, manifest, photos):
    tagged = [{"caption": "couch", "paint": ("red", "black", n / 100)} for n in range(6)]
    index.add(manifest(*tagged, {"paint": "red"}, *({"caption": "sky", "paint": "blue"} for _ in range(6))))
    assert index.search("sofa red")[0].why is None
    hits = index.search("sofa red", like=photos / "6.png", explain=True)
    whys = dict(zip(names(hits), (hit.why for hit in hits), strict=True))
    assert (whys["0.png"].words, whys["6.png"].words) == (("couch",), ())
    labels = {name: {label.name: label.origin for label in why.labels} for name, why in whys.items()}
    assert labels["0.png"] == {"couch": "text", "cherry": "model"}
    assert labels["6.png"] == {"couch": "look-alikes", "cherry": "model"}
    assert (whys["6.png"].likeness, whys["9.png"].likeness) == (1, pytest.approx(0, abs=0.05))
    assert index.search("sofa red", like=photos / "6.png", explain=True, offset=3, limit=1)[0] == hits[3]


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    with Index(tmp_path_factory.mktemp("real")) as index:
        folder = tmp_path_factory.mktemp("nameless")
        for number, photo in enumerate(sample_photos()):
            (folder / f"{number}{photo.suffix}").write_bytes(photo.read_bytes())
        index.add(folder)
        yield index


CAT, COFFEE, COINS, ROCKET = "4.png", "6.png", "7.png", "14.jpg"


@pytest.mark.model
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        *[("cat", [CAT]), ("eine Katze", [CAT]), ("a cup of coffee", [COFFEE]), ("old coins", [COINS])],
        *[("rocket on a launch pad", [ROCKET]), ("giraffe", []), ("a violin", []), ("AB-20417", [])],
        *[("Susan Whitfield", []), ("Veltrix", [])],
    ],
)
def test_the_real_model_knows_where_matches_end(real, query, expected):
    hits = real.search(query)
    assert matching(hits) == expected and (hits.confidence >= 0.5) == bool(expected) and len(hits) == 16


@pytest.mark.model
def test_taking_a_class_away_means_no_match_and_a_harder_query(real):
    whole = real.search("cat")
    without = real.search("cat", where=f"in!={whole[0].location}")
    assert (whole.matches, without.matches, len(without)) == (
        1,
        0,
        15,
    ) and without.difficulty > whole.difficulty
    alone = real.search("cat", where="width=451")
    assert (alone.total, alone.matches) == (1, 1)


@pytest.mark.model
def test_examples_have_a_cut_off_and_labels_name_what_is_shown(real):
    from PIL import Image

    part = Image.open(sample_photos()[4]).crop((60, 0, 400, 260)).transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    hits = real.search(like=part, explain=True)
    assert matching(hits) == [CAT] and any(
        "cat" in label.name or "tabby" in label.name for label in hits[0].why.labels
    )
    assert real.search(like=part, where="width!=451").matches == 0
