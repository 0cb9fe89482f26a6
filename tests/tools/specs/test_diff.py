import pytest
from groundwire.stores.specs.index_builds import INLINE_CLAUSES
from support import write
from support.upstream import Repository, clause, document, language, method, steps


@pytest.fixture
def compare(inline, sandbox):
    """Writes two editions, each a list of clauses, and asks how they differ."""

    async def compare(old, new, *, failing=False, **arguments):
        for edition, clauses in (("es2025", old), ("main", new)):
            text = document({"shortname": "ECMA-262"}, *clauses)
            write(sandbox.vendor / f"ecma262-{edition}", {"spec.html": text})
        return await (inline.refused if failing else inline.ask)("spec_diff", **arguments)

    return compare


def one(*body, title="Op ( _x_ )", **attributes):
    return [clause("sec-op", title, *body, **attributes)]


def alg(text):
    return f"<emu-alg>\n{text}\n</emu-alg>"


def over(production, *lines):
    return f"<emu-grammar>{production}</emu-grammar>\n{steps(*lines)}"


def table(*rows):
    cells = "".join(f"<tr><td>{a}</td><td>{b}</td></tr>" for a, b in rows)
    return f"<emu-table><table><tr><th>Type</th><th>Result</th></tr>{cells}</table></emu-table>"


def header(parameter):
    return {"title": f"Op (\n{parameter},\n): a Number", "type": "abstract operation"}


def brief(answer):
    keys = ("field", "change", "from_step", "to_step", "before", "after")
    return [tuple(change.get(key) for key in keys) for change in answer.get("diffs", ())]


A, B, C = "Let _a_ be ? Get(_x_).", "Perform Tidy(_a_, *true*).", "Return _a_."
GUARD = "1. If _x_ is {}, then\n  1. Return *false*."
DESCRIBED = '<dl class="header"></dl>'


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        pytest.param(
            one(steps(A, C)),
            one(steps(A, B, C)),
            [("steps", "added", None, "2", None, B)],
            id="one inserted step is one change",
        ),
        pytest.param(
            one(alg(GUARD.format("odd"))),
            one(alg(f"{GUARD.format('even')}\n{GUARD.format('odd')}")),
            [("steps", "added", None, "1", None, "If _x_ is even, then\n1.a. Return *false*.")],
            id="even with substeps like its neighbour's",
        ),
        pytest.param(
            one(steps(A, C)),
            one(steps(B, A.replace("?", "!"), C)),
            [
                ("steps", "added", None, "1", None, B),
                ("steps", "modified", "1", "2", A, A.replace("?", "!")),
            ],
            id="a reworded step is paired with its like",
        ),
        pytest.param(
            one(alg(GUARD.format("odd"))),
            one(alg(GUARD.format("odd").replace("false", "true"))),
            [("steps", "modified", "1.a", "1.a", "Return *false*.", "Return *true*.")],
            id="a substep",
        ),
        pytest.param(
            one(alg(f"{GUARD.format('odd')}\n  1. {C}")),
            one(alg(f"{GUARD.format('odd')}\n1. {C}")),
            [("steps", "moved", "1.b", "2", None, C)],
            id="a step that leaves its branch",
        ),
        pytest.param(
            one(steps(A, B, C)),
            one(steps(A, C)),
            [("steps", "removed", "2", None, B, None)],
            id="a removed step",
        ),
        pytest.param(
            one(steps(C)),
            one(steps(f"[normative-optional] {C}")),
            [("steps", "modified", "1", "1", C, f"[normative-optional] {C}")],
            id="a step's flag",
        ),
        pytest.param(
            one(steps('Return *" "*.')),
            one(steps('Return *""*.')),
            [("steps", "modified", "1", "1", 'Return *" "*.', 'Return *""*.')],
            id="white space in a string",
        ),
        pytest.param(
            one(over("A : `a`", C), over("A : `c`", C)),
            one(over("A : `a`", C), over("A : `b`", C), over("A : `c`", C)),
            [("grammar", "added", None, None, None, f"A : `b`\n1. {C}")],
            id="a production with its steps",
        ),
        pytest.param(
            one("<p>The sort is not necessarily stable.</p>"),
            one("<p>The sort is stable.</p>", "<emu-note>It was not.</emu-note>"),
            [
                (
                    "prose",
                    "modified",
                    None,
                    None,
                    "The sort is not necessarily stable.",
                    "The sort is stable.",
                ),
                ("notes", "added", None, None, None, "It was not."),
            ],
            id="prose and notes",
        ),
        pytest.param(
            one("<p>It is so.</p>"),
            one('<del class="block"><p>It is so.</p></del>'),
            [("prose", "modified", None, None, "It is so.", "<del>It is so.</del>")],
            id="a block that a proposal strikes out",
        ),
        pytest.param(
            one(table(("Null", "0"))),
            one(table(("Null", "0"), ("BigInt", "Throw"))),
            [("tables", "added", None, None, None, "BigInt | Throw")],
            id="a row",
        ),
        pytest.param(
            one(),
            one(title="Op ( _y_ )", legacy=""),
            [
                ("title", "modified", None, None, "Op ( x )", "Op ( y )"),
                ("flags", "added", None, None, None, "legacy"),
            ],
            id="the heading",
        ),
        pytest.param(
            one(DESCRIBED, **header("_x_: a String")),
            one(DESCRIBED, **header("_x_: a List")),
            [
                (
                    "signatureRaw",
                    "modified",
                    None,
                    None,
                    *(f"Op ( _x_: a {t} ): a Number" for t in ("String", "List")),
                )
            ],
            id="a parameter's type",
        ),
    ],
)
async def test_changes(compare, old, new, expected):
    answer = await compare(old, new, id="sec-op")
    assert brief(answer) == expected
    assert (answer["status"], answer["same"]) == ("modified", False)
    (listed,) = (await compare(old, new))["modified"]
    assert listed["diffs"] == answer["diffs"]


