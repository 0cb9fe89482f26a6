"""What the `groundwire ts` commands share: the root flag, and running a gate with no daemon."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from .....stores.discipline.project import Project
    from .....stores.discipline.reports import Report

C = TypeVar("C", bound=Callable[..., Any])
T = TypeVar("T")

_ROOT = "groundwire.ts.root"
_WHOLE_OUTPUT = 4_000_000


def rooted(command: C) -> C:
    """Take the root here. Every level has the flag, so it may stand anywhere on the line."""

    def remember(context: click.Context, _: click.Parameter, root: str | None) -> None:
        if root is not None:
            context.meta[_ROOT] = root

    return click.option(
        "--path",
        "--root",
        metavar="DIR",
        expose_value=False,
        callback=remember,
        help="The project. Default: the working directory.",
    )(command)


def chosen_root() -> str:
    return click.get_current_context().meta.get(_ROOT, ".")


def on_project(work: "Callable[[Project], Awaitable[T]]") -> T:
    from .....stores.base.text import neutral
    from .....stores.discipline.project import Project
    from .....tools.call import Call
    from ...in_process import run_in_process

    async def working(call: Call) -> T:
        project = Project(call.runtime, call.session, output_limit=_WHOLE_OUTPUT)
        result = await work(project)
        if project.stamp.reason:
            click.echo(neutral(f"stale: {project.stamp.reason}"), err=True)
        return result

    return run_in_process(chosen_root(), working)


def run_gate(gate: "Callable[[Project], Awaitable[Report]]") -> None:
    """Log the report on stderr, and exit 1 where it is red."""
    from ...views.gates import log_report

    report = on_project(gate)
    log_report(report)
    if not report.ok:
        raise click.exceptions.Exit(1)
