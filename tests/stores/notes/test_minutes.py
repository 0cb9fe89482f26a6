"""Cutting minutes into items, and keeping their index in step."""

import contextlib

import pytest
from groundwire.stores.notes.index import Index, Topic
from groundwire.stores.notes.layout import LAYOUT
from groundwire.stores.notes.minutes import parse_day
from groundwire.stores.notes.model import date_of
from groundwire.stores.notes.question import terms_of
from groundwire.stores.vendor.index import database, jobs
from hypothesis import given, settings
from hypothesis import strategies as st
from support.notes import EARLY, MIDDLE, NOTES, RECENT
from support.suites import write


def items(text):
    return [minute.item for minute in parse_day("meetings/2020-01/jan-1.md", text).minutes]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_each_years_form_gives_its_items_and_only_recorded_conclusions(ending):
    found = [item for day in (EARLY, MIDDLE, RECENT) for item in items(day.replace("\n", ending))]
    assert [(item.title, item.conclusion) for item in found] == [
        ("4.1 Boxes (Ann Other)", "Boxes nest"),
        ("Upserting maps", None),
        ("Needs-consensus PRs", None),
        ("Needs-consensus PRs: #12 Seal boxes", "- Merge it"),
        ("Needs-consensus PRs: #13 Paint boxes", None),
        ("Map defaults for Stage 1", "- Stage 1"),
        ("Map#upsert: a new name", "- The method is now `getOrInsert`."),
        ("Map#upsert for boxes", "Nothing moved."),
        ("Map#upsert: a new name", None),
        ("Lids", None),
    ]
    named, combined, again, lids = found[-4:]
    assert (named.anchors[0], again.anchors[0]) == (
        "mapupsert-a-new-name",
        "mapupsert-a-new-name-1",
    )
    assert (named.with_summary, combined.with_summary) == (False, True)
    assert (again.summary, lids.closing_remark) == ("- Tests are needed.", "AO: Thanks, everyone.")


@pytest.mark.parametrize(
    ("heading", "conclusion"),
    [
        ("#### Consensus/Resolution:", "Yes"),
        ("##### 4.2 Concluson / resoltuoin", "Yes"),
        ("### Resolution: go on", "go on\nYes"),
        ("**Resolution**", "Yes"),
        ("#### ~~Conclusion/Resolution~~", None),
        ("### Summary", None),
        ("### Asking for consensus", None),
        ("### Resolution of module names", None),
    ],
)
def test_what_heads_a_conclusion(heading, conclusion):
    (item,) = items(f"# Day\n\n## Topic\n\nAO: Well?\n\n{heading}\n\nYes\n")
    assert item.conclusion == conclusion


def test_a_subheading_with_presenters_keeps_its_conclusion_to_itself():
    found = items("# Day\n## Boxes\nAO: Hm.\n### Lids (AO, BP)\n### Conclusion\nYes\n")
    assert [(i.title, i.conclusion) for i in found] == [
        ("Boxes", None),
        ("Boxes: Lids (AO, BP)", "Yes"),
    ]


def test_a_fence_that_is_left_open_hides_no_item():
    assert [item.title for item in items("# Day\n## One\n```js\nx\n## Two\n")] == ["One", "Two"]


def test_a_day_is_dated_by_its_own_name():
    days = ["2021-08/sept-01.md", "2030-12/jan-2.md", "2014-06/jun-5-modules.md", "2015-01/x.md"]
    assert list(map(date_of, days)) == ["2021-09-01", "2031-01-02", "2014-06-05", "2015-01"]


LINES = [
    "# Day",
    "## Topic",
    "### Part",
    "### Conclusion",
    "## Conclusion",
    "### Summary",
    "```",
    "",
]


@given(st.lists(st.sampled_from([*LINES, "AO: spoken", "- written", "#", "## ?"]), max_size=14))
def test_no_remark_is_ever_a_conclusion_and_no_item_shares_an_id(lines):
    found = items("\n".join(lines))
    assert not any("spoken" in (item.conclusion or "") for item in found)
    assert len({item.id for item in found}) == len(found)


def answers(file):
    with contextlib.closing(Index(file)) as index:
        asked = [index.search(terms_of(q), None, 0, 99) for q in ("boxes", "rename library", "??=")]
        return asked, index.search(
            (), Topic(names=["upsert"], repositories=["proposal-getorinsert"])
        )


DAYS = st.builds("meetings/2020-01/jan-{}.md".format, st.integers(1, 4))
SAVES = st.dictionaries(DAYS, st.sampled_from([EARLY, MIDDLE, RECENT, None]), max_size=3)


@settings(max_examples=15)
@given(st.lists(SAVES, max_size=4))
def test_an_updated_index_answers_as_a_fresh_one(tmp_path_factory, saves):
    root = tmp_path_factory.mktemp("checkout")
    write(root, NOTES)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "_SPACING", 2)
        jobs.index_checkout(LAYOUT, root / "updated", root, ["meetings"], None)
        for save in saves:
            for path, text in save.items():
                write(root, {path: text or ""})
                if text is None:
                    (root / path).unlink()
            jobs.index_checkout(LAYOUT, root / "updated", root, list(save), None)
    jobs.index_checkout(LAYOUT, root / "fresh", root, ["meetings"], None)
    assert answers(root / "updated") == answers(root / "fresh")


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    root = tmp_path_factory.mktemp("notes")
    write(root, NOTES)
    jobs.index_checkout(LAYOUT, root / "index", root, ["meetings"], None)
    with contextlib.closing(Index(root / "index")) as opened:
        yield opened


SYNTAX = st.sampled_from([*'"*^:(){}+-_.İé²`\0 ', " OR ", "NOT", "NEAR(", "title:", "aB"])


@given(st.lists(SYNTAX, max_size=8).map("".join))
def test_nothing_typed_is_query_syntax(index, typed):
    topic = Topic(names=["lids", f"lids {typed}"], repositories=[typed], links=[typed])
    found = index.search(terms_of(f"hard {typed}"), topic, 0, 9)
    assert [hit.item.title for hit in found.hits] == ["Lids"]
