"""What runs on a GPU, as far as a machine without one can tell."""

import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from intently import Index, IntentlyError
from intently.encoding import gpu
from intently.encoding.batching import Batcher
from intently.encoding.checkpoint import Checkpoint
from intently.encoding.graphs.build import build_half_tower
from intently.encoding.recipes import DEFAULT_MODEL
from intently.encoding.runtime import CPU, CUDA, Tower, onnx_runtime
from intently.encoding.siglip import SiglipEncoder
from samples import sample_photos

without_a_gpu = pytest.mark.skipif(gpu.has_gpu(), reason="this machine has a GPU")


def test_calls_that_wait_share_a_batch_and_each_gets_its_own_vector():
    sizes, busy, gate = [], threading.Event(), threading.Event()

    def doubled(batch):
        sizes.append(len(batch))
        busy.set()
        gate.wait(30)
        return 2 * batch

    batcher = Batcher(doubled, most=4)
    with ThreadPoolExecutor(7) as callers:
        calls = [callers.submit(batcher.embed, np.array([0]))]
        busy.wait(30)
        calls += [callers.submit(batcher.embed, np.array([number])) for number in range(1, 7)]
        while len(batcher._waiting) < 6:
            time.sleep(0.01)
        gate.set()
    assert [call.result().item() for call in calls] == [0, 2, 4, 6, 8, 10, 12]
    assert sizes == [1, 4, 2]


def test_a_batch_that_fails_tells_its_callers_and_spares_the_next():
    batcher = Batcher(np.linalg.inv, most=4)
    with pytest.raises(np.linalg.LinAlgError):
        batcher.embed(np.zeros((2, 2)))
    assert batcher.embed(np.eye(2)).tolist() == [[1, 0], [0, 1]]


@pytest.mark.model
@pytest.mark.slow
def test_batches_in_half_precision_agree_with_float32(tmp_path):
    build_half_tower(Checkpoint.find(DEFAULT_MODEL), path := tmp_path / "tower.onnx", CPU)
    squares = [Image.open(photo).convert("RGB").resize((224, 224)) for photo in sample_photos()[4:7]]
    exact = list(map(SiglipEncoder(DEFAULT_MODEL, "float32").encode_picture, squares))
    assert np.vecdot(Tower(path, 2).embed_batch(np.stack(squares)), exact).min() > 0.9995
    assert path.with_suffix(".weights").stat().st_size < 220e6  # 370 MB in float32


@without_a_gpu
@pytest.mark.model
def test_a_gpu_that_is_asked_for_and_missing_is_an_error():
    with Index(recipe="gpu") as index, pytest.raises(IntentlyError, match=r"\.\[gpu\]|GPU cannot be used"):
        index.add(sample_photos()[0])


@without_a_gpu
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_gpu_that_is_listed_but_does_not_work_is_not_taken_for_one(monkeypatch, caplog):
    monkeypatch.setattr(onnx_runtime(), "get_available_providers", lambda: [CUDA, CPU])
    with pytest.raises(IntentlyError, match="the GPU cannot be used"):
        gpu.check_gpu()
    assert not gpu.has_gpu.__wrapped__() and "using the processor" in caplog.text


@without_a_gpu
def test_only_the_named_recipe_needs_a_gpu_wherever_the_encoder_is_sent():
    named, default = (
        pickle.loads(pickle.dumps(SiglipEncoder(DEFAULT_MODEL, name))) for name in ("gpu", None)
    )
    assert (named.needs_gpu, named.pictures_in_flight) == (True, 64)
    assert (default.needs_gpu, default.pictures_in_flight) == (False, 0)
