"""A clause's commits and its first edition."""

import pytest
from groundwire.stores.specs.history.edits import compare
from groundwire.stores.specs.history.versions import Version
from hypothesis import given
from hypothesis import strategies as st
from support import write
from support.sources import edit, fetch, wrap_git
from support.upstream import Repository, clause, document, language, method, steps


async def history(inline, id, **arguments):
    answer = await inline.ask("spec_history", id=id, **arguments)
    return answer, [(commit["change"], commit["subject"]) for commit in answer["commits"]]


async def test_a_shallow_checkout_says_so_until_it_is_deepened(inline, upstream):
    answer, commits = await history(inline, "ToNumber")
    assert (answer["shallow"], answer["complete"], commits) == (True, False, [])
    assert "`groundwire fetch 262 --edition es2025 --history`" in answer["hint"]

    await fetch(inline, "262", editions=["es2025"], history=True)
    answer, _ = await history(inline, "ToNumber", limit=1)
    assert (answer["shallow"], answer["complete"], answer["total"]) == (False, True, 2)
    sha = upstream["ecma262"].git("rev-parse", "es2025")
    assert answer["commits"] == [
        {
            "sha": sha,
            "short_sha": sha[:8],
            "date": answer["commits"][0]["date"],
            "author": "Tests",
            "subject": "Normative: Refuse Symbols (#12)",
            "tag": "Normative",
            "pull_request": 12,
            "change": "modified",
        }
    ]
    assert answer["commits"][0]["date"].startswith("2022-01-04T12:00:00")
    _, commits = await history(inline, "ToNumber", limit=1, cursor=answer["next_cursor"])
    assert commits == [("added", "Write the first edition")]


async def test_history_is_of_a_clauses_own_text_in_both_specs(inline, upstream, sandbox):
    await fetch(inline, "262", "402", editions=["main"], history=True)
    first = ("added", "Write the first edition")
    for spec, name, expected in [
        (262, "sec-arrays", [first]),
        (262, "Array.prototype.at", [("added", "Normative: Add Array.prototype.at (#10)")]),
        (262, "sec-toflag", [("renamed", "Editorial: Rename ToFlag (#11)"), first]),
        (402, "CompareStrings", [("modified", "Normative: Compare both (#20)"), first]),
    ]:
        assert (await history(inline, name, spec=spec, edition="main"))[1] == expected

    log = wrap_git(sandbox)
    await history(inline, "sec-arrays", edition="main")
    assert log.read_text() == ""
    upstream["ecma262"].edit("[meta] Reword", "spec.html", "in order", "in a row")
    await fetch(inline, "262", editions=["main"])
    answer, commits = await history(inline, "sec-arrays", edition="main")
    assert (commits, answer["commits"][0]["tag"]) == (
        [("modified", "[meta] Reword"), first],
        "Meta",
    )


async def test_history_follows_a_clause_wherever_it_goes(inline, sandbox):
    def thing(id="sec-@@old", title="Thing", lines=("One.", "Two."), tail="", **attributes):
        return clause(id, title, steps(*lines), tail, **attributes)

    def spec(*body):
        return {"spec.html": document({"title": "T"}, *body)}

    def imports(name):
        return f'<emu-import href="{name}"></emu-import>'

    other, child = clause("sec-other", "Other"), clause("sec-child", "Child")
    nested = thing(tail=child).replace("1. Two.", "  1. Two.")
    after = nested.replace("</emu-clause>\n</emu-clause>", "</emu-clause><p>More.</p></emu-clause>")
    last = thing("sec-new", "Thing ( _x_ )", tail=imports("table.html"))
    story = [
        ("Begin", spec(other), None),
        ("Add it", spec(other, thing()), "added"),
        ("Move it", spec(thing(), other), None),
        ("Indent it", spec(clause("sec-around", "Around", thing())), None),
        ("Comment on it", spec(thing(tail="<!-- <emu-clause id=x> -->")), None),
        ("Give it a child", spec(thing(tail=child)), None),
        ("Nest a step", spec(nested), "modified"),
        ("Write after the child", spec(after), "modified"),
        ("Take that back", spec(nested), "modified"),
        ("Rename it with no oldids", spec(last) | {"table.html": "<p>A</p>"}, "renamed"),
        ("Edit its table", {"table.html": "<p>B</p>"}, "modified"),
        ("Give it a file", spec(imports("thing.html")) | {"thing.html": last}, None),
        ("Commit a build", {"index.html": thing("sec-new", "1 Thing")}, None),
        ("Save with CRLF", {"thing.html": last.replace("\n", "\r\n")}, None),
    ]
    repository = Repository(sandbox.project)
    for subject, files, _ in story:
        repository.commit(subject, files)
    answer, commits = await history(inline, "sec-new", edition="local")
    assert commits == [(change, subject) for subject, _, change in reversed(story) if change]
    assert answer["commits"][1]["renamed_from"] == ["sec-@@old"]
    assert "uncommitted" not in answer

    edit(sandbox.project / "thing.html", '"sec-new"', '"sec-newer"')
    answer, again = await history(inline, "sec-newer", edition="local")
    assert (answer["uncommitted"], again) == ("renamed", commits)


