"""Install Intently as its users do, into empty environments outside the checkout, and use it there.

    python scripts/check_install.py PYTHON...

Each Python gets the wheel of the working tree, and the git URL of its last commit. The first install is by
pip, and builds the model afresh; the others are by uv, which is quicker. Nothing may be compiled.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

from environment import ROOT, SCRIPTS

UV = [sys.executable, "-m", "uv", "--quiet"]
BESIDE_THE_SOURCE = {".gitignore", "CHANGELOG.md", "LICENSE", "PKG-INFO", "README.md", "pyproject.toml"}
UNWANTED = re.compile("torch|transformers|nvidia|node|playwright")
LOADS = re.compile(
    r'(?:<link [^>]*href=|<(?:script|img) [^>]*src=|^(?:import|export|}).* from |^import )"(.+?)"', re.M
)
DRAW = """
from PIL import Image, ImageDraw
for number, (shape, colour) in enumerate([("rectangle", "blue"), ("ellipse", "red"), ("ellipse", "green")]):
    picture = Image.new("RGB", (300, 300), "white")
    getattr(ImageDraw.Draw(picture), shape)((60, 60, 240, 240), colour)
    picture.save(f"photos/{number}.jpg")
"""
WORDS, ANSWER = "a red circle", "1.jpg"


@dataclass(frozen=True)
class Place:
    """A folder with an environment, whose programs alone are on the path: no compiler, and no Node."""

    folder: Path
    cache: Path

    def start(self, program: str, *arguments: str, **options) -> subprocess.Popen:
        programs = self.folder / "venv" / SCRIPTS
        kept = {
            name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "INTENTLY"))
        }
        own = {"PATH": programs, "INTENTLY_INDEX": self.folder / "index", "INTENTLY_CACHE": self.cache}
        settings = kept | {name: str(value) for name, value in own.items()}
        return subprocess.Popen(
            [programs / program, *arguments],
            cwd=self.folder,
            env=settings,
            stdout=subprocess.PIPE,
            text=True,
            **options,
        )

    def run(self, *command: str) -> str:
        output, _ = (process := self.start(*command)).communicate()
        require(process.returncode == 0, f"{shlex.join(command)} failed")
        return output


def require(holds: object, problem: str) -> None:
    if not holds:
        sys.exit(f"error: {problem}")


def git(*arguments: str) -> list[str]:
    return subprocess.check_output(["git", *arguments], cwd=ROOT, text=True).splitlines()


def checked_wheel(folder: Path) -> Path:
    """Build it from the source distribution. Both must hold all that git has of the package, and no more."""
    subprocess.check_call([*UV, "build", "--out-dir", folder, ROOT])
    [wheel], [sdist], tracked = folder.glob("*.whl"), folder.glob("*.tar.gz"), set(git("ls-files", "src"))
    with zipfile.ZipFile(wheel) as zipped, tarfile.open(sdist) as tarred:
        in_wheel = {f"src/{name}" for name in zipped.namelist() if ".dist-info/" not in name}
        in_sdist = {name.partition("/")[2] for name in tarred.getnames()}
    for name, odd in {
        wheel.name: in_wheel ^ tracked,
        sdist.name: in_sdist ^ tracked ^ BESIDE_THE_SOURCE,
    }.items():
        require(not odd, f"missing or stray in {name}: {sorted(odd)}")
    print(f"{wheel.name}: {len(in_wheel)} files, {wheel.stat().st_size / 1e6:.0f} MB")
    return wheel


def install(python: str, source: str, venv: Path, by_pip: bool) -> None:
    if by_pip:
        subprocess.check_call([python, "-m", "venv", venv])
        subprocess.check_call([venv / SCRIPTS / "pip", "install", "-qq", "--only-binary", ":all:", source])
    else:
        subprocess.check_call([*UV, "venv", "--python", python, venv])
        only_ours = ["--only-binary", ":all:", *["--no-binary", "intently"] * source.startswith("git+")]
        subprocess.check_call([*UV, "pip", "install", "--python", venv, *only_ours, f"intently @ {source}"])


def checked_contents(venv: Path) -> str:
    names = {path.name.partition("-")[0] for path in venv.glob("**/site-packages/*.dist-info")}
    require(not (unwanted := list(filter(UNWANTED.match, names))), f"it brings {unwanted}")
    size = sum(path.lstat().st_size for path in venv.rglob("*"))
    return f"{len(names - {'pip', 'setuptools'})} packages, {size / 1e6:.0f} MB"


def checked_search(place: Place) -> str:
    """Return the id of the picture that was rightly found."""
    (place.folder / "photos").mkdir()
    place.run("python", "-c", DRAW)
    require(re.fullmatch(r"intently \d\S+\n", place.run("intently", "--version")), "no version is printed")
    require(
        json.loads(place.run("intently", "add", "photos", "--json"))["embedded"] == 3, "pictures are left out"
    )
    best = json.loads(place.run("intently", "search", WORDS, "--json"))["hits"][0]
    require(Path(best["location"]).name == ANSWER, f"{WORDS} finds {best['location']}")
    return best["id"]


def check_page(place: Place, answer: str) -> None:
    with place.start("intently", "serve", "--port", "0", "--no-open") as server:
        try:
            require(
                address := re.search("http://[^#]+", server.stdout.readline()), "the server does not start"
            )
            loaded = loaded_by(address[0], set()) | loaded_by(f"{address[0]}docs", set())
            shipped = (path.partition("/server/")[2] for path in git("ls-files", "src/*/page/*"))
            unloaded = [
                path for path in shipped if not (address[0] + path in loaded or path.endswith(".html"))
            ]
            require(not unloaded, f"the page does not load {unloaded}")
            best = json.loads(fetch(f"{address[0]}api/v1/search?q={WORDS.replace(' ', '+')}"))["hits"][0]
            require(best["id"] == answer, f"through the server, {WORDS} finds {best}")
            require(
                fetch(urljoin(address[0], best["thumbnail"]))[:2] == b"\xff\xd8", "a thumbnail is no JPEG"
            )
        finally:
            server.terminate()


def loaded_by(url: str, seen: set[str]) -> set[str]:
    """Fetch a page, its styles and its modules, and all that those import."""
    seen.add(url)
    for name in LOADS.findall(fetch(url).decode()):
        if (other := urljoin(url, name)) not in seen and "/swagger/" not in url:
            loaded_by(other, seen)
    return seen


def fetch(url: str) -> bytes:
    with build_opener(ProxyHandler({})).open(url, timeout=120) as answer:
        return answer.read()


def check_missing_extra(place: Place) -> None:
    """The command that the error names must cure it, here where there is no clone."""
    (place.folder / "table.parquet").write_bytes(b"PAR1")
    _, said = place.start("intently", "add", "table.parquet", stderr=subprocess.PIPE).communicate()
    require(advice := re.search(r'pip install "[^.].*?"', said), f"this names no command: {said}")
    place.run(*shlex.split(advice[0]), "-qq")
    table = "pyarrow.table({'path': ['photos/0.jpg'], 'title': ['tile']})"
    place.run(
        "python", "-c", f"import pyarrow.parquet; pyarrow.parquet.write_table({table}, 'table.parquet')"
    )
    place.run("intently", "add", "table.parquet")


def main(pythons: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch, [commit] = Path(folder), git("rev-parse", "HEAD")
        sources = {"git URL": f"git+{ROOT.as_uri()}@{commit}", "wheel": checked_wheel(scratch).as_uri()}
        for number, (python, kind) in enumerate(product(pythons, sources)):
            place, by_pip = Place(scratch / str(number), scratch / "cache"), number == 0
            install(python, sources[kind], place.folder / "venv", by_pip)
            contents = checked_contents(place.folder / "venv")
            check_page(place, checked_search(place))
            if by_pip:
                check_missing_extra(place)
            version = place.run("python", "--version").strip()
            print(f"{version}, {kind}, by {'pip' if by_pip else 'uv'}: {contents}; it works", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or [sys.executable])
