"""Recipes: ways to approximate a space faster than float32 does."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from intently.core.errors import ModelError

DEFAULT_MODEL = "google/siglip2-base-patch16-224"
LEAST_AGREEMENT = {"picture": 0.94, "text": 0.99}  # a recipe's mean cosine to float32, on the probes


@dataclass(frozen=True, slots=True)
class Recipe:
    """A recipe. Where it cannot be built, or disagrees with float32, its `safer` one stands in."""

    name: str
    quantised: bool = False
    merges: tuple[int, ...] = ()  # picture tokens merged away after each layer's attention
    skips: bool = False  # whether a short text runs on only some of its positions
    on_gpu: bool = False  # for pictures; a text is quicker to run than a GPU is to start
    safer: "Recipe | None" = None


FLOAT32 = Recipe("float32")
INT8 = Recipe("int8", quantised=True, safer=FLOAT32)
# Corrections bear small changes to their schedule. After a larger one, or one that makes the first layer
# merge, run scripts/fit_merging.py.
MERGED = Recipe(
    "merged", quantised=True, merges=(0, 0, 28, 28, 26, 20, 14, 8, 6, 6, 6, 0), skips=True, safer=INT8
)
FAST = replace(MERGED, name="fast", merges=(40, 40, 28, 20, 14, 10, 6, 4, 4, 2, 2, 0), safer=MERGED)
GPU = Recipe("gpu", skips=True, on_gpu=True)
AUTO = replace(MERGED, name="auto")  # the encoder takes GPU where one works, and otherwise MERGED
RECIPES = {recipe.name: recipe for recipe in (AUTO, GPU, FAST, MERGED, INT8, FLOAT32)}


def statistics_path(space_id: str, name: str) -> Path:
    """Where the package keeps what scripts/calibrate.py measured for a space."""
    return Path(__file__).with_name("statistics") / f"{space_id}-{name}"


def recipe_named(name: str | None) -> Recipe:
    name = name or os.environ.get("INTENTLY_RECIPE") or AUTO.name
    if name not in RECIPES:
        raise ModelError(f"there is no recipe {name!r}; choose from {', '.join(RECIPES)}")
    return RECIPES[name]