SEE = '<p>See <emu-xref href="#{}"></emu-xref>.</p>'


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (one("<p>_x_ &ge; 1 &laquo;a&raquo;</p>"), one("<p>_x_ ≥ 1 « a »</p>")),
        (one("<p><var>x</var> is <b>true</b></p>"), one("<p>_x_\n  is *true*</p>")),
        (one('<p>It is `"a"`.</p>'), one('<p>It is *"a"*.</p>')),
        (one("<p>A List.</p>"), one('<p>A <emu-xref href="#sec-op">List</emu-xref>.</p>')),
        (one(title="Op(x)"), one(title="Op ( _x_ )")),
        (one(over("A : [lookahead &lt;! B] C", C)), one(over("A : [lookahead &notin; B] C", C))),
        pytest.param(
            [*one(SEE.format("sec-b")), clause("sec-b", "B")],
            [clause("sec-a", "A"), *one(SEE.format("sec-c")), clause("sec-c", "B", oldids="sec-b")],
            id="a reference to a renumbered and renamed clause",
        ),
    ],
)
async def test_markup_is_no_change(compare, old, new):
    answer = await compare(old, new, id="sec-op")
    assert (answer["status"], answer["same"], brief(answer)) == ("identical", True, [])
    assert (await compare(old, new))["modified"] == []


async def test_a_reference_that_leads_elsewhere_is_a_change(compare):
    others = [clause("sec-a", "A"), clause("sec-b", "B")]
    answer = await compare(
        one(SEE.format("sec-a")) + others, one(SEE.format("sec-b")) + others, id="1"
    )
    assert brief(answer) == [("prose", "modified", None, None, "See 2.", "See 3.")]


@pytest.mark.parametrize("name", ["sec-toflag", "sec-toboolean", "ToFlag", "ToBoolean"])
@pytest.mark.parametrize("backwards", [False, True])
async def test_renames_are_followed_both_ways(inline, sandbox, small_upstream, name, backwards):
    sandbox.online(small_upstream.url)
    sides = [("es2024", "sec-toflag"), ("es2025", "sec-toboolean")]
    (old, was), (new, now) = reversed(sides) if backwards else sides
    answer = await inline.ask("spec.diff", **{"id": name, "from": old.upper(), "to": new})
    assert (answer["id"], answer["renamed_from"], answer["from"]) == (now, was, old)
    assert [change["field"] for change in answer["diffs"]] == ["title"]


