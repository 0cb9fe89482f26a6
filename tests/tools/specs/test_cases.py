"""Every project of ../shared/cases/projects/specs.toml.

The corpus has no test262. Set TEST262_CHECKOUT to a clone of it to run that case too.
"""

import json
import os
import tomllib

import pytest
from support import SHARED, write
from support.host import Sandbox
from support.inline import open_inline

SOURCE = SHARED / "cases/projects/specs.toml"
CASES = tomllib.loads(SOURCE.read_text("utf-8"))["case"] if SOURCE.is_file() else []
ABSENT = pytest.param(None, marks=pytest.mark.skip("the data in ../shared is absent"))
TEST262 = os.environ.get("TEST262_CHECKOUT")


@pytest.fixture(scope="module")
async def real(tmp_path_factory, corpus):
    with Sandbox(tmp_path_factory.mktemp("cases")) as sandbox:
        sandbox.online(corpus)
        if TEST262:
            sandbox.vendor.mkdir(parents=True, exist_ok=True)
            (sandbox.vendor / "test262").symlink_to(os.path.abspath(TEST262))
        async with open_inline(sandbox, watching=False) as inline:
            yield inline


@pytest.mark.parametrize("case", [pytest.param(c, id=c["name"]) for c in CASES] or [ABSENT])
async def test_case(real, tmp_path, case):
    write(tmp_path, case.get("files", {}))
    real.root = tmp_path
    for call in case["call"]:
        if call["tool"].startswith("test262") and not TEST262:
            pytest.skip("TEST262_CHECKOUT is not set")
        answer = await real.call(call["tool"], **call["arguments"])
        # On a busy machine a first fetch can outlast the call that caused it.
        while answer.get("reason") == "fetching":
            answer = await real.call(call["tool"], **call["arguments"])
        text = json.dumps(answer, separators=(",", ":"))
        assert [part for part in call.get("contains", ()) if part not in text] == [], text
        assert [part for part in call.get("lacks", ()) if part in text] == [], text
