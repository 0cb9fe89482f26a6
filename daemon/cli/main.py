"""The top of the command line, and the one place where a refusal becomes an exit code."""

import importlib
import io
import sys
from typing import Any, cast

import click

from ...stores.base.refusal import Refusal
from ...stores.base.text import neutral
from .. import VERSION

# In the order of `--help`: the command, and the module that has a function of that name.
COMMANDS = {
    "mcp": "serve",
    "install": "install",
    "uninstall": "install",
    "hook": "hook",
    "show": "specs",
    "search": "specs",
    "diff": "specs",
    "call": "call",
    "watch": "watch",
    "fetch": "fetch",
    "export": "export",
    "history": "history",
    "ts": "ts",
    "serve": "serve",
    "status": "status",
    "stop": "status",
    "logs": "status",
    "demo": "demo",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f".commands.{COMMANDS[cmd_name]}", __package__)
        return getattr(module, cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Refusal as refusal:
            lines = [refusal.message]
            if suggestions := refusal.details.get("suggestions"):
                lines.append(f"Did you mean: {', '.join(map(str, suggestions))}?")
            raise click.ClickException(neutral("\n".join(lines))) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(neutral(str(error))) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="groundwire")
def groundwire() -> None:
    """Live ground truth about JavaScript for coding agents, served over MCP."""
    # The specs use more characters than a locale other than UTF-8 has.
    cast(io.TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
