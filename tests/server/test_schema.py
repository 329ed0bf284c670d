"""Requests that Schemathesis makes up from the API's own description."""

import os
import subprocess
import sys

import pytest

from helpers import drawn, encoded
from serving import TOKEN, serving

EXAMPLES = os.environ.get("INTENTLY_FUZZ_EXAMPLES", "15")
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


@pytest.mark.slow
def test_no_request_gives_a_server_error_or_an_answer_of_another_shape(
    index, manifest, tmp_path, monkeypatch
):
    monkeypatch.setattr("intently.sources.network.download.download_public", lambda *_: encoded(drawn()))
    index.add(
        manifest(*({"id": str(n), "title": "red apple", "date": "2020", "paint": "red"} for n in range(4)))
    )
    # It cannot guess an id or a concept, so it is given one for about half of its requests.
    (tmp_path / "schemathesis.toml").write_text(
        f'[dictionaries.ids]\nvalues = ["{index.search()[0].id}"]\n'
        '[dictionaries.names]\nvalues = ["night", "people"]\n'
        '[parameters]\n"path.id" = { dictionary = "ids", probability = 0.5 }\n'
        '"query.name" = { dictionary = "names", probability = 0.5 }\n'
    )
    with serving(index.path) as served:
        options = f"--checks {CHECKS} --max-examples {EXAMPLES} --seed 1 --phases coverage,fuzzing --no-color"
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{served.url}/openapi.json"]
        command += ["--url", served.url, "--header", f"Authorization: Bearer {TOKEN}"]
        command += [*options.split(), "--generation-database", "none"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr[-2000:]
