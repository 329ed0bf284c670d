"""Reading a caller's list of candidates: ids, URLs, pictures and texts."""

import base64
import os
import re
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

from intently.core.errors import PictureError, QueryError
from intently.core.limits import MAX_CANDIDATE_CHARS, MAX_CANDIDATES
from intently.core.locations import is_url, names_a_picture_file
from intently.core.results import Hit
from intently.ingest.callers.outside import Caption, Outside, Outsider, Picture, Thing, Url
from intently.retrieval.corpora.shortlist import Entry
from intently.retrieval.corpora.snapshot import Snapshot

Candidate: TypeAlias = str | Picture | Hit | Mapping[str, Any]

_ID_CHARS = 64
_ID, _NAME = re.compile("[0-9a-f]{16,64}"), re.compile("[!-~]+")
_LONGEST_NAME = 4096
_LATE, _UNREAD = "not embedded before the deadline", "its picture has not been read into the index"


@dataclass(slots=True)
class Listed:
    """One candidate: what the caller gave, and then what was found."""

    name: str | None = None  # may be an id, in which case it wins
    picture: Thing | str | None = None
    text: str = ""
    has_id: bool = False
    places: list[int] = field(default_factory=list)  # in the index
    outsider: Outsider | None = None
    problem: str | None = None

    @property
    def file(self) -> str | None:
        return str(self.picture) if isinstance(self.picture, Path) else None

    @property
    def key(self) -> str | None:
        """Its name, unless that is only its text or its picture's bytes."""
        is_name = self.name and self.name != self.text and not isinstance(self.picture, bytes | Caption)
        return _valid(self.name) if self.name and (is_name or self.has_id) else None


def several(candidates: Iterable[Candidate]) -> list[Candidate]:
    if isinstance(candidates, str | Picture | Mapping) or not isinstance(candidates, Iterable):
        raise QueryError(f"the candidates are a list, not {type(candidates).__name__}")
    listed = list(islice(candidates, MAX_CANDIDATES + 1))
    if len(listed) > MAX_CANDIDATES:
        raise QueryError(f"a list has at most {MAX_CANDIDATES:,} candidates")
    return listed


