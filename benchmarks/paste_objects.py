"""Make a labelled set for region search: cuts from some photos, pasted small and askew into others.

    python benchmarks/paste_objects.py OBJECTS BACKGROUNDS OUT

The embedding of a whole picture hardly notices such an object, so this is the hard case for a shortlist.
"""

import csv
import json
import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

OBJECTS, VIEWS, PICTURES, SIDE = 20, 8, 500, 640


def pasted(thing, background, random):
    """The picture, and the box around the thing in it."""
    square = np.float32([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    half, angle = random.uniform(0.08, 0.2) * SIDE, random.normal(0, 0.25)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    corners = half * (square + random.normal(0, 0.1, (4, 2))) @ turn
    corners += random.uniform(-corners.min(axis=0), background.size - corners.max(axis=0))
    side = round(2 * half)
    lit = np.asarray(thing.resize((side, side))) * random.uniform(0.6, 1.2) * random.uniform(0.9, 1.1, 3)
    warp = cv2.getPerspectiveTransform((square + 1) * side / 2, np.float32(corners))
    picture = np.array(background)
    lit = lit.clip(0, 255).astype(np.uint8)
    cv2.warpPerspective(lit, warp, background.size, picture, borderMode=cv2.BORDER_TRANSPARENT)
    return Image.fromarray(picture), [*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist()]


def main(objects, backgrounds, out):
    random = np.random.default_rng(0)
    things = random.permutation(sorted(objects.iterdir()))[:OBJECTS]
    (out / "images").mkdir(parents=True)
    labels, cases = [("path", "label", "box")], []
    for number, path in enumerate(random.permutation(sorted(backgrounds.iterdir()))[:PICTURES]):
        picture, name = ImageOps.fit(Image.open(path).convert("RGB"), (SIDE, 480)), f"images/{number:05}.jpg"
        label, view = divmod(number, VIEWS)
        if label < OBJECTS:
            thing = ImageOps.fit(Image.open(things[label]).convert("RGB"), (256, 256), bleed=0.15)
            picture, box = pasted(thing, picture, random)
            labels.append((name, label, json.dumps(box)))
            cases += [{"task": "region", "like": name, "box": box, "label": str(label)}] * (view < 2)
        picture.save(out / name, quality=80)
    manifest = [("path", "caption"), *((f"images/{each.name}", "") for each in sorted(out.glob("images/*")))]
    for name, rows in (("labels.csv", labels), ("manifest.csv", manifest)):
        with open(out / name, "w", newline="") as file:
            csv.writer(file).writerows(rows)
    (out / "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
