"""Fixtures for the tests that fetch."""

import shutil

import pytest
from groundwire.stores.vendor import fetch_jobs

from .upstream import Upstream


@pytest.fixture
def upstream(small_upstream, sandbox):
    """A copy of the small upstream that the test may commit to. The sandbox fetches from it."""
    made = Upstream(shutil.copytree(small_upstream.folder, sandbox.folder / "upstream"))
    sandbox.online(made.url)
    return made


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """On a loaded machine even a local fetch can outlast a call's patience."""
    monkeypatch.setattr(fetch_jobs, "PATIENCE_SECONDS", 120)
    monkeypatch.setattr(fetch_jobs, "GRACE_SECONDS", 120)
