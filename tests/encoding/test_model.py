"""The real model, and other checkpoints."""

import hashlib
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import sentencepiece
import torch
import transformers
from huggingface_hub import snapshot_download
from PIL import Image

from helpers import names
from intently import Index, IntentlyError
from intently.encoding.checkpoint import Checkpoint
from intently.encoding.graphs import build, skipping
from intently.encoding.graphs.corrections import write_corrections
from intently.encoding.recipes import DEFAULT_MODEL, MERGED, Recipe
from intently.encoding.runtime import Tower
from intently.encoding.siglip import SiglipEncoder
from intently.encoding.tokens import Tokens
from samples import sample_photos
from student import Student

TEXTS = [
    "A dog on a beach.",
    "un chat noir",
    "长城的日落",
    "IMG_2041",
    "rusty bicycle, leaning on a wall " * 20,
]
WORDS = ["otter", "on", "a", "wet", "rock", "by", "the", "sea", "at", "low", "tide"]  # a token each


def squares(space, photos):
    return [
        Image.open(path).convert("RGB").resize((space.side, space.side), space.resample) for path in photos
    ]


def vectors(encoder, photos, texts):
    pictures = [encoder.encode_picture(square) for square in squares(encoder.space, photos)]
    return np.array(pictures), np.array([encoder.encode_text(text) for text in texts])


