"""Install Intently and what its tests need into .venv, and run pytest with these arguments."""

import os
import subprocess
import sys

from environment import ROOT, finish_with, installed_chromium, python_with

os.chdir(ROOT)
python = python_with("test")
if not installed_chromium():  # if this fails too, the page's tests say so
    subprocess.call([python, "-m", "playwright", "install", "--only-shell", "chromium"])
finish_with(
    python, "-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile", *sys.argv[1:]
)
