"""Print how many of a folder's pages are read in a second of one core's time."""

import argparse
import time
from pathlib import Path

from intently.sources.web.pages.extraction import read_page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    pages = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.htm*")}
    if not pages:
        parser.error(f"there are no pages in {folder}")
    start = time.process_time()
    mentions = sum(
        len(read_page(f"https://example.org/{name}", data).mentions) for name, data in pages.items()
    )
    seconds, megabytes = time.process_time() - start, sum(map(len, pages.values())) / 1e6
    print(f"{len(pages)} pages, {megabytes:.1f} MB, {mentions} pictures: {len(pages) / seconds:.0f} pages/s")


if __name__ == "__main__":
    main()
