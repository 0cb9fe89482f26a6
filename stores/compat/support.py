"""Whether a runtime has a feature: at one version, and over all its history."""

import re
from collections.abc import Sequence
from typing import Literal

import msgspec

from .mirroring import Browsers
from .model import Feature, Statement, decode_support
from .parser import plain
from .targets import NAMES, Target
from .versions import ENDLESS, ZERO, Version, shown, version_of

Level = Literal["missing", "partial", "unknown", "full"]
_WORST_FIRST: tuple[Level, ...] = ("missing", "partial", "unknown", "full")
_UNRELEASED = ("beta", "nightly", "planned")
# How the data says that Node has a class, though not as a global.
_NO_GLOBAL = re.compile(r"available as (?:a )?part of|as an internal instance", re.IGNORECASE)


class Stretch(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Some versions in which a runtime has a feature in some way."""

    since: str
    until: str | None = None
    """The first version without it."""
    partial: bool = False
    flags: tuple[str, ...] = ()
    named: str | None = None
    """Its prefix or other name, where the standard name does not work."""
    notes: tuple[str, ...] = ()


class History(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    since: str | None = None
    """The version from which it has the feature whole, under its name and with no flag."""
    unreleased: bool = False
    mirrors: str | None = None
    """The browser from whose data this is worked out. Its notes speak of that one."""
    notes: tuple[str, ...] = ()
    otherwise: tuple[Stretch, ...] = ()


class Shortfall(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Where a target falls short of a feature."""

    runtime: str
    version: str
    """The oldest of the target's versions that does."""
    level: Level
    since: str | None = None
    """The first later version that has the feature whole."""
    note: str | None = None

    @property
    def ends(self) -> Version:
        return version_of(self.since or "")


class Support:
    """One feature's support."""

    def __init__(self, feature: Feature, browsers: Browsers) -> None:
        self._block = decode_support(feature.support)
        self._browsers = browsers
        self._is_global = len(feature.path) == 1

    def history(self, runtime: str) -> History | None:
        """None where the data does not say."""
        statements = self._statements(runtime)
        if not statements:
            return None
        browser = self._browsers.by_id.get(runtime)
        whole = next((each for each in statements if _is_whole(each) and _lasts(each)), None)
        since = whole and _added(whole)
        release = browser.releases.get(since) if browser and since else None
        upstream = browser.upstream if browser and self._block[runtime] == "mirror" else None
        return History(
            since=since,
            unreleased=release is not None and release.status in _UNRELEASED,
            mirrors=upstream and NAMES.get(upstream, upstream),
            notes=tuple(map(plain, whole.all_notes)) if whole else (),
            otherwise=tuple(_stretch(it) for it in statements if it.version_added and it != whole),
        )

    def shortfall(self, target: Target) -> Shortfall | None:
        """None where every version of the target has it whole."""
        statements = self._statements(target.runtime)
        if any(_is_whole(it) and _lasts(it) and _start(it) <= target.oldest for it in statements):
            return None
        # Support can only get worse where a stretch of it ends.
        ends = [_end(each) for each in statements]
        versions = [
            version
            for start, end in target.spans
            for version in (start, *(each for each in ends if start < each < end))
        ]
        levels: dict[Version, Level] = {
            version: self._level(statements, version) for version in sorted(versions)
        }
        version = min(levels, key=lambda each: _WORST_FIRST.index(levels[each]))
        if levels[version] == "full":
            return None
        later = [each for each in statements if _is_whole(each) and _start(each) > version]
        inexact = (_stretch(each) for each in statements if _covers(each, version))
        return Shortfall(
            runtime=NAMES[target.runtime],
            version=shown(version),
            level=levels[version],
            since=_added(min(later, key=_start)) if later else None,
            note=next(map(described, inexact), None),
        )

    def _statements(self, runtime: str) -> Sequence[Statement]:
        statements = self._browsers.statements(self._block, runtime)
        return [each for each in statements if each.version_added is not None]

    def _level(self, statements: Sequence[Statement], version: Version) -> Level:
        usable = [each for each in statements if each.is_plain and self._is_reachable(each)]
        if standing := [each for each in usable if _covers(each, version)]:
            return "partial" if all(each.partial_implementation for each in standing) else "full"
        may_be_older = any(_added(each)[0] == "≤" and version < _start(each) for each in usable)
        return "unknown" if may_be_older or not statements else "missing"

    def _is_reachable(self, statement: Statement) -> bool:
        is_hidden = statement.partial_implementation and _NO_GLOBAL.search(str(statement.notes))
        return not (self._is_global and is_hidden)


def described(stretch: Stretch) -> str:
    """What is amiss with it, in a few words."""
    how = [
        f"behind {' and '.join(stretch.flags)}" if stretch.flags else "",
        f"as {stretch.named}" if stretch.named else "",
        "partial" if stretch.partial else "",
    ]
    notes = " ".join(stretch.notes).removesuffix(".") if stretch.partial else ""
    return ": ".join(filter(None, (", ".join(each for each in how if each), notes)))


def _stretch(statement: Statement) -> Stretch:
    removed = statement.version_removed
    return Stretch(
        since=_added(statement),
        until=(removed if isinstance(removed, str) else "?") if removed else None,
        partial=statement.partial_implementation,
        flags=tuple(flag.name for flag in statement.flags),
        named=statement.alternative_name or (statement.prefix and f"{statement.prefix}…"),
        notes=tuple(map(plain, statement.all_notes)),
    )


def _is_whole(statement: Statement) -> bool:
    is_there = bool(statement.version_added) and statement.is_plain
    return is_there and not statement.partial_implementation


def _lasts(statement: Statement) -> bool:
    return not statement.version_removed


def _added(statement: Statement) -> str:
    return statement.version_added if isinstance(statement.version_added, str) else "yes"


def _start(statement: Statement) -> Version:
    added = statement.version_added
    return ZERO if added is True else version_of(added or "")


def _end(statement: Statement) -> Version:
    removed = statement.version_removed
    return ZERO if removed is True else version_of(removed) if removed else ENDLESS


def _covers(statement: Statement, version: Version) -> bool:
    return _start(statement) <= version < _end(statement)
