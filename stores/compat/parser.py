"""Read one JSON file of browser-compat-data."""

import html
import re
from collections.abc import Iterator, Mapping

import msgspec

from ..base.refusal import Refusal
from ..base.text import clip, decode, encoding_problem
from .model import Browser, Contents, Feature, SupportBlock

_Node = dict[str, msgspec.Raw]
_MARKUP = re.compile(r"</?(?:a|em|strong|kbd)\b[^<>]*>|\[([^\[\]]*)\]\(http[^()]*\)")


class _Status(msgspec.Struct, frozen=True):
    deprecated: bool = False
    standard_track: bool = True


class _Compat(msgspec.Struct, frozen=True):
    support: SupportBlock
    description: str = ""
    spec_url: str | tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    status: _Status = _Status()


def parse_file(name: str, data: bytes) -> Contents:
    problem = encoding_problem(data)
    if problem is None:
        try:
            top = msgspec.json.decode(decode(data), type=_Node)
            browsers = msgspec.json.decode(top.pop("browsers", b"{}"), type=dict[str, Browser])
            return Contents(tuple(_features((), top)), browsers)
        except (msgspec.DecodeError, RecursionError) as error:
            problem = f"it does not follow the data's schema ({clip(str(error), 200)})"
    raise Refusal("bad_source", f"{name} cannot be read, since {problem}.", file=name)


def plain(markdown: str) -> str:
    """A description or a note without its links and entities. Code keeps its backticks."""
    text = _MARKUP.sub(lambda found: found[1] or "", re.sub("</?code>", "`", markdown))
    return html.unescape(text)


def _features(path: tuple[str, ...], node: Mapping[str, msgspec.Raw]) -> Iterator[Feature]:
    for key, value in node.items():
        if key != "__compat":
            yield from _features((*path, key), msgspec.json.decode(value, type=_Node))
            continue
        compat = msgspec.json.decode(value, type=_Compat)
        urls = compat.spec_url
        yield Feature(
            id=".".join(path),
            support=msgspec.Raw(msgspec.json.encode(compat.support)),
            description=plain(compat.description),
            spec_urls=(urls,) if isinstance(urls, str) else urls,
            tags=compat.tags,
            deprecated=compat.status.deprecated,
            standard=compat.status.standard_track,
        )
