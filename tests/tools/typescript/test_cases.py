"""Every project of ../shared/cases/projects/typescript.toml, on each compiler that it holds for."""

import json
import tomllib

import pytest
from support import SHARED, write
from support.toolchain import link_frameworks, modern_path
from support.typescript import tsconfig

SOURCE = SHARED / "cases/projects/typescript.toml"
CASES = tomllib.loads(SOURCE.read_text("utf-8"))["case"] if SOURCE.is_file() else []
DEFAULTS = {"package.json": "{}", "tsconfig.json": tsconfig(include=["**/*"])}


def each_case(*, with_packages):
    cases = [pytest.param(c, id=c["name"]) for c in CASES if ("packages" in c) == with_packages]
    absent = pytest.param(None, marks=pytest.mark.skip("the data in ../shared is absent"))
    return pytest.mark.parametrize("case", cases or [absent])


def judge(call, answer):
    text = json.dumps(answer)
    found = answer.get("references") or answer.get("diagnostics") or []
    assert (answer.get("ok") is False) == call.get("red", False), text
    assert set(call.get("places", ())) <= {f"{it['file']}:{it['line']}" for it in found}, text
    assert [part for part in call.get("contains", ()) if part not in text] == [], text
    assert [part for part in call.get("lacks", ()) if part in text] == [], text
    assert answer.get("total") == call.get("total", answer.get("total")), text


@each_case(with_packages=False)
def test_on_every_compiler(project, case):
    project.become({name: text or None for name, text in (DEFAULTS | case["files"]).items()})
    for name, target in case.get("links", {}).items():
        (project.root / name).symlink_to(target)
    for call in case["call"]:
        ask = project.refused if call.get("red") else project.ask
        judge(call, ask(call["tool"], **call["arguments"]))


@each_case(with_packages=True)
async def test_with_its_framework(sandbox, inline, case):
    write(sandbox.project, DEFAULTS | case["files"])
    link_frameworks(sandbox.project, *(package.rpartition("@")[0] for package in case["packages"]))
    sandbox.env["PATH"] = modern_path()
    for call in case["call"]:
        judge(call, await inline.call(call["tool"], **call["arguments"]))
