"""Precision by scope (M37), drawn as SVG."""

import math
from html import escape

from intently.evaluation.measures import BY_SCOPE, SCOPES
from intently.evaluation.results import Comparison

_LEFT, _RIGHT, _ABOVE, _BELOW = 34, 14, 10, 22
_HUES = (255, 25, 150, 70, 320, 200, 110, 290)
_DASHES = ("none", "9 4", "2 4")


def all_curves(comparison: Comparison) -> str:
    """Every method in one chart, with a key. Pointing at either dims the others."""
    width, height, curves = 620, max(360, 22 * len(comparison.methods) + 20), []
    for number, name in enumerate(comparison.methods):
        dashes, hue = _DASHES[number // len(_HUES) % len(_DASHES)], _HUES[number % len(_HUES)]
        kind, y = "baseline" if name == comparison.baseline else "", _ABOVE + 8 + 22 * number
        curves.append(
            f'<g class="curve {kind}" style="--hue:{hue}" stroke-dasharray="{dashes}">'
            f"{_line(comparison, name, width, height)}"
            f'<polyline points="{width + 10},{y} {width + 44},{y}"/>'
            f'<text x="{width + 52}" y="{y + 4}">{escape(name)}</text></g>'
        )
    return _chart(comparison, "all methods", width, height, "".join(curves), margin=230, step=1)


def one_curve(comparison: Comparison, name: str) -> str:
    """One method before all the others, which stays readable however many there are."""
    width, height = 220, 150
    layers = {"others": list(comparison.methods), "curve baseline": [comparison.baseline], "curve": [name]}
    curves = "".join(
        f'<g class="{kind}">{"".join(_line(comparison, each, width, height) for each in names)}</g>'
        for kind, names in layers.items()
    )
    return _chart(comparison, name, width, height, curves, margin=0, step=3)


def _chart(
    comparison: Comparison, name: str, width: int, height: int, curves: str, margin: int, step: int
) -> str:
    ticks = _ticks(comparison)
    grid = "".join(
        f'<path d="M{_LEFT} {(y := _y(tick / ticks[-1], height))}H{width - _RIGHT}"/>'
        f'<text x="{_LEFT - 5}" y="{y + 4}" text-anchor="end">{tick:g}</text>'
        for tick in ticks
    )
    scopes = "".join(
        f'<text x="{_x(scope, width)}" y="{height - 5}" text-anchor="middle">{scope}</text>'
        for scope in SCOPES[::step]
    )
    return (
        f'<svg viewBox="0 0 {width + margin} {height}" role="img" '
        f'aria-label="Precision by scope of {escape(name)}"><g class="axes">{grid}{scopes}</g>{curves}</svg>'
    )


def _line(comparison: Comparison, name: str, width: int, height: int) -> str:
    measures, top = comparison.methods[name].measures, _ticks(comparison)[-1]
    points = " ".join(
        f"{_x(scope, width)},{_y(measures[measure] / top, height)}"
        for scope, measure in zip(SCOPES, BY_SCOPE, strict=True)
    )
    return f'<polyline points="{points}"><title>{escape(name)}</title></polyline>'


def _ticks(comparison: Comparison) -> list[float]:
    """Round precisions, from 0 to the first that no curve passes."""
    highest = max(outcome.measures[name] for outcome in comparison.methods.values() for name in BY_SCOPE)
    step = next((step for step in (0.02, 0.05, 0.1) if highest <= 5 * step), 0.2)
    return [step * count for count in range(1 + max(1, math.ceil(round(highest / step, 6))))]


def _x(scope: int, width: int) -> float:
    return round(_LEFT + (scope - SCOPES[0]) / (SCOPES[-1] - SCOPES[0]) * (width - _LEFT - _RIGHT), 1)


def _y(share: float, height: int) -> float:
    return round(_ABOVE + (1 - share) * (height - _ABOVE - _BELOW), 1)
