"""From a `<table>` to a grid."""

from collections.abc import Callable, Iterator

from selectolax.lexbor import LexborNode as Node

from .scan import PastLimit

Row = tuple[str, ...]

#: A span is repeated in every cell that it covers, so a few bytes could otherwise fill memory.
MAX_CELLS = 100_000


def rows_of(table: Node) -> Iterator[Node]:
    for section in table.iter():
        yield from (row for row in section.iter() if row.tag == "tr")


def read_grid(table: Node, text_of: Callable[[Node], str]) -> tuple[Row, tuple[Row, ...]]:
    """The column headings, and the rows. Several rows of headings are joined into one."""
    headings: list[Row] = []
    rows: list[Row] = []
    spanning: dict[int, tuple[str, int]] = {}
    covered = 0
    for row in rows_of(table):
        above = spanning
        placed = {column: text for column, (text, _) in above.items()}
        spanning = {column: (text, left - 1) for column, (text, left) in above.items() if left > 1}
        cells = [cell for cell in row.iter() if cell.tag in ("td", "th")]
        column = 0
        for cell in cells:
            text, attributes = text_of(cell), cell.attributes
            down, across = _span(attributes.get("rowspan")), _span(attributes.get("colspan"))
            if (covered := covered + down * across) > MAX_CELLS:
                raise PastLimit(f"a table here has more than the limit of {MAX_CELLS:,} cells")
            for _ in range(across):
                while column in placed:
                    column += 1
                placed[column] = text
                if down > 1:
                    spanning[column] = (text, down - 1)
        if placed:
            in_head = row.parent is not None and row.parent.tag == "thead"
            is_heading = not rows and (in_head or all(cell.tag == "th" for cell in cells))
            line = tuple(placed.get(column, "") for column in range(max(placed) + 1))
            (headings if is_heading else rows).append(line)
    width = max(map(len, headings), default=0)
    stacks = ((row[at] for row in headings if at < len(row) and row[at]) for at in range(width))
    return tuple(" / ".join(dict.fromkeys(stack)) for stack in stacks), tuple(rows)


def _span(attribute: str | None) -> int:
    if attribute and attribute.isascii() and attribute.strip().isdigit():
        return max(1, int(attribute.strip()[:6]))
    return 1
