"""What a client asked for: its settings, its project and its environment."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import msgspec

from .refusal import Refusal

Form = Literal["json", "text", "lines"]
"""How a client wants its answers. `lines` is the text with its styles, for our own terminal."""


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """The `GROUNDWIRE_*` variables of one client, with absolute paths."""

    home: Path
    vendor: Path
    upstream: str = "https://github.com/tc39"
    mirror: str | None = None
    offline: bool = False
    max_editions: int = 4
    max_compilers: int = 4
    history: bool = True


class Session(msgspec.Struct, frozen=True, kw_only=True):
    """One client. What it passed on holds for its calls, whoever started the daemon."""

    settings: Settings
    root: Path | None
    """The project, with symlinks resolved."""
    root_link: Path | None = None
    """The root as it was named, where that leads through a symlink, which may be retargeted."""
    env: Mapping[str, str]
    """For children only. It holds secrets: never log or store it."""
    toolsets: tuple[str, ...] | None = None
    """Those that it chose; None leaves the choice to detection."""
    form: Form = "json"
    public: bool = False
    """A caller of the team server, who may reach and fetch only what the operator chose."""

    def __repr__(self) -> str:
        return f"Session(root={self.root})"

    def project(self) -> Path:
        if self.root is None:
            raise Refusal("no_project", NO_PROJECT)
        if not os.path.isdir(self.root):
            raise Refusal("root_gone", _ROOT_GONE.format(self.root)).for_now()
        return self.root


_ROOT_GONE = (
    "The project's root, {}, was moved, renamed or deleted. "
    "Restart the host's groundwire server in the project's new place."
)
NO_PROJECT = (
    "No project was found at or above the working directory. "
    "Name one with `--root DIR` after `groundwire mcp` in the host's configuration."
)
