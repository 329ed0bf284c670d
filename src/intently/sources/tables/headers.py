"""Finding a table's header, and naming its columns."""

Records = list[tuple[int, list[str]]]  # the rows that are not empty, with their lines

HEAD_ROWS = 30  # a header may lie this deep, under a title

# In order of preference.
PATH_COLUMNS = ("path", "url", "file", "filename", "filepath", "image", "imagepath", "imageurl")


def plain_name(column: str) -> str:
    """A column's name without case, spaces or punctuation, so that "File Name" is "filename"."""
    return "".join(filter(str.isalnum, column.casefold())) or column


def header_among(head: list[list[str]]) -> int:
    """The first row that names a column of paths or else is about as full as those below it."""
    first_full = next(n for n, row in enumerate(head) if len(row) >= usual_width(head))
    return next((n for n in range(first_full) if names_paths(head[n])), first_full)


def usual_width(rows: list[list[str]]) -> int:
    return sorted(map(len, rows))[len(rows) // 2]


def names_paths(row: list[str]) -> bool:
    return not set(map(plain_name, row)).isdisjoint(PATH_COLUMNS)


def distinct(header: list[str]) -> list[str]:
    columns: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        name = " ".join(name.split()) or "column"
        name = name if header[number - 1] else f"{name} {number}"
        while name in columns:
            name = f"{name} {number}"
        columns[name] = None
    return list(columns)
