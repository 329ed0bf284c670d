"""Re-rank another engine's results. The engine here is SQLite's full-text search, over file names.

intently serve --no-open &
python examples/rerank_sqlite.py FOLDER "red apple" [http://127.0.0.1:8420]

It sends the pictures themselves, so the server needs no index of them. It needs only the standard library.
"""

import base64
import json
import os
import re
import sqlite3
import sys
from pathlib import Path
from urllib.request import Request, urlopen

DEPTH = 30


def keyword_search(folder, query):
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE pictures USING fts5(path UNINDEXED, words, tokenize = porter)")
    paths = (path for path in sorted(folder.rglob("*")) if path.suffix.lower() in (".jpg", ".jpeg", ".png"))
    db.executemany(
        "INSERT INTO pictures VALUES (?, ?)", ((str(each), str(each.relative_to(folder))) for each in paths)
    )
    any_word = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
    found = db.execute("SELECT path FROM pictures(?) ORDER BY rank LIMIT ?", (any_word, DEPTH))
    return [Path(path) for (path,) in found]


def rerank(server, query, paths):
    documents = [{"image": base64.b64encode(path.read_bytes()).decode()} for path in paths]
    body = {"query": query, "documents": documents, "return_documents": False, "deadline": 60}
    headers = {
        "Content-Type": "application/json",
        "Authorization": f"Bearer {os.environ.get('INTENTLY_TOKEN')}",
    }
    with urlopen(Request(f"{server}/v1/rerank", json.dumps(body).encode(), headers)) as response:
        return json.load(response)["results"]


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    folder, query, server, *_ = *sys.argv[1:], "http://127.0.0.1:8420"
    paths = keyword_search(Path(folder), query)
    print("now  was  score  picture")
    for rank, result in enumerate(rerank(server.rstrip("/"), query, paths), 1):
        print(
            f"{rank:3}  {result['index'] + 1:3}  {result['relevance_score']:5.2f}  {paths[result['index']]}"
        )
