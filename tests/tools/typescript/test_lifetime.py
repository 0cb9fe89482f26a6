"""The compiler's process: when it starts, what replaces it, and that it never lingers."""

import json
import os
import signal

import anyio
import psutil
import pytest
from groundwire.stores.typescript import child, supervisor
from support import eventually, write
from support.toolchain import link_compiler, modern_path
from support.typescript import Project, codes, tsconfig

FILES = {"tsconfig.json": tsconfig(), "src/a.ts": 'export const count: number = "one";\n'}
STUCK = "require('fs').writeFileSync('stuck', ''); for (;;);"


def impostor(version, code=""):
    """A `typescript` package that runs `code` as it loads."""
    return {
        "node_modules/typescript/package.json": json.dumps(
            {"name": "typescript", "version": version}
        ),
        "node_modules/typescript/index.js": code,
    }


def oracles(root, parent=None):
    def serves(process):
        try:
            return process.cmdline()[-1:] == [str(root)] and "main.mjs" in process.cmdline()[-2]
        except psutil.NoSuchProcess:
            return False

    return list(filter(serves, psutil.Process(parent).children()))


def gone(processes):
    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(ended, processes))


@pytest.mark.parametrize(
    ("files", "reason", "remedy"),
    [
        (FILES, "no_typescript", "npm install --save-dev typescript"),
        ({**FILES, ".pnp.cjs": ""}, "no_typescript", "nodeLinker"),
        ({**FILES, **impostor("4.9.5")}, "unsupported_typescript", "typescript@5"),
        ({**FILES, **impostor("5.9.3", "(")}, "broken_typescript", "npm install"),
        ({"src/a.ts": ""}, "no_tsconfig", "tsc --init"),
    ],
    ids=["none", "Yarn PnP", "4.9", "damaged", "no config"],
)
async def test_what_is_missing_comes_with_its_recipe_and_is_noticed_once_mended(
    sandbox, inline, files, reason, remedy
):
    write(sandbox.project, files)
    answer = await inline.refused("tcg_validate", file="src/a.ts")
    assert answer["reason"] == reason
    assert remedy in answer["message"]
    if (modules := sandbox.project / "node_modules").exists():
        modules.rename(sandbox.folder / "removed")
    link_compiler(sandbox.project, "7")
    write(sandbox.project, FILES)
    assert codes(await inline.refused("tcg_validate", file="src/a.ts")) == [2322]


async def test_no_node_comes_with_its_recipe(sandbox, inline):
    write(sandbox.project, FILES)
    sandbox.env["PATH"] = str(sandbox.folder)
    answer = await inline.refused("tcg_validate", file="src/a.ts")
    assert answer["reason"] == "no_node"
    assert "Node 20" in answer["message"]


async def test_a_recent_node_serves_too(sandbox, inline):
    write(sandbox.project, FILES)
    link_compiler(sandbox.project, "7")
    sandbox.env["PATH"] = modern_path()
    content = f"/* \u2028 */{FILES['src/a.ts']}"
    assert codes(await inline.refused("tcg_validate", file="src/a.ts", content=content)) == [2322]


async def test_an_upgraded_compiler_answers_the_next_call(sandbox, inline):
    write(sandbox.project, FILES)
    for major in ("5", "7"):
        link_compiler(sandbox.project, major)
        answer = await inline.refused("tcg_validate", file="src/a.ts")
        assert (codes(answer), answer["freshness"][0]["revision"][0]) == ([2322], major)


async def test_each_package_of_a_monorepo_is_checked_by_its_own_compiler(sandbox, inline):
    for name, major in [("old", "5"), ("new", "7")]:
        write(sandbox.project / "packages" / name, FILES)
        link_compiler(sandbox.project / "packages" / name, major)
    answer = await inline.ask("tcg_diagnostics")
    assert codes(answer) == [2322, 2322]
    assert sorted(v[0] for v in answer["freshness"][0]["revision"].split(", ")) == ["5", "7"]

    write(sandbox.project / "packages/bare", FILES)
    answer = await inline.ask("tcg_references", file="packages/new/src/a.ts", symbol="count")
    assert not answer["complete"]
    assert list(answer["not_searched"]) == ["packages/bare/tsconfig.json"]


async def test_a_crash_is_retried_once(sandbox, inline):
    dying = "require('fs').appendFileSync('starts', '.'); process.kill(process.pid, 'SIGKILL');"
    write(sandbox.project, {**FILES, **impostor("5.9.3", dying)})
    assert (await inline.refused("tcg_diagnostics"))["reason"] == "compiler_crashed"
    assert (sandbox.project / "starts").read_text() == ".."


