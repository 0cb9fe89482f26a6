"""Which clauses differ between two snapshots, by how they differ."""

from collections.abc import Callable, Sequence
from typing import Literal

from cachetools import LRUCache

from ...base.runtime import Runtime, Store
from ...base.worker import Worker
from ..index_builds import INLINE_CLAUSES
from .compare import Comparison, Pairing, modified_ids

Group = Literal["added", "removed", "renamed", "modified", "drifted"]

_MOST_COMPARISONS_KEPT = 8


class _Compared(Store):
    """Two editions take seconds to compare, and a listing is read in many pages."""

    def __init__(self) -> None:
        self.modified = LRUCache[object, frozenset[str]](_MOST_COMPARISONS_KEPT)


async def group_changes(
    runtime: Runtime,
    comparison: Comparison,
    pairings: Sequence[Pairing],
    progress: Callable[[str], None],
) -> dict[Group, list[Pairing]]:
    """A clause whose id and text both changed is in `renamed` and in `modified`."""
    old, new = comparison.old, comparison.new
    ids = tuple(one.after.id for one in pairings if one.before and one.after and one.may_differ)
    recent, key = runtime.store(_Compared, _Compared).modified, (old.digest, new.digest, ids)
    modified = recent.get(key)
    if modified is None and len(ids) <= INLINE_CLAUSES:
        modified = recent[key] = modified_ids(old, new, ids)
    elif modified is None:
        progress(f"comparing {len(ids):,} clauses")
        modified = recent[key] = await Worker(runtime.settings.home).run(
            modified_ids, old, new, ids
        )
    return {
        "added": [pairing for pairing in pairings if not pairing.before],
        "removed": [pairing for pairing in pairings if not pairing.after],
        "renamed": [pairing for pairing in pairings if pairing.renamed_from],
        "modified": [pairing for pairing in pairings if pairing.clause.id in modified],
    }
