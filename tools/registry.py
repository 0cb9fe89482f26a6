"""Which toolsets there are, and which of them a project gets. Each is imported on first use.

The relay imports this to detect a project's toolsets while the daemon starts, so it stays light.
"""

import functools
import importlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from ..stores.base.refusal import Refusal
from ..stores.base.text import nearest, quoted
from ..stores.base.workspace import manifest, packages, visible, workspace_top
from ..stores.specs.editions.entry import find_entry
from ..stores.taujs.apps import is_in_app
from ..watchers.footprint import Reader

if TYPE_CHECKING:
    from .declaration import Tool, Toolset

# In the order that hosts see them: name, then the module and attribute that declare it.
TOOLSETS: dict[str, str] = {
    "specs": "specs:TOOLSET",
    "lint": "specs.lint:TOOLSET",
    "taujs": "taujs:TOOLSET",
    "typescript": "typescript:TOOLSET",
    "adoption": "discipline:ADOPTION",
    "discipline": "discipline:TOOLSET",
    "changes": "changes:TOOLSET",
}
_COMPILER = "node_modules/typescript"


def _has_typescript(reader: Reader, package: Path) -> bool:
    """A config, or a compiler: that also reads JavaScript, and finds the configs further down."""
    if any(is_tsconfig(entry.name) for entry in visible(reader, package)):
        return True
    return reader.kind(package / _COMPILER) is not None


def _borrows_compiler(reader: Reader, root: Path) -> bool:
    return reader.kind(workspace_top(reader, root) / _COMPILER) is not None


def _has_discipline(reader: Reader, package: Path) -> bool:
    return any(reader.kind(package / name) for name in ("conform.toml", "specmap.toml"))


def _has_ecmarkup(reader: Reader, package: Path) -> bool:
    """The program, declared or installed, and a document that it could be run on."""
    declared = manifest(reader, package)
    if not (declared.depends_on("ecmarkup") or reader.kind(package / "node_modules/ecmarkup")):
        return False
    # Imported here because few projects need it, and the relay's start waits for this module.
    from ..stores.specs.builds import read_builds

    return bool(
        find_entry(lambda path: reader.kind(package / path)) or read_builds(reader, package)
    )


def _never(reader: Reader, folder: Path) -> bool:
    return False


class _Sign(NamedTuple):
    """How a project shows that it wants a toolset. Either test is enough."""

    in_any_package: Callable[[Reader, Path], bool] = _never
    in_root: Callable[[Reader, Path], bool] = _never


_ALWAYS = ("specs", "changes")
_SIGNS: dict[str, _Sign] = {
    # The edition `local` is the root's own document.
    "lint": _Sign(in_root=_has_ecmarkup),
    "taujs": _Sign(in_any_package=is_in_app),
    "typescript": _Sign(in_any_package=_has_typescript, in_root=_borrows_compiler),
    "discipline": _Sign(in_any_package=_has_discipline),
}
# `init` adopts the discipline, so it must be there before the discipline is.
_BRINGS = {"typescript": "adoption", "discipline": "adoption"}
_OF_THE_PROJECT = (*_SIGNS, *_BRINGS.values(), "changes")


def is_tsconfig(name: str) -> bool:
    return name == "jsconfig.json" or (name.startswith("tsconfig") and name.endswith(".json"))


def detect(reader: Reader, root: Path | None) -> tuple[str, ...]:
    """The toolsets that suit a project and its workspace packages."""
    if root is None:
        return _ALWAYS
    members = packages(reader, root)
    found = [
        name
        for name, sign in _SIGNS.items()
        if any(sign.in_any_package(reader, it) for it in members) or sign.in_root(reader, root)
    ]
    return _ordered([*_ALWAYS, *found])


def choose(names: Iterable[str]) -> tuple[str, ...]:
    """The toolsets that `--tools` names."""
    chosen = [name.strip().lower() for name in names if name.strip()]
    offered = [*_ALWAYS, *_SIGNS]
    for name in chosen:
        if name not in offered:
            message = f"There is no toolset {quoted(name)}. Choose from: {', '.join(offered)}."
            raise Refusal("unknown_toolset", message)
    return _ordered(chosen)


def _ordered(names: list[str]) -> tuple[str, ...]:
    wanted = {*names, *(_BRINGS.get(name) for name in names)}
    return tuple(name for name in TOOLSETS if name in wanted)


@functools.cache
def toolset(name: str) -> "Toolset":
    module, attribute = TOOLSETS[name].split(":")
    declared: Toolset = getattr(importlib.import_module(f".{module}", __package__), attribute)
    takes_root = name in _OF_THE_PROJECT
    return replace(declared, tools=[replace(t, takes_root=takes_root) for t in declared.tools])


@functools.cache
def offered(name: str, *, public: bool) -> dict[str, "Tool"]:
    """The team server's callers get no tool that writes files or runs code."""
    return {tool.name: tool for tool in toolset(name).tools if not (public and tool.writes)}


def find_tool(asked: str, toolsets: Iterable[str] = TOOLSETS, *, public: bool = False) -> "Tool":
    """A tool by its name, or by the dotted name that the original servers use."""
    name = asked.replace(".", "_")
    for candidate in toolsets:
        if found := offered(candidate, public=public).get(name):
            return found
    known = [tool for candidate in toolsets for tool in offered(candidate, public=public)]
    message = f"There is no tool {quoted(asked)} here. `tools/list` names those that there are."
    raise Refusal("unknown_tool", message, suggestions=nearest(name, known, 3))
