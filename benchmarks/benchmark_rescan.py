"""Time rescans of many files: python benchmarks/benchmark_rescan.py WORK_FOLDER [FILES]

The files and their index are made once, and kept in WORK_FOLDER. They are copies of one picture.
Each figure is for a whole `intently add` process, with the disk's cache warm.
"""

import io
import subprocess
import sys
import time
from pathlib import Path

from PIL import Image

_FILES_IN_A_FOLDER = 500


def make(work: Path, count: int) -> None:
    Image.new("RGB", (64, 64), "red").save(picture := io.BytesIO(), "PNG")
    rows = ["ref,title,price"]
    for number in range(count):
        folder = work / "photos" / f"trip{number // _FILES_IN_A_FOLDER}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"IMG_{number}.png").write_bytes(picture.getvalue())
        rows.append(f"IMG_{number},A walk by the harbour on day {number % 365},{number % 500}")
    (work / "catalogue.csv").write_text("\n".join(rows))


def add(work: Path, *sources: str) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-m", "intently", "add", *sources, "--index", "index"]
    subprocess.run(command, cwd=work, check=True, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


def rescan(work: Path, label: str) -> None:
    print(f"{label}, unchanged: {min(add(work) for _ in range(3)):.1f} s")
    deleted = work / "photos" / "trip0" / "IMG_0.png"
    data = deleted.read_bytes()
    deleted.unlink()
    print(f"{label}, one file deleted: {add(work):.1f} s")
    deleted.write_bytes(data)


def main(work: Path, count: int) -> None:
    if not (work / "catalogue.csv").exists():
        make(work, count)
    add(work, "photos")
    rescan(work, "Folder")
    add(work, "photos", "catalogue.csv")
    rescan(work, "With a catalogue")
    subprocess.run(
        [sys.executable, "-m", "intently", "remove", "catalogue.csv", "--index", "index"], cwd=work
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 100_000)
