"""A home that is full, read-only or damaged costs speed and history, and never a right answer."""

import json
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from faults.world import AT, CELL, MAIN, PROJECT, daemon_of, logged_tracebacks, unsound
from support import eventually, is_gone, write
from support.host import GROUNDWIRE, LEGACY, Host
from support.upstream import language, method


class Volume:
    """A small file system over a folder, in a mount namespace that only our own commands enter."""

    def __init__(self, sandbox, folder):
        self._sandbox, self._folder, self._hosts = sandbox, folder, []
        folder.mkdir(exist_ok=True)
        script = 'mount -t tmpfs -o size=4m tmpfs "$0" && echo mounted && read _'
        argv = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, folder]
        if not (shutil.which("unshare") and shutil.which("nsenter")):
            pytest.skip("mounting a private file system takes unshare and nsenter")
        self._holder = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        if self._holder.stdout.readline() != b"mounted\n":
            self._holder.communicate()
            pytest.skip("a private file system cannot be mounted here")
        pid = self._holder.pid
        self._enter = ["nsenter", f"--target={pid}", "--user", "--mount", "--preserve-credentials"]
        self.path = Path(f"/proc/{pid}/root{folder}")
        """The folder as the namespace sees it."""

    def attach(self):
        argv = [*self._enter, GROUNDWIRE, "mcp", "--root", self._sandbox.project]
        self._hosts.append(Host(argv, self._sandbox.env, self._sandbox.folder))
        return self._hosts[-1].start(LEGACY)

    def run(self, *argv):
        argv, env = [*self._enter, *argv], self._sandbox.env
        return subprocess.run(argv, env=env, check=True, capture_output=True, text=True).stdout

    def fill(self):
        with pytest.raises(OSError, match="No space"):
            (self.path / "ballast").write_bytes(bytes(4 * 1024 * 1024 + 1))

    def free(self):
        (self.path / "ballast").unlink()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for host in self._hosts:
            host.close()
        self.run(GROUNDWIRE, "stop")
        self._holder.communicate()


@pytest.fixture
def small_home(sandbox, server):
    """The home is the volume. The vendor folder stays on the real disk."""
    sandbox.vendor = sandbox.vendor.rename(sandbox.folder / "vendor")
    sandbox.env["GROUNDWIRE_VENDOR"] = str(sandbox.vendor)
    assert sandbox.run("ts", "specmap").returncode == 0
    with Volume(sandbox, sandbox.home) as volume:
        yield volume


def is_stored(host, request):
    return host.ask("taujs_get_episode", requestId=request)["stored"]


def assert_saves_are_seen(sandbox, host):
    text = language(method("join"), method("at", "Return ? ToNumber(*42*)."))
    write(sandbox.vendor, {"ecma262-main/spec.html": text})
    assert "*42*" in json.dumps(host.ask("clause_get", id=AT, **MAIN))


def test_a_full_home_still_answers_and_stores_again_once_there_is_room(sandbox, server, small_home):
    small_home.fill()
    host = small_home.attach()
    # The index of test262 is the one thing that cannot do without a disk.
    refused = {tool: answer["reason"] for tool, answer in unsound(host).items()}
    assert refused == {"test262_search": "index_unwritable"}
    assert_saves_are_seen(sandbox, host)
    assert not is_stored(host, "first")
    assert "cannot be written" in small_home.run(GROUNDWIRE, "status", "--json")

    small_home.free()
    eventually(lambda: is_stored(host, "first"))
    assert unsound(host) == {}
    small_home.fill()
    for number in range(100):
        server.request(f"r{number}")
    server.flush()
    assert (is_stored(host, "first"), is_stored(host, "r99")) == (True, False)


def test_a_read_only_home_answers_all_from_the_relays_own_process(sandbox, small_home):
    small_home.run("mount", "-o", "remount,bind,ro", sandbox.home)
    host = small_home.attach()
    assert unsound(host) == {}
    assert_saves_are_seen(sandbox, host)
    assert not is_stored(host, "first")


def test_a_write_to_a_full_project_is_refused_and_keeps_the_old_file(sandbox, server):
    original = sandbox.project.rename(sandbox.folder / "original")
    with Volume(sandbox, sandbox.project) as volume:
        shutil.copytree(original, volume.path, symlinks=True, dirs_exist_ok=True)
        host = volume.attach()
        for tool in ("specmap_write", "conform_freeze"):
            host.ask(tool)
        write(volume.path, {CELL: f"\n{PROJECT[CELL]}let loose: any;\n"})
        volume.fill()
        before = {path: path.is_file() and path.read_bytes() for path in volume.path.iterdir()}
        for tool in ("specmap_write", "conform_freeze"):
            assert "No space left" in host.refused(tool)["message"]
        assert {p: p.is_file() and p.read_bytes() for p in volume.path.iterdir()} == before


def _overwritten_within(data):
    third = len(data) // 3
    return data[:third] + bytes(byte ^ 0x55 for byte in data[third:-third]) + data[-third:]


DAMAGE = {
    "cut short": lambda data: data[: len(data) // 2],
    "overwritten within": _overwritten_within,
    "zeroed": lambda data: bytes(len(data)),
}


def stop(sandbox):
    daemon = daemon_of(sandbox)
    daemon.send_signal(signal.SIGTERM)
    eventually(lambda: is_gone(daemon.pid))


def test_damaged_caches_are_rebuilt_and_damaged_histories_set_aside(sandbox, server):
    host = sandbox.attach()
    host.ask("specmap_write")
    assert unsound(host) == {}
    for name, damage in DAMAGE.items():
        stop(sandbox)
        (history,) = sandbox.home.glob("history/*/history.sqlite3")
        caches = [path for path in sandbox.home.glob("cache/**/*") if path.is_file()]
        assert len(caches) >= 3
        for path in (history, *caches):
            path.write_bytes(damage(path.read_bytes()))
        damaged = history.read_bytes()

        assert unsound(host) == {}, name
        assert is_stored(host, "first")
        assert damaged in [path.read_bytes() for path in history.parent.glob("damaged-*")], name
    assert "set aside" in sandbox.run("status").stdout
    assert logged_tracebacks(sandbox) == ""
