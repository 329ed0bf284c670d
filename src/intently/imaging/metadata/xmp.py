"""What an XMP packet says, in a picture or beside it."""

from xml.etree.ElementTree import Element

from intently.imaging.markup import parse_xml
from intently.imaging.metadata.captions import Said

MAX_XMP_BYTES = 8 << 20

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_DC, _PHOTOSHOP = "{http://purl.org/dc/elements/1.1/}", "{http://ns.adobe.com/photoshop/1.0/}"
_CORE, _EXTENSION = (
    "{http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/}",
    "{http://iptc.org/std/Iptc4xmpExt/2008-02-29/}",
)
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_PROPERTIES = {
    "title": (f"{_DC}title",),
    "headline": (f"{_PHOTOSHOP}Headline",),
    "caption": (f"{_DC}description", f"{_CORE}AltTextAccessibility"),
    "keywords": (f"{_DC}subject",),
    "people": (f"{_EXTENSION}PersonInImage",),
    "creator": (f"{_DC}creator",),
    "rights": (f"{_DC}rights",),
    "spot": (f"{_CORE}Location",),
    "city": (f"{_PHOTOSHOP}City",),
    "state": (f"{_PHOTOSHOP}State",),
    "country": (f"{_PHOTOSHOP}Country",),
    "date": (f"{_PHOTOSHOP}DateCreated", "{http://ns.adobe.com/exif/1.0/}DateTimeOriginal"),
    "digitised": ("{http://ns.adobe.com/xap/1.0/}CreateDate",),
}
_WANTED = {name for names in _PROPERTIES.values() for name in names}


def read_xmp(packet: bytes) -> Said:
    """Raises ValueError."""
    if len(packet) > MAX_XMP_BYTES:
        raise ValueError(f"larger than the limit of {MAX_XMP_BYTES >> 20} MiB")
    is_wide = b"\0" in packet[:4]
    rdf = next(parse_xml(packet if is_wide else packet.strip(b"\0 \t\r\n")).iter(f"{_RDF}RDF"), None)
    if rdf is None:
        raise ValueError("not XMP")
    found: dict[str, list[str]] = {}
    for description in rdf:  # only the top level: deeper ones describe ingredients and presets
        found |= {name: [description.attrib[name]] for name in _WANTED & description.attrib.keys()}
        found |= {each.tag: _values(each) for each in description if each.tag in _WANTED}
    return {
        field: [text for name in names for text in found.get(name, ())]
        for field, names in _PROPERTIES.items()
    }


def _values(element: Element) -> list[str]:
    entries = sorted(element.iter(f"{_RDF}li"), key=lambda entry: entry.get(_LANGUAGE) != "x-default")
    return [entry.text or "" for entry in entries or [element]]
