"""The compiler's errors as answers give them: one by one in JSON, and grouped in text."""

from collections.abc import Collection, Iterable, Sequence

from msgspec.structs import replace

from ...stores.base.text import clip
from ...stores.typescript.model import Diagnostic, Related
from ..declaration import Answer
from ..text.lines import Lines, Styled, line, nested, place

_LONGEST_MESSAGE = 2000


class Reported(Answer, frozen=True, kw_only=True):
    file: str | None = None
    line: int
    character: int
    code: int
    category: str
    message: str
    related: Sequence[Related] = ()
    new: bool = False


def reported(diagnostics: Iterable[Diagnostic], new: Collection[Diagnostic] = ()) -> list[Reported]:
    return [
        Reported(
            file=diagnostic.file,
            line=diagnostic.line,
            character=diagnostic.character,
            code=diagnostic.code,
            category=diagnostic.category,
            message=clip(diagnostic.message, _LONGEST_MESSAGE),
            related=tuple(
                replace(note, message=clip(note.message, _LONGEST_MESSAGE))
                for note in diagnostic.related
            ),
            new=diagnostic in new,
        )
        for diagnostic in diagnostics
    ]


def error_lines(errors: Iterable[Reported], file: str | None = None) -> Lines:
    """Errors that read the same are told once, with all their places. `file` is their default."""
    groups: dict[tuple[int, str, str], list[Reported]] = {}
    for error in errors:
        groups.setdefault((error.code, error.category, error.message), []).append(error)
    for (code, category, message), alike in groups.items():
        # An error in a component's markup is not TypeScript's, and has no code.
        label = ("" if category == "error" else f"{category} ") + (f"TS{code} " if code else "")
        first, *details = message.split("\n")
        if len(alike) == 1 and (only := alike[0].file or file):
            yield line(place(only, alike[0].line), " ", Styled(label or "error ", "error"), first)
        else:
            yield line(
                Styled(label or "error ", "error"),
                first,
                f" ({len(alike):,})" if alike[1:] else None,
            )
        yield from (line(detail.removeprefix("  "), depth=1) for detail in details)
        if len(alike) > 1:
            yield from nested(_places(alike, file))
        notes = {(n.file, n.line, n.message): None for error in alike for n in error.related}
        for home, number, note in notes:
            where = (place(home, number), " ") if home else ()
            yield line("see ", *where, note.partition("\n")[0], depth=1)


def _places(errors: Iterable[Reported], default: str | None) -> Lines:
    numbers: dict[str, dict[int, None]] = {}
    for error in errors:
        if file := error.file or default:
            numbers.setdefault(file, {})[error.line] = None
    for file, (first, *others) in numbers.items():
        yield line(place(file, first), *(f", {number}" for number in others))
