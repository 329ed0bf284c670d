"""The real model's other recipes, each of which has to be built."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from intently.encoding.checkpoint import Checkpoint
from intently.encoding.graphs import build, skipping
from intently.encoding.recipes import DEFAULT_MODEL, MERGED
from intently.encoding.runtime import Tower
from intently.encoding.siglip import SiglipEncoder
from intently.encoding.tokens import Tokens
from samples import sample_photos
from small import TEXTS, squares, vectors

pytestmark = [pytest.mark.model, pytest.mark.slow]

WORDS = ["otter", "on", "a", "wet", "rock", "by", "the", "sea", "at", "low", "tide"]  # a token each


@pytest.mark.parametrize(
    ("recipe", "least", "most"), [("int8", 0.985, 0.9999), ("merged", 0.96, 0.985), ("fast", 0.88, 0.96)]
)
def test_a_recipe_agrees_with_float32_and_is_not_a_safer_one(recipe, least, most, tmp_path):
    # Mirrored, since the statistics were taken from these photos as they are.
    photos = [tmp_path / f"{number}.png" for number in range(8)]
    for photo, original in zip(photos, sample_photos()[::2], strict=True):
        Image.open(original).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(photo)
    fast, exact = (vectors(SiglipEncoder(DEFAULT_MODEL, name), photos, TEXTS) for name in (recipe, "float32"))
    assert least < np.vecdot(fast[0], exact[0]).mean() < most
    assert 0.995 < np.vecdot(fast[1], exact[1]).min() < 0.99999


def test_a_recipe_that_disagrees_gives_way_to_a_safer_one(tmp_path, monkeypatch, caplog):
    """With every peak equal, the recipes are plain dynamic quantisation, which ruins this model."""
    encoder, checkpoint = SiglipEncoder(DEFAULT_MODEL, "float32"), Checkpoint.find(DEFAULT_MODEL)
    with np.load(build.statistics_path(checkpoint.space.id, "picture.npz")) as real:
        np.savez(tmp_path / "picture.npz", **{name: np.ones_like(peaks) for name, peaks in real.items()})
    monkeypatch.setattr(build, "statistics_path", lambda _, name: tmp_path / name)
    build.build_tower(checkpoint, "picture", MERGED, None, tmp_path / "tower.onnx")
    [square] = squares(checkpoint.space, sample_photos()[:1])
    assert Tower(tmp_path / "tower.onnx").embed(np.asarray(square)) @ encoder.encode_picture(square) > 0.9999
    assert "trying int8" in caplog.text and "trying float32" in caplog.text


def test_only_a_short_text_skips_positions_and_it_stays_near_float32():
    texts = [" ".join(WORDS[:length]) for length in range(len(WORDS) + 1)]
    fast, plain, exact = (
        vectors(SiglipEncoder(DEFAULT_MODEL, name), [], texts)[1] for name in ("merged", "int8", "float32")
    )
    assert np.isclose(fast, plain, atol=1e-6).all(axis=1).tolist() == [True, *[False] * 10, True]
    assert np.vecdot(fast, exact).min() > 0.995


def test_plans_that_disagree_give_way_to_every_position(tmp_path, monkeypatch, caplog):
    checkpoint, read = Checkpoint.find(DEFAULT_MODEL), skipping.Plans.read
    monkeypatch.setattr(
        skipping.Plans, "read", lambda path: replace(read(path), constants=0 * read(path).constants)
    )
    build.build_tokens(checkpoint, tmp_path)
    build.build_tower(checkpoint, "text", MERGED, Tokens(tmp_path), tmp_path / "tower.onnx")
    vector = Tower(tmp_path / "tower.onnx").embed(Tokens(tmp_path).rows("otter"))
    assert vector == pytest.approx(SiglipEncoder(DEFAULT_MODEL, "int8").encode_text("otter"), abs=1e-6)
    assert "trying int8" in caplog.text
