import pytest
from support.discipline import open_workbench


@pytest.fixture(scope="module")
async def workbench(tmp_path_factory):
    async with open_workbench(tmp_path_factory.mktemp("discipline")) as opened:
        yield opened


@pytest.fixture
async def project(workbench):
    """Empty but for its compiler. The stores stay warm, so every test tries their freshness."""
    return workbench.clear()
