import re

import anyio
import pytest
from support.host import Sandbox
from support.inline import open_inline
from support.suites import PROPOSALS, SPEC, commit, write

EVERY_SLUG = ["upsert", "pipe", "named-alike", "fields", "first-try", "unlinked", "units"]


def slugs(answer):
    return [row["slug"] for row in answer["proposals"]]


@pytest.fixture
def checkout(sandbox):
    write(sandbox.vendor / "proposals", PROPOSALS)
    commit(sandbox.vendor / "proposals")
    return sandbox.vendor / "proposals"


@pytest.fixture(scope="module")
async def listing(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("listing")) as sandbox:
        write(sandbox.vendor / "proposals", PROPOSALS)
        write(sandbox.vendor, {"proposal-units/spec.emu": SPEC})
        async with open_inline(sandbox, watching=False) as inline:
            yield inline


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, EVERY_SLUG),
        ({"spec": 402}, ["units"]),
        ({"spec": "ECMA-262", "stage": 3}, ["upsert", "pipe"]),
        ({"stage": "Stage 4"}, ["fields"]),
        ({"stage": "active"}, ["upsert", "pipe", "named-alike", "units"]),
        ({"stage": 2.7}, []),
        ({"champion": "chloe"}, ["upsert"]),
        ({"champion": "Cy Second"}, ["named-alike", "units"]),
        ({"contains": "`map#"}, ["upsert"]),
        ({"contains": "static"}, ["fields"]),
    ],
)
async def test_list(listing, arguments, expected):
    answer = await listing.ask("proposal_list", **arguments)
    assert (slugs(answer), answer["total"]) == (expected, len(expected))


async def test_a_cut_list_gives_its_total_and_goes_on(listing):
    first = await listing.ask("proposal_list", limit=4)
    rest = await listing.ask("proposal_list", limit=4, cursor=first["next_cursor"])
    assert (first["total"], slugs(first) + slugs(rest)) == (7, EVERY_SLUG)


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        (
            "upsert",
            {
                "name": "Map#upsert",
                "champions": ["Chloé Champion", "Bo Backer"],
                "test262_flag": "upsert",
                "test262_links": [{"text": "plan", "url": "https://example.com/plan"}],
                "meeting_notes": [
                    {"date": "2026-01"},
                    {"date": "2025-07", "url": "https://example.com/notes"},
                    {"date": "2025-07", "url": "https://example.com/more"},
                ],
                "last_meeting": "2026-01",
                "fetch_command": "groundwire fetch proposal-getorinsert",
            },
        ),
        ("`MAP#upsert`", {"slug": "upsert"}),
        ("proposal-getorinsert", {"slug": "upsert"}),
        ("https://github.com/tc39/proposal-getorinsert/", {"slug": "upsert"}),
        ("get or insert", {"slug": "upsert"}),
        (
            "the a | b operator",
            {"test262_flag": None, "meeting_notes": [{"date": "2020-01"}], "fetch_command": None},
        ),
        ("named-alike", {"stage": "2", "reviewers": ["Rae Reviewer"]}),
        ("static fields", {"name": "Fields", "stage": "finished", "publication_year": 2022}),
        ("first-try", {"rationale": "Withdrawn: see Map#upsert", "authors": []}),
        ("unlinked", {"url": None, "champions": ["Bo Backer"]}),
        ("Intl.Units", {"spec": "402", "edition": "proposal-units", "fetch_command": None}),
    ],
)
async def test_get(listing, name, fields):
    proposal = (await listing.ask("proposal_get", name=name))["proposal"]
    assert {key: proposal.get(key) for key in fields} == fields


@pytest.mark.parametrize(
    ("tool", "arguments", "reason", "suggestion"),
    [
        ("proposal_get", {"name": "upsret"}, "no_such_proposal", "Map#upsert"),
        ("proposal_get", {"name": "methods and privates"}, "no_such_proposal", "Fields"),
        ("proposal_get", {"name": "Named alike"}, "ambiguous_proposal", "first-try"),
        ("proposal_list", {"stage": "finshed"}, "invalid_argument", "finished"),
    ],
)
async def test_refusals(listing, tool, arguments, reason, suggestion):
    answer = await listing.refused(tool, **arguments)
    assert answer["reason"] == reason
    assert suggestion in answer["suggestions"]


