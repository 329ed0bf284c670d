"""The kinds of first stage. Each scores any candidates, and can guess at all of them to choose a field."""

from functools import cached_property, partial

import numpy as np

from intently.core.arrays import Floats, Ints, Mask, in_proportion, unit
from intently.core.pool import Ranking, Remembered, by_rule
from intently.core.query import VECTOR
from intently.encoding.calibration import Calibration, calibration_of
from intently.encoding.encoder import Space
from intently.retrieval.corpora.corpus import Corpus
from intently.retrieval.scoring.confidence import Outlook, mean_picture, outlook, resemblance, traits_of
from intently.retrieval.scoring.field import Field
from intently.retrieval.scoring.fusion import Fusion, Texts
from intently.retrieval.scoring.scouting import Scout
from intently.retrieval.scoring.sight import level_of, log_odds_of, without_hubs
from intently.retrieval.scoring.smoothing import VectorsAt, smoothed
from intently.retrieval.words.bm25 import TextQuery
from intently.store.model import Model


class Sight:
    """What a model sees in a corpus's pictures."""

    def __init__(self, corpus: Corpus, model: Model) -> None:
        self.corpus, self.model = corpus, model

    @cached_property
    def space(self) -> Space:
        return self.model.space()

    @cached_property
    def calibration(self) -> Calibration:
        return calibration_of(self.space.id)

    def scout(self, vector: Floats) -> Scout:
        """Rough log-odds. They are linear in the cosine, which spares two passes."""
        return Scout(self.corpus.rough_products(self.space.logit_scale * vector, level_of(self.space)))

    def direction(self, words: str) -> Floats:
        return without_hubs(self.model.text_vector(words), self.model.encoder())

    def log_odds(self, words: str, candidates: Ints) -> Floats:
        return log_odds_of(self.corpus.cosines(self.direction(words)[None], candidates), self.space)

    def resemblance(self, examples: Floats, vectors: Floats) -> Floats:
        return resemblance(examples, vectors, self.calibration)


class Judge:
    """That of a listing, in which everything matches and keeps its place."""

    outlook = Outlook()

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus

    def scout(self) -> Scout:
        return Scout(-np.arange(len(self.corpus.candidates), dtype=np.float32))

    def learn(self, field: Field) -> None:
        """Called once, with a field of all that are judged, before any is."""

    def __call__(self, candidates: Ints) -> Ranking:
        return Ranking(np.zeros(len(candidates)), by_rule(np.ones(len(candidates), bool)))


class ByText(Judge):
    """A candidate's text is as good as that of the best of its `places`."""

    def __init__(self, corpus: Corpus, query: TextQuery, places: Mask) -> None:
        super().__init__(corpus)
        self.query, self.places = query, places

    def scout(self) -> Scout:
        held = np.flatnonzero(self.corpus.candidates.any(self.query.is_held & self.places))
        hopes, ranking = super().scout().hopes, self(held)
        hopes[held] = ranking.falling_scores() + len(self.query) * 100  # above any that only fill up
        return Scout(hopes, strata=(self.corpus.candidates.mask(held[ranking.matches]),))

    def __call__(self, candidates: Ints) -> Ranking:
        texts = self.texts(candidates)
        return Ranking(texts.scores, by_rule(texts.is_complete))

    def texts(self, candidates: Ints) -> Texts:
        chosen = self.corpus.candidates.select(candidates)
        said, counts = self.query.at(chosen.places), self.places[chosen.places]
        scores, coverage, focus, lengths, titling = (
            chosen.best(each * counts)
            for each in (said.scores, said.coverage, said.focus, said.lengths, said.titling)
        )
        is_complete, has_caption = (
            chosen.any(said.is_complete & counts),
            chosen.any(said.has_caption & counts),
        )
        return Texts(scores, coverage, focus, is_complete, lengths, has_caption, self.query.codes, titling)


