"""`edits`: changes to any files, which hold for one call."""

from typing import Annotated

import msgspec

from ...stores.base.limits import MAX_MESSAGE_BYTES
from ...stores.base.refusal import Refusal
from ...stores.typescript.patch import Patch
from ..call import Call
from ..declaration import Arguments
from .paths import file_in_root, path_in_root

Text = Annotated[str, msgspec.Meta(max_length=MAX_MESSAGE_BYTES)]

_FORMS = "{file, old, new}, {file, content}, {file, to} or {file, delete: true}"


class Edit(Arguments, frozen=True, kw_only=True):
    file: str
    old: Text | None = None
    new: Text | None = None
    content: Text | None = None
    to: str | None = None
    delete: bool = False


# Hosts are shown every form once, with tcg_diagnostics, and elsewhere only the commonest.
_COMMONEST = {
    "type": "object",
    "properties": {name: {"type": "string"} for name in ("file", "old", "new")},
}
Edits = Annotated[
    tuple[Edit, ...], msgspec.Meta(extra_json_schema={"listed": {"items": _COMMONEST}})
]


def patch_of(call: Call, file: str | None, content: str | None, edits: Edits) -> Patch:
    """`content` is one more edit, made first."""
    if file is not None and content is not None:
        edits = (Edit(file=file, content=content), *edits)
    patch = Patch(call.session.project())
    for number, edit in enumerate(edits, start=content is None):
        try:
            _make(call, patch, edit)
        except Refusal as refusal:
            which = f"Edit {number}: " if number and len(edits) > 1 else ""
            raise Refusal(refusal.reason, which + refusal.message, **refusal.details) from None
    return patch


def _make(call: Call, patch: Patch, edit: Edit) -> None:
    match edit:
        case Edit(old=str(old), new=str(new), content=None, to=None, delete=False):
            patch.replace(file_in_root(call, edit.file), old, new)
        case Edit(old=None, new=None, content=str(content), to=None, delete=False):
            patch.write(file_in_root(call, edit.file), content)
        case Edit(old=None, new=None, content=None, to=str(to), delete=False):
            patch.move(path_in_root(call, edit.file), path_in_root(call, to))
        case Edit(old=None, new=None, content=None, to=None, delete=True):
            patch.delete(path_in_root(call, edit.file))
        case _:
            raise Refusal("invalid_argument", f"An edit is one of {_FORMS}.")
