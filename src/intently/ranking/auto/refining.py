"""What `auto` makes of statements about attributes: how likely each picture is to have prompted them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from intently.core.arrays import Floats, Mask, unit
from intently.core.attributes import Statement
from intently.core.example import Example
from intently.core.pool import Pool, Ranking
from intently.core.query import PALETTE, Query
from intently.ranking.auto.scales import Scale, on_its_scale
from intently.ranking.by_attributes.comparing import Bar, notes_on, usual_ones, within_reach
from intently.ranking.by_attributes.standing import Attributes
from intently.ranking.parts.likeness import by_look, stacked, standardised

# In standard deviations of an attribute among the matches.
_NOTICED, _SAME = 0.4, 0.5
_VISIBLE, _SHARP = 1.0, 0.4
_ROUNDING = 1e-3  # by which a picture could otherwise exceed itself

_COLOUR = ("colour", "color", "colours", "colors")

_KINSHIP_WEIGHT, _WORDS_WEIGHT, _COLOUR_WEIGHT = 0.8, 0.1, 0.25
_KINSHIP_PER_STATEMENT = 1.0
_STANDING_WEIGHT, _ORDER_WEIGHT = 2.0, 0.3
_SURE, _DOUBT_WEIGHT = 3.0, 2.0  # the log-odds of being of the right kind, and what falling short costs
_ENOUGH = 30  # with fewer sure ones than this, the bar for being sure is lowered
_NEARLY_BEST = 0.25  # the log-likelihood by which a match may trail, when none meets every statement


def refined(query: Query, pool: Pool, base: Ranking) -> Ranking:
    """`base` is the ranking without it."""
    scaled = [on_its_scale(each) for each in query.statements]
    scales = {name: Scale.named(name, query, pool.collection) for name in dict(scaled)}
    aim = unit(
        np.sum([sign * scales[name].weights @ scales[name].directions for name, sign in scaled], axis=0)
    )
    if examples := query.like or _references(query):
        aim = aim + unit(stacked(examples).mean(axis=0))
    ranking = within_reach(base.pool or pool, aim, partial(_judged, query, scales, base))
    return replace(
        base,
        scores=ranking.scores,
        evidence=ranking.evidence,
        pool=ranking.pool or base.pool,
        notes=base.notes + ranking.notes,
        is_closed=ranking.is_closed,
    )


def _judged(query: Query, scales: Mapping[str, Scale], base: Ranking, pool: Pool) -> Ranking:
    """A match of the rest of the query stays one if it meets every statement or, failing any, comes close."""
    evidence = np.append(base.evidence, pool.prior.evidence[len(base.scores) :])
    usual, able = usual_ones(pool, evidence), (evidence >= 0) & pool.has_picture
    gaps, bars = _gaps(query, scales, pool, usual)
    fit, margins = _fit(query, scales, gaps), gaps.min(axis=0)
    if not (is_met := bool((margins[able] >= 0).any()) or not able.any()):
        margins = fit - fit[able].max() + _NEARLY_BEST
    # A reference's twins must not outweigh a lone statement, which asks for something else.
    most = _KINSHIP_PER_STATEMENT * len(query.statements)
    kinship = _kinship(query, scales, base, pool, usual)
    kinship = np.where(kinship > 0, most * np.tanh(kinship / most), kinship)
    doubts = _DOUBT_WEIGHT * _doubts(query, pool, evidence)
    ranking = by_look(pool, fit + _in_order(query, pool) + kinship - doubts, evidence)
    # One that fails a statement is still nearer than one that fails the words. Likeness has no such edge.
    scores = ranking.scores if query.like and not query.words else ranking.falling_scores()
    evidence = np.where(pool.has_picture, np.minimum(evidence, margins / _SHARP), -np.inf)
    return Ranking(scores, evidence, notes=notes_on(query.statements, bars, _SAME, is_met))


def _gaps(query: Query, scales: Mapping[str, Scale], pool: Pool, usual: Mask) -> tuple[Floats, list[Bar]]:
    """A row for each statement: by how much each candidate meets it."""
    references, gaps, bars = _references(query), [], []
    readings = {name: scale.read(pool, usual, references) for name, scale in scales.items()}
    for each in query.statements:
        if each.reference and not each.sign and each.attribute in _COLOUR:  # which lies on no one scale
            shared = pool.features(PALETTE) @ each.reference.features(PALETTE)
            gaps.append(standardised(pool, shared, usual) - _VISIBLE)
            bars.append((each.attribute, 1, -np.inf))
            continue
        name, sign = on_its_scale(each)
        values, beside = np.split(readings[name], [len(pool)])
        bar = beside[references.index(each.reference)] if each.reference else _middle(each, values[usual])
        gaps.append(sign * (values - bar) - _ROUNDING if sign else _SAME - np.abs(values - bar))
        bars.append((name, sign, float(bar)))
    return np.array(gaps), bars


def _fit(query: Query, scales: Mapping[str, Scale], gaps: Floats) -> Floats:
    """The log-likelihood of the statements."""
    said, fit, place = query.statements, np.zeros(gaps.shape[1]), 0
    repeats = Counter(on_its_scale(each)[0] for each in said)
    for each, gap in zip(said, gaps, strict=True):
        name, step = on_its_scale(each)[0], each.step * abs(each.sign)
        if each.comparison:  # statements on one scale share its errors, so they add up slowly
            fit += _softly(gap - _NOTICED * step, scales[name].blur) / np.sqrt(repeats[name])
            # A few statements each ask for a change that can be seen, and many only narrow the choice.
            fit += _softly(gap - max(_VISIBLE, scales[name].blur) * step, _SHARP) / len(said) ** 2
        else:
            place += 1
            fit += _softly(gap, 1) * _STANDING_WEIGHT / place
    return fit


def _softly(gaps: Floats, blur: float) -> Floats:
    fit: Floats = -np.logaddexp(0, -gaps / blur)
    return fit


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


def _kinship(query: Query, scales: Mapping[str, Scale], base: Ranking, pool: Pool, usual: Mask) -> Floats:
    """How well each fits the rest of the query, and resembles the examples in all but the attributes."""
    unranked = np.full(len(pool) - len(base.scores), base.scores.min())
    before = standardised(pool, np.append(base.scores, unranked), usual)
    weight = _KINSHIP_WEIGHT / 2 if query.like or query.unlike or query.concept else _WORDS_WEIGHT
    if not (examples := [*query.like, *_references(query)]):
        return weight * before
    axes = np.linalg.qr(np.vstack([each.directions for each in scales.values()]).T).Q
    vectors = np.vstack([pool.vectors, stacked(examples)])
    alike = _to_the_last(pool.collection.vocabulary.meanings(vectors - vectors @ axes @ axes.T), usual)
    if not any(each.tone for each in scales.values()):
        alike += _COLOUR_WEIGHT * _to_the_last(
            np.vstack([pool.features(PALETTE), stacked(examples, PALETTE)]), usual
        )
    return weight * before + (_KINSHIP_WEIGHT - weight * bool(query.like)) * standardised(pool, alike, usual)


def _doubts(query: Query, pool: Pool, evidence: Floats) -> Floats | float:
    """That each is of the example's kind: any shirt is more formal than a trainer, but is not meant."""
    if not query.like:
        if query.words or len(references := _references(query)) != 1:  # several only mark out a range
            return 0.0
        evidence = pool.collection.resemblance(stacked(references), pool.vectors)
    sureness = evidence.clip(0, _SURE)
    doubts: Floats = (np.sort(sureness)[-_ENOUGH:][0] - sureness).clip(0)
    return doubts


def _to_the_last(rows: Floats, usual: Mask) -> Floats:
    """The candidates' mean cosine to the rows that follow theirs, as seen from the usual candidate."""
    centred = rows - rows[: len(usual)][usual].mean(axis=0)
    centred /= np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), _ROUNDING)
    cosines: Floats = centred[: len(usual)] @ centred[len(usual) :].mean(axis=0)
    return cosines


def _references(query: Query) -> list[Example]:
    return list(dict.fromkeys(each.reference for each in query.statements if each.reference))
