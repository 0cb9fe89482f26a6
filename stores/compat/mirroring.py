"""What `"mirror"` stands for: a browser has a feature from its first release with the engine in
which its upstream got it. The rules are those by which the data's own releases are built."""

import functools
import re
from collections.abc import Mapping

from msgspec.structs import replace

from .model import Browser, Statement, SupportBlock
from .versions import version_of

_NEVER = Statement(version_added=False)
# Before 15, Safari on iOS had numbers of its own, which WebKit's do not explain.
_IOS_OF_SAFARI = {
    **dict.fromkeys(("1.1", "1.2", "1.3", "2"), "1"),
    "3": "2",
    "3.1": "2",
    "4": "3.2",
    "5": "4.2",
    "5.1": "5",
    "9.1": "9.3",
    "10.1": "10.3",
    "11.1": "11.3",
    "12.1": "12.2",
    "13.1": "13.4",
    "14.1": "14.5",
}
_SYSTEM = r"(?:macOS|Windows|Linux|ChromeOS)"
# A note that only limits a feature to some desktop systems.
_OF_SYSTEMS = re.compile(
    rf"(?=.*{_SYSTEM})(?={_SYSTEM}|.*\b(?:only|not?)\b)"
    rf"(?:{_SYSTEM}|Catalina|Sierra|[\W\d]|\b(?:available|support|supported|works"
    r"|fully|only|not|no|yet|on|and|is|enabled|by|default|later|this|cursor"
    r"|in all contexts except for service workers)\b)+",
    re.IGNORECASE,
)


class Browsers:
    """All the runtimes of the data."""

    def __init__(self, by_id: Mapping[str, Browser]) -> None:
        self.by_id = by_id
        self._mirrors = {it: _Mirror(it, by_id) for it in by_id if by_id[it].upstream in by_id}

    def statements(self, block: SupportBlock, runtime: str) -> tuple[Statement, ...]:
        """None at all where the data does not say."""
        chain: list[_Mirror] = []
        while (given := block.get(runtime)) == "mirror":
            if runtime not in self._mirrors or self._mirrors[runtime] in chain:
                return ()
            chain.append(self._mirrors[runtime])
            runtime = self.by_id[runtime].upstream or ""
        if given is None:
            return ()
        statements = (given,) if isinstance(given, Statement) else tuple(given)
        for mirror in reversed(chain):
            kept = [each for each in map(mirror.statement, statements) if each.version_added]
            statements = tuple(kept) or (_NEVER,)
        return statements


class _Mirror:
    def __init__(self, name: str, browsers: Mapping[str, Browser]) -> None:
        self._name = name
        self._browser = browsers[name]
        self._source = browsers[self._browser.upstream or name]
        self._version = functools.cache(self._matching)

    def statement(self, given: Statement) -> Statement:
        added, removed = self._version(given.version_added), self._version(given.version_removed)
        if not added or added == removed or (given.flags and not self._browser.accepts_flags):
            return _NEVER
        notes, partial = given.all_notes, given.partial_implementation
        if partial and (self._source.type, self._browser.type) == ("desktop", "mobile"):
            notes = tuple(note for note in notes if not _OF_SYSTEMS.fullmatch(note))
            partial = bool(notes)
        return replace(
            given,
            version_added=added,
            version_removed=removed or None,
            partial_implementation=partial,
            notes=notes,
        )

    def _matching(self, given: str | bool | None) -> str | bool | None:
        if not isinstance(given, str):
            return given
        if given == "preview":
            return given if self._browser.preview_name else False
        number = given.removeprefix("≤")
        mark = given.removesuffix(number)
        if self._name == "safari_ios":
            return mark + _IOS_OF_SAFARI.get(number, number)
        source = self._source.releases.get(number)
        if source is None:
            return False
        # Browsers that took up Chromium after it left WebKit have all that it had by then.
        took_up = source.engine == "WebKit" and self._name != "chrome_android"
        took_up &= self._browser.upstream in ("chrome", "chrome_android")
        needed, engine_before = version_of(source.engine_version or ""), None
        for name in sorted(self._browser.releases, key=version_of):
            release = self._browser.releases[name]
            is_same = release.engine == source.engine and release.engine_version is not None
            if (took_up and release.engine == "Blink") or (
                is_same and version_of(release.engine_version or "") >= needed
            ):
                return mark + name if engine_before == source.engine else name
            engine_before = release.engine
        return False
