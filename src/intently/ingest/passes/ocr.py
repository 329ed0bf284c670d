"""Reading the words inside pictures, as a later pass."""

import os
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from PIL import Image

from intently.core.errors import ModelError
from intently.core.extras import needs_extra
from intently.core.machine import usable_cores
from intently.core.reports import AddReport, OnProgress, Progress
from intently.encoding.runtime import onnx_runtime
from intently.store.catalogue.writer import Writer
from intently.store.store import Store

MAX_WORDS_CHARS = 20_000

_TASK, _SETTING = "Reading words", "ocr"
_MISSING = needs_extra("reading the words in pictures", "ocr")
_LEAST_CONFIDENCE = 0.8
_MOST_STRETCH = 8  # the library enlarges a picture by its short side, so a sliver would fill the memory


def check_ocr(asked: bool | None) -> None:
    if asked and not _is_installed():
        raise ModelError(_MISSING)


def read_words(
    store: Store, writer: Writer, asked: bool | None, report: AddReport, progress: OnProgress
) -> None:
    check_ocr(asked)
    if asked is not None:
        writer.set(_SETTING, asked)
    wanted = writer.setting(_SETTING)
    if wanted is None:
        wanted = {"0": False, "1": True}.get(os.environ.get("INTENTLY_OCR", ""), _is_installed())
    if not wanted or not (waiting := writer.pictures_without_words()):
        return
    if not _is_installed():
        report.warnings.append(_MISSING)
        return
    store.publish(writer)
    progress(Progress(_TASK, 0, len(waiting)))
    read = _reader()
    for done, row in enumerate(waiting, 1):
        path = store.previews.path(writer.picture_ids([row])[row])
        try:
            with Image.open(path) as preview:
                padded = _padded(preview)
        except OSError:
            report.warnings.append(f"a preview is missing or damaged: {path}")
            continue
        words = read(padded)[:MAX_WORDS_CHARS]
        with writer.db.transaction():
            writer.put_words(row, words)
        store.publish_now_and_then(writer)
        progress(Progress(_TASK, done, len(waiting)))


def _is_installed() -> bool:
    return find_spec("rapidocr") is not None


def _padded(preview: Image.Image) -> Image.Image:
    least = max(32, max(preview.size) // _MOST_STRETCH)
    padded = Image.new("RGB", (max(preview.width, least), max(preview.height, least)), "white")
    padded.paste(preview)
    return padded


def _reader() -> Callable[[Image.Image], str]:
    onnx_runtime()  # loads it with its telemetry off
    try:
        rapidocr = import_module("rapidocr")
    except ImportError as error:
        raise ModelError(f"{_MISSING} ({error})") from error

    settings: dict[str, object] = {
        "Global.log_level": "critical",
        "Global.text_score": _LEAST_CONFIDENCE,
        "Global.use_cls": False,  # previews are upright
        "Det.limit_type": "max",  # no enlarging
        "EngineConfig.onnxruntime.intra_op_num_threads": usable_cores(),
    }
    for part in ("Det", "Cls", "Rec"):  # a model that is named is never downloaded
        if not (shipped := sorted(Path(rapidocr.__path__[0]).glob(f"models/*_{part.lower()}_*.onnx"))):
            raise ModelError("rapidocr lacks its models: pip install --force-reinstall rapidocr")
        settings[f"{part}.model_path"] = str(shipped[-1])
    engine = rapidocr.RapidOCR(params=settings)

    def read(picture: Image.Image) -> str:
        lines = getattr(engine(picture), "txts", None) or ()
        return "\n".join(line for line in lines if len(line.strip()) > 1)  # textures pass for lone letters

    return read
