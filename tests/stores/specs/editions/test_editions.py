"""Naming an edition or a commit, and what is listed."""

import msgspec
import pytest
from groundwire.stores.base.refusal import Refusal
from groundwire.stores.specs.editions.library import Library
from support import git, write
from support.inline import open_inline
from support.sources import edit, fetch, first_step, folders, stamp, wrap_git
from support.upstream import clause, document, language, method


async def test_editions_are_named_as_people_name_them(inline, upstream):
    for spec, edition, subject in [
        (None, None, "262/es2025"),
        (262, "ES2025", "262/es2025"),
        ("ecma262", 2024, "262/es2024"),
        ("ECMA-262", " es-2024 ", "262/es2024"),
        ("262", "stable", "262/es2025"),
        ("262", "draft", "262/main"),
        ("262", "next", "262/main"),
        ("262", "head", "262/main"),
        ("ecma402", "latest", "402/es2026"),
    ]:
        found = await stamp(inline, "1", spec=spec, edition=edition)
        assert (found["subject"], found["state"]) == (subject, "live")


async def test_a_name_that_is_no_edition_is_refused_with_those_that_are(inline, upstream):
    for edition in ["es2031", "es202", "mian", "../ecma402-main", "--upload-pack=x", ""]:
        answer = await inline.refused("clause_get", id="1", edition=edition)
        assert answer["reason"] == "no_such_edition", edition
        assert "es2023, es2024, es2025, main" in answer["message"]
        assert answer["suggestions"]
    unknown = await inline.refused("clause_get", id="1", spec="404")
    assert unknown["suggestions"] == ["262", "402", "426"]
    assert folders(inline.sandbox.vendor) == []


async def test_a_branch_wins_over_a_tag_and_a_tag_alone_will_do(inline, upstream):
    spec = upstream["ecma262"]
    spec.git("tag", "es2025", "refs/heads/es2023")
    spec.git("tag", "--annotate", "-m", "ES2022", "es2022", "refs/heads/es2024")
    spec.git("tag", "es2030-candidate", "main")
    for edition, ref in [("latest", "refs/heads/es2025"), ("es2022", "refs/heads/es2024")]:
        assert spec.git("rev-parse", ref).startswith(
            (await stamp(inline, edition=edition))["revision"]
        )


async def test_offline_the_vendor_folder_says_what_editions_there_are(inline, sandbox):
    answer = await inline.refused("clause_get", id="1")
    assert answer["reason"] == "not_fetched"
    assert "groundwire fetch 262" in answer["message"]

    for name in ("es2024", "es2040", "mine"):
        write(sandbox.vendor / f"ecma262-{name}", {"spec.html": language()})
    assert (await stamp(inline))["subject"] == "262/es2040"
    assert "revision" not in await stamp(inline, edition="mine")
    answer = await inline.refused("clause_get", id="1", edition="main")
    assert "es2024, es2040, mine" in answer["message"]


async def test_latest_is_never_an_older_edition_that_happens_to_be_here(inline, upstream, sandbox):
    await fetch(inline, "262", editions=["es2024"])
    sandbox.env["GROUNDWIRE_OFFLINE"] = "1"
    answer = await inline.refused("clause_get", id="1")
    assert "--edition es2025" in answer["message"]


async def test_a_proposal_is_an_edition(inline, upstream):
    found = await stamp(inline, "Array.prototype.shuffle", edition="proposal-shuffle")
    assert (found["subject"], found["dirty"]) == ("proposal-shuffle", False)


@pytest.mark.parametrize(
    ("entry", "metadata", "spec"),
    [
        ("spec.html", {"shortname": "ECMA-262"}, "262"),
        ("spec/index.html", {"shortname": "ECMA-402"}, "402"),
        ("spec.emu", {"title": "Intl.Thing", "stage": 1}, "402"),
        ("spec.emu", {"title": "A thing", "stage": 1}, "262"),
    ],
)
async def test_local_is_the_project(inline, sandbox, entry, metadata, spec):
    write(sandbox.project, {"spec.html": "<title>Tests in the browser</title>"})
    answer = await inline.refused("clause_get", id="1", edition="local")
    assert answer["reason"] == "no_local_edition"

    (sandbox.project / "spec.html").unlink()
    write(sandbox.project, {entry: document(metadata, clause("sec-thing", "Thing"))})
    answer = await inline.ask("clause_get", id="1", edition="local")
    assert (answer["spec"], answer["freshness"][0]["subject"]) == (spec, "local")


