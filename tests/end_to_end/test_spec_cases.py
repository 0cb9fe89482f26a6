"""Every sample case for the specs toolset, through the installed command and real stdio.

The corpus has no test262. Set TEST262_CHECKOUT to a clone of it to run those cases too.
"""

import json
import os
import re

import pytest
from support import SHARED
from support.host import Sandbox

FILE = SHARED / "cases" / "specs" / "cases.json"
CASES = json.loads(FILE.read_bytes()) if FILE.exists() else [{"tool": "absent"}]
TEST262 = os.environ.get("TEST262_CHECKOUT")
ABSENT = object()


@pytest.fixture(scope="module")
def host(tmp_path_factory, corpus):
    with Sandbox(tmp_path_factory.mktemp("cases")) as sandbox:
        sandbox.online(corpus)
        fetched = sandbox.run("fetch", "262", "--edition", "es2025", "--history")
        assert fetched.returncode == 0, fetched.stderr
        if TEST262:
            (sandbox.vendor / "test262").symlink_to(os.path.abspath(TEST262))
        yield sandbox.attach()


def follow(value, path):
    if not path or value is ABSENT:
        return value
    step, *rest = path
    if step == "*":
        return [follow(item, rest) for item in value]
    return follow(value[int(step)] if isinstance(value, list) else value.get(step, ABSENT), rest)


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['tool']}: {case.get('why')}")
def test_case(host, case):
    if case["tool"].startswith("test262") and not TEST262:
        pytest.skip("TEST262_CHECKOUT is not set")
    expect = dict(case["expect"])
    answer, failed = host.outcome(case["tool"], case["args"])
    # On a busy machine a first fetch can outlast the call that caused it.
    while answer.get("reason") == "fetching":
        answer, failed = host.outcome(case["tool"], case["args"])
    text = json.dumps(answer, ensure_ascii=False)
    path = expect.pop("path", None)
    found = follow(answer, path.split(".")) if path else answer
    checks = {
        "equals": lambda wanted: found == wanted,
        "includes": lambda wanted: wanted in found,
        "excludes": lambda wanted: wanted not in found,
        "absent": lambda wanted: (found is ABSENT) == wanted,
        "contains": lambda wanted: json.dumps(wanted, ensure_ascii=False)[1:-1] in text,
        "not_contains": lambda wanted: json.dumps(wanted, ensure_ascii=False)[1:-1] not in text,
        "regex": lambda wanted: re.search(wanted, text),
        "is_error": lambda wanted: failed == wanted,
    }
    assert not failed or expect.keys() & {"is_error", "absent"}, answer
    for name, wanted in expect.items():
        assert checks[name](wanted), (name, wanted, text[:2000])