async def test_pages_as_windows_saves_them_give_the_same_rows(listing, inline):
    saved = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in PROPOSALS.items()}
    write(inline.sandbox.vendor / "proposals", saved)
    write(inline.sandbox.vendor, {"proposal-units/spec.emu": SPEC})
    expected = await listing.ask("proposal_list")
    assert (await inline.ask("proposal_list"))["proposals"] == expected["proposals"]


async def test_a_save_is_seen_by_the_next_call_and_told_in_the_feed(inline, checkout):
    await inline.ask("proposal_list")
    clock = (await inline.ask("changes"))["clock"]
    write(checkout, {"README.md": PROPOSALS["README.md"].replace("# Stage 2", "# Stage 2.7")})

    answer = await inline.ask("proposal_get", name="named-alike")

    assert answer["proposal"]["stage"] == "2.7"
    assert {"state": "live", "dirty": True}.items() <= answer["freshness"][0].items()
    (event,) = (await inline.ask("changes", since=clock))["events"]
    assert event["summary"] == "Named Alike: stage 2 → 2.7"


@pytest.mark.parametrize(
    ("good", "bad", "line"),
    [
        ("| [The `a", "\n| [The `a", 9),
        ("### Stage 2", "### Later", 14),
        (PROPOSALS["README.md"], "", 1),
    ],
    ids=["blank line", "unknown stage", "empty"],
)
async def test_a_save_that_would_lose_rows_is_stale_with_its_line(
    inline, checkout, good, bad, line
):
    await inline.ask("proposal_list")
    clock = (await inline.ask("changes"))["clock"]
    write(checkout, {"README.md": PROPOSALS["README.md"].replace(good, bad)})

    answer = await inline.ask("proposal_list")

    assert (slugs(answer), answer["freshness"][0]["state"]) == (EVERY_SLUG, "stale")
    assert f"README.md:{line}:" in answer["freshness"][0]["reason"]
    write(checkout, PROPOSALS)
    events = (await inline.ask("changes", since=clock))["events"]
    assert [event["kind"] for event in events] == ["parse_failed", "parse_recovered"]


async def test_a_page_saved_as_utf16_is_named(inline, sandbox):
    write(sandbox.vendor / "proposals", PROPOSALS)
    page = sandbox.vendor / "proposals/finished-proposals.md"
    page.write_bytes(page.read_text().encode("utf-16"))
    message = (await inline.refused("proposal_list"))["message"]
    assert message.startswith("finished-proposals.md cannot be read, since it is saved as UTF-16")


async def test_pages_that_were_never_asked_for_give_file_events(inline, checkout):
    clock = (await inline.ask("changes"))["clock"]
    write(checkout, {"stage-0-proposals.md": "New\n"})
    (event,) = (await inline.ask("changes", since=clock))["events"]
    assert (event["kind"], event["details"]["files"]) == ("files_changed", ["stage-0-proposals.md"])


async def test_every_row_of_the_real_repository_is_there_and_clean(inline, shared):
    bundle, place = shared / "corpus/proposals.bundle", inline.sandbox.vendor / "proposals"
    await anyio.run_process(["git", "clone", "-q", bundle, place])

    rows = (await inline.ask("proposal_list", limit=1000))["proposals"]

    assert len({row["slug"] for row in rows}) == 323
    for row in rows:
        words = [row["name"], row.get("rationale", ""), *row["authors"], *row["champions"]]
        assert not re.search(r"`|<\w|&\w+;|\]\[|:question:", " ".join(words)), row
        assert ("publication_year" in row) == (row["stage"] == "finished")
        found = await inline.ask("proposal_get", name=row["name"])
        assert found["proposal"]["slug"] == row["slug"]
    temporal = await inline.ask("proposal_get", name="proposal-temporal")
    assert temporal["proposal"]["fetch_command"] == "groundwire fetch proposal-temporal"


async def test_a_repository_with_no_text_is_neither_offered_nor_an_edition(
    inline, sandbox, checkout
):
    async def row():
        return (await inline.ask("proposal_get", name="upsert"))["proposal"]

    assert "fetch_command" in await row()
    write(sandbox.vendor, {"proposal-getorinsert/README.md": "The text is a pull request."})
    assert (await row()).keys() & {"fetch_command", "edition", "no_text"} == {"no_text"}
    assert "has no ecmarkup source" in await inline.text("proposal_get", name="upsert")
    write(sandbox.vendor, {"proposal-getorinsert/spec.emu": SPEC})
    assert (await row())["edition"] == "proposal-getorinsert"
