"""`kill -9` at random moments, while the daemon fetches, parses, compiles, records and writes."""

import contextlib
import json
import os
import shutil
import sqlite3
import sys
import time
from collections import Counter

import psutil
import pytest
from faults.world import (
    AT,
    CELL,
    MAIN,
    PROJECT,
    QUESTIONS,
    daemon_of,
    furnish_vendor,
    logged_tracebacks,
    unsound,
)
from support import eventually, git, is_gone, write
from support.discipline import BASELINE
from support.suites import script

VICTIMS = ("daemon", "git", "node", "daemon", "git", "node", "worker")
FETCHED = {"id": "sec-comparestrings", "spec": "402", "edition": "es2026"}
WORK = [
    *((tool, arguments) for tool, arguments, _ in QUESTIONS),
    ("clause_get", FETCHED),
    ("tcg_diagnostics", {}),
    ("conform_freeze", {}),
    ("specmap_write", {}),
]


def make_work(sandbox, chance, turn):
    """Leave something to fetch, to parse and to index, and two project files to rewrite."""
    shutil.rmtree(sandbox.vendor / "ecma402-es2026", ignore_errors=True)
    if chance.random() < 0.5:
        for store in sandbox.vendor.glob(".groundwire/ecma402*/"):
            shutil.rmtree(store)
    if chance.random() < 0.3:
        shutil.rmtree(sandbox.home / "cache", ignore_errors=True)
    if turn % len(VICTIMS) == 0:
        write(sandbox.vendor, {f"test262/test/{turn}.js": script("description: New")})
        git(sandbox.vendor / "test262", "add", "--all")
    (sandbox.project / CELL).write_text("\n" * turn + f"{PROJECT[CELL]}let loose{turn}: any;\n")


def kind_of(process):
    program = os.path.basename(process.cmdline()[0])
    return "worker" if program == os.path.basename(sys.executable) else program


def find(daemon, victim, seconds):
    """One of the daemon's own descendants. Most live for milliseconds, so this does not sleep."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        for child in daemon.children(recursive=True):
            with contextlib.suppress(psutil.Error, IndexError):
                if kind_of(child) == victim:
                    return child
    return None


def kill(daemon, victim):
    """Kill a process, see that it leaves no orphan, and say whether there was one to kill."""
    process = daemon if victim == "daemon" else find(daemon, victim, 1.5)
    try:
        if process is None:
            return False
        process.suspend()  # So that it starts no child between the count and its death.
        family = process.children(recursive=True)
        process.kill()
    except psutil.NoSuchProcess:
        return False
    eventually(lambda: all(is_gone(member.pid) for member in (process, *family)))
    return True


def is_stored(host, request):
    return host.ask("taujs_get_episode", requestId=request)["stored"]


def recorded(host):
    answer = host.ask("taujs_get_recent_episodes", limit=10_000)
    return {row["requestId"] for row in answer["episodes"]["items"]}


async def test_a_killed_git_is_not_taken_to_have_said_no(inline, sandbox):
    furnish_vendor(sandbox.vendor)
    dying = sandbox.folder / "bin/git"
    write(sandbox.folder, {"bin/git": "#!/bin/sh\nkill -9 $$\n"})
    dying.chmod(0o755)
    sandbox.env["PATH"] = f"{dying.parent}{os.pathsep}{sandbox.env['PATH']}"
    assert "signal 9" in (await inline.refused("clause_get", id=AT, **MAIN))["message"]
    dying.unlink()
    assert (await inline.ask("clause_get", id=AT, **MAIN))["freshness"][0]["revision"]


@pytest.mark.timeout(0)
def test_kills_leave_no_hang_orphan_damage_or_loss(
    sandbox, server, small_upstream, chance, pytestconfig
):
    sandbox.online(small_upstream.url)
    host = sandbox.attach()
    for tool in ("conform_freeze", "specmap_write"):
        host.ask(tool)
    assert is_stored(host, "first")
    promised, kills, turn = {"first"}, Counter(), 0
    while kills.total() < pytestconfig.getoption("kills"):
        turn += 1
        victim = VICTIMS[(turn - 1) % len(VICTIMS)]
        daemon = daemon_of(sandbox)
        # The ring turns over, so that only the history has the earlier episodes.
        server.episodes.clear()
        server.request(f"shown-{turn}")
        server.flush()
        assert is_stored(host, f"shown-{turn}")
        promised.add(f"shown-{turn}")
        server.episodes.clear()
        server.request(f"racing-{turn}")
        server.flush()

        make_work(sandbox, chance, turn)
        calls = [
            host.send("tools/call", name=tool, arguments=arguments)
            for tool, arguments in chance.sample(WORK, len(WORK))
        ]
        time.sleep(chance.expovariate(12))
        kills[victim] += kill(daemon, victim)
        for frame in map(host.response, calls):
            assert victim == "daemon" or "result" in frame, frame
            assert "internal_error" not in json.dumps(frame), frame

        for name in (BASELINE, "specmap.json"):
            assert json.loads((sandbox.project / name).read_text())
        assert recorded(host) >= promised
        # A fetch that failed is not repeated for five minutes, except by the command.
        if host.call("clause_get", **FETCHED).get("reason") in ("fetch_failed", "fetching"):
            fetch = sandbox.run("fetch", "402", "--edition", "es2026")
            assert fetch.returncode == 0, fetch.stderr
        assert "Return _y_." in json.dumps(host.ask("clause_get", **FETCHED))
        assert git(sandbox.vendor / "ecma402-es2026", "status", "--porcelain") == ""
        host.ask("specmap_write")
        assert unsound(host) == {}, (turn, victim)

    print(f"kills {dict(kills)}; {len(promised)} episodes shown as stored")
    git(sandbox.vendor / "ecma402-es2026", "fsck", "--strict")
    (history,) = sandbox.home.glob("history/*/*.sqlite3")
    with contextlib.closing(sqlite3.connect(history)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert logged_tracebacks(sandbox) == ""
