"""What the texts of several gates have in common."""

from collections.abc import Iterable

from ....stores.discipline.reports import ProgramOutput, Unparsed
from ...text.lines import Line, Lines, Styled, block, line, place, under


def times(count: int) -> str:
    return f" ({count:,})" if count > 1 else ""


def places_line(file: str, numbers: Iterable[int]) -> Line:
    """`src/cart.ts:2, 31`. A line that holds several findings is given once."""
    first, *others = sorted(set(numbers))
    return line(place(file, first), *(f", {number}" for number in others))


def listed(label: str, names: Iterable[str]) -> Lines:
    if text := ", ".join(names):
        yield line(Styled(f"{label}: ", "label"), text)


def unparsed_lines(files: Iterable[Unparsed]) -> Lines:
    rows = (line(place(each.file, each.line), f" {each.message}") for each in files)
    return under(line(Styled("not parsed:", "warning")), rows)


def output_lines(outputs: Iterable[ProgramOutput]) -> Lines:
    for output in outputs:
        printed = f"{output.stdout}\n{output.stderr}".split("\n")
        if text := "\n".join(filter(str.strip, printed)):
            yield line(Styled(f"$ {output.command}", "dim"))
            yield from block(text)
