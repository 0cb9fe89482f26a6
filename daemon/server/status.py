"""What a daemon says of itself to `groundwire status`."""

import msgspec

from ...stores.base.runtime import SourceStatus


class AttachedHost(msgspec.Struct, frozen=True, kw_only=True):
    root: str | None
    client: str | None
    since: str
    calls: int


class Report(msgspec.Struct, frozen=True, kw_only=True):
    pid: int
    build: str
    started_at: str
    on_demand: bool
    """Whether a relay started it, so that it exits when idle."""
    memory_bytes: int
    children: dict[int, int]
    """The memory of each child process, with that of its own children."""
    threads: int
    descriptors: int
    watches: int
    hosts: list[AttachedHost]
    sources: list[SourceStatus]
    problems: list[str]