class Reader:
    """Only with `paths` can a string name a file. Without, nothing that a caller writes touches the disk."""

    def __init__(self, snapshot: Snapshot, outside: Outside, paths: bool) -> None:
        self._snapshot, self._outside, self._paths = snapshot, outside, paths

    def read(
        self, candidates: Sequence[Candidate], seconds: float | None, at_once: bool = False
    ) -> list[Listed]:
        """`at_once`, they are read on this thread, and wait for no other caller's downloads."""
        listed = list(map(_listed, candidates))
        self._find_names(listed)
        has_ids = any(each.places for each in listed)
        for each in listed:
            if not (each.places or each.outsider):
                self._choose_picture(each, has_ids)
        unknown = {
            number: each.picture
            for number, each in enumerate(listed)
            if isinstance(each.picture, Thing) and not (each.places or each.outsider)
        }
        outcomes = (
            map(self._read_one, unknown.values())
            if at_once
            else self._outside.read_all(unknown.values(), seconds)
        )
        for number, outcome in zip(unknown, outcomes, strict=True):
            if not (isinstance(outcome, str) and self._find_id(listed[number], outcome)):
                listed[number].problem = str(outcome) if isinstance(outcome, PictureError) else _LATE
        pictures = self._snapshot.revision.places["picture"]
        for each in listed:
            if each.places:
                each.places = [place for place in each.places if pictures[place]]
                each.problem = None if each.places else _UNREAD
        return listed

    def entries(self, listed: Sequence[Listed]) -> list[Entry]:
        """A picture from the index brings its own texts, beside the caller's."""
        places = self._snapshot.revision.places
        rows, pictures = places["row"], places["picture"]
        texts = self._snapshot.place_texts(rows[[place for each in listed for place in each.places]].tolist())
        entries = []
        for position, each in enumerate(listed):
            said = {"caption": [_valid(each.text)]} if each.text else {}
            if each.outsider:
                entries.append(Entry(position, each.outsider, said))
            for place in each.places:
                own = texts.get(int(rows[place]), {})
                if said and each.text not in (captions := own.get("caption", [])):
                    own = {**own, "caption": [*captions, *said["caption"]]}
                entries.append(Entry(position, int(pictures[place]), own))
        return entries

    def _read_one(self, thing: Thing) -> str | PictureError:
        try:
            return self._outside.read(thing)
        except PictureError as error:
            return error

    def _find_names(self, listed: Sequence[Listed]) -> None:
        names = {number: each.name for number, each in enumerate(listed) if each.name}
        known = self._snapshot.places_with_ids([name for name in names.values() if len(name) == _ID_CHARS])
        known |= self._snapshot.places_with_keys([name for name in names.values() if name not in known])
        for number, name in names.items():
            each = listed[number]
            if name in known:
                each.places = known[name]
            elif _is_address(name) or (self._paths and names_a_picture_file(name)):
                each.places = self._snapshot.places_at(name)
            elif _ID.fullmatch(name):
                self._find_id(each, name)
            if (each.places or each.outsider) and each.text == name:
                each.text = ""

    def _find_id(self, each: Listed, id: str) -> bool:
        each.places = self._snapshot.places_showing(id)
        each.outsider = None if each.places else self._outside.recall(id)
        return bool(each.places or each.outsider)

    def _choose_picture(self, each: Listed, has_ids: bool) -> None:
        """A name that is unknown is no text. Ranking it as one would bury a product that is merely new."""
        if isinstance(each.picture, str):
            each.picture = self._picture_in(each.picture) or _decoded(each.picture)
        elif each.picture is None and each.text and each.text == each.name:
            each.picture = self._picture_in(each.text)
            is_name = _NAME.fullmatch(each.text) and (has_ids or any(map(str.isdigit, each.text)))
            is_file = names_a_picture_file(each.text) and not (" " in each.text and "/" not in each.text)
            if each.picture is None and not is_name and not is_file and each.text.strip():
                each.picture = Caption(_valid(each.text))
            else:
                each.text = ""
        elif each.picture is None and each.text.strip():
            each.picture = Caption(_valid(each.text))
        if each.picture is None:
            each.problem = "neither a picture, a URL, a text nor an id in the index"

    def _picture_in(self, text: str) -> Thing | None:
        if _is_address(text):
            return Url(text)
        if text.startswith("data:"):
            return _decoded(text.partition(";base64,")[2])
        is_file = self._paths and names_a_picture_file(text) and os.path.isfile(os.path.expanduser(text))
        return Path(text) if is_file else None


def _listed(given: Candidate) -> Listed:
    if isinstance(given, Hit):
        return Listed(given.key or given.id)
    if isinstance(given, str):
        is_inline = given.startswith("data:") and ";base64," in given[:100]
        given = {"image": given} if is_inline else {"text": given}
    if isinstance(given, Picture):
        return Listed(picture=given)
    if not isinstance(given, Mapping) or not given.keys() & {"id", "image", "text"}:
        raise QueryError(
            "a candidate is a string, a Path, bytes, a PIL image, a Hit, or a mapping with id, image or "
            f"text; not {reprlib.repr(given)}"
        )
    id, image, text = given.get("id"), given.get("image"), given.get("text") or ""
    if not isinstance(image, str | Picture | None) or not isinstance(text, str):
        raise QueryError(
            f"a candidate's image is a string or a picture, and its text a string: {reprlib.repr(given)}"
        )
    image = None if isinstance(image, str) and not image.strip() else image
    name = str(id) if id is not None else image if isinstance(image, str) else text if image is None else ""
    text = text[:MAX_CANDIDATE_CHARS]
    return Listed(name if len(name) <= _LONGEST_NAME else None, image, text, id is not None)


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()


def _is_address(text: str) -> bool:
    """A URL may have a space in its file's name, but a sentence may also start with a URL."""
    return is_url(text) and (len(text.split()) == 1 or names_a_picture_file(text))


def _decoded(text: str) -> bytes | None:
    with suppress(ValueError):
        return base64.b64decode("".join(text.split()), validate=True) or None
    return None
