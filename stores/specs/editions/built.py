"""Which of a repository's files make up its document: those that its own scripts build."""

import html
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...base.refusal import Refusal
from ..builds import MANIFEST, Build
from ..ecmarkup.scan import Read
from .entry import find_entry

#: The field of a document's metadata that names what is built and not served.
UNSERVED = "groundwire-unserved"

_FIRST_ID = re.compile(rb"""<emu-(?:clause|annex)\s[^<>]*?\bid=["']?([^\s"'>]+)""")
_EDIT = re.compile(rb"<(?:ins|del)\b")


class Document(NamedTuple):
    entry: str
    read: Read


def find_document(
    builds: Sequence[Build], exists: Callable[[str], object], read: Read
) -> Document | None:
    """Where nothing is built, it is the file of the usual name.

    Several documents are read as one, whose entry is the manifest that lists them.
    """
    usual = find_entry(exists)
    sources = [build.source for build in builds if exists(build.source)]
    if len(sources) < 2:
        entry = sources[0] if sources else usual
        return Document(entry, read) if entry else None
    sources.sort(key=lambda source: source != usual)
    served = _without_repeats(sources, read)
    unserved = ", ".join(source for source in sources if source not in served)
    lines = [f'<emu-import href="{html.escape(source)}"></emu-import>' for source in served]
    if unserved:
        lines.append(f'<pre class="metadata">\n{UNSERVED}: {html.escape(unserved)}\n</pre>')
    listing = "\n".join(lines).encode()

    def read_with_listing(path: str) -> bytes:
        return listing if path == MANIFEST else read(path)

    return Document(MANIFEST, read_with_listing)


def _without_repeats(sources: Sequence[str], read: Read) -> list[str]:
    """Of two that begin with the same clause, the one with `<ins>` and `<del>` says more."""
    chosen: dict[bytes | str, tuple[str, bool]] = {}
    for source in sources:
        try:
            text = read(source)
        except (OSError, Refusal):  # For a parse to report.
            text = b""
        key = found[1] if (found := _FIRST_ID.search(text)) else source
        has_edits = _EDIT.search(text) is not None
        if key not in chosen or (has_edits and not chosen[key][1]):
            chosen[key] = source, has_edits
    return [source for source, _ in chosen.values()]
