import pytest
from harness.origins import Origin


@pytest.fixture
def origin():
    with Origin() as running:
        yield running
