"""The one place where answers are remembered."""

from collections.abc import Hashable, Sequence

import msgspec
from cachetools import LRUCache

from ..stores.base.runtime import Runtime, Store
from ..stores.base.stamp import Stamp
from .reply import Outcome

_MOST_ANSWERS = 256
_MOST_UNFINISHED = 32


class Remembered(msgspec.Struct, frozen=True):
    """The result of a piece of work, and the sources that it cited."""

    answer: object
    stamps: Sequence[Stamp]
    versions: Sequence[Hashable]


class Memory(Store):
    def __init__(self) -> None:
        self.answers = LRUCache[Hashable, Remembered](_MOST_ANSWERS)
        """A key names the revision of every source that was read, so none of these goes stale."""
        self.unfinished = LRUCache[str, Sequence[Outcome]](_MOST_UNFINISHED)
        """The parts of long replies that cannot be worked out again, by their cursors' seal."""

    @classmethod
    def of(cls, runtime: Runtime) -> "Memory":
        return runtime.store(cls, cls)
