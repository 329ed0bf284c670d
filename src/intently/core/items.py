"""What a source hands to the index."""

from dataclasses import dataclass, field, replace

# The kinds of text that a place can have, and their weights in BM25F (M1).
TEXT_WEIGHTS = {
    "caption": 3.0,
    "name": 2.0,  # the file's, the owner's key, and people's
    "title": 1.5,  # the names of its folders
    "body": 1.0,  # other columns and metadata
    "url": 0.5,
    "alt": 3.0,
    "tooltip": 2.0,  # a title attribute
    "anchor": 2.0,  # the text of a link to it, or around it
    "page": 1.5,  # the title of its page
    "nearby": 1.0,
    "ocr": 1.0,
    "keywords": 3.0,  # and other titles than the one that is displayed
}
CAPTIONS = (
    "caption",
    "alt",
    "tooltip",
    "keywords",
)  # these say what it shows, and the first that it has is displayed
FROM_PATHS = ("name", "title", "url")

Period = tuple[str, str]  # the first and last possible day, in ISO form
UNDATED: Period = ("", "")


@dataclass(slots=True)
class Description:
    """What a place says about its picture."""

    texts: dict[str, list[str]] = field(default_factory=dict)  # by kind
    fields: dict[str, str] = field(default_factory=dict)  # a row's public cells
    private: dict[str, str] = field(default_factory=dict)
    key: str | None = None
    link: str | None = None
    date: Period | None = None  # if None, the camera's date counts, and failing that `modified`
    modified: str | None = None
    catalogue: str | None = None  # the table whose row was joined to a file
    least_side: int = 0  # a picture with a shorter side is taken for an icon, and is not listed

    def over(self, other: "Description") -> "Description":
        """This, with what the other adds to it."""
        texts = {kind: list(each) for kind, each in self.texts.items()}
        seen = {text.casefold() for kind in texts.keys() - FROM_PATHS for text in texts[kind]}
        for kind, each in other.texts.items():
            if new := [text for text in each if text.casefold() not in seen]:
                texts.setdefault(kind, []).extend(new)
        taken = {name.casefold() for name in (*self.fields, *self.private)}
        fields = self.fields | {
            name: cell for name, cell in other.fields.items() if name.casefold() not in taken
        }
        return replace(self, texts=texts, fields=fields, date=self.date or other.date)


@dataclass(slots=True)
class Item:
    """One place of a picture: a file, a table's row, or a picture on one page."""

    location: str  # an absolute path or a URL
    stamp: str  # changes whenever the bytes may have
    description: Description
    occurrence: int = 0  # tells apart the places of one source that share a location
    origin: str | None = None  # where `fetch` gets its bytes, if not from its location
