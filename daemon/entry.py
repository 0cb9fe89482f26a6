"""The `groundwire` command. The relay is dispatched here, before the command-line library loads."""

import sys

_FLAGS = {"--root": "root", "--path": "root", "--tools": "tools", "--format": "form"}


def main() -> None:
    options = _relay_options(sys.argv[2:]) if sys.argv[1:2] == ["mcp"] else None
    if options is not None:
        from .relay.stdio import relay

        relay(options)
    else:
        from .cli.main import groundwire

        groundwire(prog_name="groundwire")


def _relay_options(arguments: list[str]) -> dict[str, str] | None:
    """The flags that hosts pass. Anything else, mistakes included, is left to the library."""
    options: dict[str, str] = {}
    remaining = iter(arguments)
    for argument in remaining:
        flag, equals, value = argument.partition("=")
        value = value if equals else next(remaining, "-")
        if flag not in _FLAGS or value.startswith("-"):
            return None
        options[_FLAGS[flag]] = value
    return options
