"""Rough scores of every candidate in a large index, by which a search chooses its field."""

from dataclasses import dataclass, replace

import numpy as np

from intently.core import limits
from intently.core.arrays import Floats, Ints, Mask, highest
from intently.retrieval.corpora.corpus import Corpus
from intently.retrieval.scoring.field import Field, bar_of, best_among, is_few
from intently.retrieval.scoring.fusion import text_weight
from intently.retrieval.words.bm25 import WHOLLY, TextQuery

_SAMPLE = 200  # of each stratum
_SHARE, _LEAST_DEPTH = 1 / 30, 1500  # among fewer, the best are less likely to be passed over
_NEXT_BEST = 15  # shortlists' worth, among which most of the further matches lie


@dataclass(frozen=True, slots=True)
class Scout:
    hopes: Floats  # by candidate
    coverage: Ints | None = None  # of the query by its text, if that is fused with the hopes
    focus: Floats | None = None  # the most that the query can make up of its text
    strata: tuple[Mask, ...] = ()  # any that it knows to be worth a sample of their own

    def with_text(self, corpus: Corpus, text: TextQuery, places: Mask) -> "Scout":
        if not text.is_held.any():
            return self
        coverage = corpus.candidates.best(text.rough_coverage() * places)
        return replace(self, coverage=coverage, focus=corpus.brevity * np.float32(len(text)))

    def field(self, among: Mask, sample: int = _SAMPLE) -> Field:
        if is_few(among):
            return Field.whole(among)
        depth = min(max(int(np.count_nonzero(among) * _SHARE), _LEAST_DEPTH), limits.SHORTLIST)
        promising = [best_among(self.hopes, among, depth)]
        strata = [*self.strata, self.hopes >= bar_of(self.hopes, among, _NEXT_BEST * depth)]
        if self.coverage is not None and self.focus is not None and (coverage := self.coverage * among).any():
            is_best, is_held = coverage == coverage.max(), coverage > 0
            at = np.flatnonzero(is_best if np.count_nonzero(is_best) >= depth else is_held)
            share, hopes = coverage[at] * np.float32(1 / WHOLLY), self.hopes[at]
            # How far the model is blind to the words is not known yet, so both ends are provided for.
            for blindness in (0, 1) if share.min(initial=1) < share.max() else (0,):
                fused = hopes + share**2 * text_weight(share * self.focus[at], blindness)
                promising.append(at[highest(fused, depth // (1 + blindness))])
            strata = [is_best, is_held, *strata]
        return Field.around(promising, among, strata, sample)
