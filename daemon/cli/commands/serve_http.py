"""The options of `groundwire serve --http`."""

import os
import re
from collections.abc import Callable
from typing import Any, TypeVar

import click

from ...relay.launch import working_directory

F = TypeVar("F", bound=Callable[..., Any])

_NAME = r"[\w.-]+|\[[0-9A-Fa-f:.]+\]"
_ADDRESS = re.compile(rf"(?:({_NAME})?:)?(\d{{1,5}})", re.ASCII)
_HOST = re.compile(rf"(?:https?://)?((?:{_NAME})(?::\d+)?)/?", re.ASCII)
_ORIGIN = re.compile(rf"([a-z][\w+.-]*://(?:{_NAME})(?::\d+)?)/?", re.ASCII)


def _address(_: click.Context, __: click.Parameter, text: str | None) -> tuple[str, int] | None:
    if text is None:
        return None
    found = _ADDRESS.fullmatch(text)
    if not found or int(found[2]) > 65535:
        raise click.BadParameter("give a port, or an address such as 0.0.0.0:8262 or [::1]:8262.")
    return found[1] or "127.0.0.1", int(found[2])


def _each(pattern: re.Pattern[str], example: str) -> Callable[..., list[str]]:
    def read(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[str]:
        found = [pattern.fullmatch(text.lower()) for text in texts]
        if not all(found):
            raise click.BadParameter(f"give one such as {example}, with no path or wildcard.")
        return [each[1] for each in found if each]

    return read


_OPTIONS = (
    click.option(
        "--http",
        "address",
        metavar="[HOST:]PORT",
        callback=_address,
        help="Be the team server instead: the specs over HTTP, on 127.0.0.1 unless HOST is given.",
    ),
    click.option(
        "--allow-host",
        "allowed_hosts",
        metavar="NAME",
        multiple=True,
        callback=_each(_HOST, "specs.example.com"),
        help="A name that clients reach the team server by. May be repeated.",
    ),
    click.option(
        "--allow-origin",
        "allowed_origins",
        metavar="ORIGIN",
        multiple=True,
        callback=_each(_ORIGIN, "https://app.example.com"),
        help="A site whose pages may call the team server. May be repeated.",
    ),
    click.option(
        "--rate-limit",
        "requests_per_minute",
        metavar="N",
        type=click.IntRange(0),
        default=300,
        show_default=True,
        help="Requests a minute for each client of the team server; 0 for no limit.",
    ),
    click.option(
        "--proxies",
        metavar="N",
        type=click.IntRange(0),
        default=0,
        help="How many proxies in front of the team server add to X-Forwarded-For.",
    ),
)


def hosting_options(command: F) -> F:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def refuse_without_http(names: list[str]) -> None:
    context = click.get_current_context()
    for option in context.command.params:
        source = context.get_parameter_source(option.name or "")
        if option.name in names and source is click.core.ParameterSource.COMMANDLINE:
            raise click.UsageError(f"{option.opts[0]} is for the team server: add --http PORT.")


def host_team(address: tuple[str, int], **choices: Any) -> None:
    from ...http.server import Hosting, serve_http
    from ...settings import read_settings

    settings = read_settings(os.environ, working_directory())
    serve_http(settings, dict(os.environ), Hosting(host=address[0], port=address[1], **choices))
