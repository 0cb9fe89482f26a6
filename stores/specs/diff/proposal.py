"""A proposal against the specs: what its own marks change, and apart, what has drifted."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ..ecmarkup.header import without_last_comma
from ..model import Clause, Content, Edit, Heading, NoteRef
from ..passages import passages
from ..snapshot import Snapshot
from .align import Change, changes
from .compare import Comparison, Status
from .drift import Drift, drift
from .sides import has_edits, marked_changes, side, without
from .tree import Node, tokens, tree

#: As in `Punctuators (11.7)`: older proposals cite the section in its title.
_CITATION = re.compile(r" ?\((?:§ ?)?[\dA-Z][\d.]*\)$")


class Proposed(Struct, frozen=True, kw_only=True):
    """What a proposal does to one clause. `identical` is one that it only quotes."""

    clause: Clause
    status: Status
    changes: Sequence[Change] = ()
    original: Clause | None = None
    spec: Snapshot | None = None
    """The one that has `original`."""
    drift: Drift = Drift()
    has_landed: bool = False
    """Whether the spec already reads as the proposal would have it."""

    @property
    def renamed_from(self) -> str | None:
        """An id that differs is the proposal's doing only where it keeps the old one."""
        original = self.original
        return original.id if original and original.id in self.clause.oldids else None


class ProposalComparison:
    def __init__(self, proposal: Snapshot, specs: Sequence[Snapshot], *, name: str) -> None:
        """A clause is looked for in each of `specs` in turn. Answers call their edition `name`."""
        self._proposal = proposal
        self._comparisons = [Comparison(spec, proposal) for spec in specs]
        self._name = name

    def of(self, clause: Clause, *, spelt_out: bool = True) -> Proposed:
        """Without `spelt_out`, a clause that is all new does not get its text as changes."""
        comparison, original = self._original(clause)
        content = _for_the_spec(self._proposal.content(clause, abroad=self._label))
        is_new = "inserted" in clause.flags or _is_wholly("ins", content.signature)
        is_gone = "deleted" in clause.flags or _is_wholly("del", content.signature)
        if original is None and not is_new and (is_gone or _is_marked(content)):
            comparison, original = self._namesake(clause)
        nodes = tree(content, _for_the_spec(self._proposal.content(clause, comparison.identify)))
        marked = [*_signature_changes(content.signature), *marked_changes(nodes)]
        status: Status = "modified" if marked else "identical"
        if is_gone:
            status, marked = "removed", changes(side("ins", nodes), [])
        elif is_new or (original is None and not (marked and side("ins", nodes))):
            status, marked = "added", changes([], side("del", nodes)) if spelt_out else []
        proposed = Proposed(clause=clause, status=status, changes=marked)
        if original is None:
            if status == "added":
                return proposed
            lacking = f"{self._name} has no such clause"
            return replace(
                proposed, drift=Drift([Change("id", "removed", clause.id, None, lacking)])
            )
        proposed = replace(proposed, original=original, spec=comparison.old)
        return self._with_drift(proposed, comparison, original, content.signature, nodes)

    def _with_drift(
        self,
        proposed: Proposed,
        comparison: Comparison,
        original: Clause,
        heading: str,
        copy: Sequence[Node],
    ) -> Proposed:
        clause = proposed.clause
        current = comparison.tree(comparison.old, original)
        signature = comparison.content(comparison.old, original).signature

        def against(edit: Edit) -> Drift:
            body = drift(side(edit, copy), current)
            first = _heading_drift(without(edit, heading), signature, original.title)
            return replace(body, changes=[*first, *body.changes])

        found = against("del" if proposed.status == "added" else "ins")
        if proposed.status == "added" and not found.changes:
            return replace(proposed, has_landed=True)
        if proposed.status == "modified" and found.changes and not against("del").changes:
            return replace(proposed, has_landed=True)
        # A deleted clause must have an id of its own, where its successor keeps the spec's.
        if proposed.status != "removed" and original.id not in (_own_id(clause), *clause.oldids):
            moved = Change("id", "modified", clause.id, original.id, "id modified")
            found = replace(found, changes=[moved, *found.changes])
        return replace(proposed, drift=found)

    def _original(self, clause: Clause) -> tuple[Comparison, Clause | None]:
        # An introduction is the proposal's own, whatever its id.
        for comparison in self._comparisons if clause.number else ():
            target = comparison.old.targets.get(_own_id(clause))
            if target and target.anchor is None:
                return comparison, target.clause
            if before := comparison.resolve(clause.id).before:
                return comparison, before
        return self._comparisons[0], None

    def _namesake(self, clause: Clause) -> tuple[Comparison, Clause | None]:
        """A clause with edits is a copy of something, even under an id of the proposal's."""
        for comparison in self._comparisons:
            if clause.title and (found := comparison.old.find(_CITATION.sub("", clause.title))):
                return comparison, found
        return self._comparisons[0], None

    def _label(self, target_id: str, titled: bool) -> str | None:
        labels = (c.old.targets.label(target_id, None, titled=titled) for c in self._comparisons)
        return next(filter(None, labels), None)


def _own_id(clause: Clause) -> str:
    """A deleted clause may share its id with the one that replaces it."""
    return clause.id.partition("~")[0]


def _is_wholly(edit: Edit, signature: str) -> bool:
    return has_edits(signature) and not without(edit, signature)


def _signature_changes(signature: str) -> Iterator[Change]:
    before, after = (without_last_comma(without(edit, signature)) for edit in ("ins", "del"))
    if before != after:
        yield Change("signatureRaw", "modified", before, after, "signature modified")


def _heading_drift(copy: str, signature: str, title: str) -> Iterator[Change]:
    """A copy may leave out the types."""
    copy = without_last_comma(_CITATION.sub("", copy))
    if copy and tokens(copy) not in (tokens(without_last_comma(signature)), tokens(title)):
        yield Change("signatureRaw", "modified", copy, signature, "signature modified")


def _is_marked(content: Content) -> bool:
    return any(passage.edit or has_edits(passage.text) for passage in passages(content))


def _for_the_spec(content: Content) -> Content:
    """Without the editor's notes, and with a deleted `<h1>` as the heading that it was."""
    body = [
        block
        for block in content.body
        if not (isinstance(block, NoteRef) and content.notes[block.index].type == "editor")
    ]
    signature = content.signature
    if (
        body
        and isinstance(old := body[0], Heading)
        and old.edit == "del"
        and "Syntax" not in old.text
    ):
        signature = f"<del>{old.text}</del>" + (signature and f"<ins>{signature}</ins>")
        del body[0]
    return replace(content, signature=signature, body=tuple(body))
