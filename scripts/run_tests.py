"""Install Intently and what its tests need into .venv, and run pytest with these arguments."""

import os
import sys

from environment import ROOT, finish_with, python_with

os.chdir(ROOT)
finish_with(python_with("test"), "-m", "pytest", *sys.argv[1:])