def reference_vectors(folder, photos, texts):
    model = transformers.SiglipModel.from_pretrained(folder, dtype=torch.float32)
    pictures = transformers.SiglipImageProcessorPil.from_pretrained(folder)(
        [Image.open(path).convert("RGB") for path in photos], return_tensors="pt"
    )
    length = model.config.text_config.max_position_embeddings
    ids = transformers.AutoTokenizer.from_pretrained(folder)(
        [text.lower().strip() for text in texts],
        padding="max_length",
        max_length=length,
        truncation=True,
        return_tensors="pt",
    )["input_ids"]
    with torch.no_grad():
        output = model(input_ids=ids, pixel_values=pictures["pixel_values"])
    return output.image_embeds.numpy(), output.text_embeds.numpy()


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
    def test_float32_graphs_give_the_reference_vectors(self):
        ours = vectors(SiglipEncoder(DEFAULT_MODEL, "float32"), sample_photos()[4:7], TEXTS)
        folder = snapshot_download(DEFAULT_MODEL, allow_patterns=["*.json", "*.safetensors", "*.model"])
        for mine, theirs in zip(ours, reference_vectors(folder, sample_photos()[4:7], TEXTS), strict=True):
            assert np.vecdot(mine, theirs).min() > 0.9999

    @pytest.mark.parametrize(
        ("recipe", "least", "most"), [("int8", 0.985, 0.9999), ("merged", 0.96, 0.985), ("fast", 0.88, 0.96)]
    )
    def test_a_recipe_agrees_with_float32_and_is_not_a_safer_one(self, recipe, least, most, tmp_path):
        # Mirrored, since the statistics were taken from these photos as they are.
        photos = [tmp_path / f"{number}.png" for number in range(8)]
        for photo, original in zip(photos, sample_photos()[::2], strict=True):
            Image.open(original).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(photo)
        fast, exact = (
            vectors(SiglipEncoder(DEFAULT_MODEL, name), photos, TEXTS) for name in (recipe, "float32")
        )
        assert least < np.vecdot(fast[0], exact[0]).mean() < most
        assert 0.995 < np.vecdot(fast[1], exact[1]).min() < 0.99999

    def test_a_recipe_that_disagrees_gives_way_to_a_safer_one(self, tmp_path, monkeypatch, caplog):
        """With every peak equal, the recipes are plain dynamic quantisation, which ruins this model."""
        encoder, checkpoint = SiglipEncoder(DEFAULT_MODEL, "float32"), Checkpoint.find(DEFAULT_MODEL)
        with np.load(build.statistics_path(checkpoint.space.id, "picture.npz")) as real:
            np.savez(tmp_path / "picture.npz", **{name: np.ones_like(peaks) for name, peaks in real.items()})
        monkeypatch.setattr(build, "statistics_path", lambda _, name: tmp_path / name)
        build.build_tower(checkpoint, "picture", MERGED, None, tmp_path / "tower.onnx")
        [square] = squares(checkpoint.space, sample_photos()[:1])
        assert (
            Tower(tmp_path / "tower.onnx").embed(np.asarray(square)) @ encoder.encode_picture(square) > 0.9999
        )
        assert "trying int8" in caplog.text and "trying float32" in caplog.text

    def test_the_merging_graph_computes_what_was_trained(self, tmp_path, monkeypatch):
        checkpoint = Checkpoint.find(DEFAULT_MODEL)
        pictures = torch.tensor(np.stack(squares(checkpoint.space, sample_photos()[4:7])))
        torch.manual_seed(0)
        student = Student(checkpoint)
        student.probes = list(torch.randn(12, 9, 768) / 28)
        student.start(pictures)
        monkeypatch.setattr("student.TRUST", 1)
        merges = (0, 0, 0, 0, 40, *[0] * 7)  # one round, since rounding may change which tokens merge
        with torch.no_grad():
            untrained = student(pictures, merges)[0].numpy()
            for values in student.parameters.values():
                values += 0.2 * torch.randn_like(values)
            trained = student(pictures, merges)[0].numpy()
            corrections = {name: values.numpy() for name, values in student.corrections().items()}
        write_corrections(tmp_path / "corrections.npz", corrections)
        monkeypatch.setattr(build, "statistics_path", lambda *_: tmp_path / "corrections.npz")
        build.write_graph(checkpoint, "picture", tmp_path / "tower.onnx", Recipe("any", merges=merges))
        ours = np.stack(list(map(Tower(tmp_path / "tower.onnx").embed, pictures.numpy())))
        assert np.vecdot(ours, untrained).mean() < 0.98 and np.vecdot(ours, trained).mean() > 0.995

    def test_only_a_short_text_skips_positions_and_it_stays_near_float32(self):
        texts = [" ".join(WORDS[:length]) for length in range(len(WORDS) + 1)]
        fast, plain, exact = (
            vectors(SiglipEncoder(DEFAULT_MODEL, name), [], texts)[1]
            for name in ("merged", "int8", "float32")
        )
        assert np.isclose(fast, plain, atol=1e-6).all(axis=1).tolist() == [True, *[False] * 10, True]
        assert np.vecdot(fast, exact).min() > 0.995

    def test_plans_that_disagree_give_way_to_every_position(self, tmp_path, monkeypatch, caplog):
        checkpoint, read = Checkpoint.find(DEFAULT_MODEL), skipping.Plans.read
        monkeypatch.setattr(
            skipping.Plans, "read", lambda path: replace(read(path), constants=0 * read(path).constants)
        )
        build.build_tokens(checkpoint, tmp_path)
        build.build_tower(checkpoint, "text", MERGED, Tokens(tmp_path), tmp_path / "tower.onnx")
        vector = Tower(tmp_path / "tower.onnx").embed(Tokens(tmp_path).rows("otter"))
        assert vector == pytest.approx(SiglipEncoder(DEFAULT_MODEL, "int8").encode_text("otter"), abs=1e-6)
        assert "trying int8" in caplog.text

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
        assert (
            subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
            == "1 False\n"
        )


def test_no_network_on_first_use_is_one_line(tmp_path):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        hub = {
            "HF_ENDPOINT": f"http://127.0.0.1:{unanswered.getsockname()[1]}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
        }
        command = [sys.executable, "-m", "intently", "search", "cat", "--in", sample_photos()[0]]
        environment = os.environ | hub | {"INTENTLY_CACHE": str(tmp_path / "cache")}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert done.stderr.startswith(f"error: cannot download {DEFAULT_MODEL}")


