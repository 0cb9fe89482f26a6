"""Where the daemon's files are. The relay imports this, so it imports only what is built in."""

import os
import sys
import zlib

from . import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


def absolute(path: str, env: "Mapping[str, str]", cwd: str) -> str:
    """A path as a client means it, with its symlinks resolved."""
    return os.path.realpath(os.path.join(cwd, expand_home(path, env)))


def expand_home(path: str, env: "Mapping[str, str]") -> str:
    """Hosts start us with no shell, so `~` arrives unexpanded."""
    if path == "~" or path.startswith("~/"):
        return (env.get("HOME") or os.path.expanduser("~")) + path[1:]
    return path


def home_of(env: "Mapping[str, str]", cwd: str) -> str:
    return absolute(env.get("GROUNDWIRE_HOME") or "~/.groundwire", env, cwd)


def log_file(home: str) -> str:
    return os.path.join(home, "logs", "daemon.log")


def run_folders(home: str) -> list[str]:
    """The folder of every build that has, or lately had, a daemon."""
    try:
        return sorted(item.path for item in os.scandir(os.path.join(home, "run")) if item.is_dir())
    except OSError:
        return []


def run_folder(home: str) -> str:
    """This build's folder, which holds its daemon's socket and is itself that daemon's lock."""
    return os.path.join(home, "run", build())


def build() -> str:
    """Names this installation as it now stands, so that no relay meets another's daemon."""
    top = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    is_editable = not os.path.dirname(top).endswith("-packages")
    written = _sum_of_mtimes(top) if is_editable else _installed_at()
    where = zlib.crc32(os.fsencode(f"{sys.prefix}:{top}"))
    return f"{VERSION}-{where:08x}{zlib.crc32(b'%d' % written):08x}"


def was_upgraded() -> bool:
    """Whether the installation was replaced under this process, which would now mix two versions:
    the modules that it has loaded, and those that it or its workers load from here on."""
    return _installed_at() != _LOADED


def _installed_at() -> int:
    """An installer writes every file anew, so one of them speaks for all."""
    try:
        return os.stat(__file__).st_mtime_ns
    except OSError:
        return 0


_LOADED = _installed_at()


def _sum_of_mtimes(top: str) -> int:
    folders = [os.path.join(top, name) for name in ("daemon", "stores", "tools", "watchers")]
    written = 0
    for folder in folders:  # It grows as the loop goes.
        for entry in os.scandir(folder):
            if entry.name.endswith((".py", ".mjs")):
                written += entry.stat().st_mtime_ns
            elif entry.name != "__pycache__" and entry.is_dir():
                folders.append(entry.path)
    return written