class ByCosine(Judge):
    def __init__(self, sight: Sight, words: str) -> None:
        super().__init__(sight.corpus)
        self._sight, self._vector = sight, sight.model.text_vector(words)

    def scout(self) -> Scout:
        return self._sight.scout(self._vector)

    def __call__(self, candidates: Ints) -> Ranking:
        cosines = self.corpus.cosines(self._vector[None], candidates)
        log_odds = log_odds_of(cosines, self._sight.space)
        return Ranking(cosines, np.where(self.corpus.has_picture[candidates], log_odds, -np.inf))


class ByExamples(Judge):
    def __init__(self, sight: Sight, examples: Floats) -> None:
        super().__init__(sight.corpus)
        self._sight, self._examples = sight, examples

    def scout(self) -> Scout:
        calibration = self._sight.calibration
        mean = mean_picture(calibration, self._examples)
        length = max(1 - float(mean @ mean), 1e-6) ** 0.5  # of the usual picture, less the mean
        cosines = self.corpus.roughly_nearest(unit(self._examples - mean) / length, mean)
        return Scout(calibration.example_slope * (cosines - calibration.example_cosine))

    def __call__(self, candidates: Ints) -> Ranking:
        evidence = self.corpus.of_vectors(partial(self._sight.resemblance, self._examples), candidates)
        return Ranking(evidence, evidence)


class Fused(Judge):
    """Words and pictures together. What it says of a candidate that is not judged means nothing."""

    def __init__(self, sight: Sight, words: str, by_text: ByText, is_judged: Mask) -> None:
        super().__init__(sight.corpus)
        self._sight, self._words, self._by_text, self._is_judged = sight, words, by_text, is_judged

    def scout(self) -> Scout:
        scout = self._sight.scout(self._sight.direction(self._words))
        scout.hopes[self.corpus.unread] = 0  # their text decides
        return scout.with_text(self.corpus, self._by_text.query, self._by_text.places)

    def learn(self, field: Field) -> None:
        sight, judged = self._sight, field.candidates
        log_odds, has_picture = sight.log_odds(self._words, judged), self.corpus.has_picture[judged]
        if has_picture.any():
            vectors_at, model = self._vectors_among(judged[has_picture]), sight.model
            log_odds[has_picture] = read = smoothed(log_odds[has_picture], vectors_at)
            usual = read[in_proportion(field.weights[has_picture])]
            vector, vocabulary = model.text_vector(self._words), model.vocabulary()
            traits = traits_of(self._words, vector, read, vectors_at, vocabulary, sight.calibration, usual)
            self.outlook = outlook(traits, sight.calibration)
        seen, texts = log_odds + self.outlook.leniency, self._by_text.texts(judged)
        self._fusion = Fusion(
            seen, has_picture, field.weights, self.outlook.answerable, texts, self._vectors_among(judged)
        )
        self._known = Remembered(judged, self._ranking(seen, has_picture, texts))

    def __call__(self, candidates: Ints) -> Ranking:
        return self._known.of(candidates, self._afresh)

    def _afresh(self, candidates: Ints) -> Ranking:
        is_judged, (scores, evidence) = self._is_judged[candidates], np.zeros((2, len(candidates)))
        new = candidates[is_judged]
        seen = self._sight.log_odds(self._words, new) + self.outlook.leniency
        ranking = self._ranking(seen, self.corpus.has_picture[new], self._by_text.texts(new))
        scores[is_judged], evidence[is_judged] = ranking.scores, ranking.evidence
        return Ranking(scores, evidence)

    def _ranking(self, seen: Floats, has_picture: Mask, texts: Texts) -> Ranking:
        fused = self._fusion(seen, has_picture, texts)
        # No picture is likelier to match than the query is to have an answer, unless its text says so.
        ceiling = np.where(texts.is_complete, np.inf, self.outlook.answerable)
        return Ranking(fused.scores, np.minimum(self._sight.calibration.slope * fused.evidence, ceiling))

    def _vectors_among(self, candidates: Ints) -> VectorsAt:
        return lambda positions: self.corpus.features(VECTOR, candidates[positions])
