"""The small projects of `cases/projects/gates.toml`, on which a gate was once green."""

import json
import tomllib

import pytest
from support import SHARED

FILE = SHARED / "cases/projects/gates.toml"
CASES = tomllib.loads(FILE.read_text())["case"] if FILE.exists() else []
DEFAULTS = {
    "package.json": '{"type": "module"}',
    "tsconfig.json": '{"compilerOptions": {"strict": true}}',
}


@pytest.mark.skipif(not CASES, reason="there are no shared cases beside the checkout")
@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
async def test_a_shared_case(project, case):
    names = (package.rpartition("@")[0] or package for package in case.get("packages", ()))
    project.install(*(name for name in names if name != "typescript"))
    files = DEFAULTS | case["files"]
    project.write({name: text.encode() for name, text in files.items() if text})
    for name, target in case.get("links", {}).items():
        (project.root / name).symlink_to(target)
    for call in case["call"]:
        answer, failed = await project.inline.outcome(call["tool"], call["arguments"])
        text = json.dumps(answer, ensure_ascii=False)
        assert failed == call.get("red", failed), answer
        assert [each for each in call.get("contains", ()) if each not in text] == [], answer
        assert [each for each in call.get("lacks", ()) if each in text] == [], answer
