"""Which clause of one snapshot is which of another, when ids have changed between them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from ..ecmarkup.header import name_in
from ..model import Clause
from ..names import spelling
from ..snapshot import Snapshot


def renames(old: Snapshot, new: Snapshot) -> dict[str, str]:
    """Ids that only `new` has, each with the id that only `old` has for the same clause.

    Either snapshot may be the later one. Where several clauses were merged, one is the renamed.
    """
    gone = [clause for clause in old.clauses if clause.id not in new.by_id]
    come = [clause for clause in new.clauses if clause.id not in old.by_id]
    found: dict[str, str] = {}
    for names in (_ids, _name):
        found |= _sharing(gone, come, names)
        taken = set(found.values())
        gone = [clause for clause in gone if clause.id not in taken]
        come = [clause for clause in come if clause.id not in found]
    return found


def _ids(clause: Clause) -> Iterable[str]:
    return clause.id, *clause.oldids


def _name(clause: Clause) -> Iterable[str]:
    """Editions before ES2018 record no old ids, and editors sometimes forget to."""
    is_named = clause.aoid or clause.kind == "built-in function"
    return [spelling(clause.aoid or name_in(clause.title))] if is_named else []


def _sharing(
    gone: Sequence[Clause], come: Sequence[Clause], names: Callable[[Clause], Iterable[str]]
) -> dict[str, str]:
    """Pairs that share a name which nothing else on either side has."""
    uses = Counter(name for clause in (*gone, *come) for name in set(names(clause)))
    bearers = {name: clause.id for clause in gone for name in names(clause) if uses[name] == 2}
    found: dict[str, str] = {}
    taken: set[str] = set()
    for clause in come:
        earlier = (bearers[name] for name in names(clause) if name in bearers)
        if former := next((one for one in earlier if one not in taken), None):
            found[clause.id] = former
            taken.add(former)
    return found
