"""Numbering: from pieces and their drafts to clauses in their places."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from ...base.limits import MAX_NESTING
from ..model import Clause
from .parts import Draft
from .scan import TOO_DEEP, Piece, bad_source

Parts = tuple[Sequence[Piece], Sequence[Draft]]

_EXPLICIT_NUMBER = re.compile(r"\s*((?:\d{1,9}\.)*)(\d{1,9})\s*", re.ASCII)


class _Family:
    """What a clause, or the document, hands down to its subclauses."""

    __slots__ = ("clause", "count", "prefix", "seen", "slots", "stem")

    def __init__(self, clause: Clause | None, draft: Draft) -> None:
        self.clause = clause
        self.slots = draft.slots
        self.prefix = f"{clause.number}." if clause and clause.number else ""
        #: The latest subclause's number is the prefix, the stem and the count. Only an explicit
        #: number such as `number="7.1"` has a stem.
        self.stem = ""
        self.count = 0
        self.seen = 0


def outline(pieces: Sequence[Piece], drafts: Sequence[Draft]) -> dict[str, Clause]:
    """The clauses by id, in document order. The first piece and draft are the document's."""
    clauses: dict[str, Clause] = {}
    families = {0: _Family(None, drafts[0])}
    ids = _distinct([draft.id or _made_up_id(draft) for draft in drafts[1:]])
    annexes = 0
    # A document that types its syntax-directed operations is taken at its word about the rest.
    types_sdos = any(draft.typed and draft.kind == "sdo" for draft in drafts)
    for at in range(1, len(pieces)):
        piece, draft = pieces[at], drafts[at]
        family = families[piece.parent or 0]
        parent = family.clause

        flags = draft.flags
        if family.seen < len(family.slots):
            flags += family.slots[family.seen]
        family.seen += 1
        if draft.element == "emu-intro":
            number = ""
        elif parent is None and draft.element == "emu-annex":
            number = chr(ord("A") + annexes) if annexes < 26 else f"Z{annexes - 25}"
            annexes += 1
            if not draft.normative and "back-matter" not in flags:
                flags += ("informative",)
        else:
            family.count += 1
            if draft.number and (explicit := _EXPLICIT_NUMBER.fullmatch(draft.number)):
                family.stem, family.count = explicit[1], int(explicit[2])
            number = f"{family.prefix}{family.stem}{family.count}"
        if parent is not None and parent.flags:
            flags += parent.flags

        kind = draft.kind
        if kind == "sdo" and types_sdos and not draft.typed:
            kind = "op" if draft.aoid else "clause"

        clause_id = ids[at - 1]
        clause = clauses[clause_id] = Clause(
            clause_id,
            number,
            draft.title,
            draft.name,
            draft.aoid,
            kind,
            draft.oldids,
            tuple(dict.fromkeys(flags)) if flags else (),
            draft.namespace or (parent.namespace if parent else None),
            draft.algorithm_count,
            draft.digest,
            at - 1,
            at + piece.descendants,
            parent.index if parent else None,
            parent.depth + 1 if parent else 0,
            piece.file,
            piece.line,
            piece.end_line,
        )
        if piece.descendants:
            if clause.depth + 1 >= MAX_NESTING:
                raise bad_source(pieces[at + 1].file, pieces[at + 1].line, TOO_DEEP)
            families[at] = _Family(clause, draft)
    return clauses


def same_outline(
    clauses: Sequence[Clause], before: Parts, after: Parts
) -> dict[str, Clause] | None:
    """The outline of `after`, if it is that of `before` but for the clauses' text and lines.

    That is so after most saves, and takes a third of the time that numbering does.
    """
    (old_pieces, old_drafts), (pieces, drafts) = before, after
    if len(pieces) != len(old_pieces) or drafts[0].slots != old_drafts[0].slots:
        return None
    kept: dict[str, Clause] = {}
    rows = zip(clauses, old_pieces[1:], old_drafts[1:], pieces[1:], drafts[1:], strict=True)
    for clause, old_piece, old_draft, piece, draft in rows:
        if draft is not old_draft:
            text = {"digest": draft.digest, "algorithm_count": draft.algorithm_count}
            if replace(old_draft, content=draft.content, anchors=draft.anchors, **text) != draft:
                return None
            clause = replace(clause, **text)
        if piece is not old_piece:
            if piece.parent != old_piece.parent:
                return None
            clause = replace(clause, file=piece.file, line=piece.line, end_line=piece.end_line)
        kept[clause.id] = clause
    return kept


def _distinct(ids: list[str]) -> list[str]:
    """Of clauses that share an id the last keeps it, as in ecmarkup. The others get `~1`, `~2`."""
    last = dict(zip(ids, range(len(ids)), strict=True))
    if len(last) < len(ids):
        suffixes: dict[str, int] = {}
        for at, wanted in enumerate(ids):
            while last.setdefault(ids[at], at) != at:
                suffixes[wanted] = suffixes.get(wanted, 0) + 1
                ids[at] = f"{wanted}~{suffixes[wanted]}"
    return ids


def _made_up_id(draft: Draft) -> str:
    """The introduction of ES2016 has no id, and neither has a clause still being written."""
    if draft.element == "emu-intro":
        return "sec-intro"
    return "-".join(("sec", *re.findall(r"[\w.%]+", draft.title.lower())))
