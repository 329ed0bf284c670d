"""Reading statements about attributes, as people type them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any
from unicodedata import normalize

from intently.core.attributes import (
    LESS,
    MAX_ATTRIBUTE_CHARS,
    MAX_ATTRIBUTES,
    MAX_STATEMENTS,
    MORE,
    SAME,
    Statement,
)
from intently.core.errors import QueryError
from intently.core.example import Example
from intently.retrieval.evidence.comparatives import adjective_of
from intently.retrieval.evidence.examples import Given

Said = str | tuple[str, Given]  # such as "more formal", which is then said of the last like

_THE_LIKE = re.compile(r"((this|that)( one| picture| photo| image)?|it)?[.!]?", re.I)
_OPENING = re.compile(r"^(like (this|that)( one)?,? )?((but|and) )?")
_STEP = re.compile(r"(?:(much|far|way|a lot|lots)|(slightly|somewhat|a (?:little bit|little|bit))|even) (.+)")
_COMPARISONS = (
    (re.compile(r"(?:less|fewer|not (?:as|so|too)|not? more|too)(?: |$)(?:of )?(.*)"), LESS),
    (re.compile(r"(?:more|not? less|not? fewer)(?: |$)(?:of )?(.*)"), MORE),
    (re.compile(r"(?:just |about |the )*(?:same|as|equally)(?: |$)(.*)"), SAME),
)
_JOINT = re.compile(r"([,;] ?(?:and |but )?| and | but )")
_ABSENCE = re.compile(r"(?:not|no|without|non)[ -](.+)")
_MUCH, _LITTLE = 2.0, 0.5


def statements_of(
    said: Said | Sequence[Said], like: Sequence[Example], read: Callable[[Given], Example]
) -> tuple[Statement, ...]:
    statements = []
    for text, given in pairs_in(said):
        own = [_statement(clause, must_compare=given is not None) for clause in _clauses(text)]
        reference = read(given) if given is not None else like[-1] if like else None
        statements += [replace(each, reference=reference) if each.comparison else each for each in own]
    _check_count(statements)
    if len({each.attribute for each in statements}) > MAX_ATTRIBUTES:
        raise QueryError(f"a search speaks of at most {MAX_ATTRIBUTES} different attributes")
    return tuple(dict.fromkeys(statements))


def pairs_in(said: Any) -> list[tuple[str, Any]]:
    """Each statement's words, and the picture that it names, if any. Blank ones are left out."""
    several = [said] if isinstance(said, str) or _is_one_pair(said) else said or ()
    if not isinstance(several, list | tuple):
        raise QueryError(f"the attributes are a list, not {type(said).__name__}")
    _check_count(several)
    return [_pair(each) for each in several if not isinstance(each, str) or each.strip()]


def bare(text: str) -> Statement:
    """An attribute, or its absence."""
    absence = _ABSENCE.fullmatch(words := plain(text))
    return Statement(absence[1] if absence else words, is_absent=bool(absence))


def attribute_in(text: str) -> tuple[str, int]:
    """The attribute of "dark", "darker" or "less dark", and which way along it the words point."""
    compared = _compared(plain(text), False)
    statement = Statement(*compared) if compared else bare(text)
    return statement.attribute, statement.sign or 1


def plain(text: str) -> str:
    """One spelling for an attribute, so that a search finds what was trained."""
    words = normalize("NFKC", text.encode(errors="replace").decode()).lower().replace("’", "'")
    return " ".join(re.sub(r"[_\x00-\x1f]", " ", words).split()).strip(' .,;!"“”')


def _check_count(statements: Sequence[object]) -> None:
    if len(statements) > MAX_STATEMENTS:
        raise QueryError(f"a search takes at most {MAX_STATEMENTS} statements about attributes")


def _clauses(text: str) -> list[str]:
    """A comparison starts one: "more formal and darker" has two, and "more black and white" one."""
    if len(text) > MAX_ATTRIBUTE_CHARS:
        raise QueryError(f"a statement about an attribute has at most {MAX_ATTRIBUTE_CHARS} characters")
    first, *rest = _JOINT.split(_OPENING.sub("", plain(text)))
    clauses = [first]
    for joint, words in zip(rest[::2], rest[1::2], strict=True):
        if _compared(_stepped(words)[0], False):
            clauses.append(words)
        else:
            clauses[-1] += joint + words
    return clauses


def _statement(clause: str, must_compare: bool) -> Statement:
    """One without its reference."""
    words, step = _stepped(clause)
    if compared := _compared(words, must_compare):
        statement = Statement(*compared, step=step)
    elif must_compare:
        raise QueryError(
            f'{clause!r} names a picture, so it needs "more", "less" or "as", as in "more formal"'
        )
    else:
        statement = bare(clause)
    if not any(map(str.isalnum, statement.attribute)):
        raise QueryError(f'{clause!r} names no attribute; say, for example, "more formal" or "darker"')
    return statement


def _stepped(words: str) -> tuple[str, float]:
    """Without "much" or "a bit", and the size of step that those ask for."""
    graded = _STEP.fullmatch(words)
    return (graded[3], _MUCH if graded[1] else _LITTLE if graded[2] else 1.0) if graded else (words, 1.0)


def _compared(words: str, must_compare: bool) -> tuple[str, str] | None:
    for pattern, comparison in _COMPARISONS:
        if found := pattern.fullmatch(words):
            return adjective_of(found[1]) or found[1], comparison
    absence = _ABSENCE.fullmatch(words)
    first, _, rest = (absence[1] if absence else words).partition(" ")
    if adjective := adjective_of(first, must_compare):  # "darker", "longer sleeves" or "no darker"
        return f"{adjective} {rest}".strip(), LESS if absence else MORE
    return None


def _is_one_pair(said: Any) -> bool:
    """("darker", id) is one statement, and ("darker", "shiny") is two."""
    if not (isinstance(said, tuple) and len(said) == 2 and isinstance(said[0], str)):
        return False
    if isinstance(said[1], str):
        return bool(re.fullmatch("[0-9a-fA-F]{16,64}", said[1]))
    return isinstance(said[1], Given)


def _pair(said: Any) -> tuple[str, Any]:
    if isinstance(said, list | tuple) and len(said) == 2 and isinstance(said[0], str):
        return re.sub(" (than|as)$", "", said[0].strip()), said[1]
    if not isinstance(said, str):
        raise QueryError("a statement is some words, or a pair of words and a picture")
    for mark in ("@", " than ", " as "):
        starts = [found.start() for found in re.finditer(f"(?={mark})", said, re.I)] or [-1]
        at = starts[-1] if mark == " as " else starts[0]
        words, name = said[:at], said[at + len(mark) :].strip()
        if at > 0 and (mark != " as " or re.search(r"\b(as|so|same|equally) \S", words, re.I)):
            return words, None if _THE_LIKE.fullmatch(name) else name
    return said, None
