"""Our graphs against PyTorch. It is imported late, since only `run_tests.py --all` installs it."""

import numpy as np
import pytest
from huggingface_hub import snapshot_download
from PIL import Image

from intently.encoding.checkpoint import Checkpoint
from intently.encoding.graphs import build
from intently.encoding.graphs.corrections import write_corrections
from intently.encoding.recipes import DEFAULT_MODEL, Recipe
from intently.encoding.runtime import Tower
from intently.encoding.siglip import SiglipEncoder
from samples import sample_photos
from small import TEXTS, squares, vectors

pytestmark = pytest.mark.slow


def reference_vectors(folder, photos, texts):
    import torch
    import transformers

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


@pytest.mark.model
def test_float32_graphs_give_the_reference_vectors():
    ours = vectors(SiglipEncoder(DEFAULT_MODEL, "float32"), sample_photos()[4:7], TEXTS)
    folder = snapshot_download(DEFAULT_MODEL, allow_patterns=["*.json", "*.safetensors", "*.model"])
    for mine, theirs in zip(ours, reference_vectors(folder, sample_photos()[4:7], TEXTS), strict=True):
        assert np.vecdot(mine, theirs).min() > 0.9999


@pytest.mark.model
def test_the_merging_graph_computes_what_was_trained(tmp_path, monkeypatch):
    import torch

    from student import Student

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


def test_another_checkpoint_gives_the_reference_vectors(checkpoint):
    import transformers

    transformers.SiglipTokenizer(str(checkpoint / "spiece.model")).save_pretrained(checkpoint)
    ours = vectors(SiglipEncoder(str(checkpoint)), sample_photos()[:3], TEXTS)
    for mine, theirs in zip(ours, reference_vectors(checkpoint, sample_photos()[:3], TEXTS), strict=True):
        assert mine == pytest.approx(theirs, abs=2e-3)
