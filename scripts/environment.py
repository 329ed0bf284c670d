"""The checkout's own virtual environment, made and filled on demand with nothing but Python.

python scripts/environment.py EXTRA    installs one of pyproject.toml's extras
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / ".venv"
SCRIPTS = "Scripts" if os.name == "nt" else "bin"


def python_with(extra: str) -> str:
    """Return the environment's Python, with the project and an extra installed as they are now declared."""
    if sys.version_info < (3, 11):  # noqa: UP036  (this runs before pip can say so)
        sys.exit("Intently needs Python 3.11 or newer.")
    python = str(FOLDER / SCRIPTS / "python")
    declared = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    stamp = FOLDER / f"installed-{extra}"
    if not stamp.exists() or stamp.read_text() != declared:
        print(f"Installing into {FOLDER} (first use only) ...", file=sys.stderr)
        venv.create(FOLDER, with_pip=True, symlinks=os.name != "nt")
        if subprocess.call(
            [python, "-m", "pip", "install", "-q", "-e", f"{ROOT}[{extra}]"], stdout=sys.stderr
        ):
            sys.exit("The installation failed; pip's message is above.")
        stamp.write_text(declared)
    return python


def installed_chromium() -> str | None:
    names = (os.environ.get("INTENTLY_CHROMIUM"), "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, filter(None, names))), None)


def finish_with(*command: str) -> None:
    """Run a command in this process's place, so that signals and the exit status are its own."""
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


if __name__ == "__main__":
    python_with(sys.argv[1])
