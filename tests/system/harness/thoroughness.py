"""What a run leaves out unless it is asked, so that a cold one stays under 50 minutes."""

import os

import pytest

IS_THOROUGH = os.environ.get("CLOCHE_TEST_THOROUGH") == "1"

only_if_thorough = pytest.mark.skipif(
    not IS_THOROUGH, reason="it takes minutes; set CLOCHE_TEST_THOROUGH=1"
)
