"""Remembering the results of recent pure computations."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

from .runtime import Store

T = TypeVar("T")


class Memo(Store, Generic[T]):
    """A key must name all that its value depends on, so that nothing here can go stale."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._values: OrderedDict[Hashable, T] = OrderedDict()

    def get(self, key: Hashable) -> T | None:
        if key in self._values:
            self._values.move_to_end(key)
        return self._values.get(key)

    def keep(self, key: Hashable, value: T) -> T:
        self._values[key] = value
        if len(self._values) > self._most:
            self._values.popitem(last=False)
        return value
