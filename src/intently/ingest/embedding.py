"""Reading the locations that are due, here or on a cluster, into the index."""

from contextlib import closing
from itertools import filterfalse

from intently.core.machine import usable_cores
from intently.core.reports import AddReport, OnProgress
from intently.encoding.encoder import Encoder
from intently.ingest.lanes import Lanes, fatal_among
from intently.ingest.saving import SAVE_SECONDS, save_all
from intently.sources.fetch import is_paced
from intently.store.catalogue.writer import Writer
from intently.store.store import Store


def embed(
    store: Store,
    writer: Writer,
    encoder: Encoder,
    locations: list[str],
    report: AddReport,
    progress: OnProgress,
) -> None:
    # One more than there are fills the moments in which a picture passes between processes.
    cores, previews = min(usable_cores() + 1, len(locations)), store.previews
    fatal = dict(fatal_among(writer.due_problems()).values())
    with previews.receiving(), closing(Lanes(store.catalogue, encoder, cores, previews.put, fatal)) as lanes:
        if writer.pending_count():  # or all have failed before, and may well need no model
            lanes.warm_up()
        store.publish(writer)
        readings = lanes.readings(locations, SAVE_SECONDS)
        save_all(store, writer, readings, len(locations), report, progress, previews.settle)


def embed_on_cluster(
    store: Store,
    writer: Writer,
    encoder: Encoder,
    address: str,
    locations: list[str],
    report: AddReport,
    progress: OnProgress,
) -> list[str]:
    """Return the locations that are left for this machine."""
    from intently.ingest.cluster.job import readings_from

    stays = {*filter(is_paced, locations), *fatal_among(writer.due_problems())}.__contains__
    left, sent = list(filter(stays, locations)), list(filterfalse(stays, locations))
    if sent:
        readings = readings_from(address, writer, store.previews, encoder, sent)
        with store.previews.receiving(), writer.in_bulk(), closing(readings):
            left += save_all(store, writer, readings, len(sent), report, progress)
    return left
