"""`groundwire history`: what is stored about τjs apps, and erasing it."""

import os
from collections.abc import Sequence
from pathlib import Path

import click

from ....stores.base.text import counted, neutral
from ....stores.taujs.apps import find_apps
from ....stores.taujs.history.archive import Archive
from ....stores.taujs.history.moves import predecessors
from ....watchers.footprint import Reader
from ...relay.launch import working_directory
from ...settings import open_session, read_settings
from ..via_daemon import root_option

_STRANDED = (
    "A history follows its app to a new folder at the first call there. If it does not, move the"
    " folder back to read it, or erase it with `groundwire history erase --root OLD_PATH`."
)


@click.group()
def history() -> None:
    """List or erase the recorded requests of τjs apps.

    GROUNDWIRE_HISTORY=0 turns recording off.
    """


@history.command("list")
def list_histories() -> None:
    """Show each app that has a history, with its requests, size and folder."""
    archives = _holding_something(_all_archives())
    for archive in archives:
        count = archive.count_requests()
        notes = [] if count is None else [counted(count, "request")]
        notes += [f"{archive.size / 1e6:.1f} MB", *(["paused"] if archive.paused else [])]
        notes += [f"{len(archive.damaged)} damaged set aside"] if archive.damaged else []
        notes += ["its folder is gone"] if archive.is_stranded else []
        click.echo(neutral(f"{archive.app}  {', '.join(notes)}  {archive.folder}"))
    if any(archive.is_stranded for archive in archives):
        click.echo(_STRANDED)
    if not archives:
        click.echo("No history is stored.")


@history.command()
@root_option
@click.option("--all", "everything", is_flag=True, help="Of every project.")
def erase(root: str | None, everything: bool) -> None:
    """Erase a project's history, damaged copies included. A running daemon need not be stopped."""
    if everything and root:
        raise click.UsageError("Give --root or --all, not both.")
    archives = _all_archives()
    if not everything:
        # A project that has been deleted can still be named.
        named = os.path.realpath(root) if root and not os.path.isdir(root) else None
        project = (
            Path(named) if named else open_session(os.environ, working_directory(), root).project()
        )
        apps = {project, *find_apps(Reader(), project)}
        folders = {Archive.of(_home(), app).folder for app in apps}
        for app in apps:
            for old in predecessors(_home(), app):
                folders.add(old.folder)
                # The date of the erasure is needed where the app will next be recorded.
                Archive.of(_home(), app).mark_erased()
        archives = [archive for archive in archives if archive.folder in folders]
    archives = _holding_something(archives)
    for archive in archives:
        app = archive.app or archive.folder
        archive.erase()
        click.echo(neutral(f"Erased the history of {app}."))
    if not archives:
        click.echo("No history is stored." if everything else "This project has no history.")


def _home() -> Path:
    return read_settings(os.environ, working_directory()).home


def _all_archives() -> list[Archive]:
    return list(Archive.all(_home()))


def _holding_something(archives: Sequence[Archive]) -> list[Archive]:
    return [archive for archive in archives if archive.app or archive.size]
