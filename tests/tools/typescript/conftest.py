"""The tests here share one daemon, and one warm oracle for each compiler."""

import pytest
from support.host import Sandbox
from support.toolchain import COMPILERS
from support.typescript import Project


@pytest.fixture(scope="session")
def daemon(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("typescript")) as sandbox:
        yield sandbox


@pytest.fixture(scope="session", params=COMPILERS, ids="ts{}".format)
def project(request, daemon):
    return Project(daemon, daemon.folder / f"on-{request.param}", request.param)
