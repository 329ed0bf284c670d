"""Getting a model ahead of need: ready in this machine's cache, or as a folder for another machine."""

import filecmp
import shutil
from pathlib import Path

from intently.core.errors import ModelError
from intently.core.files import replacing
from intently.core.reports import OnProgress, Progress
from intently.encoding.checkpoint import Checkpoint
from intently.encoding.siglip import SiglipEncoder


def make_ready(model: str, recipe: str | None, progress: OnProgress) -> None:
    encoder = SiglipEncoder(model, recipe, progress)
    encoder.load_picture_tower()
    encoder.encode_text("")
    encoder.vocabulary(build=True)


def copy_checkpoint(model: str, folder: Path, progress: OnProgress) -> None:
    """Graphs are left out, since each machine checks its own against float32. No file is written over."""
    files = {path.name: path for path in Checkpoint.find(model, progress).files}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path in folder.glob("[!.]*"):
            if path.name not in files or not filecmp.cmp(path, files.pop(path.name), shallow=False):
                raise ModelError(f"{path} is not a file of {model}; choose a new or empty folder")
        for done, (name, path) in enumerate(files.items()):
            progress(Progress("Copying the model", done, len(files)))
            with path.open("rb") as original, replacing(folder / name) as copy:
                shutil.copyfileobj(original, copy)
    except OSError as error:
        raise ModelError(f"cannot write {folder}: {error.strerror or error}") from error
