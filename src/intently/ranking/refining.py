"""What `auto` makes of statements about attributes: how likely each picture is to have prompted them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from intently.core.arrays import Floats, Mask, unit
from intently.core.attributes import Statement
from intently.core.pool import Pool, Ranking
from intently.core.query import VECTOR, Example, Query
from intently.ranking.comparing import notes_on, usual_ones, within_reach
from intently.ranking.likeness import by_look, stacked, standardised
from intently.ranking.scales import Gauge, gauges_of, on_its_scale, read
from intently.ranking.standing import Attributes

# In standard deviations of an attribute among the matches.
_NOTICED, _BLUR, _SAME = 0.6, 0.5, 0.5
_STANDING_BLUR = 1.0
_ROUNDING = 1e-3  # by which a picture could otherwise exceed itself

_LIKE_WEIGHT, _REFERENCE_WEIGHT, _WORDS_WEIGHT = 0.8, 0.3, 0.1
_ORDER_WEIGHT = 0.3
_NEARLY_BEST = 1.0  # the log-likelihood by which a match may trail, when none meets every statement


def refined(query: Query, pool: Pool, base: Ranking) -> Ranking:
    """`base` is the ranking without it."""
    scaled = [on_its_scale(each) for each in query.statements]
    gauges = {name: gauges_of(name, query, pool.collection) for name in dict(scaled)}
    aim = np.sum([sign * _directions(gauges[name]).sum(axis=0) for name, sign in scaled], axis=0)
    if query.like:
        aim = unit(aim) + unit(stacked(query.like).mean(axis=0))
    ranking = within_reach(base.pool or pool, aim, partial(_judged, query, gauges, base))
    return replace(
        base,
        scores=ranking.scores,
        evidence=ranking.evidence,
        pool=ranking.pool or base.pool,
        notes=base.notes + ranking.notes,
    )


def _judged(query: Query, gauges: Mapping[str, list[Gauge]], base: Ranking, pool: Pool) -> Ranking:
    evidence = np.append(base.evidence, pool.prior.evidence[len(base.scores) :])
    usual, said = usual_ones(pool, evidence), query.statements
    references = list(dict.fromkeys(each.reference for each in said if each.reference))

    def others(family: str) -> Floats:
        return stacked(references, family) if references else pool.features(family)[:0]

    scales = {name: read(own, pool, usual, others) for name, own in gauges.items()}
    fit, margins, bars, named = np.zeros(len(pool)), np.full(len(pool), np.inf), [], 0
    for each in said:
        name, sign = on_its_scale(each)
        values, beside = np.split(scales[name], [len(pool)])
        bar = beside[references.index(each.reference)] if each.reference else _middle(each, values[usual])
        gaps = sign * (values - bar) - _ROUNDING if sign else _SAME - np.abs(values - bar)
        if each.comparison:
            fit -= np.logaddexp(0, (_NOTICED * each.step * abs(sign) - gaps) / _BLUR)
        else:  # each that is named later is to stand out less
            fit -= np.logaddexp(0, (_NOTICED - gaps) / _STANDING_BLUR) * 2 / (named := named + 1) ** 0.5
        margins = np.minimum(margins, gaps)
        bars.append((name, sign, float(bar)))

    able = (evidence >= 0) & pool.has_picture
    if not (is_met := bool((margins[able] >= 0).any()) or not able.any()):
        margins = fit - fit[able].max() + _NEARLY_BEST
    evidence = np.where(pool.has_picture, np.minimum(evidence, margins / _BLUR), -np.inf)
    scores = fit + _in_order(query, pool) + _kinship(query, gauges, base, pool, usual, references)
    return replace(by_look(pool, scores, evidence), notes=notes_on(said, bars, _SAME, is_met))


def _middle(statement: Statement, values: Floats) -> float:
    """The median for a comparison. A bare attribute's bar splits those with it from those without (Otsu)."""
    if statement.comparison or len(values) < 2:
        return float(np.median(values))
    ordered, below = np.sort(values), np.arange(1, len(values))
    between = np.cumsum(ordered - ordered.mean())[:-1] ** 2 / (below * (len(values) - below))
    return float(ordered[between.argmax() :][:2].mean())


def _in_order(query: Query, pool: Pool) -> Floats | float:
    """M22's agreement between the order of bare attributes and how much each stands out."""
    if not (bare := [each for each in query.statements if not each.comparison]):
        return 0.0
    known = Attributes.known(query.trained, pool.collection)
    attributes = known.including([each.attribute for each in bare], pool.collection)
    return _ORDER_WEIGHT * attributes.agreement(attributes.log_odds(pool.vectors), [bare])[:, 0]


def _kinship(
    query: Query,
    gauges: Mapping[str, list[Gauge]],
    base: Ranking,
    pool: Pool,
    usual: Mask,
    references: Sequence[Example],
) -> Floats:
    """How well each fits the rest of the query, and resembles the examples in all but the attributes."""
    before = np.append(base.scores, np.full(len(pool) - len(base.scores), base.scores.min()))
    before = standardised(pool, before, usual)
    if not (examples := query.like or references):
        return (_REFERENCE_WEIGHT if query.unlike or query.concept else _WORDS_WEIGHT) * before
    axes = np.linalg.qr(np.vstack([_directions(own) for own in gauges.values()]).T).Q
    wanted = stacked(examples, VECTOR).mean(axis=0)
    alike = standardised(pool, pool.vectors @ (wanted - axes @ (wanted @ axes)), usual)
    if query.like:
        return _LIKE_WEIGHT * (alike + before) / 2
    return _REFERENCE_WEIGHT * alike + _WORDS_WEIGHT * before


def _directions(gauges: list[Gauge]) -> Floats:
    return np.stack([each.direction for each in gauges if each.direction is not None])
