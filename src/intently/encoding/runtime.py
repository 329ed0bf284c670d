"""Running one tower on ONNX Runtime."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from intently.core.arrays import Floats, unit
from intently.core.errors import ModelError

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


def onnx_runtime() -> Any:
    """The library, with its telemetry off."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read when the runtime loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # it may have been loaded before, or trace to Windows' own log
    return onnxruntime


class Tower:
    """A loaded graph. Several threads may run it at once, and share its weights."""

    def __init__(self, path: Path, threads: int = 1, provider: str = CPU) -> None:
        runtime, self._provider = onnx_runtime(), provider
        options = runtime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        # Idle threads that spin would take cores from indexing.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        with self._blaming_the_gpu():
            if provider == CUDA:
                with redirect_stdout(sys.stderr):  # its complaints would land among results
                    runtime.preload_dlls()  # those that pip installed
            self._session = runtime.InferenceSession(path, options, [provider], enable_fallback=False)
            if provider not in self._session.get_providers():  # it falls back even so
                raise RuntimeError("CUDA's libraries did not load")

    def outputs(self, values: NDArray[Any]) -> list[Floats]:
        with self._blaming_the_gpu():
            return list(self._session.run(None, {"input": values}))

    def embed(self, values: NDArray[Any]) -> Floats:
        return unit(self.outputs(values)[0].ravel())

    def embed_batch(self, batch: NDArray[Any]) -> Floats:
        return unit(self.outputs(batch)[0])

    @contextmanager
    def _blaming_the_gpu(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the runtime's errors share no other class
            if self._provider == CPU:
                raise
            raise ModelError(f"the GPU cannot be used: {' '.join(str(error).split())}") from error
