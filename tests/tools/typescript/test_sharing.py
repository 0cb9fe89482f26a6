"""Many hosts and projects on one daemon: none can hurt another, or grow it without bound."""

import json
import os
import shutil
import time

import anyio
import psutil
from groundwire.stores.typescript.child import OracleChild
from support import eventually, write
from support.toolchain import link_compiler
from support.typescript import codes, tsconfig

FILES = {"tsconfig.json": tsconfig(), "src/a.ts": 'export const count: number = "one";\n'}


def project_at(root):
    write(root, FILES)
    link_compiler(root, "7")
    return root


def compilers(sandbox):
    rows = sandbox.status()["sources"]
    return {os.path.basename(row["place"]): row["pid"] for row in rows if row.get("pid")}


async def test_a_broken_environment_hurts_only_its_own_host(sandbox, inline):
    project_at(sandbox.project)
    for _ in range(2):
        sandbox.env["NODE_OPTIONS"] = "--require ./absent.cjs"
        answer = await inline.refused("tcg_diagnostics")
        assert all(part in answer["message"] for part in ("absent.cjs", "NODE_OPTIONS"))
        del sandbox.env["NODE_OPTIONS"]
        assert codes(await inline.ask("tcg_diagnostics")) == [2322]


async def test_a_deleted_link_to_node_hurts_only_its_own_host(sandbox, inline):
    project_at(sandbox.project)
    usual, link = sandbox.env["PATH"], sandbox.folder / "shell-1"
    link.symlink_to(os.path.dirname(shutil.which("node")))
    sandbox.env["PATH"] = str(link)
    await inline.ask("tcg_diagnostics")
    link.unlink()
    assert (await inline.refused("tcg_diagnostics"))["reason"] == "no_node"
    sandbox.env["PATH"] = usual
    link_compiler(sandbox.project, "7.0")  # Only a new process can take this up.
    assert codes(await inline.ask("tcg_diagnostics")) == [2322]


async def test_calls_that_are_cancelled_before_their_turn_are_never_run(
    sandbox, inline, monkeypatch
):
    project_at(sandbox.project)
    await inline.ask("tcg_diagnostics")
    sent, converse, resumed = [], OracleChild._converse, anyio.Event()

    async def held(child, request):
        sent.extend(request["overlays"].values())
        await resumed.wait()
        return await converse(child, request)

    monkeypatch.setattr(OracleChild, "_converse", held)
    async with anyio.create_task_group() as calls:
        for number in range(200):
            calls.start_soon(
                inline.outcome, "tcg_validate", {"file": "src/a.ts", "content": str(number)}
            )
        await anyio.wait_all_tasks_blocked()
        calls.cancel_scope.cancel()
    resumed.set()
    assert codes(await inline.refused("tcg_validate", file="src/a.ts")) == [2322]
    assert len(sent) <= 1


def test_the_least_recently_used_compiler_makes_room(sandbox):
    sandbox.env["GROUNDWIRE_MAX_COMPILERS"] = "2"
    hosts = {name: sandbox.attach(root=project_at(sandbox.folder / name)) for name in "abc"}
    for name in "abac":
        assert codes(hosts[name].ask("tcg_diagnostics")) == [2322]
    warm = compilers(sandbox)
    assert sorted(warm) == ["a", "c"]
    assert "typescript" in hosts["b"].ask("changes")["not_covered"]
    assert codes(hosts["b"].ask("tcg_diagnostics")) == [2322]
    eventually(lambda: not psutil.pid_exists(warm["a"]))
    assert compilers(sandbox)["c"] == warm["c"]


def test_the_packages_of_a_workspace_share_one_compiler(sandbox):
    sandbox.env["GROUNDWIRE_MAX_COMPILERS"] = "1"
    write(sandbox.project, {"package.json": json.dumps({"workspaces": ["*"]})})
    link_compiler(sandbox.project, "7")
    for name in "abc":
        files = {**FILES, "package.json": "{}", f"src/{name}{name}.ts": "nope;"}
        write(sandbox.project / name, files)
    hosts = {name: sandbox.attach(root=sandbox.project / name) for name in "abc"}
    pids = set()
    for name in "abcabc":
        errors = hosts[name].ask("tcg_diagnostics")["diagnostics"]
        assert [error["file"] for error in errors] == ["src/a.ts", f"src/{name}{name}.ts"]
        pids |= {*compilers(sandbox).values()}
    assert len(pids) == 1


def test_a_renamed_root_is_named_as_the_cause(sandbox):
    host = sandbox.attach(root=project_at(sandbox.project))
    host.ask("tcg_diagnostics")
    sandbox.project.rename(sandbox.folder / "elsewhere")
    assert "renamed" in host.refused("tcg_diagnostics")["message"]


async def test_the_stamp_follows_a_date_that_goes_back(sandbox, inline):
    file = project_at(sandbox.project) / "src/a.ts"
    os.utime(file, (time.time() + 1e9,) * 2)
    (ahead,) = (await inline.ask("tcg_diagnostics"))["freshness"]
    file.write_text("export {};\n")
    (now,) = (await inline.ask("tcg_diagnostics"))["freshness"]
    assert int(ahead["as_of"][:4]) - int(now["as_of"][:4]) > 30


FULL_HEAP = """
const v8 = require("node:v8");
v8.getHeapStatistics = () => ({ used_heap_size: 1, heap_size_limit: 1 });
require("node:module").syncBuiltinESMExports();
"""


async def test_projects_that_do_not_fit_in_memory_are_all_read_in_turn(inline, sandbox):
    files = {"a/src/ping.ts": "export const ping = 1;\n", "../full.cjs": FULL_HEAP}
    for name in "abcd":
        files[f"{name}/tsconfig.json"] = tsconfig()
        files[f"{name}/src/use.ts"] = 'import { ping } from "../../a/src/ping";\nping satisfies 1;'
    write(sandbox.project, files)
    link_compiler(sandbox.project, "5")
    sandbox.env["NODE_OPTIONS"] = f"--require {sandbox.folder / 'full.cjs'}"
    for value, errors in ((1, 0), (2, 4), (1, 0)):
        write(sandbox.project, {"a/src/ping.ts": f"export const ping = {value};\n"})
        found = await inline.ask("tcg_references", symbol="ping")
        assert (found["total"], found["complete"]) == (8, True)
        assert (await inline.ask("tcg_diagnostics"))["total"] == errors
