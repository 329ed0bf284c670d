"""The index that an evaluation searches. It adds only to an index that an evaluation made."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from intently.core.columns import Columns
from intently.core.errors import StoreError
from intently.core.reports import OnProgress
from intently.encoding.encoder import Encoder
from intently.encoding.recipes import DEFAULT_MODEL, recipe_named
from intently.encoding.siglip import cache_root, model_name
from intently.index import Index
from intently.sources.tables.table import PATH_COLUMNS, columns_called, is_table, read_table
from intently.store.folder import CATALOGUE, index_folder

_MARK = ".made-for-evaluation"


def open_index(
    source: str | None,
    path: str | Path | None,
    model: str | Path | Encoder | None,
    recipe: str | None,
    progress: OnProgress,
) -> Index:
    """With a source and no path, that is an index for this source alone, which the cache keeps."""
    if source:
        path = index_folder(path or _cached(source, model, recipe), create=True)
        try:
            if not (path / CATALOGUE).exists():
                (path / _MARK).touch()
        except OSError as error:
            raise StoreError(f"cannot keep an index in {path}: {error.strerror}") from error
    return Index(path, model=model, recipe=recipe, progress=progress, create=bool(source))


def is_for_evaluation(index: Index) -> bool:
    return (index.path / _MARK).exists()


def roles_in(source: str, said: Columns, secrets: Sequence[str]) -> Columns:
    """Spell out each role that bears on ranking, or the index would remember that of an earlier run."""
    if not is_table(source):
        return said
    table = read_table(source)
    unsearched = columns_called(table, [*([said.path] if said.path else PATH_COLUMNS), "link"])
    usual = Columns(
        text=[column for column in table.columns if column not in unsearched],
        key=next(iter(columns_called(table, ["id"])), ""),
        path="",
    )
    wanted = columns_called(table, said.text or ())
    hidden = [column for column in columns_called(table, secrets) if column not in wanted]
    return replace(said.over(usual), private=list(dict.fromkeys([*hidden, *(said.private or ())])))


def _cached(source: str, model: str | Path | Encoder | None, recipe: str | None) -> Path:
    model = model or DEFAULT_MODEL
    space = model_name(model) if isinstance(model, str | Path) else model.space.id
    digest = hashlib.sha256(ascii((source, space, recipe_named(recipe).name)).encode()).hexdigest()
    return cache_root() / "evaluations" / f"{Path(source).stem[:40]}-{digest[:12]}"
