"""pyproject.toml says what the code needs."""

import ast
import shlex
import sys
import tomllib
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from environment import ROOT
from intently.core.extras import PACKAGES

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
NAMED_IN_STRINGS = {"faiss-cpu", "fastapi-swagger"}


def names(requirements):
    needed = (each for each in map(Requirement, requirements) if not each.marker or each.marker.evaluate())
    return {canonicalize_name(each.name) for each in needed}


def imported_distributions():
    modules = set()
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules |= {each.name.partition(".")[0] for each in node.names}
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module.partition(".")[0])
    homes = packages_distributions()
    foreign = modules - sys.stdlib_module_names - {"intently", "compression"}  # the last is new in 3.14
    return {canonicalize_name(homes.get(module, [module])[0]) for module in foreign}


def test_each_import_is_declared_and_each_dependency_is_imported():
    optional = names(each for extra in PACKAGES for each in EXTRAS[extra])
    assert (imported_distributions() | NAMED_IN_STRINGS) - optional == names(PROJECT["dependencies"])


def test_an_error_names_the_packages_that_its_extra_brings():
    for extra, packages in PACKAGES.items():
        own = [each.partition(";")[0] for each in EXTRAS[extra]]
        declared = [part for each in own for part in (EXTRAS["s3"] if each == "intently[s3]" else [each])]
        assert shlex.split(packages) == declared
