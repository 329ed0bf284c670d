"""Tables for the terminal."""

from intently.cli.terminal import harmless


def aligned(rows: list[list[str]]) -> str:
    """The first column is text, and the others are figures."""
    rows = [list(map(harmless, row)) for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows)
