"""Which folders of a project are τjs apps. Detection imports this, so it stays light."""

from pathlib import Path

from ...watchers.footprint import Reader
from ..base.workspace import manifest, packages

DEV_FOLDER = "node_modules/.taujs"
BUILD_FOLDER = "dist/.taujs"


def has_emitted(reader: Reader, package: Path) -> bool:
    return any(reader.kind(package / name) for name in (DEV_FOLDER, BUILD_FOLDER))


def is_app(reader: Reader, package: Path) -> bool:
    if manifest(reader, package).depends_on("@taujs/server") or has_emitted(reader, package):
        return True
    return reader.kind(package / ".taujs") is not None


def enclosing_app(reader: Reader, folder: Path) -> Path | None:
    """The app that `folder` is or lies in. A server's folder often has a tsconfig of its own,
    which makes it the root of a host that starts there."""
    for candidate in (folder, *folder.parents):
        if is_app(reader, candidate):
            return candidate
        if reader.kind(candidate / "package.json") or reader.kind(candidate / ".git"):
            break
    return None


def is_in_app(reader: Reader, folder: Path) -> bool:
    return enclosing_app(reader, folder) is not None


def find_apps(reader: Reader, root: Path) -> list[Path]:
    """The workspace's apps; else the one that the root lies in."""
    members = [package for package in packages(reader, root) if is_app(reader, package)]
    return members or [app for app in [enclosing_app(reader, root)] if app]
