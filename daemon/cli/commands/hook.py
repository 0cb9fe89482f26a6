"""`groundwire hook`, for its help and its mistakes. `daemon.entry` starts the hook itself."""

import click

from ...hook import client
from ...hook.dialects import DIALECTS


@click.command()
@click.argument("host", metavar="HOST", type=click.Choice(list(DIALECTS)))
def hook(host: str) -> None:
    """Tell an agent what its edit broke.

    A host runs this around each tool, with a JSON message on standard input. `install` sets that
    up. HOST is claude-code, codex, gemini-cli or cursor.
    """
    client.hook(host)
