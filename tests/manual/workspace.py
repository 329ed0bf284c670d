"""A folder with the files that the manual's examples name. It is the reader's home, and the site's root."""

import gzip
import io
import json
import shutil
import tarfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor

import warcs

# The stand-in model sees only colours.
KINDS = {"green apple": "lime", "red apple": "red", "harbour": "blue", "black boots": "black"}
KINDS |= {"yellow shoes": "yellow"}
LABELS = dict(
    zip(
        KINDS,
        ("apple/Granny-Smith", "apple/Pink-Lady", "blue/sea", "black/ankle", "yellow/flat"),
        strict=True,
    )
)
LOOSE = (
    "shelf.jpg shelf.png boot.jpg granny-smith.jpg scan.tif harbour.jpg b.jpg shoes/front.jpg shoes/side.jpg"
)
SKUS = ["SH-204", "SH-377", *(f"SH-{number}" for number in range(10))]
EACH = 12


def make(site):
    """In the working folder. `site` is the address at which that is served."""
    photos = {
        f"photos/{kind.replace(' ', '-')}-{number}.jpg": kind for kind in KINDS for number in range(EACH)
    }
    for name, kind in photos.items():
        _draw(name, KINDS[kind])
    for name in LOOSE.split():
        _draw(name, "black", side=240)
    for name in ("photos/a1.jpg", "photos/b2.jpg", "photos/0113.jpg", "Pictures/granny-smith.jpg"):
        _draw(name, "lime")
    for name in ("Pictures/medical/x-ray.jpg", "Scans/a1.jpg", "Scans/b2.jpg", "img/001.jpg", "img/002.jpg"):
        _draw(name, "blue")
    for name in [name for name in photos if "apple" in name]:
        shutil.copy2(name, "Pictures")
    Path("Backup").mkdir()
    shutil.copy2("Scans/a1.jpg", "Backup")
    _tables(photos)
    _logs(datetime.now(UTC))
    _pages(site)
    _datasets(photos)


def _write(name, *lines):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("".join(f"{line}\n" for line in lines), "utf-8")


def _draw(name, colour, side=64):
    """Its shades keep it from being another's near-copy."""
    shades = np.random.default_rng(list(name.encode())).integers(0, 100, (8, 8, 1))
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    image = Image.fromarray(np.uint8(np.abs(ImageColor.getrgb(colour) - shades)))
    image.resize((side, side), Image.Resampling.NEAREST).save(name)


def _tables(photos):
    _write(
        "catalogue.csv", "ref,title,artist,date,donor", "a1,harbour,Monet,1872,x", "b2,apple,Morisot,2019,y"
    )
    boots = [name for name, kind in photos.items() if kind == "black boots"]
    rows = [f"{name},{sku},{sku},black boots,boots,restricted" for name, sku in zip(boots, SKUS, strict=True)]
    _write("products.csv", "path,id,sku,title,kind,rights", rows[0].replace("restricted", "free"), *rows[1:])
    _write("manifest.csv", "path,label", *(f"{name},{LABELS[kind]}" for name, kind in photos.items()))
    shutil.copy("manifest.csv", "labels.csv")
    others = (f"{name},{KINDS[kind]}/other" for name, kind in photos.items() if "apple" in kind)
    _write("others.csv", "path,label", *others)
    _write("topics.tsv", *(f"{number}\t{LABELS[kind].split('/')[0]}" for number, kind in enumerate(KINDS)))
    _write("qrels.txt", *(f"{list(KINDS).index(kind)} 0 {name} 1" for name, kind in photos.items()))
    pairs = zip(list(photos)[2 * EACH : 4 * EACH], photos, strict=False)
    _write("pairs.csv", "attribute,more,less", *(f"dark,{more},{less}" for more, less in pairs))
    _write("keywords.txt", "harbour")
    _write("found.txt", *SKUS)
    _write("bin/my-engine", "#!/bin/sh", f"printf '%s\\n' {' '.join(SKUS)}")
    Path("bin/my-engine").chmod(0o755)


def _visits(end):
    """One a day, as UBI's queries and its events."""
    queries, events = [], []
    for number in range(40):
        time = (end - timedelta(days=40 - number)).isoformat()
        visit = {"query_id": f"v{number}", "client_id": f"c{number}", "timestamp": time}
        shown = SKUS[number % 3 :] + SKUS[: number % 3]
        queries.append(json.dumps(visit | {"user_query": "boots", "query_response_hit_ids": shown}))
        clicked = {"object": {"object_id": SKUS[5]}}
        events.append(json.dumps(visit | {"action_name": "click", "event_attributes": clicked}))
    return queries, events


def _logs(now):
    queries, events = _visits(datetime(2026, 3, 10, tzinfo=UTC))  # an example splits it by a date
    _write("ubi.jsonl", *queries, *events)
    queries, events = _visits(now)
    for name in ("clicks.jsonl", "logs/day.jsonl"):
        _write(name, *queries, *events)
    _write("ubi-queries.jsonl", *queries)
    for name in ("ubi-events.jsonl.gz", "events.gz"):
        Path(name).write_bytes(gzip.compress("\n".join(events).encode()))
    _write("report.csv", "Term,SKU,Clicks", "boots,SH-204,3")


def _pages(site):
    for folder in ("gallery", "gallery/drafts", "mirror", "public"):
        _draw(f"{folder}/view.jpg", "blue")
        _write(f"{folder}/index.html", '<title>Views</title><img src="view.jpg" alt="harbour">')
    _write("gallery/index.html", '<img src="view.jpg" alt="harbour"><a href="drafts/">drafts</a>')
    _draw("Saved page_files/view.jpg", "blue")
    _write("Saved page.html", '<img src="Saved page_files/view.jpg" alt="harbour">')
    urls = f"<url><loc>{site}/gallery/</loc></url>"
    _write("sitemap.xml", f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>')
    _write("urls.txt", f"{site}/gallery/")
    page, image = warcs.page(date="2008-05-01", view="harbour"), warcs.image("view", "blue", "2008-05-01")
    for name, records in {
        "crawl": (page, image),
        "crawls/1": (page, image),
        "pages": [page],
        "images": [image],
    }.items():
        warcs.write(Path(f"{name}.warc.gz"), *records)


def _datasets(photos):
    for name in ("laion/00003.tar", "shards/00000.tar"):
        Path(name).parent.mkdir()
        with tarfile.open(name, "w") as shard:
            for number, (photo, kind) in enumerate(list(photos.items())[: 3 * EACH]):
                shard.add(photo, f"{number:09}.jpg")
                row = json.dumps({"caption": kind, "uploader": "x", "url": f"{warcs.SITE}/{number}"}).encode()
                (member := tarfile.TarInfo(f"{number:09}.json")).size = len(row)
                shard.addfile(member, io.BytesIO(row))
