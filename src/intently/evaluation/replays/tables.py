"""A replay in words and rows, for the terminal and the report alike."""

from collections.abc import Iterator

from intently.evaluation.replays.results import Gain, Replay
from intently.evaluation.tables import Rows

_MOST_LISTED, _QUERY_CHARS = 10, 60

_MEASURED = (
    "The position-bias curve was measured in the earlier part. The flatter one is the flattest that fits it."
)
_ASSUMED = (
    "The position-bias curve is assumed, since too few pictures changed their positions in the earlier part. "
    "The gain's size rests on that, and may lie outside its interval. The flatter curve is half as steep."
)


def blocks(replay: Replay) -> Iterator[str | Rows]:
    """Paragraphs and tables."""
    yield (
        f"Learned from {replay.earlier_visits:,} visits, and held out {replay.held_out_visits:,}, from "
        f"{replay.split} on. Of those, {replay.replayable:.0%} could be replayed, and "
        f"{replay.with_earlier_clicks:.0%} also had earlier clicks on their query. "
        f"Visits with clicks scored: {replay.clicked_visits:,}. Their clients: {replay.clients:,}."
    )
    yield [["method", "gain", "95% interval", "if flatter", "95% interval", "lists changed"]] + [
        [name, *_cells(each.gain), *_cells(each.gain_if_flatter), f"{each.changed:.0%}"]
        for name, each in replay.methods.items()
    ]
    yield (
        "Gains are in clicks by their worth, against the logged order; intervals are from a bootstrap over "
        f"clients. {_MEASURED if replay.is_bias_measured else _ASSUMED}"
    )
    for name, each in replay.methods.items():
        yield f"{name}: {each.verdict}. {each.reason}"
        if each.worse:
            yield [[f"worse with {name}", "gain", "clients", "evidence"]] + [
                [
                    query.text[:_QUERY_CHARS],
                    f"{query.gain:+.1%}",
                    f"{query.clients:,}",
                    "clear" if query.is_clear else "may be chance",
                ]
                for query in each.worse[:_MOST_LISTED]
            ]


def _cells(gain: Gain) -> list[str]:
    return [f"{gain.estimate:+z.1%}", f"{gain.low:+z.1%} to {gain.high:+z.1%}"]
