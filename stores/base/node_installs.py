"""Finding Node for a desktop host, whose PATH lacks what a shell's profile adds.

No profile is run: that may be slow, or wait for input. The relay imports this, so it stays light.
"""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from ...watchers.footprint import read_file
from .text import decode

Version = tuple[int, ...]

_OLDEST = (20,)
_VERSION = re.compile(r"v?(\d{1,9}(?:\.\d{1,9}){0,2})")
# Each version manager's variable, its usual homes, and the way from there to a version's programs.
_MANAGERS = (
    ("NVM_DIR", (".nvm", ".config/nvm"), "versions/node/*/bin"),
    (
        "FNM_DIR",
        (".local/share/fnm", "Library/Application Support/fnm", ".fnm"),
        "node-versions/*/installation/bin",
    ),
    ("MISE_DATA_DIR", (".local/share/mise",), "installs/node/*/bin"),
    ("ASDF_DATA_DIR", (".asdf",), "installs/nodejs/*/bin"),
    ("NODENV_ROOT", (".nodenv",), "versions/*/bin"),
)
_IN_HOME = (
    ".volta/bin",
    "Library/pnpm",
    ".local/share/pnpm",
    "n/bin",
    ".local/bin",
    ".nix-profile/bin",
)
_IN_SYSTEM = (
    "/opt/homebrew/bin",
    "/usr/local/bin",
    "/opt/local/bin",
    "/home/linuxbrew/.linuxbrew/bin",
)


def path_with_node(env: Mapping[str, str], project: Path | None = None) -> str:
    """A host's PATH, with a folder added at its end if it has no `node`. `npm` lies there too."""
    path = env.get("PATH", os.defpath)
    folders = path.split(os.pathsep)
    if any(map(_has_node, folders)):
        return path
    home = Path(env.get("HOME") or os.path.expanduser("~"))
    volta = [Path(env["VOLTA_HOME"], "bin")] if env.get("VOLTA_HOME") else []
    # A PATH that lacks even the system's own folder was narrowed on purpose.
    system = _IN_SYSTEM if "/usr/bin" in folders else ()
    places = [*_managed(env, home, project), *volta, *(home / each for each in _IN_HOME), *system]
    found = next(filter(_has_node, map(str, places)), None)
    return os.pathsep.join(filter(None, (path, found)))


def _has_node(folder: str) -> bool:
    program = os.path.join(folder, "node")
    return os.access(program, os.X_OK) and os.path.isfile(program)


def _managed(env: Mapping[str, str], home: Path, project: Path | None) -> list[Path]:
    """The version that the project pins comes first, then the user's default, then the newest."""
    installed = [
        (version, folder) for version, folder in _installed(env, home) if version >= _OLDEST
    ]
    above = (project, *project.parents) if project else ()
    pins = [folder / name for folder in above for name in (".nvmrc", ".node-version")]
    pins.append(Path(env.get("NVM_DIR") or home / ".nvm", "alias/default"))
    wanted = [version for version in map(_pinned, pins) if version]

    def preference(install: tuple[Version, Path]) -> tuple[list[bool], Version]:
        return [install[0][: len(each)] == each for each in wanted], install[0]

    return [folder for _, folder in sorted(installed, key=preference, reverse=True)]


def _installed(env: Mapping[str, str], home: Path) -> Iterator[tuple[Version, Path]]:
    for variable, homes, pattern in _MANAGERS:
        versions, _, programs = pattern.partition("/*/")
        for top in [env[variable]] if env.get(variable) else homes:
            try:
                names = os.listdir(folder := home / top / versions)
            except OSError:
                continue
            yield from ((_version(name), folder / name / programs) for name in names)


def _pinned(file: Path) -> Version:
    try:
        return _version(decode(read_file(file)).strip())
    except OSError:
        return ()


def _version(text: str) -> Version:
    """Empty for a name such as `lts/*`."""
    found = _VERSION.fullmatch(text)
    return tuple(map(int, found[1].split("."))) if found else ()
