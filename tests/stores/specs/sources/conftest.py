import shutil

import pytest
from support.upstream import Upstream


@pytest.fixture
def upstream(small_upstream, sandbox):
    """A copy of the small upstream that the test may commit to. The sandbox fetches from it."""
    made = Upstream(shutil.copytree(small_upstream.folder, sandbox.folder / "upstream"))
    sandbox.online(made.url)
    return made
