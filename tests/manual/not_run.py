"""The manual's commands that cannot run in the workspace: by reason, each one's page and a part of it.

Their subcommands, options, scripts and extras are still checked.
"""

NOT_RUN = {
    "installs; scripts/check_install.py and .ci/run do that in CI": [
        ("README.md", "scripts/run"),
        ("README.md", "pip install"),
        ("docs/installing.md", "pip install"),
        ("docs/installing.md", "check_install"),
    ],
    "needs a real checkpoint; tests/encoding/test_fetching.py runs it": [
        ("docs/installing.md", "model fetch")
    ],
    "needs a Docker engine": [("docs/installing.md", "docker")],
    "needs a Ray cluster or S3; tests/sources/test_confined.py has both": [
        ("docs/adding.md", "s3://"),
        ("docs/cluster.md", "ray"),
    ],
    "needs a GPU": [("docs/models.md", "gpu")],
    "measures on pictures that are not distributed": [
        ("docs/experiments.md", "benchmarks/"),
        ("docs/performance.md", "benchmarks/"),
    ],
    "is a longer run of the tests that it names": [("docs/reliability.md", "pytest")],
    "is another project's program": [("docs/evaluating.md", "trec_eval")],
}


def is_listed(page, command):
    return any(page == own and part in str(command) for each in NOT_RUN.values() for own, part in each)
