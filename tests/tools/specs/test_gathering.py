"""`clause_get` with several names, `steps`, `production` and `depth`."""

import pytest
from groundwire.stores.specs.ecmarkup.steps import every_step
from groundwire.stores.specs.model import Algorithm
from msgspec import convert
from support import write
from support.host import Sandbox
from support.inline import open_inline
from support.upstream import clause, document, steps


def operation(name, *lines):
    return clause(f"sec-{name.lower()}", f"{name} ( _x_, _y_ )", steps(*lines), aoid=name)


def case(operator, *after):
    grammar = f"<emu-grammar>Test[In] : Test `{operator}` Sum</emu-grammar>"
    return "\n".join([grammar, steps(f"Return Walk(`{operator}`).", "Stop."), *after])


NESTED = """<emu-alg>
  1. One.
  1. Two, then
    1. Call Near(_x_).
    1. Two b, then
      1. Deep.
    1. Two c.
  1. Call Side(_x_).
</emu-alg>
<emu-note>Unlike Far(_x_).</emu-note>"""

LANGUAGE = document(
    {"shortname": "ECMA-262"},
    clause("sec-walk", "Walk ( _x_ )", NESTED, aoid="Walk"),
    operation("Near", "Call Far(Common(_x_)).", "Call Walk(Side(_x_))."),
    operation("Side", "Return the Size of _x_.", "Call Near(NotHere(_x_.SomeMethod()))."),
    operation("Far", "Return _x_."),
    operation("Common", "Return Hidden(_x_)."),
    operation("Hidden", "Return _x_."),
    clause("sec-size", "Static Semantics: Size ( )", case("+"), type="sdo", aoid="Size"),
    clause("sec-lists", "Lists, Sets, and Maps"),
    clause("sec-lists-alone", "Lists"),
    clause(
        "sec-tests",
        "Tests",
        clause(
            "sec-tests-evaluation",
            "Runtime Semantics: Evaluation",
            case("&gt;", "<emu-note>Of greater.</emu-note>"),
            case("&gt;=", f"<emu-note><p>Of no less.</p>{steps('In a note.')}</emu-note>"),
        ),
    ),
    *(operation(f"User{number}", "Return Common(_x_).") for number in range(10)),
)
PROPOSAL = document(
    {"title": "Paths", "stage": 1},
    operation("Path", "<del>Call Walk(_x_).</del>", "<ins>Call Far(Side(up(down(_x_)))).</ins>"),
    operation("Side", "Return Common(_x_)."),
    clause(
        "sec-slopes", "Slopes", *(f'<emu-eqn aoid="{n}">{n}(_x_)</emu-eqn>' for n in ("up", "down"))
    ),
)


@pytest.fixture(scope="module")
async def specs(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("gathering")) as sandbox:
        write(sandbox.vendor, {"ecma262-es2025/spec.html": LANGUAGE})
        write(sandbox.vendor, {"proposal-paths/spec.emu": PROPOSAL})
        async with open_inline(sandbox, watching=False) as inline:
            yield inline


def ids(answer):
    return [each["meta"]["id"].removeprefix("sec-") for each in answer["clauses"]]


def names(rows):
    return [row["name"] for row in rows]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["Far", "Near"], ["far", "near"]),
        (["Far"], ["far"]),
        ('["Far", "Near"]', ["far", "near"]),
        ("Far,Near, sec-far,", ["far", "near"]),
        ("Far ( x, y ), Near ( x, y )", ["far", "near"]),
        ("Far, Lists, Sets, and Maps, Lists, 1", ["far", "lists", "lists-alone", "walk"]),
    ],
)
async def test_several_names(specs, given, expected):
    assert ids(await specs.ask("clause_get", id=given)) == expected


@pytest.mark.parametrize("title", ["Lists, Sets, and Maps", "8 Lists, Sets, and Maps"])
async def test_a_title_with_commas_is_one_name(specs, title):
    whole = await specs.ask("clause_get", id="sec-lists")
    assert await specs.ask("clause_get", id=title) == whole


async def test_a_miss_is_told_beside_the_rest(specs):
    answer = await specs.ask("clause_get", id="Far, Nearr")
    (miss,) = answer["missing"]
    assert (ids(answer), miss["name"], miss["suggestions"][0]) == (["far"], "Nearr", "sec-near")
    text = await specs.text("clause_get", id="Far, Nearr")
    assert text.startswith('Not shown: No clause is called "Nearr"')
    assert "\n4 Far ( x, y )\n" in text


