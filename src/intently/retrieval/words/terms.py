"""From a query's words to terms, each with the forms in which a text may hold it."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field

import regex

from intently.core.limits import MAX_QUERY_TERMS
from intently.core.locations import named_like_a_picture
from intently.retrieval.words.syntax import Parsed
from intently.retrieval.words.thesaurus import Thesaurus
from intently.store.derived.analysis import (
    CODE,
    Tokens,
    codes,
    han_words,
    is_stop_word,
    normalised,
    readings,
    stems,
)

SYNONYM_WEIGHT = 0.5
_PART_WEIGHT = 0.7  # of a code inside a longer one, or of Chinese characters that run across words
_LONGEST_SYNONYM = 4  # in words

_RUN = regex.compile(
    r"(?P<han>\p{Han}+)|(?P<word>[\p{Katakana}ー]+|\p{Hangul}+)"
    rf"|(?P<unspaced>[\p{{Hiragana}}\p{{Thai}}\p{{Lao}}\p{{Khmer}}\p{{Myanmar}}]+)|(?P<spaced>{CODE.pattern})",
    regex.V1,
)
_CODE_TOKEN = regex.compile(r"\d{5,}|(?=.*·)(?=(?:.*\d){3}).*")
_JOINERS = regex.compile(r"[-_./]")


@dataclass(frozen=True, slots=True)
class Form:
    """A word or phrase to look up. A synonym says what it is, and what it stands for."""

    tokens: Tokens
    weight: float = 1.0
    synonym: tuple[str, str] | None = None
    spelling: str = field(default="", compare=False)

    @property
    def is_code(self) -> bool:
        """Joined parts with three digits or more, or a number too long to be a count or a year."""
        return len(self.tokens) == 1 and bool(_CODE_TOKEN.fullmatch(self.tokens[0]))


Term = list[Form]


def exact_forms(text: str) -> Term:
    return [Form(tokens, spelling=text) for tokens in readings(_without_suffix(text))]


def terms_of(parsed: Parsed, thesaurus: Thesaurus | None) -> list[Term]:
    pieces = [piece for chunk in normalised(parsed.loose).split() for piece in _pieces(chunk)][
        :MAX_QUERY_TERMS
    ]
    terms = [_forms(piece) for piece in pieces]
    for start in range(len(pieces)):
        for end in range(start + 1, min(start + _LONGEST_SYNONYM, len(pieces)) + 1):
            phrase = " ".join(pieces[start:end])
            for synonym in thesaurus.synonyms(phrase) if thesaurus else ():
                for term in terms[start:end]:
                    term += [
                        Form(tokens, SYNONYM_WEIGHT, (phrase, synonym), synonym)
                        for tokens in readings(synonym)
                    ]
    quoted = [exact_forms(phrase) for phrase in parsed.phrases[:MAX_QUERY_TERMS]]
    telling = [term for piece, term in zip(pieces, terms, strict=True) if not is_stop_word(piece)]
    return list({term[0]: term for term in quoted + telling or terms if term}.values())


def _without_suffix(text: str) -> str:
    """File names are indexed without their suffix."""
    return os.path.splitext(text)[0] if named_like_a_picture(text) else text


def _pieces(chunk: str) -> Iterator[str]:
    for run in _RUN.finditer(_without_suffix(chunk)):
        text = run[0]
        if run["han"]:
            yield from han_words(text)
        elif run["unspaced"]:
            yield from (text[n : n + 2] for n in range(max(len(text) - 1, 1)))
        else:
            yield from [text] if codes(text) else _JOINERS.split(text)


def _forms(piece: str) -> Term:
    part = Form(stems(piece), _PART_WEIGHT, spelling=piece)
    if whole := codes(piece):
        return [Form(whole, spelling=piece), part]
    if regex.fullmatch(r"\p{Han}{2,}", piece):
        return [Form((piece,), spelling=piece), part]
    return exact_forms(piece)
