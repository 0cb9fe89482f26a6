"""How a test is to be run, read from its front matter as the suite's INTERPRETING.md says."""

from typing import Literal

from msgspec import Struct

from .front_matter import Negative
from .model import Entry

Mode = Literal["sloppy", "strict", "module"]

# By flag. With none of these, a test runs in both modes of a script.
_ONLY_MODE: dict[str, Mode] = {
    "module": "module",
    "raw": "sloppy",
    "noStrict": "sloppy",
    "onlyStrict": "strict",
}
# By flag or feature: what Node cannot give a test.
_UNAVAILABLE = {
    "CanBlockIsFalse": "Node has no agent that cannot block",
    "IsHTMLDDA": "Node has no object with [[IsHTMLDDA]]",
    "source-phase-imports-module-source": "Node's realms cannot load a module source",
}
# The features by which a test is woken from outside its realm.
_WAKERS = ("Atomics.waitAsync", "host-gc-required")


class Scenario(Struct, frozen=True, kw_only=True):
    """One test in one mode."""

    path: str
    mode: Mode
    harness: tuple[str, ...]
    """The files of harness/ to evaluate first, in order."""
    is_async: bool
    waits: bool
    negative: Negative | None


def why_not_runnable(test: Entry) -> str | None:
    if test.problem:
        return "the front matter does not parse"
    return next(filter(None, map(_UNAVAILABLE.get, (*test.flags, *test.features))), None)


def scenarios_of(test: Entry) -> list[Scenario]:
    is_async = "async" in test.flags
    harness = ("assert.js", "sta.js", *(["doneprintHandle.js"] if is_async else []), *test.includes)
    only: list[Mode] = [mode for flag, mode in _ONLY_MODE.items() if flag in test.flags]
    modes: list[Mode] = only[:1] or ["sloppy", "strict"]
    return [
        Scenario(
            path=test.path,
            mode=mode,
            harness=() if "raw" in test.flags else tuple(dict.fromkeys(harness)),
            is_async=is_async,
            waits=any(feature in _WAKERS for feature in test.features),
            negative=test.negative,
        )
        for mode in modes
    ]
