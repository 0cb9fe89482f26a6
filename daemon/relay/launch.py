"""Reaching the daemon, and starting it when none runs. The relay imports this.

Whoever takes the lock on the build's run folder binds the socket, and hands both to the daemon
that it starts. So of many relays exactly one starts a daemon, the others can connect at once,
and a socket left by a dead daemon is removed only by someone who holds the lock.
"""

import _socket  # `socket` would add a third to the time that a relay takes to attach.
import os
import sys
import time

from ..paths import log_file, run_folder

SOCKET = "socket"
PID = "pid"
_DAEMON = "groundwire.daemon.server.start"
_PATIENCE_SECONDS = 20

Socket = _socket.socket


def dial(folder: str) -> Socket | None:
    """A connection to the daemon of a run folder, if one is listening."""
    connection = Socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        with _Inside(folder):
            connection.connect(SOCKET)
    except (FileNotFoundError, ConnectionError):
        connection.close()
        return None
    return connection


def claim(folder: str) -> tuple[int, int] | None:
    """The descriptors of the folder's lock and of its listening socket, unless it is taken."""
    import fcntl

    home = os.path.dirname(os.path.dirname(folder))
    for private in (home, os.path.dirname(folder), folder):
        os.makedirs(private, 0o700, exist_ok=True)
    try:
        lock = os.open(folder, os.O_RDONLY)
    except FileNotFoundError:  # A daemon removed it on its way out.
        return None
    listener = Socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        os.fchmod(lock, 0o700)
        with _Inside(folder):
            if not os.path.samestat(os.fstat(lock), os.stat(".")):
                raise FileNotFoundError(folder)
            if os.path.lexists(SOCKET):
                os.unlink(SOCKET)
            listener.bind(SOCKET)
        listener.listen(1024)
    except OSError as error:
        listener.close()
        os.close(lock)
        if isinstance(error, BlockingIOError | FileNotFoundError):
            return None
        raise
    return lock, listener.detach()


def connect(home: str) -> Socket:
    """A connection to this build's daemon, which may still be starting."""
    folder = run_folder(home)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while (connection := dial(folder)) is None:
        if claimed := claim(folder):
            # Connect first, so that a daemon that dies at once shows as a closed connection.
            connection = dial(folder)
            _start(home, folder, claimed)
            if connection:
                break
        if time.monotonic() > deadline:
            raise TimeoutError(f"a daemon holds {folder} but does not answer")
        time.sleep(0.005)
    return connection


def _start(home: str, folder: str, descriptors: tuple[int, int]) -> None:
    """Start a daemon in a session of its own that is nobody's child: hosts end whole trees."""
    middle = os.fork()
    if middle == 0:
        try:
            os.setsid()
            if os.fork() == 0:
                _become_daemon(home, folder, descriptors)
        finally:
            os._exit(0)
    os.waitpid(middle, 0)
    for descriptor in descriptors:
        os.close(descriptor)


def _become_daemon(home: str, folder: str, descriptors: tuple[int, int]) -> None:
    os.chdir(home)
    nowhere = os.open(os.devnull, os.O_RDWR)
    try:
        os.makedirs(os.path.dirname(log_file(home)), 0o700, exist_ok=True)
        errors = os.open(log_file(home), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    except OSError:  # A full disk costs the log, not the daemon.
        errors = nowhere
    for source, target in ((nowhere, 0), (nowhere, 1), (errors, 2)):
        os.dup2(source, target)
    # A pipe or a lock that the host left open would be held for as long as the daemon lives.
    for descriptor in map(int, os.listdir("/dev/fd")):
        if descriptor > 2 and descriptor not in descriptors:
            os.closerange(descriptor, descriptor + 1)
    for descriptor in descriptors:
        os.set_inheritable(descriptor, True)
    argv = [sys.executable, "-P", "-m", _DAEMON, folder, *map(str, descriptors)]
    os.execve(sys.executable, argv, {**os.environ, "GROUNDWIRE_HOME": home})


class _Inside:
    """Works from within a folder, because a socket's path may have only about 100 bytes."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def __enter__(self) -> None:
        self._before = working_directory()
        os.chdir(self._folder)

    def __exit__(self, *_: object) -> None:
        os.chdir(self._before if os.access(self._before, os.X_OK) else "/")


def working_directory() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        return "/"
