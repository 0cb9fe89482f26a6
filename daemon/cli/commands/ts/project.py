"""What the `groundwire ts` commands share: the root flag, and running a gate with no daemon."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from .....stores.discipline.project import Project
    from .....stores.discipline.reports import GateReport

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
    from .....stores.discipline.project import Project
    from .....tools.call import Call
    from .....tools.text.form import stale_notes
    from ...in_process import run_in_process
    from ...views.paint import paint

    async def working(call: Call) -> T:
        project = Project(call.runtime, call.session, output_limit=_WHOLE_OUTPUT)
        result = await work(project)
        paint(stale_notes([project.stamp]), err=True)
        return result

    return run_in_process(chosen_root(), working)


def run_gate(gate: "Callable[[Project], Awaitable[GateReport]]") -> None:
    """Log the report on stderr, and exit 1 where it is red."""
    from .....tools.discipline.text.reports import report_lines
    from .....tools.text.lines import Styled, line
    from ...views.paint import paint

    report = on_project(gate)
    if not report.ok:
        paint([line(Styled(report.message, "error"))], err=True)
    paint(report_lines(report), err=True)
    if not report.ok:
        raise click.exceptions.Exit(1)
