"""Install Intently into .venv, and serve or search some sample photos, which get an index of their own.

python scripts/run.py                            serves the samples
python scripts/run.py serve SOURCE... [OPTIONS]  serves your own pictures
python scripts/run.py WORDS [--in SOURCE]        searches from the command line
"""

import subprocess
import sys

from environment import FOLDER, ROOT, finish_with, python_with

python, arguments = python_with("samples"), sys.argv[1:] or ["serve"]
command = arguments.pop(0) if arguments[0] == "serve" else "search"
names_own = any(argument.partition("=")[0] in ("--in", "--index") for argument in arguments)
if not (names_own or (command == "serve" and arguments and not arguments[0].startswith("-"))):
    subprocess.run([python, ROOT / "scripts" / "samples.py", FOLDER / "samples"], check=True)
    samples = ["--in"] * (command == "search") + [str(FOLDER / "samples")]
    arguments = [*samples, "--index", str(FOLDER / "samples-index"), *arguments]
finish_with(python, "-P", "-m", "intently", command, *arguments)
