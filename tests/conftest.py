import os
import random
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import SHARED
from support.host import Sandbox
from support.inline import open_inline
from support.upstream import build_upstream

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

# Nothing that a developer has set may steer a test towards their own data or the network.
for name in [name for name in os.environ if name.startswith(("GROUNDWIRE_", "GIT_", "CLAUDE_"))]:
    del os.environ[name]


def pytest_addoption(parser):
    parser.addoption("--seed", type=int, default=0, help="of every random choice")


@pytest.fixture
def chance(request):
    return random.Random(f"{request.config.getoption('seed')} {request.node.name}")


@pytest.fixture(scope="session")
def anyio_backend():
    return "trio"


@pytest.fixture(scope="session")
def shared() -> Path:
    """Real corpora and captures, which are kept beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("the data in ../shared is absent")
    return SHARED


@pytest.fixture(scope="session")
def corpus(shared):
    """The real specs and list of proposals as a local upstream, for `sandbox.online`."""
    return subprocess.check_output([shared / "corpus" / "unpack"], text=True).strip()


@pytest.fixture(scope="session")
def small_upstream(tmp_path_factory):
    """An upstream of our own writing. Copy it before committing to it."""
    return build_upstream(tmp_path_factory.mktemp("upstream"))


@pytest.fixture
def sandbox(tmp_path):
    """A home and a project of the test's own, offline. Its daemon is stopped afterwards."""
    with Sandbox(tmp_path) as made:
        yield made


@pytest.fixture
async def inline(sandbox):
    """Tools called through the boundary in this process, on `sandbox.project`."""
    async with open_inline(sandbox) as made:
        yield made
