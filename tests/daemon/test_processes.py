"""The relay and the daemon, as processes."""

import json
import os
import shutil
import signal
import socket
import stat
import subprocess
import sys

import anyio
import psutil
import pytest
from groundwire.daemon.paths import run_folder
from groundwire.daemon.relay import launch
from groundwire.daemon.server import process
from support import copy_installation, eventually, is_gone, write
from support.host import GROUNDWIRE, LEGACY, Host, Sandbox


def instance(host):
    return host.ask("changes")["clock"].partition(":")[0]


def test_with_no_daemon_status_fails_and_starts_nothing(sandbox):
    done = sandbox.run("status", "--json")
    assert (done.returncode, json.loads(done.stdout)["pid"]) == (1, None)
    assert sandbox.run("stop").returncode == 0
    assert not sandbox.home.exists()


def test_eight_relays_get_one_daemon_whatever_a_dead_one_left(tmp_path):
    with Sandbox(tmp_path / ("long" * 40)) as sandbox:
        sandbox.env["TMPDIR"] = str(sandbox.folder)
        for removed in (None, "pid", "socket"):
            hosts = [sandbox.attach(protocol=None) for _ in range(8)]
            assert len({instance(host.start(LEGACY)) for host in hosts}) == 1
            report = sandbox.status()
            assert (len(report["hosts"]), report["other_builds"]) == (8, [])
            (folder,) = (sandbox.home / "run").iterdir()
            assert stat.S_IMODE(folder.stat().st_mode) == 0o700
            assert os.getsid(report["pid"]) != os.getsid(0)
            os.kill(report["pid"], signal.SIGKILL)
            eventually(lambda pid=report["pid"]: is_gone(pid))
            if removed:
                (folder / removed).unlink()


def test_a_host_outlives_the_daemon(sandbox):
    host = sandbox.attach()
    clock = host.ask("changes")["clock"]
    waiting = host.send("tools/call", name="changes", arguments={"wait_ms": 60_000})
    host.request("ping")
    os.kill(sandbox.status()["pid"], signal.SIGKILL)
    assert "not repeated" in host.response(waiting)["error"]["message"]
    assert host.ask("changes", since=clock)["fresh_instance"]

    # A call that a dying daemon never read is not lost with it.
    pid = sandbox.status()["pid"]
    os.kill(pid, signal.SIGKILL)
    assert host.ask("changes")["events"] == []
    assert host.unclaimed == []
    assert sandbox.status()["pid"] != pid


def test_a_daemon_that_dies_before_it_listens_costs_no_call(sandbox):
    lock, listener = launch.claim(run_folder(str(sandbox.home)))
    with socket.socket(fileno=listener) as dying:
        host = sandbox.attach(protocol=None)
        sent = [host.send("ping") for _ in range(3)]
        connection, _ = dying.accept()
    with connection, connection.makefile("rb") as lines:
        assert [b"ping" in lines.readline() for _ in range(4)] == [False, True, True, True]
        os.close(lock)
    assert [host.response(request)["result"] for request in sent] == [{}, {}, {}]


def test_a_daemon_that_cannot_start_is_an_error_and_no_loop(sandbox):
    write(sandbox.folder, {"broken/trio.py": "raise ImportError('a broken installation')"})
    host = sandbox.attach(env={"PYTHONPATH": str(sandbox.folder / "broken")}, protocol=None)
    assert "groundwire logs" in host.response(host.send("ping"))["error"]["message"]
    assert 1 <= sandbox.run("logs").stdout.count("ImportError: a broken") <= 4


def test_a_daemon_whose_home_is_deleted_makes_way(sandbox):
    first = sandbox.attach()
    pid = sandbox.status()["pid"]
    shutil.rmtree(sandbox.home)
    eventually(lambda: is_gone(pid))
    assert instance(first) == instance(sandbox.attach())


def test_another_build_gets_its_own_daemon_and_stop_ends_both(sandbox):
    env = copy_installation(sandbox.folder / "other")
    ours, theirs = sandbox.attach(), sandbox.attach(env=env)
    assert instance(ours) != instance(theirs)
    report = sandbox.status()
    pids = [report["pid"], report["other_builds"][0]["pid"]]
    assert sandbox.run("stop").stdout.count("Stopped") == 2
    assert all(map(is_gone, pids))
    assert list((sandbox.home / "run").iterdir()) == []


def test_hosts_are_moved_over_after_an_upgrade_in_place(sandbox):
    installed = sandbox.folder / "installed"
    host = sandbox.attach(env=copy_installation(installed))
    before, pid = instance(host), sandbox.status()["pid"]
    waiting = host.send("tools/call", name="changes", arguments={"wait_ms": 60_000})
    host.request("ping")
    (installed / "groundwire/daemon/paths.py").touch()
    assert host.refused("changes")["reason"] == "upgraded"
    host.notify("notifications/cancelled", requestId=waiting)
    eventually(lambda: is_gone(pid))
    assert instance(host) != before


