"""From text to tokens, the same way for the collection and for queries."""

import unicodedata
from functools import lru_cache

import regex
import tantivy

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
_MAX_TOKEN_CHARS = 60

_STEMMER = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw())
    .filter(tantivy.Filter.ascii_fold())
    .filter(tantivy.Filter.stemmer("english"))
    .build()
)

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


def han_words(run: str) -> list[str]:
    """Cut a run of Han characters into words."""
    import rjieba  # loads a dictionary, which most collections never need

    return list(rjieba.cut(run))


def _segmented(text: str) -> Tokens:
    tokens: list[str] = []
    for between, run in zip(_HAN.split(text), [*_HAN.findall(text), ""], strict=True):
        tokens += [*stems(between), *han_words(run)]
    return tuple(tokens)


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    plain = _ACCENTS.sub("", unicodedata.normalize("NFD", word[:_MAX_TOKEN_CHARS].casefold()))
    return "".join(_STEMMER.analyze(unicodedata.normalize("NFC", plain)))
