"""Which clauses' own source differs between two versions of some files.

A history reads thousands of versions of a 3 MB file, each nearly the same as the last, and must
keep up with git. So this does not use the parser's scan, which validates and hashes every byte. A
version is cut at its clause tags by comparing it with the cut of the version before, and only what
differs is looked into. Old commits need not be well formed.
"""

import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec

from ...base.text import decode

_BOUNDARY = re.compile(rb"<(?:!--.*?-->|(/?emu-(?:clause|annex|intro))(?=[\s>]))", re.DOTALL)
_TAG = re.compile(rb"""<(/?)([\w-]+)((?:[^>"']|"[^"]*"|'[^']*')*)>?""")
_ATTRIBUTE = re.compile(r"""([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_HEADING = re.compile(r"<h1[^>]*>([^(]*?)(?:\(|</h1>)")


class Span(NamedTuple):
    """From one clause tag to the next."""

    raw: bytes
    opens: str | None
    """The id of the clause that it opens. None for a closing tag, and for the start of a file."""
    own: bytes
    """What it adds to the source of the innermost open clause."""


class Edit(msgspec.Struct, frozen=True, array_like=True):
    modified: frozenset[str]
    added: frozenset[str]
    removed: frozenset[str]
    forebears: Mapping[str, tuple[str, ...]]
    """For an added id, the removed ones whose clause it carries on."""

    def touches(self, ids: frozenset[str]) -> bool:
        return not (ids.isdisjoint(self.modified) and ids.isdisjoint(self.added))


def outside_clauses(path: str) -> str:
    """Stands for a clause's id where a file's text is in no clause: an imported table, say."""
    return f"<{path}>"


def cut(data: bytes, like: Sequence[Span] = ()) -> list[Span]:
    """A file's spans, taking over those of a similar version where the bytes are the same."""
    spans: list[Span] = []
    positions: dict[bytes, int] | None = None
    at, expected, last = 0, 0, len(like) - 1
    while at < len(data):
        while expected < last and data.startswith((span := like[expected]).raw, at):
            spans.append(span)
            at += len(span.raw)
            expected += 1
        # The last span that matched may have grown at its end.
        if spans and not _is_boundary(data, at):
            at -= len(spans.pop().raw)
        end = _next_boundary(data, at)
        span = _span(data[at:end], is_tagged=_is_boundary(data, at))
        spans.append(span)
        at, expected = end, last
        if like and at < len(data):
            positions = positions or {old.raw: index for index, old in enumerate(like)}
            expected = positions.get(span.raw, last - 1) + 1 if span.opens else last
    return spans


def own_sources(path: str, spans: Iterable[Span]) -> dict[str, bytes]:
    """Each clause's source, from its opening tag on and without its subclauses."""
    stack = [outside_clauses(path)]
    sources: dict[str, bytes] = {}
    for raw, opens, own in spans:
        if opens is not None:
            stack.append(opens)
        elif len(stack) > 1 and raw.startswith(b"</"):
            stack.pop()
        if own:
            owner = stack[-1]
            sources[owner] = sources[owner] + own if owner in sources else own
    return sources


def compare(old: Mapping[str, bytes], new: Mapping[str, bytes]) -> Edit:
    differing = [name for name, source in new.items() if old.get(name) != source]
    added = {name: _plain(new[name]) for name in differing if name not in old}
    removed = {name: _plain(old[name]) for name in old.keys() - new.keys()}
    modified = (n for n in differing if n in old and _plain(old[n]) != _plain(new[n]))
    return Edit(
        frozenset(modified), frozenset(added), frozenset(removed), _forebears(removed, added)
    )


def _is_boundary(data: bytes, at: int) -> bool:
    found = _BOUNDARY.match(data, at)
    return bool(found and found[1])


def _next_boundary(data: bytes, after: int) -> int:
    found = (tag for tag in _BOUNDARY.finditer(data, after) if tag[1] and tag.start() > after)
    return next((tag.start() for tag in found), len(data))


def _span(raw: bytes, *, is_tagged: bool) -> Span:
    tag = _TAG.match(raw) if is_tagged else None
    if tag is None or tag[1]:
        text = raw[tag.end() :] if tag else raw
        return Span(raw, None, b"" if text.isspace() else text)
    unnamed = "sec-intro" if tag[2] == b"emu-intro" else ""
    return Span(raw, _attributes(decode(tag[3])).get("id", unnamed), raw)


def _attributes(tag: str) -> dict[str, str]:
    return {name: "".join(value) for name, *value in _ATTRIBUTE.findall(tag)}


def _plain(source: bytes) -> str:
    """Comments, blank lines, line endings and the depth of the whole clause are not its text."""
    text = _COMMENT.sub("", decode(source))
    first, *rest = [line.rstrip() for line in text.splitlines() if line.strip()] or [""]
    return first + "\n" + textwrap.dedent("\n".join(rest))


def _forebears(removed: Mapping[str, str], added: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
    """Since 2018 a renamed clause has `oldids`. Before that, only its title or its text tells."""
    if not (removed and added):
        return {}
    likenesses = [(like, _unique(removed, like), _unique(added, like)) for like in (_body, _title)]
    found: dict[str, tuple[str, ...]] = {}
    for name, source in added.items():
        oldids = _attributes(source.partition(">")[0]).get("oldids", "").split(",")
        if declared := tuple(old for old in map(str.strip, oldids) if old in removed):
            found[name] = declared
        for like, olds, news in likenesses:
            if (key := like(source)) in news and key in olds:
                found.setdefault(name, (olds[key],))
    return found


def _unique(sources: Mapping[str, str], like: Callable[[str], str]) -> dict[str, str]:
    """The clauses by a likeness that no other among them shares."""
    keys = {name: like(source) for name, source in sources.items()}
    uses = Counter(keys.values())
    return {key: name for name, key in keys.items() if key and uses[key] == 1}


def _body(source: str) -> str:
    return source.partition("</h1>")[2].strip()


def _title(source: str) -> str:
    found = _HEADING.search(source)
    return "".join(found[1].split()) if found else ""
