"""Laying a place's own description over the metadata of its picture or sidecar."""

from dataclasses import replace

from intently.core.items import Description
from intently.sources.tables.headers import plain_name

# The fields that metadata gives, and the kind of text that each is.
METADATA_FIELDS = {
    "caption": "caption",
    "title": "keywords",
    "keywords": "keywords",
    "creator": "body",
    "rights": "body",
    "place": "body",
}


def over_metadata(own: Description, metadata: Description) -> Description:
    metadata = _without_private(metadata, own.private)
    texts = dict(metadata.texts)
    if "caption" in texts and own.texts.keys() & {"caption", "alt"}:  # searched still, but not displayed
        texts["keywords"] = texts.pop("caption") + texts.get("keywords", [])
    return own.over(replace(metadata, texts=texts))


def _without_private(metadata: Description, private: dict[str, str]) -> Description:
    """A field with a private column's name or value would give that column away."""
    columns = set(map(plain_name, private))
    named = (cell for name, cell in metadata.fields.items() if name in columns)
    secrets = {cell.casefold() for cell in (*private.values(), *named)}
    fields = {name: cell for name, cell in metadata.fields.items() if cell.casefold() not in secrets}
    if fields == metadata.fields:
        return metadata
    # The other texts may be translations of what is withheld.
    texts = {kind: each for kind, each in metadata.texts.items() if kind not in METADATA_FIELDS.values()}
    for name, cell in fields.items():
        texts.setdefault(METADATA_FIELDS[name], []).append(cell)
    return replace(metadata, texts=texts, fields=fields)