async def test_history_reads_tags_as_the_parser_does(inline, sandbox):
    script = "<script>'<emu-clause id=other>'</script>"
    text = f'<emu-clause id="a&amp;b"><h1>A</h1>{script}<emu-import href="a b.html"></emu-clause>'
    fork = Repository(sandbox.project)
    fork.commit("Begin", {"spec.html": text, "a b.html": "<p>One</p>"})
    fork.edit("Change the import", "a b.html", "One", "Two")
    fork.edit("Change the end", "spec.html", "</emu-clause>", "<p>End</p></emu-clause>")
    _, commits = await history(inline, "a&b", edition="local")
    assert [subject for _, subject in commits] == ["Change the end", "Change the import", "Begin"]


async def test_a_clause_that_cannot_be_followed_has_no_complete_history(inline, sandbox):
    unnamed = "<emu-clause><h1>Unnamed</h1></emu-clause>"
    shouted = '<EMU-CLAUSE ID="sec-loud"><H1>Loud</H1></EMU-CLAUSE>'
    Repository(sandbox.project).commit("Begin", {"spec.html": document({}, unnamed, shouted)})
    answer, commits = await history(inline, "1", edition="local")
    assert (answer["complete"], commits, "no id" in answer["hint"]) == (False, [], True)
    assert (await history(inline, "2", edition="local"))[1] == [("added", "Begin")]


async def test_a_merge_is_a_change_only_where_it_wrote_something(inline, sandbox):
    repository = Repository(sandbox.project)
    repository.commit("Begin", {"spec.html": language(method("at"))}, "side")
    repository.edit("On main", "spec.html", "small language", "tiny language")
    repository.git("switch", "--quiet", "side")
    repository.edit("On the side", "spec.html", "Return _n_.", "Return _m_.")
    repository.git("switch", "--quiet", "main")
    repository.git("merge", "--no-commit", "side")
    repository.edit("Merge pull request #7 from side", "spec.html", "Return *true*", "Return 1")
    for name, subject in [
        ("Array.prototype.at", "On the side"),
        ("sec-scope", "On main"),
        ("ToFlag", "Merge pull request #7 from side"),
    ]:
        answer, commits = await history(inline, name, edition="local")
        assert commits == [("modified", subject), ("added", "Begin")]
    assert answer["commits"][0]["pull_request"] == 7


OLD, NEW = language(), language(method("at"))
RENAMED = NEW.replace('"sec-array.prototype.at"', '"sec-at"')
DRAFT = NEW.replace("A Small Language", "A Small Language, 2027")


@pytest.mark.parametrize(
    ("editions", "first", "at_least"),
    [
        ({"es2023": OLD, "es2024": NEW, "es2025": NEW}, "es2024", None),
        ({"es2025": NEW}, None, "es2025"),
        ({"es2022": OLD, "es2024": NEW, "es2025": NEW}, None, "es2024"),
        ({"es2021": OLD, "es2022": NEW, "es2025": NEW}, "es2022", None),
        ({"es2024": "<emu-clause", "es2025": NEW}, None, "es2025"),
        ({"es2023": OLD, "es2024": RENAMED, "es2025": NEW}, "es2024", None),
        ({"es2025": OLD, "main": NEW}, "main", None),
        ({"es2025": OLD, "main": DRAFT}, None, "main"),
    ],
)
async def test_first_edition_is_given_only_where_it_is_known(
    inline, sandbox, editions, first, at_least
):
    for name, text in editions.items():
        write(sandbox.vendor / f"ecma262-{name}", {"spec.html": text})
    answer, _ = await history(inline, "Array.prototype.at", edition=list(editions)[-1])
    assert (answer.get("first_edition"), answer.get("present_since_at_least")) == (first, at_least)


_PARTS = st.sampled_from(
    [
        *(f'<emu-clause id="{name}">' for name in "abcdef"),
        *["</emu-clause>", "</emu-clause>\n", "\n  ", "<p>x</p>", "<p>y</p>"],
        *["<!-- <emu-clause id=z> -->", "<script>'<emu-clause id=y>'</script>"],
    ]
)
_EDITS = st.tuples(st.integers(0, 40), st.integers(0, 4), st.lists(_PARTS, max_size=3))


@given(st.lists(_PARTS, min_size=8, max_size=40), st.lists(_EDITS, min_size=1, max_size=6))
def test_a_version_made_from_its_neighbour_is_as_one_made_from_scratch(parts, edits):
    before = Version("spec.html", "".join(parts).encode())
    for at, removed, added in edits:
        at %= len(parts) + 1
        parts[at : at + removed] = added
        data = "".join(parts).encode()
        after = Version("spec.html", data, before)
        assert after.sources() == Version("spec.html", data).sources()
        quick, whole = (
            compare(*after.differences(before)),
            compare(after.sources(), before.sources()),
        )
        assert (quick.added, quick.removed) == (whole.added, whole.removed)
        before = after


async def test_the_history_of_a_real_clause(inline, sandbox, corpus):
    sandbox.online(corpus)
    await fetch(inline, "402", editions=["es2021", "es2022"], history=True)
    answer, commits = await history(inline, "sec-chainnumberformat", spec=402, edition="es2022")
    assert commits[-1] == (
        "added",
        "Editorial: Move normative optional algorithm steps into complete AOs",
    )
    assert answer["first_edition"] == "es2022"
