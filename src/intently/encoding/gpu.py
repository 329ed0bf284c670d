"""Finding out whether ONNX Runtime can use a GPU here."""

import logging
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from intently.core.errors import ModelError
from intently.core.extras import needs_extra
from intently.encoding.runtime import CUDA, Tower, onnx_runtime

BATCH = 32

log = logging.getLogger(__name__)


def check_gpu() -> None:
    """Multiply two matrices on it, since the driver or a library may be missing though CUDA is listed."""
    if not _is_installed():
        raise ModelError(
            f"{needs_extra('the recipe gpu', 'gpu')}, "
            "then pip install --force-reinstall --no-deps onnxruntime-gpu"
        )
    from intently.encoding.graphs.graph import Graph

    ones = np.ones((8, 8), np.float32)
    with tempfile.TemporaryDirectory() as scratch:
        graph = Graph(path := Path(scratch, "check.onnx"))
        graph.save(graph.op("MatMul", graph.input(np.float32, *ones.shape), ones))
        Tower(path, provider=CUDA).outputs(ones)


@cache
def has_gpu() -> bool:
    if not _is_installed():
        return False
    try:
        check_gpu()
    except ModelError as error:
        log.warning("using the processor, because %s", error)
        return False
    return True


def _is_installed() -> bool:
    return CUDA in onnx_runtime().get_available_providers()
