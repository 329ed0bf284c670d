"""Running one tower on ONNX Runtime."""

import os
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from intently.core.arrays import Floats, unit


class Tower:
    """A loaded graph. Several threads may run it at once, and share its weights."""

    def __init__(self, path: Path, threads: int = 1) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read when the runtime loads
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        # Idle threads that spin would take cores from indexing.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])

    def outputs(self, values: NDArray[Any]) -> list[Floats]:
        return list(self._session.run(None, {"input": values}))

    def embed(self, values: NDArray[Any]) -> Floats:
        return unit(self.outputs(values)[0].ravel())
