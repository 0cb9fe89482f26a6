"""`spec_sdo_index`: which syntax-directed operations are defined over which productions."""

import itertools
from typing import Annotated, Literal

from msgspec import Meta, Struct

from ...stores.base.page import Page
from ...stores.specs.index_builds import derived
from ...stores.specs.productions import index_grammar
from ..call import Call
from ..declaration import Answer, Arguments, tool
from ..text.lines import Lines, Styled, extent, line, nested
from .editions import open_edition
from .text.content import over
from .text.names import short_title, telling_id


class SdoIndex(Arguments, frozen=True):
    spec: str = "262"
    edition: str = "latest"
    by: Literal["production", "sdo"] = "production"
    filter: str = ""
    limit: Annotated[int, Meta(ge=0, le=500)] = 50


class SdoCase(Answer, frozen=True):
    id: str
    title: str
    production: str


class SdoGroup(Struct, frozen=True):
    key: str
    cases: list[SdoCase]


class _KeyedGroups(Page[SdoGroup]):
    def as_json(self) -> object:
        return {group.key: group.cases for group in self}


class SdoGroups(Answer, frozen=True):
    spec: str
    by: str
    pair_count: int
    """Before the filter."""
    group_count: int
    groups: Page[SdoGroup]


def sdo_text(answer: SdoGroups, _: SdoIndex) -> Lines:
    yield line(extent(answer.groups, "operation" if answer.by == "sdo" else "production"))
    for group in answer.groups:
        if answer.by == "production":
            yield from over(group.key)
            yield line(Styled(", ".join(map(_name, group.cases)), "name"), depth=1)
            continue
        for clause_id, cases in itertools.groupby(group.cases, lambda case: case.id):
            yield line(Styled(f"#{clause_id} ", "label"), Styled(short_title(group.key), "heading"))
            yield from nested(over("\n".join(case.production for case in cases)))


def _name(case: SdoCase) -> str:
    which = telling_id(case.id, case.title)
    return short_title(case.title) + (which.text if which else "")


@tool("Syntax-directed operations", text=sdo_text)
async def spec_sdo_index(call: Call, arguments: SdoIndex) -> SdoGroups:
    """Which syntax-directed operations cover which productions."""
    opened = await open_edition(call, arguments.spec, arguments.edition)
    index = await derived(call.runtime, opened.snapshot, index_grammar, call.progress)
    groups = index.by_title if arguments.by == "sdo" else index.by_production
    wanted = " ".join(arguments.filter.split()).casefold()
    keys = call.page(sorted([key for key in groups if wanted in key.casefold()]), arguments.limit)
    clauses = opened.snapshot.by_id
    shown = (
        SdoGroup(key, [SdoCase(name, clauses[name].title, over) for name, over in groups[key]])
        for key in keys
    )
    page = _KeyedGroups(shown, keys.total, keys.start, keys.has_more)
    return SdoGroups(opened.spec, arguments.by, sum(map(len, groups.values())), keys.total, page)
