"""Turning a client's environment, working directory and flags into its session.

The relay imports this while the daemon starts, so it stays light.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import get_args

from ..stores.base.node_installs import path_with_node
from ..stores.base.refusal import Refusal
from ..stores.base.settings import Form, Session, Settings
from ..stores.base.text import quoted
from ..stores.specs.editions.entry import find_entry, is_ecmarkup
from ..tools.registry import choose, is_tsconfig
from ..watchers.footprint import read_file
from .paths import absolute, expand_home, home_of

_ON = ("1", "true", "yes", "on")
_OFF = ("0", "false", "no", "off")
_VARIABLE = re.compile(r"\$\{[^}]*\}")


def read_settings(env: Mapping[str, str], cwd: str) -> Settings:
    home = Path(home_of(env, cwd))
    vendor = env.get("GROUNDWIRE_VENDOR")
    defaults = Settings(home=home, vendor=home / "vendor")
    upstream = env.get("GROUNDWIRE_UPSTREAM", "").rstrip("/") or defaults.upstream
    return Settings(
        home=home,
        vendor=Path(absolute(vendor, env, cwd)) if vendor else defaults.vendor,
        upstream=upstream if ":" in upstream else absolute(upstream, env, cwd),
        mirror=env.get("GROUNDWIRE_MIRROR", "").rstrip("/") or None,
        offline=_switch(env, "GROUNDWIRE_OFFLINE", defaults.offline),
        max_editions=_count(env, "GROUNDWIRE_MAX_EDITIONS", defaults.max_editions),
        max_compilers=_count(env, "GROUNDWIRE_MAX_COMPILERS", defaults.max_compilers),
        history=_switch(env, "GROUNDWIRE_HISTORY", defaults.history),
    )


def open_session(
    env: Mapping[str, str],
    cwd: str,
    root: str | None = None,
    tools: str | None = None,
    form: str = "json",
    default_root: str | None = None,
) -> Session:
    is_nowhere = Path(os.path.realpath(cwd)) in _too_wide(env, cwd)
    if default_root and is_nowhere and os.path.isdir(absolute(default_root, env, cwd)):
        root = _named_root(env, cwd, root) or default_root
    found, named = find_root(env, cwd, root), _named_root(env, cwd, root)
    link = Path(cwd, expand_home(named, env)) if found and named else None
    return Session(
        settings=read_settings(env, cwd),
        root=found,
        root_link=None if link == found else link,
        env={**env, "PATH": path_with_node(env, found)},
        toolsets=choose(tools.split(",")) if tools else None,
        form=_form(form),
    )


def find_root(env: Mapping[str, str], cwd: str, named: str | None) -> Path | None:
    """The project that a client means. The home directory and `/` are never one."""
    if named := _named_root(env, cwd, named):
        root = Path(absolute(named, env, cwd))
        if not root.is_dir():
            raise Refusal("invalid_root", f"The root {quoted(named)} is not a directory.")
        return None if root in _too_wide(env, cwd) else root
    return project_around(Path(cwd), env)


def project_around(folder: Path, env: Mapping[str, str]) -> Path | None:
    """The nearest project at or above a folder, or else its repository."""
    start, too_wide = Path(os.path.realpath(folder)), _too_wide(env, str(folder))
    folders = [start, *start.parents]
    folders = folders[: min(at for at, each in enumerate(folders) if each in too_wide)]
    repositories = (each for each in folders if os.path.exists(each / ".git"))
    return next(filter(_is_project, folders), None) or next(repositories, None)


def _too_wide(env: Mapping[str, str], cwd: str) -> set[Path]:
    return {Path("/"), Path(absolute("~", env, cwd))}


def _named_root(env: Mapping[str, str], cwd: str, flag: str | None) -> str | None:
    """A host with no folder open leaves `${workspaceFolder}` as it is, which names nothing."""
    for named in (flag, env.get("CLAUDE_PROJECT_DIR")):
        if named and (not _VARIABLE.search(named) or os.path.isdir(absolute(named, env, cwd))):
            return named
    return None


def _is_project(folder: Path) -> bool:
    try:
        names = os.listdir(folder)
        if "package.json" in names or any(map(is_tsconfig, names)):
            return True
        entry = find_entry(lambda name: (folder / name).is_file())
        return entry is not None and is_ecmarkup(read_file(folder / entry))
    except OSError:
        return False


def _form(name: str) -> Form:
    for form in get_args(Form):
        if form == name.strip().lower():
            return form
    raise _invalid("--format", name, "json or text")


def _count(env: Mapping[str, str], name: str, default: int) -> int:
    given = env.get(name, "").strip() or str(default)
    if not given.isdecimal() or int(given) < 1:
        raise _invalid(name, given, "a whole number from 1")
    return int(given)


def _switch(env: Mapping[str, str], name: str, default: bool) -> bool:
    value = env.get(name, "").strip().lower()
    if value and value not in (*_ON, *_OFF):
        raise _invalid(name, value, "1 or 0")
    return value in _ON if value else default


def _invalid(name: str, value: str, wanted: str) -> Refusal:
    return Refusal("invalid_setting", f"{name} is {quoted(value)}. Set it to {wanted}.")
