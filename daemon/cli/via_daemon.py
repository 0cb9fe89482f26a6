"""How a command reaches the daemon, with progress on a terminal."""

import contextlib
import sys
from collections.abc import Generator

import click

from ...stores.base.settings import Form
from ...stores.base.text import neutral
from .client import RELAY, Client, attached

root_option = click.option(
    "--root",
    "--path",
    "root",
    type=click.Path(file_okay=False),
    help="The project. By default, the nearest at or above the working directory.",
)
format_option = click.option(
    "--format",
    "form",
    type=click.Choice(["json", "text"], case_sensitive=False),
    default="json",
    help="JSON for programs, which is the default, or compact text for a model.",
)


@contextlib.contextmanager
def daemon_client(
    root: str | None, form: Form = "json", *, progress: bool = True
) -> Generator[Client]:
    """A client of the daemon. Print after leaving the block, which clears the progress line."""
    shown = progress and sys.stderr.isatty()
    name = click.get_current_context().command_path
    argv = [*RELAY, f"--format={form}", *([f"--root={root}"] if root else [])]
    with attached(argv, name=name) as client:
        if shown:
            client.on_progress = lambda doing: _overwrite(f"{neutral(doing)[:76]}…")
        try:
            yield client
        finally:
            if shown:
                _overwrite("")


def _overwrite(line: str) -> None:
    click.echo(f"\r\x1b[K{line}", nl=False, err=True)
