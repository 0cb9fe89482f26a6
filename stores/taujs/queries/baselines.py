"""The graphs that the current one can be compared with: a saved file, or the previous boot's."""

import os
import zlib
from pathlib import Path, PureWindowsPath

from ....watchers.footprint import read_file
from ...base.files import inside
from ...base.refusal import Refusal
from ...base.stamp import Stamp, timestamp
from ...base.text import quoted
from ..files.records import Unreadable
from ..reading import Reading
from ..view import SUBJECT, Declared
from .compare import Declarations, parse_declarations


def previous_boot_baseline(reading: Reading, declared: Declared) -> tuple[str, Declarations]:
    """That boot's id, and its graph."""
    boot = reading.view.previous_boot(declared)
    graph = reading.view.stored_graph(boot) if boot else None
    if boot is None or graph is None:
        off = "" if reading.view.history.enabled else " GROUNDWIRE_HISTORY is off."
        message = (
            f"No earlier boot's graph is recorded.{off} Give `baselinePath`: a saved graph.json."
        )
        raise Refusal("no_previous_boot", message)
    at = graph.document.emitted_at
    stamp = Stamp(subject=SUBJECT, source="history", state="pinned", revision=boot, as_of=at)
    reading.cite(stamp, graph.checksum)
    return boot, declarations(graph.data, "The previous boot's graph", "baseline_unreadable")


def baseline_file(app: Path, project: Path, given: str) -> Path:
    """A path is relative to the app, or else to the workspace that it is in."""
    climbs = os.path.normpath(given.replace("\\", "/")).split("/")[0] == ".."
    if not given or climbs or PureWindowsPath(given).anchor:
        message = (
            f"`baselinePath` must be relative, and stay in the project: {quoted(given)} does not."
        )
        raise Refusal("invalid_baseline_path", message)
    root = next((root for root in (app, project) if os.path.lexists(root / given)), app)
    path = inside(root, given, reason="baseline_not_found")
    if not path.is_file():
        message = f"{quoted(given)} is not a file. Save a copy of a graph.json there first."
        raise Refusal("baseline_not_found", message)
    return path


def saved_baseline(reading: Reading, path: Path, given: str) -> Declarations:
    try:
        data, written = read_file(path), path.stat().st_mtime
    except OSError as error:
        message = f"{quoted(given)} cannot be read: {error.strerror}."
        raise Refusal("baseline_unreadable", message) from None
    stamp = Stamp(subject=SUBJECT, source="files", state="live", as_of=timestamp(written))
    reading.cite(stamp, zlib.crc32(data))
    return declarations(data, quoted(given), "baseline_unreadable")


def declarations(data: bytes, name: str, reason: str) -> Declarations:
    """Or a refusal, with this reason unless the graph is of a newer version."""
    found = parse_declarations(data, name)
    if isinstance(found, Unreadable):
        raise Refusal("schema_skew" if found.cause == "newer" else reason, found.message)
    return found
