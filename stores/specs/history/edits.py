"""What a commit did to which clauses."""

import re
from collections import Counter
from collections.abc import Callable, Mapping

import msgspec

from ..ecmarkup.tags import attributes
from .versions import Sources

_COMMENT = re.compile(rb"<!--.*?-->", re.DOTALL)
_STEP = re.compile(rb"\n([ \t]*+)(?:[0-9]++\.|\*) ")
_HEADING = re.compile(rb"<h1[^>]*>([^(]*?)(?:\(|</h1>)")


class Edit(msgspec.Struct, frozen=True, array_like=True):
    modified: frozenset[str]
    added: frozenset[str]
    removed: frozenset[str]
    forebears: Mapping[str, tuple[str, ...]]
    """For an added id, the removed ones whose clause it carries on."""

    def touches(self, ids: frozenset[str]) -> bool:
        return not (ids.isdisjoint(self.modified) and ids.isdisjoint(self.added))


def compare(old: Sources, new: Sources) -> Edit:
    added = {name: new[name] for name in new.keys() - old.keys()}
    removed = {name: old[name] for name in old.keys() - new.keys()}
    modified = (name for name in old.keys() & new.keys() if _differ(old[name], new[name]))
    return Edit(
        frozenset(modified), frozenset(added), frozenset(removed), _forebears(removed, added)
    )


def _differ(old: bytes, new: bytes) -> bool:
    """Comments, blank lines, line endings and the depth of the whole clause are not its text."""
    if old == new:
        return False
    old, new = _COMMENT.sub(b"", old), _COMMENT.sub(b"", new)
    return old.split() != new.split() or _nesting(old) != _nesting(new)


def _nesting(source: bytes) -> list[int]:
    """How far each step is indented beyond the first. Elsewhere, spacing means nothing."""
    indents = [len(indent) for indent in _STEP.findall(source)]
    return [indent - indents[0] for indent in indents]


def _forebears(removed: Sources, added: Sources) -> dict[str, tuple[str, ...]]:
    """Since 2018 a renamed clause has `oldids`. Before that, only its title or its text tells."""
    if not (removed and added):
        return {}
    likenesses = [(like, _unique(removed, like), _unique(added, like)) for like in (_body, _title)]
    found: dict[str, tuple[str, ...]] = {}
    for name, source in added.items():
        oldids = attributes(source.partition(b">")[0]).get("oldids", "").split(",")
        if declared := tuple(old for old in map(str.strip, oldids) if old in removed):
            found[name] = declared
        for like, olds, news in likenesses:
            if (key := like(source)) in news and key in olds:
                found.setdefault(name, (olds[key],))
    return found


def _unique(sources: Sources, like: Callable[[bytes], bytes]) -> dict[bytes, str]:
    """The clauses by a likeness that no other among them shares."""
    keys = {name: like(source) for name, source in sources.items()}
    uses = Counter(keys.values())
    return {key: name for name, key in keys.items() if key and uses[key] == 1}


def _body(source: bytes) -> bytes:
    return b" ".join(_COMMENT.sub(b"", source.partition(b"</h1>")[2]).split())


def _title(source: bytes) -> bytes:
    found = _HEADING.search(source)
    return b"".join(found[1].split()) if found else b""
