"""Several names of clauses in one string. Parameters, and some titles, have commas too."""

from .snapshot import Snapshot

_NESTING = {"(": 1, "[": 1, ")": -1, "]": -1}
_MOST_COMMAS_IN_A_TITLE = 8


def outer_pieces(text: str) -> list[str]:
    """The text cut at each comma that is in no brackets."""
    pieces: list[str] = []
    depth = start = 0
    for at, character in enumerate(text if "," in text else ""):
        depth = max(0, depth + _NESTING.get(character, 0))
        if character == "," and not depth:
            pieces.append(text[start:at])
            start = at + 1
    return [*pieces, text[start:]]


def names_in(snapshot: Snapshot, text: str) -> list[str]:
    """The longest run of pieces that is one clause's title or id is one name."""
    pieces = outer_pieces(text)
    names: list[str] = []
    while pieces:
        runs = range(min(len(pieces), _MOST_COMMAS_IN_A_TITLE + 1), 1, -1)
        length = next((n for n in runs if _is_one_name(snapshot, pieces[:n])), 1)
        names.append(",".join(pieces[:length]).strip())
        del pieces[:length]
    return [name for name in names if name]


def _is_one_name(snapshot: Snapshot, pieces: list[str]) -> bool:
    """A look-up ignores all that follows a parameter list, so the commas must be the clause's."""
    name = ",".join(pieces).strip()
    if name in snapshot.names.terms or snapshot.holder(name.rpartition("#")[2]):
        return True
    titles = (clause.title for clause in snapshot.names.matches(name))
    return any(len(outer_pieces(title)) == len(pieces) for title in titles)
