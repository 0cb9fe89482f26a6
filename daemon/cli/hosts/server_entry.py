"""groundwire's entry among a host's MCP servers."""

import contextlib
import itertools
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from ...paths import expand_home
from .catalog import Host, Root
from .config import Config, object_at, read_text

SERVER_NAME = "groundwire"

_ROOT_OPTIONS = ("--root", "--path", "--default-root")
_REMOTE_KEYS = {"url", "httpUrl"}


class Launch(msgspec.Struct, frozen=True):
    """What the host is to run: `command mcp --format text`, with an option for the root."""

    command: str
    root: tuple[str, str] | None


class Entry(msgspec.Struct, frozen=True):
    """What a user may have added to an entry."""

    env: dict[str, str] = {}
    args: list[str] = []

    @property
    def tools(self) -> str | None:
        words = (word for argument in self.args for word in argument.split("=", 1))
        return next((value for flag, value in itertools.pairwise(words) if flag == "--tools"), None)


def add_entry(config: Config, host: Host, launch: Launch) -> None:
    """Add the entry or correct it, keeping whatever the user added to an earlier one."""
    present, path = _present(config, host), (host.servers_key, SERVER_NAME)
    entry = _entry(host, launch, present or {})
    if present is None:
        config.assign(path, entry)
        return
    for key, value in entry.items():
        if present.get(key) != value:
            config.assign((*path, key), value)


def remove_entry(config: Config, host: Host) -> None:
    """One that points at a remote server was never ours."""
    present = _present(config, host)
    if present is not None and not present.keys() & _REMOTE_KEYS:
        config.remove((host.servers_key, SERVER_NAME))


def installed_entry(host: Host, project: Path, env: Mapping[str, str]) -> Entry:
    """The entry that a host uses in a project, less the variables that it would expand."""
    files = [project / host.project_file] if host.project_file else []
    files.append(host.user_file.locate(Path(expand_home("~", env)), sys.platform, env))
    for file in files:
        with contextlib.suppress(OSError, ValueError):
            if present := _present(Config(read_text(file) or "", file.suffix), host):
                entry = msgspec.convert(present, Entry)
                return Entry({k: v for k, v in entry.env.items() if "$" not in v}, entry.args)
    return Entry()


def _present(config: Config, host: Host) -> dict[str, Any] | None:
    servers = object_at(config.document.get(host.servers_key, {}), f'"{host.servers_key}"')
    return object_at(servers[SERVER_NAME], f'"{SERVER_NAME}"') if SERVER_NAME in servers else None


def _entry(host: Host, launch: Launch, present: Mapping[str, Any]) -> dict[str, Any]:
    if present.keys() & _REMOTE_KEYS:
        raise ValueError(f'its "{SERVER_NAME}" entry points at a remote server')
    if not isinstance(present.get("command", ""), str):
        raise ValueError(f'the "command" of its "{SERVER_NAME}" entry is not a string')
    try:
        arguments = msgspec.convert(present.get("args", []), list[str])
    except msgspec.ValidationError:
        raise ValueError(f'the "args" of its "{SERVER_NAME}" entry is no list of strings') from None
    options = arguments[arguments.index("mcp") + 1 :] if "mcp" in arguments else []
    if launch.root or host.root is Root.USUALLY_FOUND:
        options = [*(launch.root or ()), *_without_root(options)]
    if not any(option.partition("=")[0] == "--format" for option in options):
        options += ["--format", "text"]
    ours = {"command": launch.command, "args": ["mcp", *options]}
    return ours | dict(host.defaults) | dict(present) | ours


def _without_root(options: list[str]) -> list[str]:
    return [
        option
        for before, option in zip(["", *options], options, strict=False)
        if before not in _ROOT_OPTIONS and option.partition("=")[0] not in _ROOT_OPTIONS
    ]
