"""groundwire's hook among a project's others: one entry for each event that it needs."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

import msgspec

from ....stores.base.jsonc import Key
from ...hook.dialects import DIALECTS, Moment
from .config import Config, object_at

_HOOKS = "hooks"
_WITH_MATCHER = (Moment.BEFORE_TOOL, Moment.AFTER_TOOL)


def add_hook(config: Config, host: str, program: str) -> None:
    """An earlier entry gets this command, and keeps its place and whatever else the user set."""
    dialect = DIALECTS[host]
    command = dialect.shell_form.format(f"{shlex.quote(program)} hook {host}")
    for key, value in dialect.preamble.items():
        if key not in config.document:
            config.assign((key,), value)
    for event, moment in dialect.events.items():
        if earlier := next(_ours(config, host, event), None):
            path, hook, _ = earlier
            if hook["command"] != command:
                config.assign((*path, "command"), command)
            continue
        hook = {"command": command, **dialect.fields}
        matcher = {"matcher": dialect.matcher} if moment in _WITH_MATCHER else {}
        entry = {**matcher, _HOOKS: [hook]} if dialect.grouped else hook | matcher
        config.assign((_HOOKS, event, len(_entries(config, event))), entry)


def remove_hook(config: Config, host: str) -> None:
    dialect, before = DIALECTS[host], config.text
    for event in dialect.events:
        while found := next(_ours(config, host, event), None):
            path, _, has_company = found
            config.remove(path if has_company else path[:3])
    if config.text != before and config.document == dialect.preamble:
        for key in dialect.preamble:
            config.remove((key,))


def _ours(
    config: Config, host: str, event: str
) -> Iterator[tuple[tuple[Key, ...], dict[str, Any], bool]]:
    """Each hook's path, the hook, and whether the user has put others in its group."""
    dialect = DIALECTS[host]
    as_written = re.escape(dialect.shell_form).replace(r"\{\}", f".+ hook {host}")
    pattern = re.compile(rf"{as_written}|(?:\S*/)?groundwire hook {host}", re.DOTALL)
    for at, entry in enumerate(_entries(config, event)):
        hooks = _objects(entry.get(_HOOKS, []), event) if dialect.grouped else [entry]
        for inner, hook in enumerate(hooks):
            if pattern.fullmatch(str(hook.get("command"))):
                within = (_HOOKS, inner) if dialect.grouped else ()
                yield (_HOOKS, event, at, *within), hook, len(hooks) > 1


def _entries(config: Config, event: str) -> list[dict[str, Any]]:
    return _objects(object_at(config.document.get(_HOOKS, {}), f'"{_HOOKS}"').get(event, []), event)


def _objects(value: object, event: str) -> list[dict[str, Any]]:
    try:
        return msgspec.convert(value, list[dict[str, Any]])
    except msgspec.ValidationError:
        raise ValueError(f'its "{event}" hooks are no list of objects') from None