def test_a_frozen_daemon_is_an_error_that_names_the_cause(sandbox):
    impatient = (
        "from groundwire.daemon.relay import stdio as s; s._SILENCE_SECONDS = 5; s.relay({})"
    )
    sandbox.attach()
    pid = sandbox.status()["pid"]
    host = Host([sys.executable, "-P", "-c", impatient], sandbox.env, sandbox.project).start(LEGACY)
    os.kill(pid, signal.SIGSTOP)
    try:
        sent = host.send("ping")
        host.process.stdin.close()
        assert "frozen" in host.response(sent)["error"]["message"]
        assert host.process.wait(30) == 0
    finally:
        os.kill(pid, signal.SIGCONT)
        host.close()


def test_a_call_is_dropped_once_its_host_is_gone(sandbox):
    pipe = subprocess.PIPE
    hello = {
        "protocolVersion": LEGACY,
        "capabilities": {},
        "clientInfo": {"name": "", "version": ""},
    }
    waiting = {"name": "changes", "arguments": {"wait_ms": 600_000}}
    with subprocess.Popen([GROUNDWIRE, "mcp"], env=sandbox.env, stdin=pipe, stdout=pipe) as relay:
        for at, (method, params) in enumerate([("initialize", hello), ("tools/call", waiting)]):
            frame = {"jsonrpc": "2.0", "id": at, "method": method, "params": params}
            relay.stdin.write(json.dumps(frame).encode() + b"\n")
        relay.stdin.close()
        assert b"result" in relay.stdout.readline()
        relay.stdout.close()
        assert relay.wait(30) == 0
    eventually(lambda: sandbox.status()["hosts"] == [])


def test_a_stray_file_among_the_run_folders_is_ignored(sandbox):
    sandbox.attach()
    write(sandbox.home, {"run/.DS_Store": "x"})
    assert sandbox.status()["running"]


def test_a_root_that_is_a_link_is_followed_and_one_that_is_gone_is_named(sandbox):
    link = sandbox.folder / "current"
    write(sandbox.folder, {"one/package.json": "{}", "two/tsconfig.json": "{}"})
    link.symlink_to("one")
    host = sandbox.attach(root=link)
    clock = host.ask("changes")["clock"]
    link.unlink()
    link.symlink_to("two")
    assert host.ask("changes", since=clock)["fresh_instance"]
    host.notification("notifications/tools/list_changed")
    assert "tcg_diagnostics" in host.tools()
    (sandbox.folder / "two").rename(sandbox.folder / "three")
    assert host.refused("tcg_diagnostics")["reason"] == "root_gone"


def test_serve_takes_over_from_a_hosts_daemon_but_not_from_another_serve(sandbox):
    host = sandbox.attach()
    argv = [GROUNDWIRE, "serve", "--root", sandbox.project]
    with subprocess.Popen(argv, env=sandbox.env, stderr=subprocess.DEVNULL) as served:
        try:
            eventually(lambda: sandbox.status()["pid"] == served.pid)
            assert host.ask("changes")["events"] == []
            assert "already running" in sandbox.run("serve").stderr
        finally:
            served.terminate()
    assert served.returncode == 0
    assert "stopped" in sandbox.run("logs").stdout


async def test_an_unwanted_daemon_exits(inline, monkeypatch):
    monkeypatch.setattr(process, "IDLE_SECONDS", 0)
    folder = inline.sandbox.home / "run" / "build"
    lock, listener = launch.claim(str(folder))
    with anyio.fail_after(30):
        await process.Daemon(inline.runtime, str(folder), on_demand=True).serve(listener, [])
    os.close(lock)
    assert not folder.exists()


@pytest.mark.parametrize("flags", [["--no-daemon"], []], ids=["asked", "unusable home"])
def test_serving_without_a_daemon(sandbox, flags):
    if not flags:
        sandbox.home.write_text("a file, where a folder should be")
    host = sandbox.attach(*flags)
    assert host.ask("changes")["events"] == []
    host.close()
    assert host.process.returncode == 0
    assert not (sandbox.home / "run").exists()


def test_the_daemon_never_imports_from_the_project_or_keeps_the_environment(sandbox):
    (sandbox.project / "msgspec.py").write_text("raise SystemExit('imported from the project')")
    env = {**sandbox.env, "SOME_TOKEN": "hunter2-secret", "GROUNDWIRE_LOG_LEVEL": "debug"}
    host = Host([sys.executable, "-P", "-m", "groundwire.daemon", "mcp"], env, sandbox.project)
    try:
        host.start(LEGACY).refused("clause_get", id="sec-anything")
    finally:
        host.close()
    assert psutil.Process(sandbox.status()["pid"]).cwd() == str(sandbox.home)
    kept = b"".join(path.read_bytes() for path in sandbox.home.rglob("*") if path.is_file())
    assert b"attached" in kept
    assert b"hunter2" not in kept