async def test_a_compiler_that_hangs_is_stopped(sandbox, inline, monkeypatch):
    monkeypatch.setattr(child, "REQUEST_SECONDS", 1)
    write(sandbox.project, {**FILES, **impostor("5.9.3", STUCK)})
    assert (await inline.refused("tcg_diagnostics"))["reason"] == "compiler_timeout"
    await anyio.to_thread.run_sync(eventually, lambda: not oracles(sandbox.project))


async def test_a_cancelled_call_leaves_the_compiler_warm_and_in_step(sandbox, inline):
    write(sandbox.project, FILES)
    link_compiler(sandbox.project, "7")
    await inline.ask("tcg_diagnostics")
    before = oracles(sandbox.project)
    for delay in (0, 0.001, 0.003, 0.01):
        with anyio.move_on_after(delay):
            await inline.call("tcg_diagnostics", file="src/a.ts", content="export {};")
        assert codes(await inline.ask("tcg_diagnostics")) == [2322]
    assert oracles(sandbox.project) == before


async def test_errors_are_followed_from_the_first_call_until_the_compiler_is_idle(
    sandbox, inline, monkeypatch
):
    write(sandbox.project, FILES)
    link_compiler(sandbox.project, "7")
    before = await inline.ask("changes")
    assert "typescript" in before["not_covered"]
    assert not oracles(sandbox.project)

    await inline.ask("tcg_type", file="src/a.ts", symbol="count")
    (event,) = (await inline.ask("changes", since=before["clock"], subjects="typescript"))["events"]
    assert (event["kind"], event["summary"]) == ("type_errors_found", "1 error found")

    (oracle,) = oracles(sandbox.project)
    family = [oracle, *oracle.children()]
    monkeypatch.setattr(supervisor, "IDLE_SECONDS", 0.1)
    write(sandbox.project, {"src/b.ts": ""})
    await anyio.to_thread.run_sync(eventually, lambda: gone(family))
    assert "typescript" in (await inline.ask("changes"))["not_covered"]
    assert codes(await inline.ask("tcg_diagnostics")) == [2322]


async def test_packages_are_never_watched(sandbox, inline):
    imports = "".join(f'import "dep{n}";\n' for n in range(100))
    packages = {f"node_modules/dep{n}/index.d.ts": "export {};" for n in range(100)}
    write(sandbox.project, {**FILES, **packages, "src/a.ts": imports})
    link_compiler(sandbox.project, "7")
    assert codes(await inline.ask("tcg_diagnostics")) == []
    await anyio.to_thread.run_sync(eventually, lambda: inline.runtime.watches.count)
    assert inline.runtime.watches.count <= 4


@pytest.mark.parametrize("victim", ["node", "the native compiler"])
def test_a_killed_child_is_replaced_within_the_call(daemon, victim):
    project = Project(daemon, daemon.folder / victim, "7")
    project.become(FILES)
    assert project.broken() == [("src/a.ts", 2322)]
    (oracle,) = oracles(project.root, daemon.status()["pid"])
    (native,) = oracle.children()
    (oracle if victim == "node" else native).kill()
    project.write({"src/a.ts": "export const count = nope;\n"})
    assert project.broken() == [("src/a.ts", 2304)]
    eventually(lambda: gone([oracle, native]))


def test_ten_hosts_share_one_compiler_and_status_shows_it(daemon):
    projects = [Project(daemon, daemon.folder / "shared", "7") for _ in range(10)]
    projects[0].become(FILES)
    sent = [each.host.send("tools/call", name="tcg_diagnostics") for each in projects]
    for each, request in zip(projects, sent, strict=True):
        assert codes(each.host.response(request)["result"]["structuredContent"]) == [2322]
    status = daemon.status()
    (oracle,) = oracles(projects[0].root, status["pid"])
    (row,) = [row for row in status["sources"] if row["place"] == str(projects[0].root)]
    assert (row["pid"], row["detail"]) == (oracle.pid, "1 file, 1 error")


def test_no_compiler_outlives_a_killed_daemon_whether_idle_or_busy(sandbox):
    idle = Project(sandbox, sandbox.project, "7")
    idle.become(FILES)
    idle.ask("tcg_diagnostics")
    busy = sandbox.folder / "busy"
    write(busy, {**FILES, **impostor("5.9.3", STUCK)})
    sandbox.attach(root=busy).send("tools/call", name="tcg_diagnostics")
    eventually((busy / "stuck").exists)
    pid = sandbox.status()["pid"]
    family = psutil.Process(pid).children(recursive=True)
    assert len(oracles(busy, pid) + oracles(idle.root, pid)) == 2
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: gone(family))
