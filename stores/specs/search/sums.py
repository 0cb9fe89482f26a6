"""Adding up a query's weights for every clause at once, and picking out the largest sums.

A word such as `string` is in a third of all clauses, and a loop over them would be most of the time
that a search takes. So a common term's weights are laid out as one long integer, with 32 bits for
each clause. Multiplying and adding such integers then works on every clause in a single operation.
"""

import bisect
import itertools
import re
import sys
from array import array
from collections.abc import Mapping

from .entry import FULL_WEIGHT
from .index import SearchIndex

#: A term in fewer clauses than this is quicker to add clause by clause.
_COMMON = 80
#: Sums are scaled to three bytes, so the third tells roughly how large each is.
_LARGEST = 2**24 - 1
_THIRD_BYTE = 2 if sys.byteorder == "little" else 1
_BYTES = bytes(range(256))


class Sums:
    """For each slot, the sum of each term's weight there times that term's importance."""

    def __init__(self, index: SearchIndex, terms: Mapping[str, float]) -> None:
        self._unit = (sum(terms.values()) or 1) * FULL_WEIGHT / _LARGEST
        factors = {term: int(importance / self._unit) for term, importance in terms.items()}
        common = [term for term in terms if index.frequency(term) >= _COMMON]
        total = sum([_column(index, term) * factors.pop(term) for term in common])
        self._sums = sums = array("I", total.to_bytes(4 * len(index.entries), sys.byteorder))
        for term, factor in factors.items():
            row = iter(index.postings.get(term, ()))
            for slot in row:
                sums[slot] += next(row) * factor

    def __getitem__(self, slot: int) -> float:
        return self._sums[slot] * self._unit

    def __len__(self) -> int:
        """How many clauses have any of the terms."""
        return len(self._sums) - self._sums.count(0)

    def largest(self, count: int) -> list[int]:
        """The slots of that many of the largest sums, and of any that come close."""
        rough = self._sums.tobytes()[_THIRD_BYTE::4]

        def too_few(least: int) -> bool:
            return len(rough.translate(None, _BYTES[:least])) < count

        least = bisect.bisect_left(range(256), True, key=too_few) - 1
        if least < 1:
            return list(itertools.compress(range(len(rough)), self._sums))
        chosen = rough.translate(bytes(least) + b"\1" * (256 - least))
        return [found.start() for found in re.finditer(b"\1", chosen)]


def _column(index: SearchIndex, term: str) -> int:
    if term not in index.columns:
        weights, row = array("I", bytes(4 * len(index.entries))), index.postings[term]
        for slot, weight in zip(row[::2], row[1::2], strict=True):
            weights[slot] = weight
        index.columns[term] = int.from_bytes(weights, sys.byteorder)
    return index.columns[term]
