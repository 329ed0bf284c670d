"""An index as visitors see it: previews and public columns, and nothing that says where a file lies."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from intently.core.errors import QueryError
from intently.core.items import CAPTIONS, FROM_PATHS, TEXT_WEIGHTS
from intently.core.locations import PICTURE_SUFFIXES, is_url
from intently.core.pool import Kept
from intently.retrieval.corpora.by_concept import ByConcept
from intently.retrieval.corpora.filters import BUILT_IN, CONCEPT, Condition, Scope, prefixed
from intently.retrieval.corpora.snapshot import Snapshot
from intently.sources.tables.table import plain_name
from intently.store.catalogue.records import StoredPlace
from intently.store.derived.words import Texts

_FILTERS = [name for name in BUILT_IN if name not in ("in", "folder")]
_SUFFIXES = "|".join(suffix[1:] for suffix in PICTURE_SUFFIXES if suffix)
_PATH = re.compile(
    rf"^~?/\S|[\s\"'(=]~?/[^\s/]+/|\\\\|\b[a-z]:\\|\b[a-z]:/[^/]|\b(?:file|s3):/|\S\.(?:{_SUFFIXES})\b", re.I
)
_KINDS_OF_TEXT = [kind for kind in TEXT_WEIGHTS if kind not in FROM_PATHS]


class PublicSnapshot(Snapshot):
    """File and folder names are still searched, but no suggestion, label or sense is named after one."""

    def can_show(self, cell: str) -> bool:
        return not _PATH.search(cell)

    def place_texts(self, rows: list[int]) -> Mapping[int, Texts]:
        return {
            row: {kind: list(filter(self.can_show, texts[kind])) for kind in _KINDS_OF_TEXT if kind in texts}
            for row, texts in super().place_texts(rows).items()
        }

    def kept(self, name: str, make: Callable[[], Kept]) -> Kept:
        return super().kept(f"public {name}", make)

    def has_column(self, name: str) -> bool:
        return plain_name(name) in map(plain_name, self.shown_columns)

    def checked(self, condition: Condition) -> Condition:
        """A filter on what is hidden would tell it, by what it finds."""
        if isinstance(condition, Scope | ByConcept):
            return condition
        prefix, name = prefixed(condition.name)
        plain = plain_name(name)
        is_built_in = plain in _FILTERS and prefix != "column"
        if is_built_in and (prefix or plain == "date"):
            return condition
        if prefix != "picture" and self.has_column(name) and self.can_show(condition.value):
            return condition if is_built_in else replace(condition, name=f"column.{name}")
        if is_built_in:
            return replace(condition, name=f"picture.{name}")
        known = ", ".join([*_FILTERS, CONCEPT, *self.shown_columns])
        raise QueryError(f"visitors cannot filter by that; choose from {known}")

    def visible(self, place: StoredPlace) -> StoredPlace:
        said = place.description
        fields = {
            column: cell
            for column, cell in said.fields.items()
            if plain_name(column) not in self.path_columns and self.can_show(cell)
        }
        description = replace(
            said,
            texts={kind: list(filter(self.can_show, said.texts.get(kind, ()))) for kind in CAPTIONS},
            fields=fields,
            key=said.key if said.key in fields.values() else None,
            link=said.link if said.link and is_url(said.link) and said.link != place.location else None,
        )
        return replace(place, location="", source="", origin=None, description=description)
