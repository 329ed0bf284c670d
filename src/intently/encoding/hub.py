"""Getting a model's files from the Hugging Face hub."""

import os
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

# Read when the client loads. Otherwise it tells the hub which other software is installed and running.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

from huggingface_hub import snapshot_download
from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError
from huggingface_hub.utils.tqdm import tqdm

from intently.core.errors import ModelError
from intently.core.reports import OnProgress, Progress

_BYTES_WRITTEN = "huggingface_hub.snapshot_download"  # the hub's other bars count files, or bytes received
_MEGABYTE = 10**6


def cached(model: str, files: list[str]) -> Path:
    return Path(snapshot_download(model, allow_patterns=files, local_files_only=True))


def download(model: str, files: list[str], progress: OnProgress, again: bool = False) -> Path:
    try:
        bar = _reporting_to(progress)
        folder = Path(snapshot_download(model, allow_patterns=files, force_download=again, tqdm_class=bar))
    except (HFValidationError, RepositoryNotFoundError) as error:
        raise ModelError(f"{model} is neither a folder nor a public model on huggingface.co") from error
    except Exception as error:  # the hub's client passes on the errors of several transports
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise ModelError(
            f"cannot download {model} from huggingface.co ({cause}); "
            "the first run needs the network, or --model with a folder from: intently model fetch --to FOLDER"
        ) from error
    _drop_leftovers(folder.parent.with_name("blobs"))
    return folder


def _drop_leftovers(blobs: Path) -> None:
    """The client neither resumes nor deletes what a killed download wrote, which may be gigabytes."""
    for path in blobs.glob("*.incomplete"):
        if path.with_name(path.name.partition(".")[0]).exists():  # so nobody is still fetching it
            with suppress(OSError):
                path.unlink()


def _reporting_to(progress: OnProgress) -> type[tqdm]:
    """A kind of bar that draws nothing. The total that it reports grows as each file begins."""
    counting = threading.Lock()  # each file has its own thread

    class Bar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})  # type: ignore[no-untyped-call]
            self._reports = options.get("name") == _BYTES_WRITTEN

        def update(self, n: float | None = 1) -> None:
            with counting:
                self.n += n or 0
                if self._reports and self.total >= _MEGABYTE:
                    done, total = (int(size // _MEGABYTE) for size in (self.n, self.total))
                    progress(Progress("Downloading the model (MB)", done, total))

    return Bar
