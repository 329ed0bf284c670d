"""Install Intently and what its tests need into .venv, and run pytest with these arguments.

With --all, the slow tests run too. Some of them compare with PyTorch, which is only then installed.
"""

import os
import subprocess
import sys

from environment import ROOT, finish_with, installed_chromium, python_with

os.chdir(ROOT)
python = python_with("reference" if "--all" in sys.argv else "test")
# Where Python is told to write no bytecode, each child process would compile the package again.
subprocess.check_call([python, "-m", "compileall", "-q", "src"])
if not installed_chromium():  # if this fails too, the page's tests say so
    subprocess.call([python, "-m", "playwright", "install", "--only-shell", "chromium"])
finish_with(
    python, "-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile", *sys.argv[1:]
)