@pytest.fixture
def checkpoint(tmp_path, monkeypatch):
    """A small random SigLIP of another shape, in bfloat16 shards, with the first family's tokenizer."""
    monkeypatch.setenv("INTENTLY_CACHE", str(tmp_path / "cache"))
    folder = tmp_path / "small"
    folder.mkdir()
    with (folder / "spiece.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(text.lower() for text in TEXTS),
            model_writer=file,
            vocab_size=36,
            pad_id=0,
            eos_id=1,
            unk_id=2,
            bos_id=-1,
            minloglevel=2,
        )
    transformers.SiglipTokenizer(str(folder / "spiece.model")).save_pretrained(folder)
    transformers.SiglipImageProcessorPil(
        size={"height": 44, "width": 44}, image_mean=[0.4, 0.5, 0.6]
    ).save_pretrained(folder)
    shape = {"num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 56}
    config = transformers.SiglipConfig(
        text_config=shape
        | {
            "hidden_size": 24,
            "projection_size": 40,
            "vocab_size": 40,
            "max_position_embeddings": 16,
            "bos_token_id": None,
            "eos_token_id": 1,
        },
        vision_config=shape | {"hidden_size": 40, "image_size": 44, "patch_size": 14},
    )
    torch.manual_seed(0)
    model = transformers.SiglipModel(config)
    for parameter in model.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    model.to(torch.bfloat16).save_pretrained(folder, max_shard_size="40KB")
    return folder


@pytest.fixture
def hub(checkpoint):
    """The address of a hub that has the small checkpoint under any name, swollen to 25 MB."""
    files = {path.name: path.read_bytes() for path in checkpoint.iterdir()}
    files["config.json"] += b" " * 25_000_000
    ids = {name: hashlib.sha1(content).hexdigest() for name, content in files.items()}
    tree = [{"type": "file", "path": name, "size": len(files[name]), "oid": ids[name]} for name in files]
    about = {"id": "some/model", "sha": "a" * 40, "siblings": [{"rfilename": name} for name in files]}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.rpartition("/")[2]
            body = files.get(name) or json.dumps(tree if "/tree/" in self.path else about).encode()
            self.send_response(200)
            self.send_header("Content-Length", len(body))
            self.send_header("ETag", ids.get(name))
            self.send_header("X-Repo-Commit", about["sha"])
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_download_reports_its_megabytes_and_draws_no_bar(hub, tmp_path):
    script = """
from intently.encoding.siglip import SiglipEncoder
SiglipEncoder("some/model", progress=lambda step: print(step.task, step.done, step.total, sep=",")).space
"""
    # TQDM_POSITION makes the hub draw its bars without a terminal.
    settings = {"HF_ENDPOINT": hub, "HF_HUB_CACHE": str(tmp_path / "hub"), "TQDM_POSITION": "-1"}
    run = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | settings, capture_output=True, text=True
    )
    assert (run.returncode, run.stderr) == (0, "")
    steps = [line.split(",")[1:] for line in run.stdout.splitlines() if "Downloading the model (MB)" in line]
    done = [int(megabytes) for megabytes, _ in steps]
    assert done == sorted(done) and done[0] < 25 and steps[-1] == ["25", "25"]


def test_another_checkpoint_gives_the_reference_vectors(checkpoint):
    ours = vectors(SiglipEncoder(str(checkpoint)), sample_photos()[:3], TEXTS)
    for mine, theirs in zip(ours, reference_vectors(checkpoint, sample_photos()[:3], TEXTS), strict=True):
        assert mine == pytest.approx(theirs, abs=2e-3)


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


def test_a_half_built_part_is_never_used(checkpoint, monkeypatch):
    def interrupted(*arguments):
        arguments[-1].write_bytes(b"half")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(build, "build_tower", interrupted)
        SiglipEncoder(str(checkpoint)).encode_text("dog")
    assert SiglipEncoder(str(checkpoint)).encode_text("dog").shape == (40,)


def test_what_is_no_fixed_size_siglip_is_refused(checkpoint, tmp_path):
    (checkpoint / "config.json").write_text(json.dumps({"model_type": "siglip2"}))
    for model in (checkpoint, tmp_path / "missing"):
        with Index(model=model) as index, pytest.raises(IntentlyError, match="not a fixed-size SigLIP"):
            index.add(sample_photos()[0])


def test_a_checkpoint_that_lacks_a_shard_is_refused(checkpoint):
    max(checkpoint.glob("*.safetensors")).unlink()
    with pytest.raises(IntentlyError, match="parts of its weights are missing"):
        Checkpoint.find(str(checkpoint))
