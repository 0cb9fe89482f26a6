"""One command for each of the discipline's gates."""

from typing import TYPE_CHECKING, Any

import click

from .project import on_project, rooted, run_gate

if TYPE_CHECKING:
    from .....stores.discipline.project import Project

_baseline = click.option("--baseline", metavar="FILE", help="In place of the usual baseline.")
_timeout = click.option(
    "--timeout",
    "seconds",
    type=click.IntRange(min=1),
    metavar="SECONDS",
    help="Stop any one program after this long. Default: 600.",
)


def _given(**options: Any) -> dict[str, Any]:
    """Leaves each default with the gate, where the tool finds it too."""
    return {name: value for name, value in options.items() if value is not None}


@click.group()
@rooted
def ts() -> None:
    """Run the TypeScript discipline's gates and the oracle, with no daemon.

    Exit status: 0 green, 1 red or failed, 2 bad usage.
    """


@ts.command()
@rooted
@click.option("--namespace", metavar="NAME", help="Of spec:// URIs. Default: the folder's name.")
@click.option("--force", is_flag=True, help="Reset both policies. Baselines and debts are kept.")
def init(namespace: str | None, force: bool) -> None:
    """Write the policies, an empty baseline and the registries."""
    from .....stores.discipline import adoption

    run_gate(lambda project: adoption.init(project, namespace=namespace, force=force))


@ts.command()
@rooted
@click.option("--moves-only", is_flag=True, help="Only carry over the debts of moved files.")
def adopt(moves_only: bool) -> None:
    """Accept the present findings and orphans, so that only new ones fail."""
    from .....stores.discipline import adoption

    run_gate(lambda project: adoption.adopt(project, moves_only=moves_only))


@ts.command()
@rooted
@click.option("--keep-going", is_flag=True, help="Go on after a red step.")
@click.option("--quiet", is_flag=True, help="Say nothing of green steps.")
@_timeout
def floor(keep_going: bool, quiet: bool, seconds: int | None) -> None:
    """Run prettier, tsc, tests, eslint, conform, specmap and the test gate."""
    from .....stores.discipline import floor
    from .....stores.discipline.reports import GateReport
    from .....tools.discipline.text.reports import step_lines
    from ...views.paint import paint

    def on_step(step: floor.FloorStep, report: GateReport | None) -> None:
        if not (quiet and step.status == "green"):
            paint(step_lines(step, report), err=True)

    async def verdict_alone(project: "Project") -> GateReport:
        """Each step was logged as it ended."""
        options = _given(keep_going=keep_going, on_step=on_step, seconds=seconds)
        report = await floor.floor(project, **options)
        return GateReport(ok=report.ok, reason=report.reason, message=report.message)

    run_gate(verdict_alone)


@ts.group()
@rooted
def conform() -> None:
    """Lint the project's structure against a baseline."""


@conform.command()
@rooted
@_baseline
@click.option("--scope", metavar="PREFIX", help="Only files whose paths start with this.")
def check(**options: str | None) -> None:
    """Fail on any finding that the baseline does not accept."""
    from .....stores.discipline.conform.gate import conform_check

    run_gate(lambda project: conform_check(project, **_given(**options)))


@conform.command()
@rooted
@_baseline
def freeze(**options: str | None) -> None:
    """Replace the baseline with the present findings."""
    from .....stores.discipline.conform.gate import conform_freeze

    run_gate(lambda project: conform_freeze(project, **_given(**options)))


