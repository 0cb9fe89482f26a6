"""After any edits, a snapshot and its indexes are what a parse from scratch would give."""

import pickle
import re

import msgspec
from groundwire.stores.base.refusal import Refusal
from groundwire.stores.specs import intrinsics
from groundwire.stores.specs.crossrefs import Document, build_graph, incoming, outgoing
from groundwire.stores.specs.ecmarkup import marks
from groundwire.stores.specs.passages import passages
from groundwire.stores.specs.productions import index_grammar
from groundwire.stores.specs.snapshot import Changes
from groundwire.stores.specs.symbols import index_symbols
from groundwire.stores.specs.tables import index_tables
from hypothesis import given, settings
from hypothesis import strategies as st
from support.ecmarkup import LANGUAGE, TOY, parsed, scanned

INDEXES = (build_graph, index_grammar, index_symbols, index_tables)

INSERTIONS = [
    '<emu-clause id="sec-new"><h1>New ( )</h1><p>A box, a toy value, ToNumber.</p></emu-clause>',
    '<emu-clause id="sec-open" aoid="opens" number="9"><h1>opens</h1></emu-clause>',
    '<emu-annex id="sec-set" oldids="sec-boxes"><h1>Again</h1></emu-annex>',
    '<emu-table id="table-new"><table><tr><th>Field Name<tr><td>[[Held]]</table></emu-table>',
    '<emu-import href="parts/slots.html"></emu-import>',
    '<emu-grammar type="definition">Names : `e`</emu-grammar>',
    '<emu-xref href="#table-slots"></emu-xref>',
    '<dfn variants="boxes">box</dfn>',
    "<dfn>new object</dfn>",
    "<emu-note>Noted.</emu-note>",
    "1. Let _x_ be Set(%Box%).",
    *('<ins class="block">', "</ins>", "<p>", "<!--", "-->", "</emu-clause>", "<emu-clause>", ""),
]
CLAUSE = re.compile(r'^( *)<emu-clause id="[^"]*".*?^\1</emu-clause>\n', re.MULTILINE | re.DOTALL)

edits = st.tuples(
    st.sampled_from(["spec.html"] * 4 + ["parts/slots.html"]),
    st.sampled_from(["insert", "insert", "delete", "move", "remove", "copy"]),
    st.integers(0, 10_000),
    st.integers(0, 10_000),
)


def edited(text, how, here, there):
    lines = text.splitlines(keepends=True) or [""]
    if how == "insert":
        lines.insert(here % len(lines), INSERTIONS[there % len(INSERTIONS)] + "\n")
    elif how == "delete":
        del lines[here % len(lines)]
    elif starts := [found.start() for found in re.finditer("(?m)^ *<emu-clause", text)]:
        if not (clause := CLAUSE.match(text, starts[here % len(starts)])):
            return text
        rest = text if how == "copy" else text[: clause.start()] + text[clause.end() :]
        lines = rest.splitlines(keepends=True)
        lines.insert(there % (len(lines) + 1), "" if how == "remove" else clause[0])
    return "".join(lines)


def everything(snapshot):
    document = Document(snapshot, snapshot.derived(build_graph), "262")
    return {
        "digest": snapshot.digest,
        "flaws": snapshot.flaws,
        "clauses": snapshot.clauses,
        "content": [snapshot.content(clause) for clause in snapshot.clauses],
        "links": [(outgoing(document, c), incoming(document, c)) for c in snapshot.clauses],
        "intrinsics": intrinsics.listed(snapshot),
        # Encoded, so that the order of their entries counts too.
        "indexes": [
            msgspec.json.encode(snapshot.derived(build), order=None)
            for build in (index_symbols, index_tables)
        ],
        "grammar": snapshot.derived(index_grammar),
    }


def attempt(files, previous):
    try:
        return parsed(files, previous, tolerant=True)
    except Refusal as refusal:
        return refusal.message


@settings(max_examples=80)
@given(st.lists(st.tuples(edits, st.sampled_from(["ask", "ask", "idle", "store"])), max_size=8))
def test_any_edits_give_the_snapshot_of_a_parse_from_scratch(steps):
    files = dict(TOY)
    snapshot = parsed(files)
    everything(snapshot)
    for (name, *edit), then in steps:
        files[name] = edited(files[name], *edit)
        reparsed, scratch = attempt(files, snapshot), attempt(files, None)
        if isinstance(scratch, str):
            assert reparsed == scratch
            continue
        snapshot = pickle.loads(pickle.dumps(reparsed)) if then == "store" else reparsed
        if then != "idle":
            assert everything(snapshot) == everything(scratch)


