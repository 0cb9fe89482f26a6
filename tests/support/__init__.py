"""What the tests share: sandboxes, a host that speaks real stdio, and real repositories."""

import shutil
import subprocess
import time
from pathlib import Path

import psutil

CHECKOUT = Path(__file__).resolve().parents[2]
SHARED = CHECKOUT.parent / "shared"


def write(root, files):
    """Write `{relative path: text or bytes}` under `root`."""
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def copy_installation(folder):
    """Another build of groundwire, which has a daemon of its own. Gives the variables to run it."""
    for layer in ("daemon", "tools", "stores", "watchers"):
        shutil.copytree(CHECKOUT / layer, folder / "groundwire" / layer)
    return {"PYTHONPATH": str(folder)}


def git(repository, *arguments):
    identity = ["-c", "user.name=Tests", "-c", "user.email=tests@example.invalid"]
    plain = ["-c", "commit.gpgsign=false", "-c", "init.defaultBranch=main"]
    argv = ["git", *identity, *plain, *map(str, arguments)]
    return subprocess.run(
        argv, cwd=repository, check=True, capture_output=True, text=True
    ).stdout.strip()


def is_gone(pid):
    """Whether a process has ended. In a container, nothing may be there to reap it."""
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def eventually(condition, seconds=30):
    """Wait for something that happens in the background, and give the condition's value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.02)
    return value
