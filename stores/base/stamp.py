"""How fresh a source was when an answer read it."""

import time
from typing import Literal

import msgspec

State = Literal["live", "watched", "pinned", "stale"]
Origin = Literal[
    "checkout", "git", "mirror", "bundled", "boot", "build", "history", "compiler", "files"
]


class Stamp(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One entry of an answer's `freshness`."""

    subject: str
    source: Origin
    state: State
    revision: str | None = None
    """A commit, a boot id or a compiler version."""
    dirty: bool | None = None
    as_of: str
    """Dates the source, not the answer."""
    reason: str | None = None
    """Why the state is `stale`."""
    upstream_checked_at: str | None = None
    held: str | None = None
    """Why an update from upstream was skipped."""

    def despite(self, problem: Exception | None) -> "Stamp":
        """This stamp, made stale where a later load failed."""
        if problem is None:
            return self
        return msgspec.structs.replace(self, state="stale", reason=str(problem) or repr(problem))


def timestamp(seconds: float | None = None) -> str:
    """A time since the epoch, or now, as ISO 8601 in UTC."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