async def test_a_listing(compare):
    def named(id, **attributes):
        return clause(id, "Named ( )", aoid="Named", **attributes)

    old = [
        clause("sec-top", "Top", method("kept"), method("edited"), method("dropped")),
        clause("sec-p1", "Part"),
        clause("sec-p2", "Part"),
        named("sec-old-name"),
    ]
    new = [
        clause("sec-top", "Top", method("fresh"), method("kept"), method("edited", "Return 1.")),
        clause("sec-parts", "Part", oldids="sec-p1,sec-p2"),
        named("sec-new-name"),
    ]

    def rows(answer):
        return {
            group: [
                (row["id"].rpartition(".")[2], row.get("renamed_from") or row.get("merged_into"))
                for row in answer[group]
            ]
            for group in answer["totals"]
        }

    within = {
        "added": [("fresh", None)],
        "removed": [("dropped", None)],
        "modified": [("edited", None)],
    }
    assert rows(await compare(old, new, under="Top")) == {**within, "renamed": []}
    assert rows(await compare(old, new)) == {
        **within,
        "removed": [("dropped", None), ("sec-p2", "sec-parts")],
        "renamed": [("sec-parts", "sec-p1"), ("sec-new-name", "sec-old-name")],
    }
    top = await compare(old, new, id="sec-top")
    assert top["status"] == "identical"
    assert "`under`" in top["hint"]
    assert (await compare(old, old))["same"]


@pytest.mark.parametrize(("status", "side"), [("added", "to"), ("removed", "from")])
async def test_a_clause_that_one_side_lacks(compare, status, side):
    sides = [method("join")], [method("join"), method("at")]
    answer = await compare(*(sides if status == "added" else sides[::-1]), id="Array.prototype.at")
    assert answer["status"] == status
    assert [key for key in answer if key.endswith("_summary")] == [f"{side}_summary"]
    assert answer[f"{side}_summary"]["step_count"] == 2
    assert [change["change"] for change in answer["diffs"]] == [status] * 2


async def test_refusals(compare):
    missing = await compare(one(), one(), failing=True, id="sec-opp")
    assert (missing["reason"], missing["suggestions"]) == ("no_such_clause", ["sec-op"])
    both = await compare(one(), one(), failing=True, id="sec-op", under="sec-op")
    assert both["reason"] == "invalid_argument"


async def test_a_long_listing_is_paged_and_totalled(compare):
    count = INLINE_CLAUSES + 5  # So that a worker compares them.
    old, new = ([method(f"m{n}", step) for n in range(count)] for step in (A, B))
    first = await compare(old, new, limit=30)
    rest = await compare(old, new, limit=30, cursor=first["next_cursor"])
    assert first["totals"]["modified"] == count
    assert len({row["id"] for row in first["modified"] + rest["modified"]}) == count


async def test_a_long_table_that_changed_throughout(compare):
    old, new = (one(table(*((f"row {n}", word) for n in range(1500)))) for word in ("yes", "no"))
    changes = (await compare(old, new, id="sec-op", limit=1))["diffs"]
    assert [change["change"] for change in changes] == ["modified"] * 1500


async def test_an_uncommitted_edit(inline, sandbox):
    commit = Repository(sandbox.project).commit("Begin", {"spec.html": language()})
    assert (await inline.ask("spec_diff", **{"from": "HEAD", "to": "local"}))["same"]
    for step in ("Return 1.", "Return 2."):
        write(sandbox.project, {"spec.html": language(number=step)})
        (row,) = (await inline.ask("spec_diff", **{"from": "HEAD", "to": "local"}))["modified"]
        alone = await inline.ask("spec_diff", **{"id": "ToNumber", "from": commit, "to": "local"})
        assert row["diffs"] == alone["diffs"]
        assert alone["diffs"][0]["detail"] == "step 1 modified"
        assert brief(alone) == [("steps", "modified", "1", "1", "Return _argument_.", step)]


async def test_a_proposal_removes_nothing_by_omission(inline, sandbox, small_upstream):
    sandbox.online(small_upstream.url)
    answer = await inline.ask("spec_diff", to="proposal-shuffle")
    assert answer["totals"] == {"added": 1, "removed": 0, "renamed": 0, "modified": 0}


async def test_real_editions(inline, sandbox, corpus):
    sandbox.online(corpus)
    years = {"from": "es2024", "to": "es2025"}
    listing = await inline.ask("spec_diff", **years, limit=5000)
    assert listing["totals"]["renamed"] == 55
    assert "sec-imports" in [row["id"] for row in listing["modified"]]
    imports = await inline.ask("spec_diff", id="sec-imports", **years)
    assert "WithClause" in imports["diffs"][0]["after"]
