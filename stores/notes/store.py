"""The minutes as callers see them: an index that follows the checkout."""

from pathlib import Path

from ..vendor.formats import Format, as_json
from ..vendor.index.source import IndexedSource
from ..vendor.repositories import Slot
from .index import Index
from .layout import LAYOUT, export

SLOT = Slot(LAYOUT.subject)


class Notes(IndexedSource[Index]):
    layout = LAYOUT

    def _open(self, file: Path) -> Index:
        return Index(file)


FORMAT = Format(export=as_json(export), validate=LAYOUT.exported, prepare=Notes.prepare)