class _SpecmapCommand(click.Command):
    """Bad usage exits 1 here, as it does from typescript-ai-native-specmap."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            rest = super().parse_args(ctx, args)
            if ctx.params.get("check") and ctx.params.get("gate"):
                raise click.UsageError("Give --check or --gate, not both.", ctx)
        except click.UsageError as error:
            error.show()
            ctx.exit(1)
        return rest


@ts.command(cls=_SpecmapCommand)
@rooted
@click.option("--check", is_flag=True, help="Fail on an index that is out of date, or an orphan.")
@click.option("--gate", is_flag=True, help="Fail on an orphan alone.")
def specmap(check: bool, gate: bool) -> None:
    """Write specmap.json, or check it."""
    from .....stores.discipline.specmap.gate import specmap_check, specmap_write

    if check or gate:
        run_gate(lambda project: specmap_check(project, orphans_only=gate))
    else:
        run_gate(specmap_write)


@ts.command()
@rooted
@click.argument("words", nargs=-1, metavar="[explain] TARGET")
@click.option("--text", is_flag=True, help="As an outline. This is the default.")
@click.option("--json", is_flag=True, help="As data.")
@click.option("--prose", is_flag=True, help="As Markdown.")
def trace(words: tuple[str, ...], text: bool, json: bool, prose: bool) -> None:
    """Show what cites a spec:// URI, or what a symbol cites."""
    from .....stores.discipline.formats import pretty_json
    from .....stores.discipline.specmap import gate
    from .....stores.discipline.specmap.trace import Trace
    from .....tools.discipline.text.specmap import trace_lines
    from ...views.paint import paint

    targets = words[1:] if words[:1] == ("explain",) else words
    if len(targets) != 1 or not targets[0]:
        raise click.UsageError("Give one target: a spec:// URI, or the end of a symbol.")
    form = "prose" if prose else "json" if json else "brief"
    traced = on_project(lambda project: gate.trace(project, targets[0], form))
    if isinstance(traced, Trace):
        click.echo(pretty_json(traced), nl=False)
    elif prose:
        click.echo(traced.text, nl=False)
    else:
        paint(trace_lines(traced))


@ts.command("test-gate")
@rooted
@_baseline
@_timeout
def test_gate(**options: str | int | None) -> None:
    """Run the tests and judge them by the tests baseline."""
    from .....stores.discipline.testing import gate

    run_gate(lambda project: gate.gate_tests(project, **_given(**options)))


@ts.command()
@rooted
@click.option("--base", metavar="REVISION", help="Also count the commits since this one.")
@click.option("--debt", metavar="FILE", help="In place of the usual registry.")
def tripwire(**options: str | None) -> None:
    """List the recorded debts whose files have changed."""
    from .....stores.discipline import tripwire

    run_gate(lambda project: tripwire.tripwire(project, **_given(**options)))


@ts.command()
@rooted
@click.option("--out", metavar="FILE", help="In place of the usual report.")
def health(**options: str | None) -> None:
    """Write a report of long files, type escapes, doc examples and orphans."""
    from .....stores.discipline import health

    run_gate(lambda project: health.health(project, **_given(**options)))


@ts.command("fast-loop")
@rooted
@click.option("--cell", metavar="NAME", help="Default: each cell in turn.")
@click.option(
    "--budget-secs", "--budget", type=click.IntRange(min=0), metavar="SECONDS", help="Default: 60."
)
@click.option("--enforce-budget", is_flag=True, help="Stop and fail a cell that overruns.")
def fast_loop(**options: str | int | None) -> None:
    """Run each cell's tests alone, timed."""
    from .....stores.discipline.testing import fastloop

    run_gate(lambda project: fastloop.fast_loop(project, **_given(**options)))


@ts.group()
@rooted
def codemod() -> None:
    """Make a change that passes the gates."""


@codemod.command("add-cell")
@rooted
@click.argument("words", nargs=-1, metavar="[CELL SPEC_URI]")
@click.option("--cell", metavar="NAME")
@click.option("--spec-uri", metavar="URI")
def add_cell(words: tuple[str, ...], cell: str | None, spec_uri: str | None) -> None:
    """Make a cell with a seam and a test, and gate and index it."""
    from .....stores.discipline import codemod

    match [word for word in (cell, *words, spec_uri) if word is not None]:
        case [name, uri]:
            run_gate(lambda project: codemod.add_cell(project, cell=name, spec_uri=uri))
        case _:
            raise click.UsageError("Give a cell's name and a spec:// URI.")
