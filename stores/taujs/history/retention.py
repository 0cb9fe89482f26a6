"""Holding a history to its limits: age and size on disk, and a few rings' worth in memory.

A boot that loses some of its records gets a gap. One that is `present`, being live or still having
its files, is never forgotten whole.
"""

import time
from collections.abc import Collection, Iterable

from ..files.records import instant
from .archive import KEPT_DAYS
from .database import History
from .schema import TABLES, Cause, Gap

MAX_BYTES = 256 * 1024 * 1024
_UNSAVED_RINGS = 25
_UNSAVED_BOOTS = 10
_TRIMMED_SHARE = 20

_RINGS = {name: table for name, table in TABLES.items() if table.ring}


def retain(history: History, present: Collection[str]) -> None:
    if history.state == "recording":
        _expire(history, present)
        _shrink(history, present)
    else:
        _shed(history, present)


def _expire(history: History, present: Collection[str]) -> None:
    old = instant(time.time() - KEPT_DAYS * 86_400)
    expired = {boot for (boot,) in history.rows("SELECT boot FROM boots WHERE seen < ?", old)}
    if expired := expired - set(present):
        with history.writing():
            _forget(history, "saved", TABLES, expired)


def _shrink(history: History, present: Collection[str]) -> None:
    """Drop the oldest records of the oldest boots until the file is within its size."""

    def is_over() -> bool:
        return history.used_bytes() > MAX_BYTES

    if not is_over():
        return
    with history.writing():
        for (boot,) in history.rows("SELECT boot FROM saved.boots ORDER BY at"):
            while is_over() and _trim(history, boot):
                pass
            if not is_over():
                break
            _forget(history, "saved", TABLES, {boot} - set(present))
        # The gaps are committed with the deletions that they stand for.
        history.change("REPLACE INTO saved.gaps SELECT * FROM main.gaps")


def _trim(history: History, boot: str) -> bool:
    trimmed = False
    for name, table in _RINGS.items():
        count = history.value(f"SELECT count(*) FROM saved.{name} WHERE boot = ?", boot)
        keep = max(table.ring, count - max(table.ring, count // _TRIMMED_SHARE))
        trimmed |= _keep_newest(history, "saved", name, boot, keep, "retention")
    return trimmed


def _shed(history: History, present: Collection[str]) -> None:
    """With history off, no episode or line outlasts the server's own files."""
    boots = [boot for (boot,) in history.rows("SELECT boot FROM main.boots ORDER BY at DESC")]
    _forget(history, "main", TABLES, set(boots[_UNSAVED_BOOTS:]) - set(present))
    rings, cause = (_UNSAVED_RINGS, "not_saved") if history.enabled else (1, "history_off")
    if not history.enabled:
        _forget(history, "main", _RINGS, set(boots) - set(present))
    for boot in present:
        for name, table in _RINGS.items():
            _keep_newest(history, "main", name, boot, table.ring * rings, cause)


def _keep_newest(
    history: History, schema: str, name: str, boot: str, keep: int, cause: Cause
) -> bool:
    rows, order = f"FROM {schema}.{name} WHERE boot = ?", TABLES[name].order
    oldest_kept = f"SELECT {order}, at {rows} ORDER BY {order} DESC LIMIT 1 OFFSET ?"
    for position, at in history.rows(oldest_kept, boot, keep - 1):
        if history.change(f"DELETE {rows} AND {order} < ?", boot, position):
            saved = f"SELECT at FROM saved.{name} WHERE boot = ? AND {order} < ?"
            after = history.value(f"{saved} ORDER BY {order} DESC LIMIT 1", boot, position)
            history.put_gap(boot, Gap(of=name, after=after, before=at, cause=cause))
            return True
    return False


def _forget(history: History, schema: str, tables: Iterable[str], boots: Collection[str]) -> None:
    for name in tables:
        for boot in boots:
            history.change(f"DELETE FROM {schema}.{name} WHERE boot = ?", boot)
