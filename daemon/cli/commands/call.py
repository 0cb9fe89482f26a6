"""`groundwire call`: any tool, from a shell."""

import json
import sys
from typing import cast

import click
import msgspec

from ....stores.base.refusal import Refusal
from ....stores.base.settings import Form
from ....stores.base.text import neutral
from ..client import Json
from ..via_daemon import daemon_client, format_option, root_option


def _tool_names(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
    from ....tools.registry import TOOLSETS, toolset

    return [t.name for name in TOOLSETS for t in toolset(name).tools if t.name.startswith(typed)]


@click.command()
@click.argument("tool", shell_complete=_tool_names)
@click.argument("arguments", metavar="[JSON]", default="{}")
@root_option
@format_option
def call(tool: str, arguments: str, root: str | None, form: Form) -> None:
    """Call any tool and print its answer, as a host is given it.

    JSON is an object of arguments, or - to read one from stdin. A failure exits with 1.

    \b
      groundwire call clause_get '{"id": "ToNumber"}' --format text
    """
    try:
        given = _parsed(sys.stdin.buffer.read() if arguments == "-" else arguments)
        with daemon_client(root, form) as client:
            text, failed = client.read(tool, given)
    except Refusal as refusal:
        failure = {"ok": False, "reason": refusal.reason, "message": refusal.message}
        text = msgspec.json.encode(failure).decode() if form == "json" else refusal.message
        failed = True
    if form == "json" and sys.stdout.isatty():
        text = msgspec.json.format(text)
    # Within JSON strings, a control that `neutral` spells out is still the same character.
    click.echo(neutral(text))
    sys.exit(1 if failed else 0)


def _parsed(text: str | bytes) -> Json:
    try:
        given = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Refusal("invalid_argument", f"The arguments are not JSON: {error}.") from None
    if not isinstance(given, dict):
        raise Refusal("invalid_argument", 'The arguments must be an object, as in {"id": "7.1"}.')
    return cast(Json, given)
