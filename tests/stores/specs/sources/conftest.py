import shutil

import pytest
from groundwire.stores.specs.sources import errands
from support.upstream import Upstream


@pytest.fixture
def upstream(small_upstream, sandbox):
    """A copy of the small upstream that the test may commit to. The sandbox fetches from it."""
    made = Upstream(shutil.copytree(small_upstream.folder, sandbox.folder / "upstream"))
    sandbox.online(made.url)
    return made


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """On a loaded machine even a local fetch can outlast a call's patience."""
    monkeypatch.setattr(errands, "PATIENCE_SECONDS", 120)
    monkeypatch.setattr(errands, "GRACE_SECONDS", 120)
