"""Inspecting and stopping the daemons of a home, whatever their build. This starts none."""

import contextlib
import os
import socket

import msgspec
import psutil

from ..paths import run_folder, run_folders
from ..relay.launch import PID, dial
from ..server.status import Report

_PATIENCE_SECONDS = 15


class Running(msgspec.Struct, frozen=True):
    folder: str
    report: Report | None
    """None where the daemon does not answer."""


def running(home: str) -> list[Running]:
    """This build's daemon comes first."""
    ours = run_folder(home)
    found: list[Running] = []
    for folder in sorted(run_folders(home), key=lambda folder: folder != ours):
        if connection := dial(folder):
            with socket.socket(fileno=connection.detach()) as link, link.makefile("rb") as lines:
                link.settimeout(_PATIENCE_SECONDS)
                try:
                    link.sendall(b"status\n")
                    if line := lines.readline():
                        found.append(Running(folder, msgspec.json.decode(line, type=Report)))
                except (TimeoutError, msgspec.DecodeError):
                    found.append(Running(folder, None))
                except ConnectionError:
                    continue  # It was on its way out.
    return found


def stop(daemon: Running) -> list[int]:
    """End a daemon, by force if it will not go, and give the ids of what was ended."""
    stopped: list[int] = []
    for pid in [daemon.report.pid] if daemon.report else _holders(daemon.folder):
        with contextlib.suppress(psutil.NoSuchProcess):
            stopped.append(pid)
            process = psutil.Process(pid)
            process.terminate()
            if not _ends(process):
                process.kill()
                _ends(process)
    return stopped


def _ends(process: psutil.Process) -> bool:
    # In a container with no init, nothing reaps a daemon, and it stays a zombie.
    for _ in range(500):
        with contextlib.suppress(psutil.TimeoutExpired):
            process.wait(0.01)
            return True
        if process.status() == psutil.STATUS_ZOMBIE:
            return True
    return False


def _holders(folder: str) -> list[int]:
    """The daemon of a run folder, found without its help. A younger process reused the id."""
    try:
        with open(f"{folder}/{PID}", encoding="ascii") as file:
            pid = int(file.read())
        return [pid] if psutil.Process(pid).create_time() <= os.path.getmtime(file.name) + 2 else []
    except (OSError, ValueError, psutil.Error):
        return []
