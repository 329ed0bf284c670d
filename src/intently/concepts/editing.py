"""Checking and writing what an owner says about concepts. Each change is made whole, or not at all."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from intently.core.concepts import NO_CONCEPT, key_of
from intently.core.errors import QueryError
from intently.core.limits import MAX_ANSWERS, MAX_CONCEPT_CHARS, MAX_CONCEPTS, MAX_PROMPT_CHARS
from intently.retrieval.concepts.starters import STARTERS
from intently.store.activity import concepts as stored
from intently.store.activity.access import Activity
from intently.store.activity.concepts import Answer, Entry


class Change(NamedTuple):
    """A prompt or an opposite that is None stays as it is."""

    name: str
    prompt: str | None = None
    opposite: str | None = None
    answers: Sequence[Answer] = ()
    forgotten: Sequence[str] = ()


def apply(activity: Activity, changes: Iterable[Change]) -> None:
    """A concept that does not exist is made, with its name as its prompt unless it is given one."""
    checked = list(map(_checked, changes))
    with (db := activity.writer).transaction():
        known = STARTERS | stored.entries(db)
        for name, prompt, opposite, answers, forgotten in checked:
            entry = known.get(key := key_of(name)) or Entry(key, name, name)
            if prompt is not None and prompt != entry.prompt:  # the old opposite was that of the old prompt
                entry = entry._replace(prompt=prompt, opposite="")
            known[key] = entry = entry._replace(opposite=entry.opposite if opposite is None else opposite)
            if entry.opposite and key_of(entry.prompt) in ("", key_of(entry.opposite)):
                raise QueryError("an opposite needs a prompt that differs from it")
            stored.delete_answers(db, key, forgotten)
            stored.put_concept(db, entry, answers)
            if stored.answer_count(db, key) > MAX_ANSWERS:
                raise QueryError(
                    f"a concept holds at most {MAX_ANSWERS:,} answers, and {name!r} would have more"
                )
        if sum(map(bool, known.values())) > MAX_CONCEPTS:
            raise QueryError(f"an index holds at most {MAX_CONCEPTS:,} concepts")


def plain(text: str, what: str, longest: int) -> str:
    """The text on one line, with single spaces."""
    if not isinstance(text, str) or len(line := " ".join(text.split())) > longest or _has_controls(line):
        raise QueryError(f"{what} is up to {longest:,} printable characters")
    return line


def _has_controls(line: str) -> bool:
    return not line.replace("\u200c", "").replace("\u200d", "").isprintable()  # some scripts need the joiners


def _checked(change: Change) -> Change:
    name = plain(change.name, "a concept's name", MAX_CONCEPT_CHARS)
    if key_of(name) in ("", NO_CONCEPT):
        raise QueryError(f"a concept needs a name, and {NO_CONCEPT!r} is kept for choosing no concept")
    prompt, opposite = (
        None if each is None else plain(each, "a prompt", MAX_PROMPT_CHARS) for each in change[1:3]
    )
    return change._replace(name=name, prompt=prompt, opposite=opposite)