async def test_a_commit_is_read_from_git(inline, upstream, sandbox):
    old = upstream["ecma262"].git("rev-parse", "es2024")
    await fetch(inline, "262", editions=["main"])
    answer = await inline.refused("clause_get", id="ToNumber", at=old[:7])
    assert answer["reason"] == "no_such_commit"
    assert "groundwire fetch 262 --history" in answer["message"]

    await fetch(inline, "262", editions=["main"], history=True)
    log = wrap_git(sandbox)
    for naming in [{"at": old[:7]}, {"at": old.upper()}, {"edition": old}, {"at": "HEAD~3"}]:
        text, found = await first_step(inline, **naming)
        assert text == "Return _argument_."
        assert (found["state"], found["source"], found["revision"]) == ("pinned", "git", old[:12])
    assert folders(sandbox.vendor) == ["ecma262-main"]
    log.write_text("")
    await first_step(inline, at=old[:7])
    assert log.read_text() == ""
    for hostile in ["--all", "main", "HEAD:spec.html", "abc"]:
        assert (await inline.refused("clause_get", id="1", at=hostile))[
            "reason"
        ] == "invalid_argument"


async def test_head_is_the_projects_own_commit(inline, upstream, sandbox):
    upstream.clone("ecma402", sandbox.project)
    edit(sandbox.project / "spec/collator.html", "Let _n_ be", "Let _m_ be")
    assert "_m_" in (await first_step(inline, "CompareStrings", edition="local"))[0]
    text, found = await first_step(inline, "CompareStrings", edition="HEAD")
    assert "_n_" in text
    assert found["subject"] == f"402/{git(sandbox.project, 'rev-parse', '--short=12', 'HEAD')}"

    git(sandbox.project, "commit", "--all", "-m", "Rename")
    assert "_m_" in (await first_step(inline, "CompareStrings", edition="HEAD"))[0]


async def test_the_team_server_reaches_no_project_and_fetches_no_proposal(inline, upstream):
    write(inline.sandbox.project, {"spec.html": language(method("mine"))})
    public = msgspec.structs.replace(inline.session, public=True)
    for edition, at in [("local", None), ("proposal-shuffle", None), ("proposal-shuffle", "abcd")]:
        with pytest.raises(Refusal) as refused:
            await Library(inline.runtime, public).open("262", edition, at)
        assert refused.value.reason in ("no_local_edition", "not_fetched")
    assert folders(inline.sandbox.vendor) == []

    await fetch(inline, "proposal-shuffle")
    assert (await Library(inline.runtime, public).open("262", "proposal-shuffle")).is_proposal


async def test_listings_say_what_is_here_and_fetch_nothing(inline, upstream, sandbox):
    assert (await inline.outcome("spec_about", None))[0]["snapshots"] == []
    assert not sandbox.vendor.exists()

    await fetch(inline, "262", "402", editions=["latest"])
    write(sandbox.vendor / "ecma262-main", {"spec.html": "<emu-clause id=a>"})
    about = await inline.ask("spec_about")
    rows = {(row["spec"], row["edition"]): row for row in about["snapshots"]}
    assert about["latest"] == {"262": "es2025", "402": "es2026"}
    assert [key for key, row in rows.items() if row["present"]] == [
        ("262", "es2025"),
        ("402", "es2026"),
    ]
    assert rows["262", "es2023"] == {"spec": "262", "edition": "es2023", "present": False}
    assert "spec.html:1" in rows["262", "main"]["problem"]
    assert rows["262", "es2025"]["sha"] == upstream["ecma262"].git("rev-parse", "es2025")
    assert rows["262", "es2025"]["clause_count"] == 7

    for filters, expected in [
        ({}, ["es2025", "es2026"]),
        ({"edition": "latest"}, ["es2025", "es2026"]),
        ({"spec": 402, "edition": "latest"}, ["es2026"]),
        ({"edition": "ES2025"}, ["es2025"]),
        ({"edition": "es2023"}, []),
    ]:
        answer = await inline.ask("spec_snapshots", **filters)
        assert [row["edition"] for row in answer["snapshots"]] == expected, filters
    assert (await inline.refused("spec_snapshots", edition="lates"))["reason"] == "no_such_edition"

    edit(
        sandbox.vendor / "ecma262-es2025/spec.html", "<p>This", clause("sec-new", "New") + "<p>This"
    )
    about = await inline.ask("spec_about")
    assert [row["clause_count"] for row in about["snapshots"] if row["present"]] == [8, 3]
    assert about["freshness"][0]["dirty"] is True


async def test_the_editions_used_last_stay_in_memory_and_listing_evicts_none(sandbox):
    names = ["es2021", "es2022", "es2023", "es2024"]
    for name in names:
        write(sandbox.vendor / f"ecma262-{name}", {"spec.html": language(method(name))})
    sandbox.env["GROUNDWIRE_MAX_EDITIONS"] = "2"
    async with open_inline(sandbox) as inline:

        async def loaded():
            return [found["subject"] for found in (await inline.ask("changes"))["freshness"]]

        for name in ["es2021", "es2022", "es2021", "es2023"]:
            await stamp(inline, f"Array.prototype.{name}", edition=name)
        assert await loaded() == ["262/es2021", "262/es2023"]
        await inline.ask("spec_about")
        await inline.ask("spec_history", id="ToNumber", edition="es2023")
        assert await loaded() == ["262/es2021", "262/es2023"]
