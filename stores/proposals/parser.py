"""Read one Markdown page of tc39/proposals into proposals."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference

from ..base.refusal import Refusal
from .model import Link, Meeting, Proposal, ProposalsFile, Stage

_STAGE_OF_HEADING: dict[str, Stage] = {
    "0": "0",
    "1": "1",
    "2": "2",
    "2.7": "2.7",
    "3": "3",
    "4": "finished",
}

# A column is known by the first of these words in its heading, since order and wording drift.
_COLUMNS = ("author", "champion", "reviewer", "test", "notes", "year", "rationale", "proposal")

_STAGE_HEADING = re.compile(r"\bstage\s+(\d+(?:\.\d+)?)", re.IGNORECASE)
_LABEL = re.compile(r"\[([^\[\]]*)\] ?\[([^\[\]]*)\]|\[([^\[\]]+)\](?![(\[])")
_CODE_OR_SPACED_LABEL = re.compile(r"(`[^`]*`)|(?<=\]) (?=\[[^\[\]]+\](?![(\[]))")
_LINE_BREAK = re.compile(r"</?br\s*/?>", re.IGNORECASE)
_ASIDE = re.compile(r"\([^()]*\)|:\w+:")
_DATE = re.compile(r"(\d{4})[-\s](\d\d)(?:-(\d\d))?")
_FLAG = re.compile(r"[\w.-]+")
_YEAR = re.compile(r"\d{4}")

# Rows are split into cells first, and cells are parsed once their page's labels are known.
_BLOCKS = MarkdownIt("commonmark").enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark")


class _Run(msgspec.Struct, frozen=True):
    """A stretch of a cell's text. `url` is None outside links, and empty in a dangling one."""

    text: str
    url: str | None = None


class _Cell(msgspec.Struct, frozen=True):
    markup: str = ""
    runs: tuple[_Run, ...] = ()

    @property
    def lines(self) -> list[str]:
        lines = "".join(run.text for run in self.runs).split("\n")
        return [" ".join(line.split()) for line in lines if line.strip()]

    @property
    def text(self) -> str:
        return " ".join(self.lines)

    @property
    def links(self) -> tuple[Link, ...]:
        return tuple(Link(r.text.strip(), r.url or None) for r in self.runs if r.url is not None)


def parse_page(page: ProposalsFile, text: str) -> tuple[Proposal, ...]:
    """Give the page's proposals in order, or refuse a page whose rows cannot all be placed."""
    if not text.strip():  # As an editor leaves it between truncating and writing.
        raise _unreadable(page, 1, "the file is empty.")
    environment: dict[str, Any] = {"references": {}}
    proposals: list[Proposal] = []
    for heading, line, row in _rows(page, text, environment):
        stage = page.stage or _stage_under(heading, page, line)
        cells = {column: _read_cell(markup, environment) for column, markup in row.items()}
        if cells["proposal"].text:
            proposals.append(_proposal(page, stage, cells))
    return tuple(proposals)


def _unreadable(page: ProposalsFile, line: int, problem: str) -> Refusal:
    return Refusal("bad_source", f"{page.path}:{line}: {problem}", file=page.path, line=line)


def _rows(
    page: ProposalsFile, text: str, environment: dict[str, Any]
) -> Iterator[tuple[str, int, dict[str, str]]]:
    """Yield each row of a proposals table: the heading above it, its line, its cells by column."""
    heading, line = "", 0
    columns: list[str | None] = []
    cells: list[str] = []
    previous = ""
    for token in _BLOCKS.parse(text, environment):
        line = token.map[0] + 1 if token.map else line
        match previous, token.type:
            case "heading_open", "inline":
                heading = token.content
            case "paragraph_open", "inline" if token.content.startswith("|"):
                raise _unreadable(
                    page,
                    line,
                    "this row is in no table. Remove the blank line above it, "
                    "or give its table a header and a matching `| --- |` line.",
                )
            case _, "inline" if previous in ("th_open", "td_open"):
                cells.append(token.content)
            case _, "tr_open":
                cells = []
            case "th_close", "tr_close":
                columns = [next((c for c in _COLUMNS if c in cell.lower()), None) for cell in cells]
            case "td_close", "tr_close" if "proposal" in columns:
                yield heading, line, {c: cell for c, cell in zip(columns, cells, strict=True) if c}
            case _:
                pass
        previous = token.type