@pytest.mark.parametrize(
    ("arguments", "reason", "words"),
    [
        ({"id": "Nearr, Farr"}, "no_such_clause", '"Farr"'),
        ({"id": ","}, "no_such_clause", '","'),
        ({"id": []}, "invalid_argument", "id"),
        ({"id": "Far, Near", "edition": "es2019"}, "not_fetched", "es2019"),
        ({"id": "Walk", "steps": "4"}, "no_such_step", "run from 1 to 3."),
        ({"id": "Walk", "steps": "1,2.d"}, "no_such_step", "run from 2.a to 2.c."),
        ({"id": "Walk", "steps": "1.a"}, "no_such_step", "Step 1 has no substeps."),
        ({"id": "Walk", "steps": "3-2"}, "no_such_step", "no step 3-2"),
        ({"id": "Walk", "steps": "last"}, "invalid_argument", '"2-3"'),
        ({"id": "Lists", "steps": "1"}, "no_such_step", "omit `steps`"),
        ({"id": "Walk", "production": "+"}, "no_such_production", "omit `production`"),
        ({"id": "Tests", "production": "%"}, "no_such_production", '"%"'),
    ],
)
async def test_refusals(specs, arguments, reason, words):
    answer = await specs.refused("clause_get", **arguments)
    assert answer["reason"] == reason
    assert words in answer["message"]


@pytest.mark.parametrize(
    ("wanted", "labels"),
    [
        (3, "3"),
        ("2.b", "2 2.b 2.b.i"),
        ("Step 2.B.", "2 2.b 2.b.i"),
        ("1-2", "1 2 2.a 2.b 2.b.i 2.c"),
        ("1-2.a", "1 2 2.a"),
        ("2.a-b", "2 2.a 2.b 2.b.i"),
        ("2.c-", "2 2.c 3"),
        ("2.c-99", "2 2.c 3"),
        ("3, 1", "1 3"),
    ],
)
async def test_steps(specs, wanted, labels):
    answer = await specs.ask("clause_get", id="Walk", steps=wanted)
    (algorithm,) = convert(answer["algorithms"], list[Algorithm])
    assert " ".join(step.label for step in every_step(algorithm.steps)) == labels
    assert (answer["excerpt"], answer["notes"]) == ({"steps": str(wanted), "last_step": "3"}, [])


@pytest.mark.parametrize(
    "wanted", [">=", "`>=`", "Test >= Sum", "Test : Test `>=` Sum", "test>=sum"]
)
async def test_a_production_brings_its_notes(specs, wanted):
    text = await specs.text("clause_get", id="Tests", production=wanted)
    assert text.splitlines()[:-1] == [
        "10.1 Runtime Semantics: Evaluation (in Tests) #sec-tests-evaluation",
        "over Test[In] : Test `>=` Sum",
        "  1. Return Walk(`>=`).",
        "  2. Stop.",
        "Note: Of no less.",
        "  1. In a note.",
        "Only the matching productions.",
    ]


async def test_a_terminal_does_not_match_a_longer_one(specs):
    answer = await specs.ask("clause_get", id="Tests", production=">", steps="2")
    (algorithm,) = answer["algorithms"]
    assert (algorithm["production"], len(algorithm["steps"])) == ("Test[In] : Test `>` Sum", 1)


async def test_depth_gives_each_operation_once_and_nearest_first(specs):
    answer = await specs.ask("clause_get", id="Walk", depth=9)
    assert ids(answer) == ["walk", "near", "side", "far"]
    assert [each.get("distance") for each in answer["clauses"]] == [None, 1, 1, 2]
    assert "deeper" not in answer


async def test_depth_names_all_that_it_leaves_out(specs):
    assert (await specs.text("clause_get", id="Walk", depth=1)).splitlines()[-5:-1] == [
        "Elementary, not shown: Common",
        "Syntax-directed, not shown: Size",
        "Deeper, not shown: Far",
        "Called, but not defined in the editions read (try `main`): NotHere",
    ]


async def test_depth_follows_only_the_chosen_steps(specs):
    assert ids(await specs.ask("clause_get", id="Walk", steps="3", depth=1)) == ["walk", "side"]


async def test_depth_crosses_from_a_proposal_whose_own_operations_come_first(specs):
    given = {"id": "Path", "edition": "proposal-paths", "depth": 5}
    answer = await specs.ask("clause_get", **given)
    assert ids(answer) == ["path", "far", "side", "slopes"]
    assert [each["edition"] == "es2025" for each in answer["clauses"]] == [
        False,
        True,
        False,
        False,
    ]
    assert names(answer["elementary"]) == ["Common"]
    assert "\n4 Far ( x, y ) (262/es2025)\n" in await specs.text("clause_get", **given)


async def test_depth_says_when_it_cannot_cross(inline, sandbox):
    write(sandbox.project, {"spec.emu": PROPOSAL})
    text = await inline.text("clause_get", id="Path", edition="local", depth=1)
    assert text.startswith("Warning: Calls into ECMA-262 are left out.")
