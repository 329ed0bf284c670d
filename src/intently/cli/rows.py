"""Tables for the terminal."""

from collections.abc import Sequence

from intently.core.display.text import harmless


def aligned(rows: Sequence[Sequence[str]], sides: str = "<>") -> str:
    """`sides` has < or > for each column, and its last holds for the rest: by default a name and figures."""
    rows = [list(map(harmless, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    forms = [
        f"{side}{width}" for side, width in zip(sides.ljust(len(widths), sides[-1]), widths, strict=False)
    ]
    return "\n".join("  ".join(map(format, row, forms)).rstrip() for row in rows)
