"""From text to tokens, the same way for the collection and for queries."""

import unicodedata
from functools import lru_cache
from itertools import groupby

import regex
import tantivy

from intently.core.words import Text, Word

# Scripts that put no spaces between words, or glue particles to them. Each character is a token, so that
# any stretch of such text can be found as a phrase.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]"
_TOKEN = regex.compile(rf"(?V1)[[{_UNSPACED}]&&[\p{{L}}\p{{M}}]]|{_LETTER}+|\p{{N}}+")
CODE = regex.compile(rf"(?V1)(?:{_LETTER}|\p{{N}})++(?:[-_./](?:{_LETTER}|\p{{N}})++)*")
_DIGIT = regex.compile(r"\d")
_CASE_CHANGE = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
_POSSESSIVE = regex.compile(r"(?<=\p{L})['’][sS]\b")
_HAN = regex.compile(r"\p{Han}{2,}")
_ACCENTS = regex.compile(
    "[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670]"
)  # with Hebrew and Arabic vowel points
_INVISIBLE = regex.compile("[\u00ad\u200c\u200d\u2060\ufeff]")
_PIECE = regex.compile(r"(?V1)\p{Han}+|[\p{Katakana}ー]+|[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Katakana}]]+|[^\s_-]")
_WORD = regex.compile(r"\p{Han}|[\p{L}\p{M}]{2,30}")
_MAX_TOKEN_CHARS = 60

_STEMMER = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw())
    .filter(tantivy.Filter.ascii_fold())
    .filter(tantivy.Filter.stemmer("english"))
    .build()
)

_WITHOUT_STOP_WORDS = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw()).filter(tantivy.Filter.stopword("english")).build()
)
_PARTICLES = set("的和与在了のとにはがをでもへや")

Tokens = tuple[str, ...]


def normalised(text: str) -> str:
    """Unify the forms of characters, and drop invisible ones and the possessive 's."""
    return _POSSESSIVE.sub("", _INVISIBLE.sub("", unicodedata.normalize("NFKC", text)))


def stems(text: str) -> Tokens:
    """Split at everything but letters and digits, and between the two; then fold and stem."""
    return tuple(filter(None, map(_stem, _TOKEN.findall(normalised(text)))))


def readings(text: str) -> list[Tokens]:
    """The ways to read a text: as it stands, with camelCase split, and with Chinese cut into words."""
    text = normalised(text)
    split = _CASE_CHANGE.sub(" ", text)
    found = [
        stems(text),
        stems(split) if split != text else (),
        _segmented(text) if _HAN.search(text) else (),
    ]
    return [tokens for tokens in dict.fromkeys(found) if tokens]


def codes(text: str) -> Tokens:
    """Each code in a text, such as "IMG_2041" or "1987.12.4", as one token that ignores its punctuation."""
    parts = (stems(run) for run in CODE.findall(normalised(text))) if _DIGIT.search(text) else ()
    return tuple("·".join(tokens) for tokens in parts if len(tokens) > 1 and _DIGIT.search("".join(tokens)))


def is_stop_word(word: str) -> bool:
    return word in _PARTICLES or not _WITHOUT_STOP_WORDS.analyze(word.lower())


@lru_cache(maxsize=1 << 14)
def runs_of(text: str) -> Text:
    """The words that could name or describe something, in runs that punctuation and all else breaks."""
    words = (word for piece in _PIECE.findall(normalised(text)) for word in _words(piece))
    return tuple(tuple(filter(None, run)) for is_word, run in groupby(words, bool) if is_word)


@lru_cache(maxsize=1 << 16)
def _words(piece: str) -> tuple[Word | None, ...]:
    """None stands for a piece that is no word: punctuation, a stop word, a code or a lone letter."""
    spellings = han_words(piece) if _HAN.fullmatch(piece) else [piece]
    return tuple(
        Word("".join(stems(each)), each) if _WORD.fullmatch(each) and not is_stop_word(each) else None
        for each in spellings
    )


def han_words(run: str) -> list[str]:
    """Cut a run of Han characters into words."""
    import rjieba  # loads a dictionary, which most collections never need

    return list(rjieba.cut(run))


def _segmented(text: str) -> Tokens:
    tokens: list[str] = []
    for between, run in zip(_HAN.split(text), [*_HAN.findall(text), ""], strict=True):
        tokens += [*stems(between), *han_words(run)]
    return tuple(tokens)


def unaccented(word: str) -> str:
    plain = _ACCENTS.sub("", unicodedata.normalize("NFD", word[:_MAX_TOKEN_CHARS].casefold()))
    return unicodedata.normalize("NFC", plain)


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    return "".join(_STEMMER.analyze(unaccented(word)))
