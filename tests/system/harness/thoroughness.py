"""What a run leaves out unless it is asked, so that a cold one stays under 50 minutes."""

import os

import pytest

IS_THOROUGH = os.environ.get("CLOCHE_TEST_THOROUGH") == "1"

only_if_thorough = pytest.mark.skipif(
    not IS_THOROUGH, reason="it is slow; set CLOCHE_TEST_THOROUGH=1"
)

# Cases of a parametrized test that cost far more than its others, by the end of their ids.
COSTLY_CASES = (
    "test_a_copied_csv_becomes_a_saved_table_and_picture[microvm]",
    "test_a_fork_of_a_fork_keeps_deletions_renames_owners_and_hard_links[runsc]",
    "test_a_wheel_installs_with_no_flags[microvm-root-pip]",
    "test_an_unfit_golden_is_refused_and_rebuilt[make_foreign-foreign]",
    "test_pylsp_finds_a_definition_in_another_file[microvm-root]",
)
