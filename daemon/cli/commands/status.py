"""`groundwire status`, `stop` and `logs`. None of them starts a daemon."""

import os
import sys
import time
from collections import deque

import click
import msgspec

from ....stores.base.text import neutral
from ...paths import home_of, log_file
from ...relay.launch import working_directory
from .. import control

_NONE_RUNS = "No daemon is running. A host, or `groundwire serve`, starts one."


def _home() -> str:
    return home_of(os.environ, working_directory())


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def status(as_json: bool) -> None:
    """Show the daemon's sources, hosts and problems. Exits with 1 when none runs."""
    daemons = control.running(_home())
    reports = [daemon.report for daemon in daemons if daemon.report]
    silent = [os.path.basename(daemon.folder) for daemon in daemons if not daemon.report]
    if as_json:
        first = msgspec.to_builtins(reports[0]) if reports else {"pid": None}
        rest = {"other_builds": reports[1:], "not_answering": silent}
        click.echo(msgspec.json.encode({"running": bool(reports), **first, **rest}))
    else:
        from ..views.status import print_status

        for report in reports:
            print_status(report)
        for build in silent:
            click.echo(f"The daemon of build {build} does not answer. `groundwire stop` ends it.")
        if not daemons:
            click.echo(_NONE_RUNS)
    sys.exit(0 if reports else 1)


@click.command()
def stop() -> None:
    """Stop the daemon of every build. An attached host's next call starts a new one."""
    stopped = [pid for daemon in control.running(_home()) for pid in control.stop(daemon)]
    for pid in stopped:
        click.echo(f"Stopped the daemon, process {pid}.")
    if not stopped:
        click.echo("No daemon is running.")


@click.command()
@click.option("-n", "--lines", default=100, type=click.IntRange(0), help="How many to show.")
@click.option("-f", "--follow", is_flag=True, help="Go on printing lines as they are written.")
def logs(lines: int, follow: bool) -> None:
    """Print the end of the daemon's log."""
    path = log_file(_home())
    if not os.path.exists(path):
        click.echo(f"Nothing has been logged yet in {path}.", err=True)
        return
    position = _print_from(path, 0, lines)
    while follow:
        time.sleep(0.25)
        if os.path.exists(path):  # It is renamed when it reaches its cap.
            position = _print_from(path, position if position <= os.path.getsize(path) else 0, None)


def _print_from(path: str, position: int, last: int | None) -> int:
    with open(path, "rb") as file:
        file.seek(position)
        text = b"".join(deque(file, last)).decode(errors="replace")
        click.echo(neutral(text), nl=False)
        return file.tell()
