"""Faults that users have reported in servers of this kind. docs/reliability.md lists the rest."""

import contextlib
import json
import re
import shutil
import signal
from pathlib import Path

import pytest
from faults.world import (
    AT,
    CELL,
    MAIN,
    compilers_of,
    daemon_of,
    furnish,
    serving,
    unsound,
)
from support import eventually, write
from support.host import Sandbox
from support.taujs import DevServer, route
from support.toolchain import link_compiler
from support.typescript import tsconfig
from support.upstream import clause, document, language, method, steps


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    """A daemon that logs all it can, and has something to warn of."""
    with Sandbox(tmp_path_factory.mktemp("scenarios")) as box:
        server = furnish(box)
        write(box.home, {"cache": "a file, where a folder should be"})
        box.env["GROUNDWIRE_LOG_LEVEL"] = "debug"
        box.host = box.attach()
        yield box
        server.kill()


@pytest.mark.parametrize("flags", [[], ["--no-daemon"]], ids=["relay", "no daemon"])
def test_logging_never_reaches_stdout(box, flags, capfd):
    host = box.attach(*flags) if flags else box.host
    host.ask("clause_get", id=AT, **MAIN)
    host.request("ping")  # The host has failed by now on any line that is not JSON-RPC.
    logged = capfd.readouterr().err if flags else (box.home / "logs/daemon.log").read_text()
    assert "cache not written" in logged


def test_every_listed_name_suits_every_host(box):
    server, names = box.host.greeting["serverInfo"]["name"], box.host.tools()
    assert {"clause_get", "taujs_doctor", "tcg_type", "floor"} < set(names)
    assert [name for name in names if not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name)] == []
    assert max(len(f"mcp__{server}__{name}") for name in names) < 60


def test_a_long_clause_comes_in_pages_that_fit(box):
    lines = [f"Let _x_ be the result of step s{number}." for number in range(3000)]
    long = document({"title": "Long"}, clause("sec-long", "Long", steps(*lines)))
    write(box.vendor, {"ecma262-es2016/spec.html": long})
    pages, cursor = [], {}
    while cursor is not None:
        arguments = {"id": "sec-long", "edition": "es2016", **cursor}
        result = box.host.request("tools/call", name="clause_get", arguments=arguments)
        pages.append(result["content"][0]["text"])
        following = result["structuredContent"].get("next_cursor")
        cursor = following and {"cursor": following}
    assert max(len(page.encode()) for page in pages) <= 32_000
    assert re.findall(r"step s(\d+)", "".join(pages)) == [str(number) for number in range(3000)]


def test_references_in_a_cold_monorepo_are_complete_both_times(box):
    root, users = box.folder / "monorepo", [f"user{number}" for number in range(4)]
    config = tsconfig({"composite": True, "lib": ["es5"]}, references=[{"path": "../base"}])
    files = {
        "tsconfig.json": json.dumps({"files": [], "references": [{"path": u} for u in users]}),
        "base/tsconfig.json": tsconfig({"composite": True, "lib": ["es5"]}),
        "base/src/a.ts": "export const shared = 1;\n",
    }
    for user in users:
        files[f"{user}/tsconfig.json"] = config
        files[f"{user}/src/a.ts"] = 'import * as base from "../../base/src/a";\nbase.shared;\n'
    write(root, files)
    link_compiler(root, "7")
    host, arguments = box.attach(root=root), {"file": "base/src/a.ts", "symbol": "shared"}
    calls = [host.send("tools/call", name="tcg_references", arguments=arguments) for _ in "12"]
    for answer in (host.response(call)["result"]["structuredContent"] for call in calls):
        assert answer["complete"]
        assert [use["file"] for use in answer["references"]] == [f"{u}/src/a.ts" for u in users]


@pytest.mark.parametrize("gap", [False, True], ids=["at once", "after a gap"])
def test_a_dev_servers_folder_is_followed_after_it_is_made_again(box, gap):
    root = box.folder / f"app-{gap}"
    DevServer(root).start().kill()
    host = box.attach(root=root)
    host.ask("taujs_list_routes")
    shutil.rmtree(root / "node_modules")
    if gap:
        assert host.ask("taujs_list_routes")["freshness"][0]["state"] == "stale"
    server = DevServer(root, routes=[route("/new")]).start()
    try:
        assert [row["path"] for row in host.ask("taujs_list_routes")["routes"]["items"]] == ["/new"]
        arguments = {"since": host.ask("changes")["clock"], "wait_ms": 60_000}
        waiting = host.send("tools/call", name="changes", arguments=arguments)
        server.fail("later", []).flush()
        assert "later" in json.dumps(
            host.response(waiting)["result"]["structuredContent"]["events"]
        )
    finally:
        server.kill()


def test_installed_packages_take_no_watches(box):
    daemon = daemon_of(box)
    if not hasattr(daemon, "rlimit"):
        pytest.skip("only Linux has a watch for each directory")
    for number in range(5000):
        (box.project / f"node_modules/package{number // 10}/lib{number}").mkdir(parents=True)
    box.host.ask("specmap_write")
    assert unsound(box.host) == {}
    counts = set()

    def has_settled():
        # The kernel's own count, which would show a recursive watch.
        counts.add(count := inotify_watches(daemon))
        return count >= box.status()["watches"] > 0

    eventually(has_settled)
    assert max(counts) < 100


def test_with_no_watcher_answers_stay_fresh_and_status_says_why(sandbox):
    write(sandbox.vendor, {"ecma262-main/spec.html": language(method("at"))})
    exhausted = (
        "import watchfiles\n"
        "def awatch(*_, **__): raise OSError('OS file watch limit reached')\n"
        "watchfiles.awatch = awatch"
    )
    with serving(sandbox, exhausted):
        host = sandbox.attach()
        for number in range(20):
            text = language(method("at", f"Return n{number}."))
            write(sandbox.vendor, {"ecma262-main/spec.html": text})
            assert f"n{number}." in json.dumps(host.ask("clause_get", id=AT, **MAIN))
        (problem,) = eventually(lambda: sandbox.status()["problems"])
        assert "watch limit reached" in problem
        assert "max_user_watches" in problem


def test_abandoned_relays_share_one_compiler_which_is_released_when_idle(sandbox, server):
    # The signal stands for a quarter of an hour, and the next call is the last before it.
    hurry = (
        "import signal, groundwire.stores.typescript.supervisor as supervisor\n"
        "signal.signal(signal.SIGUSR1, lambda *_: setattr(supervisor, 'IDLE_SECONDS', 0.5))"
    )
    with serving(sandbox, hurry) as daemon:
        hosts = [sandbox.attach() for _ in range(10)]
        for host in hosts:
            host.ask("tcg_validate", file=CELL)
        assert len(compilers_of(daemon)) == 1
        daemon.send_signal(signal.SIGUSR1)
        (sandbox.project / CELL).write_text("export {};\n")
        hosts[0].ask("tcg_validate", file=CELL)
        eventually(lambda: not daemon.children())
        assert len(sandbox.status()["hosts"]) == 10
        hosts[1].ask("tcg_validate", file=CELL)


def inotify_watches(process):
    count = 0
    for path in Path(f"/proc/{process.pid}/fdinfo").iterdir():
        with contextlib.suppress(FileNotFoundError):
            count += path.read_text().count("inotify wd:")
    return count
