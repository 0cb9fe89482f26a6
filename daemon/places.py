"""Where the daemon's files are. The relay imports this, so it imports only `os`."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


def absolute(path: str, env: "Mapping[str, str]", cwd: str) -> str:
    """A path as a client means it. Hosts start us with no shell, so `~` arrives unexpanded."""
    if path == "~" or path.startswith("~/"):
        path = (env.get("HOME") or os.path.expanduser("~")) + path[1:]
    return os.path.realpath(os.path.join(cwd, path))


def home_of(env: "Mapping[str, str]", cwd: str) -> str:
    return absolute(env.get("GROUNDWIRE_HOME") or "~/.groundwire", env, cwd)
