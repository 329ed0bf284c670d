"""Web archives, written byte by byte."""

import base64
import gzip
import hashlib
import zipfile

from helpers import drawn, encoded

SITE = "http://site.invalid"


def picture(colour="red", mark=0, side=64):
    return encoded(drawn(colour, size=(side, side), mark=mark))


def digest(body):
    return "sha1:" + base64.b32encode(hashlib.sha1(body).digest()).decode()


def http(body, type="image/png", status="200 OK", **headers):
    lines = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items())
    return f"HTTP/1.1 {status}\r\nContent-Type: {type}\r\n{lines}\r\n".encode() + body


def record(path, block, kind="response", date="2020-05-01", type="application/http", **headers):
    url = path if "://" in path else SITE + path
    said = {"Type": kind, "Target-URI": url, "Date": f"{date}T10:20:30Z"} | headers
    lines = "".join(f"WARC-{name.replace('_', '-')}: {value}\r\n" for name, value in said.items())
    head = f"WARC/1.0\r\n{lines}Content-Type: {type}\r\nContent-Length: {len(block)}\r\n\r\n"
    return head.encode() + block + b"\r\n\r\n"


def html(**alts):
    return "".join(f'<p><img src="{name}.png" alt="{alt}"></p>' for name, alt in alts.items()).encode()


def page(path="/page.html", date="2020-05-01", **alts):
    return record(path, http(html(**alts), "text/html"), date=date)


def image(name, colour="red", date="2020-05-01", **options):
    return record(f"/{name}.png", http(picture(colour, **options)), date=date)


def arc(blocks):
    about = b"1 0 Test\nURL IP-address Archive-date Content-type Archive-length\n"
    every = {"filedesc://a.arc": about} | {SITE + path: block for path, block in blocks.items()}
    return [
        f"{url} 0.0.0.0 20200501102030 a/b {len(block)}\n".encode() + block + b"\n"
        for url, block in every.items()
    ]


def gzipped(records):
    return b"".join(map(gzip.compress, records))


def write(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzipped(records))
    return path


def wacz(path, members, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", method) as package:
        package.writestr("datapackage.json", "{}")
        for name, data in members.items():
            package.writestr(f"archive/{name}", data)
    return path
