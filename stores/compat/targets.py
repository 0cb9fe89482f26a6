"""The versions that code must run on, and the ways in which people name them."""

import re
from collections.abc import Iterable, Sequence

import msgspec

from .versions import ENDLESS, ZERO, Span, Version, shown, spans_of, version_of

SERVERS = ("nodejs", "deno", "bun")

#: What answers call each runtime, by its id in the data. browserslist has the same names.
NAMES = {
    "nodejs": "node",
    **{it: it for it in ("deno", "bun", "chrome", "edge", "firefox", "safari", "opera", "ie")},
    "safari_ios": "ios_saf",
    "chrome_android": "and_chr",
    "firefox_android": "and_ff",
    "opera_android": "op_mob",
    "samsunginternet_android": "samsung",
    "webview_android": "android",
    "webview_ios": "webview_ios",
    "oculus": "oculus",
}
_IDS = {
    **{name: key for key, name in NAMES.items()},
    **{key: key for key in NAMES},
    "node.js": "nodejs",
    "ios": "safari_ios",
    "ff": "firefox",
    "ie_mob": "ie",
}
_NAMED = re.compile(r"([a-z_]+(?:\.js)?)[\s@:]*(?:(?<= )v)?([\d<>=^~].*)")


class Target(msgspec.Struct, frozen=True):
    runtime: str
    """Its id in the data."""
    spans: tuple[Span, ...]
    label: str
    """Such as `node >=18` or `safari 15.6`."""

    @property
    def oldest(self) -> Version:
        return self.spans[0].start


class Targets(msgspec.Struct, frozen=True):
    runtimes: tuple[Target, ...] = ()
    origins: tuple[str, ...] = ()
    """The files that declare them."""
    problems: tuple[str, ...] = ()
    """A sentence on each target that is declared and cannot be checked."""

    def __add__(self, other: "Targets") -> "Targets":
        origins = tuple(dict.fromkeys(self.origins + other.origins))
        return Targets(self.runtimes + other.runtimes, origins, self.problems + other.problems)

    @property
    def is_declared(self) -> bool:
        return bool(self.runtimes or self.problems)

    @property
    def label(self) -> str:
        return ", ".join(target.label for target in self.runtimes)


def of_range(name: str, semver_range: str) -> Target | None:
    """None unless the range names an oldest version."""
    spans = spans_of(semver_range)
    if name not in _IDS or not spans or spans[0].start == ZERO:
        return None
    return Target(_IDS[name], tuple(spans), f"{NAMES[_IDS[name]]} {' '.join(semver_range.split())}")


def of_names(given: Sequence[str]) -> Targets | None:
    """From `node 18, safari >= 15`. None where that is not all that they hold."""
    targets: list[Target] = []
    for part in (part.strip().lower() for each in given for part in each.split(",")):
        found = _NAMED.fullmatch(part)
        if target := found and of_range(found[1], re.sub(r"(?<=\d)\+$", "", found[2])):
            targets.append(target)
        elif part:
            return None
    return Targets(tuple(targets)) if targets else None


def of_browserslist(browsers: Iterable[str]) -> Targets:
    """From what browserslist gives: `chrome 109`, `ios_saf 15.2-15.3`, `op_mini all`."""
    spans: dict[str, list[Span]] = {}
    unknown: dict[str, None] = {}
    for name, _, number in (browser.partition(" ") for browser in browsers):
        if name not in _IDS:
            unknown[name] = None
        elif (start := version_of(number)) != ENDLESS:  # Safari's preview has all that Safari has.
            major, minor, patch = version_of(number.rpartition("-")[2])
            spans.setdefault(_IDS[name], []).append(Span(start, (major, minor, patch + 1)))
    targets = [
        Target(key, tuple(sorted(each)), f"{NAMES[key]} {shown(min(each).start)}")
        for key, each in spans.items()
    ]
    problems = (f"browser-compat-data has nothing on {', '.join(unknown)}.",) if unknown else ()
    return Targets(tuple(targets), problems=problems)
