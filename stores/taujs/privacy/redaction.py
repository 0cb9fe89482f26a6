"""Taking a request's query values and known secrets out of its episode and its log lines.

`intake` deals with what one record gives away. The rest needs the whole request: a query value
outside a URL is known only by its key, and a bare secret only from where else it stood. Where the
query keys are not known, every name is suspect.
"""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, cast
from urllib.parse import unquote_plus

import msgspec
from msgspec import UNSET
from msgspec.structs import replace

from ..files.records import LOGGED_CHARACTERS, Episode, LogLine
from .known import KnownSecrets
from .rules import UNLISTED_QUERY_KEYS
from .scrub import query_keys, strings
from .spans import REDACTED

WITHHELD = "[withheld]"

# `q=value`, and the `"q":"value"` and `q: 'value'` of an object that was made into text.
_NAMED_VALUES = (
    re.compile(
        r"""(?<![\w?&#.%\[\]-])(([\w.%\[\]-]+)=)(?!=|\[redacted\](?![\w%]))(?:"[^"]*"?|'[^']*'?|[^\s&]+)"""
    ),
    re.compile(
        r"""([{,]\s*["']?([\w.\[\]-]+)["']?: ?)"""
        r"""(?!["']?\[redacted\])(?:"(?:[^"\\]|\\.)*"?|'[^']*'?|\[[^\]]*\]?|-?\d[\d.]*)"""
    ),
)
_STACK = re.compile(r"\n +at ")
# What τjs itself writes: of an error, on the line that ends a failed request, and as it renders.
_OF_AN_ERROR = ("name", "message", "stack")
_OF_AN_ENDING = ("component", "origin", "kind", "httpStatus", "code", "method", "url", "route")
_PROGRESS = re.compile(r"((Starting|Completed) (SSR|stream)|Shell ready|All content ready):")
_ABOUT_A_URL = re.compile(r"SSR |Client disconnected|Head data|(Recoverable r|R)ender error")
_SERVICE_FAILURE = "Service method failed"


class Clues(msgspec.Struct, frozen=True):
    """What a request's records, taken together, show must not be kept."""

    names: Collection[str]
    """Those that its query's values go by."""
    secrets: KnownSecrets
    may_have_query: bool

    @classmethod
    def gather(
        cls, episodes: Iterable[Episode], lines: Sequence[LogLine], secrets: Collection[str]
    ) -> "Clues":
        keys = query_keys([[line.msg, line.meta] for line in lines])
        keys.update(key for episode in episodes for key in episode.url.query_keys)
        urls = [url for line in lines if (url := url_of(line))]
        may_have_query = not urls or not all(map(_is_whole_path, urls))
        return cls(_field_names(keys), KnownSecrets(secrets), may_have_query)

    def is_key(self, name: str) -> bool:
        return name in self.names or (
            self.may_have_query and bool(UNLISTED_QUERY_KEYS.search(name))
        )

    def redact(self, text: str) -> str:
        return self.secrets.strike(_redact_text(text, self.is_key))


def redact_line(line: LogLine, clues: Clues) -> LogLine:
    meta: Any = line.meta
    if meta is not UNSET:
        meta = clues.secrets.strike(_redact(meta, clues, named=False))
    route = line.field("route")
    if route and line.is_ending and "route" not in clues.names:  # It stays as it was declared.
        meta = cast(dict[str, Any], meta) | {"route": route}
    return replace(line, msg=clues.redact(line.msg), meta=meta)


def redact_episode(episode: Episode, clues: Clues) -> Episode:
    """An episode's errors may quote what its request asked for."""
    error, client, url = episode.error, episode.client, episode.url
    if error:
        error = replace(error, message=clues.redact(error.message))
    if client and client.error:
        client = replace(client, error=clues.redact(client.error))
    pathname, *keys = clues.secrets.strike([url.pathname, *url.query_keys])
    url = replace(url, pathname=pathname, query_keys=tuple(keys))
    return replace(episode, error=error, client=client, url=url)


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
    return line.is_ending and _is_whole_path(line.field("url") or "")


def url_of(line: LogLine) -> str | None:
    """The request's URL, where τjs itself logged it."""
    if _is_servers(line, "args"):
        return next(strings(line.meta), None)
    return next((line.field(name) for name in ("url", "location") if _shows(line, name)), None)


def _shows(line: LogLine, field: str) -> bool:
    return line.field(field) is not None and _is_servers(line, field)


def _is_whole_path(url: str) -> bool:
    return url[:1] == "/" and "?" not in url and len(url) < LOGGED_CHARACTERS


def _field_names(keys: Iterable[str]) -> set[str]:
    """Each query key as written and decoded, and the `filter` that is made of `filter[a]`."""
    spellings = {spelling for key in keys for spelling in (key, unquote_plus(key))}
    return spellings | {re.split(r"[\[.]", key)[0] for key in spellings} - {""}


def _redact(value: Any, clues: Clues, *, named: bool) -> Any:
    if isinstance(value, dict):
        fields = cast(dict[str, Any], value)
        # Or a request for `?error=1` would wipe the stack of its own failure.
        named = named and not _is_error(fields)
        return {k: _redact(v, clues, named=named or k in clues.names) for k, v in fields.items()}
    if isinstance(value, list):
        return [_redact(item, clues, named=named) for item in cast(list[Any], value)]
    if named and value is not None:
        return REDACTED
    return _redact_text(value, clues.is_key) if isinstance(value, str) else value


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
    if line.msg == _SERVICE_FAILURE and field in ("error", "ms"):
        return True
    if field in ("url", "location") and _ABOUT_A_URL.match(line.msg):
        return True
    return line.is_ending and field in _OF_AN_ENDING


def _is_error(fields: dict[str, Any]) -> bool:
    return "message" in fields and "stack" in fields


def _is_stack(value: object) -> bool:
    return isinstance(value, str) and bool(_STACK.search(value))


def _redact_text(text: str, is_key: Callable[[str], bool]) -> str:
    for pattern in _NAMED_VALUES if "=" in text or ":" in text else ():
        text = pattern.sub(lambda pair: pair[1] + REDACTED if is_key(pair[2]) else pair[0], text)
    return text
