"""The real model, and other checkpoints."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from huggingface_hub.constants import HF_HUB_CACHE
from PIL import Image
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from helpers import names
from intently import Index, IntentlyError
from intently.encoding.checkpoint import Checkpoint
from intently.encoding.recipes import DEFAULT_MODEL
from intently.encoding.siglip import cache_root
from samples import sample_photos


@pytest.fixture(scope="module")
def sample_index(tmp_path_factory):
    """The sample photos, under names that say nothing."""
    folder = tmp_path_factory.mktemp("samples")
    for number, photo in enumerate(sample_photos()):
        shutil.copy(photo, folder / f"{number}{photo.suffix}")
    with Index(tmp_path_factory.mktemp("index")) as index:
        index.add(folder)
        yield index


def sample_name(hit):
    return sample_photos()[int(names([hit])[0].partition(".")[0])].stem


@pytest.mark.model
class TestDefaultModel:
    @pytest.mark.parametrize(
        ("words", "expected"),
        [
            ("a cat", "chelsea"),
            ("eine Tasse Kaffee", "coffee"),
            ("ракета на старте", "rocket"),
            ("宇航员", "astronaut"),
            ("galaxias", "hubble_deep_field"),
            ("a brick wall " * 500, "brick"),
        ],
        ids=lambda value: value[:20],
    )
    def test_words_in_any_language_find_the_photo(self, sample_index, words, expected):
        assert sample_name(sample_index.search(words)[0]) == expected

    def test_a_match_is_told_from_the_rest(self, sample_index):
        assert [sample_name(hit) for hit in sample_index.search("a tabby cat") if hit.is_match] == ["chelsea"]
        assert sample_index.search("a sailing boat").matches == 0

    def test_a_crop_finds_its_photo(self, sample_index):
        crop = Image.open(sample_photos()[6]).crop((100, 20, 500, 380))
        assert sample_name(sample_index.search(like=crop)[0]) == "coffee"

    def test_later_runs_use_neither_the_network_nor_pytorch(self, sample_index, tmp_path):
        sample_index.search("warm")
        script = f"""
import sys
def refuse(event, _):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise SystemExit(event)
sys.addaudithook(refuse)
from intently import Index
from intently.encoding.checkpoint import Checkpoint
index = Index({str(tmp_path / "new")!r})
index.add({str(sample_photos()[0])!r})
Checkpoint.find({DEFAULT_MODEL!r})
print(len(index.search("a person")), "torch" in sys.modules)
"""
        places = {
            "XDG_CACHE_HOME": tmp_path / "caches",
            "INTENTLY_CACHE": cache_root(),
            "HF_HUB_CACHE": HF_HUB_CACHE,
        }
        own = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name} | places
        assert (
            subprocess.run([sys.executable, "-c", script], env=own, capture_output=True, text=True).stdout
            == "1 False\n"
        )
        assert not (tmp_path / "caches").exists()  # ONNX Runtime's telemetry would keep its events there


def test_an_index_remembers_its_model_and_knows_it_in_another_folder(checkpoint, tmp_path):
    with Index(model=checkpoint) as index:
        index.add(*sample_photos()[:3])
    with Index() as index:
        scores = [hit.score for hit in index.search("dog")]
        assert index.status().model == str(checkpoint)
    with Index(model=checkpoint.rename(tmp_path / "moved")) as index:
        index.add(sample_photos()[0])
    with Index() as index:
        assert [hit.score for hit in index.search("dog")] == scores


def test_what_is_no_fixed_size_siglip_is_refused(checkpoint, tmp_path):
    (checkpoint / "config.json").write_text(json.dumps({"model_type": "siglip2"}))
    for model in (checkpoint, tmp_path / "missing"):
        with Index(model=model) as index, pytest.raises(IntentlyError, match="not a fixed-size SigLIP"):
            index.add(sample_photos()[0])


def test_a_checkpoint_that_lacks_a_shard_is_refused(checkpoint):
    max(checkpoint.glob("*.safetensors")).unlink()
    with pytest.raises(IntentlyError, match="parts of its weights are missing"):
        Checkpoint.find(str(checkpoint))


def test_a_checkpoint_with_a_file_cut_short_is_refused_by_that_file_s_name(checkpoint):
    files = Checkpoint.find(str(checkpoint)).files
    assert len(files) == 5
    pieces = ModelProto.FromString((checkpoint / "spiece.model").read_bytes()).pieces
    between_pieces = (checkpoint / "spiece.model", ModelProto(pieces=pieces[:30]).ByteSize())
    cuts = [(path, size) for path in files for size in (0, 20, path.stat().st_size - 1)]
    for path, size in [*cuts, between_pieces]:
        whole = path.read_bytes()
        path.write_bytes(whole[:size])
        with pytest.raises(IntentlyError, match=f"{path.name} is cut short"):
            Checkpoint.find(str(checkpoint))
        path.write_bytes(whole)
