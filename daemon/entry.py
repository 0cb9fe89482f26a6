"""The `groundwire` command. The relay and the hook start here, before the command line loads."""

import sys

_FLAGS = {
    "--root": "root",
    "--path": "root",
    "--default-root": "default_root",
    "--tools": "tools",
    "--format": "form",
}


def main() -> None:
    options = _relay_options(sys.argv[2:]) if sys.argv[1:2] == ["mcp"] else None
    if options is not None:
        from .relay.stdio import relay

        relay(options)
    elif len(sys.argv) == 3 and sys.argv[1] == "hook" and not sys.argv[2].startswith("-"):
        from .hook.client import hook

        hook(sys.argv[2])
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
