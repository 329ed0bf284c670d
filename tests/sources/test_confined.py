"""Runs the tests in confined/ inside a network namespace that has only loopback.

By default Ray and AWS's libraries ask cloud metadata addresses, and Ray sends a usage report. Nothing in
there can reach further than this machine, whatever their settings.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from intently.encoding.recipes import DEFAULT_MODEL
from intently.encoding.siglip import SiglipEncoder, cache_root

TESTS = Path(__file__).parent
SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9000",
    "AWS_ACCESS_KEY_ID": "the-owners-key",
    "AWS_SECRET_ACCESS_KEY": "the-owners-secret",
}


def run_confined(name, home):
    unshare = ["unshare", "-n" if shutil.which("unshare") and os.geteuid() == 0 else "-rn"]
    if not os.environ.get("CI") and (not shutil.which("unshare") or subprocess.call([*unshare, "true"])):
        pytest.skip("this system gives no network namespace")
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("AWS_", "RAY_", "PYTEST_")) and not name.lower().endswith("_proxy")
    }
    places = {
        "HOME": str(home),
        "INTENTLY_CACHE": str(cache_root()),
        "PYTHONPATH": os.pathsep.join(
            [str(TESTS / "confined"), *filter(None, sys.path)]
        ),  # for Ray's workers too
    }
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", f"--basetemp={home / 'tests'}"]
    done = subprocess.run(
        [*unshare, *command, "-p", "no:cacheprovider", TESTS / "confined" / name],
        env=inherited | SETTINGS | places,
        timeout=900,
    )
    assert done.returncode == 0


@pytest.mark.slow
def test_s3(tmp_path):
    run_confined("on_s3.py", tmp_path)


@pytest.mark.slow
@pytest.mark.model
def test_a_cluster_of_two_nodes(tmp_path):
    encoder = SiglipEncoder(DEFAULT_MODEL)
    encoder.encode_picture(Image.new("RGB", (224, 224)))  # it cannot be downloaded in there
    run_confined("on_ray.py", tmp_path)
