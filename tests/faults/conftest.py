"""Each random test is seeded and short. The options make it long."""

import pytest
from faults.world import furnish


def pytest_addoption(parser):
    group = parser.getgroup("faults")
    group.addoption("--operations", type=int, default=240, help="changes in the model test")
    group.addoption("--kills", type=int, default=4, help="processes to kill")
    group.addoption("--calls", type=int, default=16, help="generated calls to each tool")


@pytest.fixture
def server(sandbox):
    """The dev server of a sandbox that has every kind of source."""
    server = furnish(sandbox)
    yield server
    server.kill()
