import os
import subprocess
import sys

import anyio
import pytest
from groundwire.stores.base.children import run
from groundwire.stores.base.git import git
from groundwire.stores.base.refusal import Refusal
from groundwire.stores.base.worker import Worker
from groundwire.watchers.footprint import read_file
from support import eventually, is_gone

ENV = {"PATH": os.environ["PATH"]}


async def sh(folder, script, **options):
    return await run(["sh", "-c", script], cwd=folder, env=ENV, **{"timeout": 60, **options})


async def test_both_outputs_and_the_exit_code_come_back(tmp_path):
    finished = await sh(tmp_path, "cat; echo oops >&2; exit 3", stdin=b"given")
    assert (finished.stdout, finished.stderr, finished.code) == (b"given", b"oops\n", 3)


async def test_a_child_has_no_stdin(tmp_path):
    assert (await sh(tmp_path, "cat")).ok


async def test_long_output_is_cut_and_says_so(tmp_path):
    finished = await sh(tmp_path, "head -c 300000 /dev/zero", keep=10)
    assert (len(finished.stdout), finished.cut, finished.ok) == (10, True, True)


async def test_a_time_limit_ends_descendants_that_ignore_sigterm(tmp_path):
    finished = await sh(tmp_path, "trap '' TERM; sleep 100 & echo $!; wait", timeout=1)
    assert finished.timed_out
    eventually(lambda: is_gone(int(finished.stdout)))


async def test_cancelling_ends_the_child(tmp_path):
    said = []
    with anyio.CancelScope() as scope:

        def heard(chunk):
            said.append(int(chunk))
            scope.cancel()

        await sh(tmp_path, "echo $$ >&2; exec sleep 100", on_stderr=heard)
    assert is_gone(said[0])


def test_children_do_not_outlive_a_killed_parent(tmp_path):
    script = """
import anyio, pathlib
from groundwire.stores.base.children import run
async def main():
    await run(["sh", "-c", "trap '' TERM; sleep 100 & echo $$ $! >&2; wait"], env=None, timeout=99,
              cwd=pathlib.Path("/"), on_stderr=lambda said: print(said.decode(), flush=True))
anyio.run(main, backend="trio")
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        pids = [int(pid) for pid in parent.stdout.readline().split()]
        assert len(pids) == 2
        parent.kill()
    eventually(lambda: all(map(is_gone, pids)))


async def test_a_missing_program_is_named(tmp_path):
    with pytest.raises(Refusal, match="`no-such-program` was not found"):
        await run(["no-such-program"], cwd=tmp_path, env=ENV, timeout=5)


async def test_git_ignores_a_repository_named_by_the_environment(tmp_path):
    await git("init", "-q", "other", cwd=tmp_path, env=ENV)
    env = {**ENV, "GIT_DIR": str(tmp_path / "other/.git")}
    with pytest.raises(Refusal, match="not a git repository"):
        await git("rev-parse", "--git-dir", cwd=tmp_path, env=env)


async def test_a_worker_gives_its_result_its_error_or_its_death(tmp_path):
    worker = Worker(tmp_path)
    assert await worker.run(os.getpid) != os.getpid()
    with pytest.raises(FileNotFoundError):
        await worker.run(read_file, tmp_path / "absent")
    with pytest.raises(Refusal, match="exit code 9"):
        await worker.run(os._exit, 9)
