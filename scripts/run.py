"""Install Intently into .venv and run `intently search` with these arguments.

Without --in or --index, it searches some sample photos, which get an index of their own.
"""

import subprocess
import sys

from environment import FOLDER, ROOT, finish_with, python_with

python, arguments = python_with("samples"), sys.argv[1:] or ["a cat"]
if not any(argument.partition("=")[0] in ("--in", "--index") for argument in arguments):
    subprocess.run([python, ROOT / "scripts" / "samples.py", FOLDER / "samples"], check=True)
    arguments = ["--in", str(FOLDER / "samples"), "--index", str(FOLDER / "samples-index"), *arguments]
finish_with(python, "-P", "-m", "intently", "search", *arguments)
