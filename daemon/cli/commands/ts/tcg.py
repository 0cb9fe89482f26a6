"""`groundwire ts tcg`: the oracle's queries, one to a process."""

from pathlib import Path
from typing import BinaryIO

import click

from .project import chosen_root, rooted, run_gate

_file = click.argument("file")
_json = click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.")
_position = click.option("--position", metavar="L:C", help="Line from 1, character from 0.")
_symbol = click.option("--symbol", metavar="NAME", help="In place of --position.")
_content = click.option(
    "--content-from",
    type=click.File("rb"),
    metavar="PATH|-",
    help="Take this text for the file, which stays as it is.",
)


@click.group()
@rooted
def tcg() -> None:
    """Ask the project's own compiler."""


@tcg.command()
@rooted
@_file
@_content
@_json
def validate(as_json: bool, content_from: BinaryIO | None, file: str) -> None:
    """Fail on a type error, or on a conform finding that the baseline does not accept."""
    _ask("validate", as_json, content_from, {"file": file})


@tcg.command()
@rooted
@_file
@_position
@_symbol
@_json
def scope(as_json: bool, **arguments: object) -> None:
    """List the names in scope, the file's cell and the branded types."""
    _ask("scope", as_json, None, arguments)


@tcg.command()
@rooted
@_file
@_position
@_symbol
@click.option("--prefix", metavar="TEXT")
@click.option("--max", type=click.IntRange(min=1), metavar="N", help="Default: 50.")
@_content
@_json
def complete(as_json: bool, content_from: BinaryIO | None, **arguments: object) -> None:
    """List what can be written at a position, with types."""
    _require_place(arguments)
    _ask("complete", as_json, content_from, arguments)


@tcg.command("type")
@rooted
@_file
@_position
@_symbol
@_content
@_json
def type_at(as_json: bool, content_from: BinaryIO | None, **arguments: object) -> None:
    """Show the type and documentation at a position."""
    _require_place(arguments)
    _ask("type", as_json, content_from, arguments)


@tcg.command()
@rooted
@click.option("--corpus", required=True, type=click.Path(path_type=Path, resolve_path=True))
@click.option("--report", required=True, type=click.Path(path_type=Path, resolve_path=True))
def bench(corpus: Path, report: Path) -> None:
    """Time a new oracle on a corpus. Both paths are relative to the working directory."""
    from .....stores.discipline import bench

    run_gate(lambda project: bench.bench(project, corpus=corpus, report=report))


@tcg.command()
@rooted
def serve() -> None:
    """Answer JSON requests, one to a line, until `shutdown` or the end of stdin."""
    from ...in_process import run_in_process
    from .line_protocol import serve_lines

    run_in_process(chosen_root(), serve_lines)


def _require_place(arguments: dict[str, object]) -> None:
    if arguments["position"] is None and arguments["symbol"] is None:
        raise click.UsageError("Give --position or --symbol.")


def _ask(query: str, as_json: bool, content: BinaryIO | None, arguments: dict[str, object]) -> None:
    from .....stores.base.refusal import Refusal
    from .....stores.base.text import decode
    from .....stores.discipline.formats import pretty_json
    from .....tools.json_form import as_data
    from .....tools.text.form import all_lines
    from ...in_process import run_in_process
    from ...views.paint import paint
    from .line_protocol import consult

    given = {**arguments, "content": content and decode(content.read())}
    reply = run_in_process(chosen_root(), lambda call: consult(call, query, given))
    if as_json:
        click.echo(pretty_json(as_data(reply.answer)), nl=False)
        if reply.failure:
            raise Refusal(reply.failure.reason, reply.failure.message)
    else:
        paint(all_lines(reply))
        if reply.failure:
            raise SystemExit(1)
