"""`groundwire mcp` and `groundwire serve`."""

import os
import time
from typing import Any

import click

from ....stores.base.refusal import Refusal
from ...paths import run_folder
from ...relay.launch import claim, working_directory
from ..via_daemon import format_option, root_option
from .serve_http import host_team, hosting_options, refuse_without_http

_TAKEOVER_SECONDS = 30


@click.command()
@root_option
@click.option("--default-root", metavar="DIR", help="The project, when started in ~ or /.")
@click.option("--tools", metavar="A,B", help="The toolsets to list, instead of those detected.")
@format_option
@click.option("--no-daemon", is_flag=True, help="Serve from this process, for CI and containers.")
def mcp(no_daemon: bool, **given: str | None) -> None:
    """Attach an MCP host over stdio.

    The toolsets are specs, taujs, typescript, discipline and changes.
    """
    flags = {name: value for name, value in given.items() if value}
    if no_daemon:
        from ...server.standalone import serve_stdio

        serve_stdio(flags)
    else:
        from ...relay.stdio import relay

        relay(flags)


@click.command()
@click.option(
    "--root",
    "roots",
    multiple=True,
    type=click.Path(exists=True, file_okay=False),
    help="A project to follow from the start. May be repeated.",
)
@hosting_options
@format_option
def serve(roots: tuple[str, ...], address: tuple[str, int] | None, **hosting: Any) -> None:
    """Run the daemon, or the team server, in the foreground.

    The daemon takes the place of one that a host started, and never exits for being idle.
    """
    if address and roots:
        raise click.UsageError("The team server has no project: drop --root, or --http.")
    if address:
        host_team(address, **hosting)
    else:
        refuse_without_http(list(hosting))
        _run_in_foreground(roots)


def _run_in_foreground(roots: tuple[str, ...]) -> None:
    from ...server.process import run_daemon
    from ...settings import open_session, read_settings

    cwd = working_directory()
    settings = read_settings(os.environ, cwd)
    projects = [open_session(os.environ, cwd, root) for root in roots]
    folder = run_folder(str(settings.home))
    descriptors = _take_over(str(settings.home), folder)
    run_daemon(folder, descriptors, settings, on_demand=False, projects=projects)


def _take_over(home: str, folder: str) -> tuple[int, int]:
    from ..control import running, stop

    deadline = time.monotonic() + _TAKEOVER_SECONDS
    while (claimed := claim(folder)) is None:
        for daemon in running(home):
            if daemon.folder == folder and daemon.report and not daemon.report.on_demand:
                message = f"`groundwire serve` is already running, as process {daemon.report.pid}."
                raise Refusal("already_running", message)
            if daemon.folder == folder:
                stop(daemon)
        if time.monotonic() > deadline:
            raise Refusal("already_running", f"Another process holds the lock on {folder}.")
        time.sleep(0.01)
    return claimed
