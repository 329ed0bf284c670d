"""Users' text, made fit to show."""

import re

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """Keep a file name or caption from moving the cursor or starting a line."""
    return _CONTROLS.sub(lambda control: " " if control[0].isspace() else "\ufffd", text)
