"""What a daemon holds while hosts and projects come and go."""

import contextlib
import os
import resource
import select
import shutil
import subprocess

import psutil
import pytest
from faults.world import CELL, PROJECT, compilers_of, daemon_of, logged_tracebacks, serving, unsound
from support import eventually, write
from support.host import GROUNDWIRE
from support.taujs import DevServer
from support.toolchain import link_compiler


def work_in(sandbox, root):
    """A host that has used every store of a new project."""
    write(root, PROJECT)
    link_compiler(root, "7")
    DevServer(root).start().kill()
    host = sandbox.attach(root=root)
    for tool in ("taujs_overview", "tcg_diagnostics", "conform_check", "changes"):
        host.ask(tool)
    return host


def test_deleted_worktrees_leave_nothing_behind(sandbox):
    sandbox.attach().ask("changes")
    daemon = daemon_of(sandbox)
    for name in ("one", "two"):
        work_in(sandbox, sandbox.folder / name).close()
    assert len(compilers_of(daemon)) == 2
    shutil.rmtree(sandbox.folder / "one")
    # This one's last compiler never starts, as its folder has gone.
    last = sandbox.attach(root=sandbox.folder / "two")
    shutil.rmtree(sandbox.folder / "two")
    for compiler in compilers_of(daemon):
        with contextlib.suppress(psutil.NoSuchProcess):
            compiler.kill()
    last.refused("tcg_diagnostics")
    last.close()
    eventually(lambda: not daemon.children() and not sandbox.status()["sources"])
    eventually(lambda: not [file for file in daemon.open_files() if "/history/" in file.path])
    assert logged_tracebacks(sandbox) == ""


def test_a_project_left_for_long_is_let_go_and_its_old_clock_says_so(sandbox):
    with serving(
        sandbox, "import groundwire.daemon.server.retention as r; r.IDLE_SECONDS = 0"
    ) as daemon:
        host = work_in(sandbox, sandbox.project)
        clock = host.ask("changes")["clock"]
        host.close()
        eventually(lambda: not daemon.children())
        host = sandbox.attach()
        again = host.ask("changes", since=clock)
        assert again["fresh_instance"]
        assert not host.ask("changes", since=again["clock"])["fresh_instance"]
        assert host.ask("tcg_diagnostics", since=clock)["fresh_instance"]


def test_a_project_deleted_and_made_again_under_its_host_is_read_afresh(sandbox):
    host = work_in(sandbox, sandbox.project)
    shutil.rmtree(sandbox.project)
    for tool in ("tcg_diagnostics", "conform_check", "taujs_list_routes"):
        answer = host.call(tool)
        assert "reason" in answer or answer["freshness"][0]["state"] == "stale"
    write(sandbox.project, PROJECT | {CELL: "export const total: string = 1 as any as 1;\n"})
    link_compiler(sandbox.project, "7")
    assert [error["code"] for error in host.call("tcg_diagnostics")["diagnostics"]] == [2322]
    assert host.refused("conform_check")["new"]
    assert logged_tracebacks(sandbox) == ""


def test_a_bug_in_following_one_toolset_spares_the_others(sandbox, server):
    bug = "import groundwire.stores.specs.editions.library as m; m.Library.sources = None"
    with serving(sandbox, bug):
        host = sandbox.attach()
        assert "That is a bug" in host.ask("changes")["not_covered"]["specs"]
        host.ask("specmap_write")
        assert unsound(host) == {}


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux shows another process's limits")
def test_a_daemon_takes_neither_descriptors_nor_a_low_limit_from_its_host(sandbox):
    reading, leaked = os.pipe()
    argv = ["sh", "-c", 'ulimit -S -n 256; exec "$0" mcp', GROUNDWIRE]
    ping = b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n'
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "pass_fds": [leaked]}
    with subprocess.Popen(argv, env=sandbox.env, cwd=sandbox.project, **streams) as relay:
        os.close(leaked)
        relay.stdin.write(ping)
        relay.stdin.flush()
        assert b"result" in relay.stdout.readline()
    assert select.select([reading], [], [], 0)[0], "the pipe is still open"
    os.close(reading)
    assert daemon_of(sandbox).rlimit(resource.RLIMIT_NOFILE)[0] > 256
