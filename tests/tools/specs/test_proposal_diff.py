import pytest
from groundwire.stores.specs.diff.sides import without
from hypothesis import given
from hypothesis import strategies as st
from support import write
from support.upstream import clause, document, steps

A, B, C, D = (
    "Let _a_ be ? Get(_x_).",
    "Perform Tidy(_a_, *true*).",
    "If _a_ is empty, throw a *TypeError* exception.",
    "Return _a_.",
)
NEW = "Set _a_ to its weight."
NOTE = "<emu-note>Crates are heavy.</emu-note>"


def op(*body, title="Op ( _x_ )", id="sec-op"):
    return clause(id, title, *body, aoid="Op")


def ins(text):
    return f"<ins>{text}</ins>"


def brief(changes):
    return [(one["change"], one["before"], one["after"]) for one in changes]


@pytest.fixture
def propose(sandbox):
    def propose(*clauses, main=(op("<p>It tidies. It is slow.</p>", steps(A, B, C, D), NOTE),)):  # noqa: B008
        spec = document({"shortname": "ECMA-262"}, *main, clause("sec-other", "Other", NOTE))
        write(sandbox.vendor, {"ecma262-main/spec.html": spec})
        write(sandbox.project, {"spec.emu": document({"stage": 1}, *clauses)})

    return propose


ADDED = [("added", None, NEW)]
CASES = {
    "an inserted step": (op(steps(A, ins(NEW), B, C, D)), ADDED, []),
    "an excerpt": (op(steps(B, ins(NEW))), ADDED, []),
    "an excerpt with dots": (op(steps(A, "...", C, ins(NEW), D)), ADDED, []),
    "a sentence of a paragraph": (op("<p>It is slow.</p>", steps(ins(NEW))), ADDED, []),
    "an editor's note": (op('<emu-note type="editor">See <ins>this</ins>.</emu-note>'), [], []),
    "a step that main has gained": (op(steps(A, ins(NEW), C, D)), ADDED, [("added", None, B)]),
    "a step that main has lost": (op(steps(A, B, NEW, C, D)), [], [("removed", NEW, None)]),
    "a step that main has reworded": (
        op(steps(A, B.replace("true", "false"), C, ins(NEW), D)),
        ADDED,
        [("modified", B.replace("true", "false"), B)],
    ),
    "an argument, whose comma is unmarked": (
        op(steps("Let _a_ be ? Get(_x_, <ins>_y_</ins>).", B, C, D)),
        [("modified", A, "Let _a_ be ? Get(_x_, _y_).")],
        [],
    ),
    "a deleted block": (
        op(f'<del class="block">{NOTE}</del>'),
        [("removed", "Crates are heavy.", None)],
        [],
    ),
    "a parameter": (
        op(title="Op ( _x_<ins>, _y_</ins> )"),
        [("modified", "Op ( _x_ )", "Op ( _x_, _y_ )")],
        [],
    ),
    "an id that main has changed": (op(id="sec-older"), [], [("modified", "sec-older", "sec-op")]),
}


@pytest.mark.parametrize(("text", "changes", "drift"), CASES.values(), ids=CASES)
async def test_marks_are_the_change_and_the_rest_is_drift(inline, propose, text, changes, drift):
    propose(text)
    answer = await inline.ask("spec_diff", id="Op", to="local")
    assert (brief(answer.get("diffs", ())), brief(answer.get("drift", ()))) == (changes, drift)
    assert (answer["from"], answer["status"]) == ("main", "modified" if changes else "identical")
    totals = (await inline.ask("spec_diff", to="local"))["totals"]
    assert (totals["modified"], totals.get("drifted", 0)) == (bool(changes), bool(drift))


@pytest.mark.parametrize(
    "deleted",
    [
        f'<del class="block">{op(steps(A, B, C, D))}</del>',
        op(steps(A, B, C, D), title="<del>Op ( _x_ )</del>"),
        f'<emu-clause id="sec-op"><del class="block"><h1>Op ( _x_ )</h1>{NOTE}</del></emu-clause>',
    ],
)
async def test_a_deleted_clause_is_removed(inline, propose, deleted):
    propose(deleted, clause("sec-new", "New", NOTE), clause("sec-other", "Other"))
    answer = await inline.ask("spec_diff", to="local")
    assert answer["totals"] == {"added": 1, "removed": 1, "renamed": 0, "modified": 0}
    assert answer["removed"][0]["id"] == "sec-op"


async def test_substeps_stay_under_the_step_that_is_replaced(inline, propose):
    body = f"<emu-alg>\n1. If _x_ is old, then\n  1. {A}\n1. {D}\n</emu-alg>"
    edited = body.replace("If _x_ is old, then", f"<del>If _x_ is old, then</del>\n1. {ins('Do,')}")
    propose(op(edited), main=[op(body)])
    answer = await inline.ask("spec_diff", id="Op", to="local")
    assert [one["change"] for one in answer["diffs"]] == ["removed", "added"]
    assert "drift" not in answer


async def test_the_text_has_one_kind_of_mark_and_either_order_will_do(inline, propose):
    propose(op(steps(A, "Perform Tidy(_a_, <del>*true*</del><ins>*null*</ins>).", D)))
    text = await inline.text("spec_diff", id="Op", to="local")
    assert text.split("\n")[1:5] == [
        "~ 2: Perform Tidy(_a_, [-true-]{+null+}).",
        "Drift, from its unmarked copy to main:",
        "  + 3: If _a_ is empty, throw a TypeError exception.",
        "Not quoted, so not compared: 2 passages",
    ]
    swapped = await inline.text("spec_diff", id="Op", **{"from": "local"})
    assert swapped.split("\n")[:5] == text.split("\n")[:5]
    assert (await inline.ask("spec_diff", id="sec-other", to="local"))["same"]


async def test_a_change_that_main_already_has_is_no_drift(inline, propose):
    propose(op(steps(A, ins(B), C, D)))
    answer = await inline.ask("spec_diff", id="Op", to="local")
    assert (answer["landed"], "drift" in answer) == (True, False)


@given(st.lists(st.tuples(st.sampled_from(["", "ins", "del"]), st.sampled_from(["ab", "c d"]))))
def test_each_side_keeps_exactly_its_own_words(runs):
    text = " ".join(f"<{tag}>{words}</{tag}>" if tag else words for tag, words in runs)
    for edit in ("ins", "del"):
        assert without(edit, text) == " ".join(words for tag, words in runs if tag != edit)
