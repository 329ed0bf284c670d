"""Every target, on a few inputs. For a long run: INTENTLY_FUZZ=5000 pytest tests/fuzz"""

import pytest
from hypothesis import given

import targets_of_files  # noqa: F401
from fuzzing import SETTINGS, TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_a_parser_ends_soon_with_a_sound_result_or_an_error_of_our_own(name):
    SETTINGS(given(TARGETS[name].inputs)(lambda data: TARGETS[name].run(data)))()


@pytest.mark.parametrize("name", TARGETS)
def test_the_samples_are_read(name):
    for sample in TARGETS[name].samples:
        TARGETS[name].check(sample)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["page", "sitemap", "archive", "ubi", "metarank", "csv_table", "xmp"])
def test_a_file_may_be_cut_off_anywhere(name):
    for sample in TARGETS[name].samples:
        for end in range(len(sample)):
            TARGETS[name].run(sample[:end])