def test_a_save_reparses_only_the_clause_that_changed():
    before = parsed(TOY)
    files = {**TOY, "spec.html": LANGUAGE.replace("Return half(_x_).", "Let it be.\n1. Return.")}
    parse = scanned(files, before)
    assert [piece.opening.count(b"sec-number-halve") for piece in parse.unread] == [1]
    after = parse.finish()
    assert after.changes_since(before) == Changes((), (), ("sec-number-halve",))
    assert after.by_id["sec-box"].line == before.by_id["sec-box"].line + 1


def test_renumbering_changes_labels_but_no_clause():
    before = parsed(TOY)
    chapter = '<emu-clause id="sec-first"><h1>First</h1></emu-clause>\n<emu-clause id="sec-values">'
    after = parsed(
        {**TOY, "spec.html": LANGUAGE.replace('<emu-clause id="sec-values">', chapter)}, before
    )
    assert after.changes_since(before) == Changes(("sec-first",), (), ())
    (table,) = after.content(after.by_id["sec-well-known-intrinsic-objects"]).body
    assert table.rows[0][2] == "The constructor (4.1)"


def test_an_index_starts_from_the_last_one_built_and_leaves_it_alone():
    def build(snapshot, earlier):
        return earlier

    first = parsed(TOY)
    assert first.derived(build) is None
    before = everything(first)
    second = parsed({**TOY, "spec.html": LANGUAGE.replace("opens", "unpacks")}, first)
    third = parsed({**TOY, "spec.html": LANGUAGE.replace("yields toy values", "ends")}, second)
    assert third.derived(build).changes.modified == ("sec-box.prototype-%symbol.iterator%",)
    assert everything(third) != before == everything(first)


ELEMENTS = re.findall(
    r"\S+",
    """
    emu-clause emu-annex emu-alg emu-note emu-table emu-figure emu-caption emu-grammar emu-xref
    emu-eqn emu-prodref emu-example emu-not-ref emu-production emu-rhs emu-subclause h1 h2 p ul ol
    li dl dt dd table thead tr td th caption figure div span ins del dfn a sup sub code pre br img
    template select textarea svg plaintext frameset body
    """,
)
ATTRIBUTES = [
    *("", "", "", " id=a", ' id="b"', " oldids=a,b", " href=#a", ' href="#b" title', " aoid"),
    *(" class=header", " class=block", " type=sdo", " type=definition", ' type="abstract methods"'),
    *(" replaces-step=a", " name=A a=x", " rowspan=3 colspan=2", " number=0.x", " variants=,"),
    *(' href="\\&quot;"', ' href="https://a.example/"', " namespace=n", " normative-optional"),
]
WORDS = [
    *("\n1. ", "\n  2. ", "\n    * ", '\n1. [id="a"] ', "\n0. ", "A : B #x", "\nA[P] :: one of\n"),
    *("F ( _x_ )", "F (\n_x_: T,\n)", "Static Semantics: Early Errors", "Syntax", "Syntax Error"),
    *("Well-known intrinsic", "%A%", "[[A]]", "~a~", "`", "*", "_", "|", "\\", '"', "&", "<", ">"),
    *("\ufdd0", "\ufdd1", "\ufdd2", "&#xfdd4;", "\0", " ", "\n", "description"),
]
soup = st.lists(
    st.one_of(
        st.builds("<{}{}>".format, st.sampled_from(ELEMENTS), st.sampled_from(ATTRIBUTES)),
        st.builds("</{}>".format, st.sampled_from(ELEMENTS)),
        st.sampled_from(WORDS),
        st.text(max_size=3),
    ),
    min_size=10,
    max_size=60,
).map("".join)


@settings(max_examples=250)
@given(soup)
def test_any_text_is_parsed_or_refused(text):
    snapshot = attempt(f"<emu-clause id=top><h1>Top</h1>{text}</emu-clause>", None)
    if isinstance(snapshot, str):
        assert re.match(r"spec\.html:\d+: ", snapshot)
        return
    found = everything(snapshot)
    written = msgspec.json.encode([found["clauses"], found["content"]])
    assert not marks.IN_SOURCE.search(written)
    for clause, content in zip(snapshot.clauses, found["content"], strict=True):
        assert snapshot.find(clause.id) is clause
        placed = {passage.algorithm for passage in passages(content)} - {None}
        assert placed == {at for at, algorithm in enumerate(content.algorithms) if algorithm.steps}
