"""Put groundwire's entry into the text of a host's config, whether JSON or TOML."""

import tomllib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import msgspec
from tomlkit.exceptions import TOMLKitError

from ....stores.base import jsonc, toml
from .catalog import Host

SERVER_NAME = "groundwire"

_BOM = "\ufeff"
_ROOT_OPTIONS = ("--root", "--path")


class Launch(msgspec.Struct, frozen=True):
    """What the host is to run: `command mcp --format text`, and `--root` if there is one."""

    command: str
    root: str | None


class Syntax(msgspec.Struct, frozen=True):
    loads: Callable[[str], Any]
    assign: Callable[[str, Sequence[str], object], str]


SYNTAX_OF_SUFFIX = {
    ".json": Syntax(jsonc.loads, jsonc.assign),
    ".toml": Syntax(tomllib.loads, toml.assign),
}


def with_entry(text: str, syntax: Syntax, host: Host, launch: Launch) -> str:
    """Give `text` with the entry added or corrected. A ValueError says why that is not safe."""
    bom, text = (_BOM, text[1:]) if text.startswith(_BOM) else ("", text)
    try:
        document = _object(syntax.loads(text), "the file")
    except RecursionError:
        raise ValueError("it nests too deeply") from None
    servers = _object(document.get(host.servers_key, {}), f'"{host.servers_key}"')
    present = _object(servers.get(SERVER_NAME, {}), f'"{SERVER_NAME}"')
    entry = _entry(host, launch, present)

    path = (host.servers_key, SERVER_NAME)
    try:
        if SERVER_NAME not in servers:
            text = syntax.assign(text, path, entry)
        else:
            for key, value in entry.items():
                if present.get(key) != value:
                    text = syntax.assign(text, (*path, key), value)
    except TOMLKitError as error:
        raise ValueError(str(error)) from error

    intended = document | {host.servers_key: servers | {SERVER_NAME: entry}}
    if _canonical(syntax.loads(text)) != _canonical(intended):
        raise ValueError("adding the entry would change the meaning of other settings")
    return bom + text


def _canonical(document: object) -> object:
    """Equal for equal documents, which plain comparison is not when one holds a NaN."""
    return repr(msgspec.to_builtins(document, order="sorted"))


def _object(value: object, name: str) -> dict[str, Any]:
    try:
        return msgspec.convert(value, dict[str, Any])
    except msgspec.ValidationError:
        raise ValueError(f"{name} does not hold an object") from None


def _entry(host: Host, launch: Launch, present: Mapping[str, Any]) -> dict[str, Any]:
    """The entry to write, keeping whatever the user added to an earlier one."""
    if present.keys() & {"url", "httpUrl"}:
        raise ValueError(f'its "{SERVER_NAME}" entry points at a remote server')
    if not isinstance(present.get("command", ""), str):
        raise ValueError(f'the "command" of its "{SERVER_NAME}" entry is not a string')
    try:
        arguments = msgspec.convert(present.get("args", []), list[str])
    except msgspec.ValidationError:
        raise ValueError(f'the "args" of its "{SERVER_NAME}" entry is no list of strings') from None
    options = arguments[arguments.index("mcp") + 1 :] if "mcp" in arguments else []
    if launch.root:
        options = ["--root", launch.root, *_without_root(options)]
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