def _stage_under(heading: str, page: ProposalsFile, line: int) -> Stage:
    named = _STAGE_HEADING.search(heading)
    if named and named[1] in _STAGE_OF_HEADING:
        return _STAGE_OF_HEADING[named[1]]
    raise _unreadable(page, line, "this row is under no heading that names a known stage.")


def _read_cell(markup: str, environment: dict[str, Any]) -> _Cell:
    # Editors write `[Name] [label]`, and use labels that they have yet to define. CommonMark
    # would leave the brackets of both in the text.
    markup = _CODE_OR_SPACED_LABEL.sub(lambda found: found[1] or "", markup)
    for text, label, _ in _LABEL.findall(markup):
        if label or text:
            undefined = {"href": "", "title": ""}
            environment["references"].setdefault(normalizeReference(label or text), undefined)

    runs: list[_Run] = []
    text = ""
    url: str | None = None
    for token in _INLINE.parseInline(markup, environment)[0].children or ():
        if token.type in ("link_open", "link_close"):
            runs.append(_Run(text, url))
            text, url = "", str(token.attrs["href"]) if token.type == "link_open" else None
        elif token.type != "html_inline":
            text += token.content.replace("\N{NON-BREAKING HYPHEN}", "-")
        elif _LINE_BREAK.fullmatch(token.content):
            text += "\n"
    runs.append(_Run(text))
    return _Cell(markup, tuple(run for run in runs if run.text))


def _proposal(page: ProposalsFile, stage: Stage, cells: dict[str, _Cell]) -> Proposal:
    def cell(column: str) -> _Cell:
        return cells.get(column, _Cell())

    title = cell("proposal")
    links = title.links
    merged = len(links) > 1
    # A merged row reads "Name (part, part)", and its parts are listed on their own.
    name = title.text.partition(" (")[0] if merged and title.runs[0].url is None else title.text
    tests = cell("test").links
    flag = next((link for link in tests if _FLAG.fullmatch(link.text)), None)
    bare_flag = cell("test").text if _FLAG.fullmatch(cell("test").text) else None
    year = _YEAR.search(cell("year").text)
    return Proposal(
        slug=(None if merged else _label(title)) or _slugify(name),
        name=name,
        stage=stage,
        spec=page.spec,
        authors=_people(cell("author")),
        champions=_people(cell("champion")),
        source_file=page.path,
        url=links[0].url if links else None,
        parts=links if merged else (),
        reviewers=_people(cell("reviewer")),
        test262_flag=flag.text if flag else bare_flag,
        test262_links=tuple(link for link in tests if link is not flag),
        publication_year=int(year[0]) if year else None,
        rationale=cell("rationale").text or None,
        meeting_notes=tuple(_meetings(cell("notes"))),
    )


def _label(title: _Cell) -> str | None:
    """The label of `[Name][label]` as written: markdown-it keeps it only in upper case."""
    found = re.search(r"\]\[([^\[\]]+)\]", re.sub(r"`[^`]*`", "", title.markup))
    return found[1] if found and title.links else None


def _slugify(name: str) -> str:
    return "-".join(re.findall(r"\w+", _ASIDE.sub("", name).lower())) or name


def _people(cell: _Cell) -> tuple[str, ...]:
    lines = (_ASIDE.sub("", line) for line in cell.lines)
    names = (name.strip() for line in lines for name in re.split(r",| & | and ", line))
    return tuple(name for name in names if name)


def _meetings(cell: _Cell) -> Iterator[Meeting]:
    date = None
    for run in cell.runs:
        dates = ["-".join(filter(None, parts)) for parts in _DATE.findall(run.text)]
        # A link such as "[2]" is the second day of the meeting before it.
        for date_of_run in dates or ([date] if date and run.url else []):
            date = date_of_run
            yield Meeting(date, run.url or None)
