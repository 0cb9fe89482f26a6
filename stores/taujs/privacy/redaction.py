"""Taking a request's query values out of the fields and messages that its app logged.

`scrub` deals with URLs, which show their own keys. A value anywhere else is known only by its
name, so this needs the request's query keys. Where those are not known, every name is suspect.
"""

import re
from collections.abc import Callable, Collection, Iterable
from typing import Any, cast
from urllib.parse import unquote_plus

from msgspec import UNSET
from msgspec.structs import replace

from ..files.records import LOGGED_CHARACTERS, Episode, LogLine
from .scrub import REDACTED

WITHHELD = "[withheld]"

# `q=value`, and the `"q":"value"` and `q: 'value'` of an object that was made into text.
_NAMED_VALUES = (
    re.compile(r"""(?<![\w?&#.%\[\]-])(([\w.%\[\]-]+)=)(?!=)(?:"[^"]*"?|'[^']*'?|[^\s&]+)"""),
    re.compile(
        r"""([{,]\s*["']?([\w.\[\]-]+)["']?: ?)"""
        r"""(?:"(?:[^"\\]|\\.)*"?|'[^']*'?|\[[^\]]*\]?|-?\d[\d.]*)"""
    ),
)
_STACK = re.compile(r"\n +at ")
# What τjs itself writes: of an error, on the line that ends a failed request, and as it renders.
_OF_AN_ERROR = ("name", "message", "stack")
_OF_AN_ENDING = ("component", "origin", "kind", "httpStatus", "code", "method", "url", "route")
_PROGRESS = re.compile(r"((Starting|Completed) (SSR|stream)|Shell ready|All content ready):")


def redact_line(line: LogLine, names: Collection[str]) -> LogLine:
    """A line without the values that go by these names, which come from `field_names`."""
    if not names:
        return line
    meta = line.meta
    if meta is not UNSET:
        meta = _redact(meta, names, named=False)
    return replace(line, msg=_redact_text(line.msg, names.__contains__), meta=meta)


def redact_episode(episode: Episode) -> Episode:
    """Likewise an episode, whose errors may quote what its request asked for."""
    is_key = field_names(episode.url.query_keys).__contains__
    error, client = episode.error, episode.client
    if error:
        error = replace(error, message=_redact_text(error.message, is_key))
    if client and client.error:
        client = replace(client, error=_redact_text(client.error, is_key))
    return replace(episode, error=error, client=client)


def withhold(line: LogLine) -> LogLine:
    """A line whose query keys are unknown, with only what tells where and why it failed."""
    meta = line.meta
    if isinstance(meta, dict):
        fields = cast(dict[str, Any], meta).items()
        meta = {name: _withhold(value, kept=_is_servers(line, name)) for name, value in fields}
    elif meta is not UNSET:
        meta = _withhold(meta, kept=False)
    return replace(line, msg=_redact_text(line.msg, bool), meta=meta)


def ends_without_query(line: LogLine) -> bool:
    """Whether this line ends its request, and shows all of a URL that has no query."""
    url = line.field("url") or ""
    return line.is_ending and url[:1] == "/" and "?" not in url and len(url) < LOGGED_CHARACTERS


def field_names(keys: Iterable[str]) -> set[str]:
    """Each query key as written and decoded, and the `filter` that is made of `filter[a]`."""
    spellings = {spelling for key in keys for spelling in (key, unquote_plus(key))}
    return spellings | {re.split(r"[\[.]", key)[0] for key in spellings} - {""}


def _redact(value: Any, names: Collection[str], *, named: bool) -> Any:
    if isinstance(value, dict):
        fields = cast(dict[str, Any], value)
        # Or a request for `?error=1` would wipe the stack of its own failure.
        named = named and not _is_error(fields)
        return {k: _redact(v, names, named=named or k in names) for k, v in fields.items()}
    if isinstance(value, list):
        return [_redact(item, names, named=named) for item in cast(list[Any], value)]
    if named and value is not None:
        return REDACTED
    return _redact_text(value, names.__contains__) if isinstance(value, str) else value


def _withhold(value: Any, *, kept: bool) -> Any:
    if isinstance(value, dict):
        fields = cast(dict[str, Any], value)
        own = _OF_AN_ERROR if _is_error(fields) else ()
        return {name: _withhold(item, kept=name in own) for name, item in fields.items()}
    if isinstance(value, list):
        return [_withhold(item, kept=kept) for item in cast(list[Any], value)]
    if isinstance(value, str) and (kept or _is_stack(value)):
        return _redact_text(value, bool)
    return None if value is None else WITHHELD


def _is_servers(line: LogLine, field: str) -> bool:
    if field == "args":
        return bool(_PROGRESS.fullmatch(line.msg))
    return line.is_ending and field in _OF_AN_ENDING


def _is_error(fields: dict[str, Any]) -> bool:
    return "message" in fields and "stack" in fields


def _is_stack(value: object) -> bool:
    return isinstance(value, str) and bool(_STACK.search(value))


def _redact_text(text: str, is_key: Callable[[str], bool]) -> str:
    for pattern in _NAMED_VALUES:
        text = pattern.sub(lambda pair: pair[1] + REDACTED if is_key(pair[2]) else pair[0], text)
    return text
