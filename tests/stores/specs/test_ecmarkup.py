import msgspec
import pytest
from groundwire.stores.base.refusal import Refusal
from groundwire.stores.specs.snapshot import Snapshot
from support.ecmarkup import LANGUAGE, SLOTS, TOY, parsed


def section(id, inner="", attributes="", element="emu-clause"):
    return f'<{element} id="{id}" {attributes}><h1>{id}</h1>{inner}</{element}>'


def content(markup, name="a"):
    snapshot = parsed(section("a", markup))
    return msgspec.json.decode(msgspec.json.encode(snapshot.content(snapshot.by_id[name])))


def outline(steps):
    return [
        line
        for step in steps
        for line in (f"{step['label']} {step['text']}", *outline(step["substeps"]))
    ]


@pytest.mark.parametrize(
    ("source", "numbers"),
    [
        (section("i", element="emu-intro") + section("a") + section("b"), ["", "1", "2"]),
        (section("a", f"<div><p>{section('b')}</div>{section('c')}"), ["1", "1.1", "1.2"]),
        (section("a", "<p>unclosed") + section("b"), ["1", "2"]),
        (section("a", section("b"), "number=7") + section("c"), ["7", "7.1", "8"]),
        (section("a", "", 'number="7.3"') + section("b"), ["7.3", "7.4"]),
        (
            section("a")
            + section("b", section("c", element="emu-annex"), element="emu-annex")
            + section("d", "", "back-matter", "emu-annex"),
            ["1", "A", "A.1", "B"],
        ),
        (f"<!-- {section('x')} --><script>{section('y')}</script>{section('a')}", ["1"]),
        ("<EMU-CLAUSE ID=a title='a > b'><H1>A</H1></EMU-CLAUSE>", ["1"]),
    ],
)
def test_numbers(source, numbers):
    assert [clause.number for clause in parsed(source).clauses] == numbers


HEADER = '<dl class="header"></dl>'
REDEFINED = '<dl class="header"><dt>redefinition</dt><dd>true</dd></dl>'
OPERATION = 'type="abstract operation"'
OVER_GRAMMAR = "<emu-grammar>A : B</emu-grammar><emu-alg>1. Return.</emu-alg>"


@pytest.mark.parametrize(
    ("attributes", "inner", "title", "aoid", "kind"),
    [
        ("", "<h1>The `*` Operator</h1>", "The * Operator", None, "clause"),
        ("", "<h1>Comma Operator ( `,` )</h1>", "Comma Operator ( , )", None, "clause"),
        ("", "<h1>A.__proto__ and MAX_SAFE_X</h1>", "A.__proto__ and MAX_SAFE_X", None, "clause"),
        ("", "<h1>A.sort (_compare_)</h1>", "A.sort (compare)", None, "built-in function"),
        ("", "<h1>get A [ @@species ]</h1>", "get A [ @@species ]", None, "built-in function"),
        ("", "<h1>[[Get]] ( _P_ )</h1>", "[[Get]] ( P )", None, "internal method"),
        ("", f"<h1>Static Semantics: X</h1>{OVER_GRAMMAR}", "Static Semantics: X", None, "sdo"),
        ("", "<h1>F ( )</h1><p>The abstract operation F is odd.</p>", "F ( )", None, "op"),
        ("aoid=G", "<h1>F ( _x_ )</h1>", "F ( x )", "G", "op"),
        ("aoid", "<h1>F</h1>", "F", "a", "op"),
        (OPERATION, "<h1>F ( _x_ )</h1>", "F ( x )", None, "op"),
        (OPERATION, f"<h1>F ( _x_ ): ~unused~</h1>{REDEFINED}", "F ( x )", None, "op"),
        (
            OPERATION,
            f"<h1>\nF (\n_x_: a (T),\noptional _y_: U,\noptional _z_: V,\n): W\n</h1>{HEADER}",
            "F ( x [ , y [ , z ] ] )",
            "F",
            "op",
        ),
        (OPERATION, f"<h1>F (\noptional _y_: U,\n)</h1>{HEADER}", "F ( [ y ] )", "F", "op"),
        (
            OPERATION,
            f"<del><h1>E ( )</h1></del><ins><h1>F ( )</h1></ins>{HEADER}",
            "F ( )",
            "F",
            "op",
        ),
        (OPERATION, f"<h1><del>E</del><ins>F</ins> ( )</h1>{HEADER}", "EF ( )", "F", "op"),
        (
            "type=sdo",
            f"<h1>Runtime Semantics: X (\n_a_: T,\n): U</h1>{HEADER}",
            "Runtime Semantics: X",
            "X",
            "sdo",
        ),
        ("type=sdo", "<h1>Runtime Semantics: X</h1>", "Runtime Semantics: X", None, "sdo"),
        ('type="concrete method"', f"<h1>F ( ): T</h1>{HEADER}", "F ( )", None, "concrete method"),
        ("", "<p>No heading yet.</p>", "", None, "clause"),
    ],
)
def test_headers(attributes, inner, title, aoid, kind):
    (clause,) = parsed(f"<emu-clause id=a {attributes}>{inner}</emu-clause>").clauses
    assert (clause.title, clause.aoid, clause.kind) == (title, aoid, kind)


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("2<sup>53</sup> - 1 &le;\n  _x_&nbsp;+ 1", "2^53 - 1 ≤ _x_ + 1"),
        ("10<sup>_n_ - _k_</sup>, 2<sup>-1</sup>", "10^(_n_ - _k_), 2^-1"),
        (
            "the 5<sup>th</sup> of *1*<sub>𝔽</sub> and log<sub>2</sub>",
            "the 5th of *1*𝔽 and log_{2}",
        ),
        ("<var>x</var> <code>a  b</code> <emu-val>1</emu-val>", "_x_ `a b` *1*"),
        (r'*"\\"* and `\*`', r'*"\"* and `*`'),
        ('<emu-meta effects="user-code">F</emu-meta>()<!-- why -->', "F()"),
        ("one<br>two", "one\ntwo"),
        ("a <del>b</del><ins>c\n d</ins>", "a <del>b</del><ins>c d</ins>"),
        ("in <emu-grammar>A : `\\` B</emu-grammar> only", "in A : `\\` B only"),
        ("<span normative-optional>maybe</span> so", "[normative-optional: maybe] so"),
        ('<emu-xref href="#a">here</emu-xref> <emu-xref aoid="F"></emu-xref>', "here F"),
        ('<emu-xref href="#elsewhere"></emu-xref>', "#elsewhere"),
        ("\ufdd0x\ufdd1&#xFDD2;", "\ufffdx\ufffd\ufffd"),
    ],
)
def test_running_text(markup, text):
    assert content(f"<p>{markup}</p>")["body"] == [{"type": "paragraph", "text": text}]


TARGETS = section(
    "b",
    '<emu-table id="t1"><table></table></emu-table>'
    + section(
        "c",
        '<emu-table id="t2" oldids="t0"><table></table></emu-table><emu-figure id="f"></emu-figure>'
        '<emu-note>x</emu-note><emu-note id="n">y</emu-note><dfn id="d">a "term"</dfn>'
        '<emu-alg>\n1. A\n1. B\n  1. [id="s"] C\n</emu-alg><span id="e"></span>'
        '<emu-alg replaces-step="s">\n1. D\n  1. [id="r"] E\n</emu-alg>',
        'oldids="old"',
    )
    + '<emu-table id="t3"><table></table></emu-table>',
)


@pytest.mark.parametrize(
    ("attributes", "label"),
    [
        ("href=#c", "1.1.1"),
        ("href=#c title", "c"),
        ("href=#old", "1.1.1"),
        ("href=#e", "1.1.1"),
        ("href=#t1", "Table 1"),
        ("href=#t0", "Table 2"),
        ("href=#t3", "Table 3"),
        ("href=#f", "Figure 1"),
        ("href=#n", "1.1.1 Note 2"),
        ("href=#d", 'a "term"'),
        ("href=#s", "2.a"),
        ("href=#r", "2.a.i"),
    ],
)
def test_an_empty_reference_shows_its_target(attributes, label):
    found = content(f"<p><emu-xref {attributes}></emu-xref></p>{TARGETS}")
    assert found["body"][0]["text"] == label


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        (
            "1. A\n 1. B\n  1. C\n  1. D\n   1. E\n    1. F\n     1. G\n1. H",
            [
                "1 A",
                "1.a B",
                "1.a.i C",
                "1.a.ii D",
                "1.a.ii.1 E",
                "1.a.ii.1.a F",
                "1.a.ii.1.a.i G",
                "2 H",
            ],
        ),
        ("3. A\n9. B\n  2. C", ["3 A", "4 B", "4.b C"]),
        ("1. A {\n    [[X]]: 1\n  }.\n1. [[Y]] is 2.", ["1 A { [[X]]: 1 }.", "2 [[Y]] is 2."]),
        ("1. A\n<ins>\n1. B\n  1. C\n</ins>", ["1 A", "2 <ins>B</ins>", "2.a <ins>C</ins>"]),
        ("1. A\n<!--\n1. B\n-->\n1. C", ["1 A", "2 C"]),
        ("Words with no number.", ["1 Words with no number."]),
    ],
)
def test_steps(source, lines):
    (algorithm,) = content(f"<emu-alg>\n{source}\n</emu-alg>")["algorithms"]
    assert outline(algorithm["steps"]) == lines


def test_a_step_has_its_attributes_bullets_and_tables():
    found = content("""<emu-alg>
      1. [id="s", normative-optional] Join:
        * one
          * and a half
        * two
      1. [declared="x"] Look in:
        <figure><table><tr><th>Key</th></tr><tr><td>1. not a step</td></tr></table></figure>
    </emu-alg>""")
    first, second = found["algorithms"][0]["steps"]
    assert (first["text"], first["id"], first["flags"]) == ("Join:", "s", ["normative-optional"])
    assert first["bullets"] == ["one\n  * and a half", "two"]
    assert second["text"] == "Look in:"
    assert second["tables"] == [{"type": "table", "columns": ["Key"], "rows": [["1. not a step"]]}]


def test_the_body_keeps_everything_in_order():
    found = content(f"""
      <p>First.</p>
      <emu-note type="editor"><p>Mind:</p><emu-alg>1. Inner.</emu-alg><p>Done.</p></emu-note>
      <ol><li>Item<ul><li>Nested</li></ul></li></ol>
      {section("child", "<p>Not mine.</p>")}
      <del class="block"><emu-grammar>A : B</emu-grammar></del>
      <ins class="block"><emu-grammar>A : C</emu-grammar><emu-alg>1. Outer.</emu-alg></ins>
      <emu-figure id="f" caption="A &lt;i&gt;plan&lt;/i&gt;"><img alt="boxes"></emu-figure>
      <emu-normative-optional><pre><code>
        if (a)
          b;
      </code></pre></emu-normative-optional>""")
    assert [block["type"] for block in found["body"]] == [
        *("paragraph", "note", "list", "algorithm", "figure", "code")
    ]
    _, _, listing, algorithm, figure, code = found["body"]
    assert found["notes"] == [
        {
            "text": "Mind:",
            "type": "editor",
            "body": [{"type": "algorithm", "index": 0}, {"type": "paragraph", "text": "Done."}],
        }
    ]
    assert listing["items"][0]["body"] == [{"type": "list", "items": [{"text": "Nested"}]}]
    assert algorithm == {"type": "algorithm", "index": 1, "edit": "ins"}
    assert found["algorithms"][1]["production"] == "<del>A : B</del>\nA : C"
    assert (figure["label"], figure["caption"]) == ("Figure 1", "A plan")
    assert (code["text"], code["flags"]) == ("if (a)\n  b;", ["normative-optional"])


def test_a_cell_holds_its_steps_and_notes_as_text():
    found = content("""<table>
      <thead><tr><th rowspan=2>Type</th><th colspan=2>Result</th></tr>
      <tr><th>Old</th><th>New</th></tr></thead>
      <tr><th>Box</th><td colspan=2><p>Do:</p><emu-alg>
        1. Open it.
      </emu-alg><emu-note>Gently.</emu-note></td></tr></table>""")
    cell = "Do:\n1. Open it.\nNote: Gently."
    (table,) = found["body"]
    assert table["columns"] == ["Type", "Result / Old", "Result / New"]
    assert table["rows"] == [["Box", cell, cell]]
    assert found.keys() == {"signature", "body"}


def test_a_production_may_be_written_in_elements():
    (grammar,) = content("""<emu-production name="A" params="Yield" type="lexical">
      <emu-rhs><emu-t>a</emu-t> B</emu-rhs><emu-rhs>C</emu-rhs></emu-production>""")["body"]
    assert grammar["productions"] == [
        {"nonterminal": "A", "parameters": ["Yield"], "separator": "::", "rhs": ["`a` B", "C"]}
    ]


def test_flags_come_from_attributes_wrappers_and_ancestors():
    inner = section("b", section("c"), "legacy")
    source = section("a", f'<ins class="block">{inner}</ins>{section("d")}')
    flags = [c.flags for c in parsed(source + section("e", element="emu-annex")).clauses]
    assert flags == [(), ("legacy", "inserted"), ("legacy", "inserted"), (), ("informative",)]


def test_a_clause_without_an_id_of_its_own_can_still_be_named():
    source = "<emu-intro><h1>I</h1></emu-intro><emu-clause><h1>New Idea</h1></emu-clause>"
    snapshot = parsed(source + section("a") + section("a"))
    assert list(snapshot.by_id) == ["sec-intro", "sec-new-idea", "a~1", "a"]


def test_imports_nest_and_are_relative_to_their_importer():
    snapshot = parsed(
        {
            "spec.html": f'{section("a")}\n<emu-import href="x/b.html"></emu-import>',
            "x/b.html": "\n" + section("b", "<emu-import href=../x/y/c.html></emu-import>"),
            "x/y/c.html": "\n\n" + section("c", "\n"),
        }
    )
    assert [(c.number, c.file, c.line, c.end_line) for c in snapshot.clauses] == [
        ("1", "spec.html", 1, 1),
        ("2", "x/b.html", 2, 2),
        ("2.1", "x/y/c.html", 3, 4),
    ]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
    ],
)
def test_how_an_editor_saves_makes_no_difference(save):
    assert parsed({name: save(text) for name, text in TOY.items()}).digest == parsed(TOY).digest


@pytest.mark.parametrize(
    "reformat",
    [
        lambda text: text.replace("  ", "\t"),
        lambda text: text.replace("\n", " \n\n"),
        lambda text: text.replace("emu-", "EMU-").replace("EMU-format", "emu-format"),
    ],
)
def test_reformatting_changes_no_clause(reformat):
    changes = parsed({name: reformat(text) for name, text in TOY.items()}).changes_since(
        parsed(TOY)
    )
    assert msgspec.structs.astuple(changes) == ((), (), ())


def line_of(text):
    return LANGUAGE[: LANGUAGE.index(text)].count("\n") + 1


def toy(old, new):
    assert old in LANGUAGE
    return {**TOY, "spec.html": LANGUAGE.replace(old, new, 1)}


SET = '  <emu-clause id="sec-set"'
HALVE = '<emu-clause id="sec-number-halve"'
IMPORT = "parts/slots.html"


@pytest.mark.parametrize(
    ("files", "file", "line", "problem"),
    [
        (toy(f"  </emu-clause>\n{SET}", SET), "spec.html", line_of(HALVE), "never closed"),
        (toy(SET, f"  </emu-clause>\n{SET}"), "spec.html", line_of(SET), "closes nothing"),
        (LANGUAGE[: LANGUAGE.index("half(_x_).")], "spec.html", line_of(HALVE), "never closed"),
        (LANGUAGE[: LANGUAGE.index('aoid="Set"')], "spec.html", line_of(SET), "tag never ends"),
        (toy(SET, f"<!--{SET}"), "spec.html", line_of(SET), "comment never ends"),
        (toy(SET, f"<<<<<<< HEAD\n{SET}"), "spec.html", line_of(SET), "merge conflict"),
        ("", "spec.html", 1, "empty"),
        ("<p>Not a spec.</p>", "spec.html", 1, "no <emu-clause>"),
        (LANGUAGE.encode("utf-16"), "spec.html", 1, "not UTF-8"),
        (LANGUAGE.encode("latin-1", "ignore"), "spec.html", line_of("«"), "not UTF-8"),
        (LANGUAGE, "spec.html", line_of(IMPORT), "is missing"),
        (toy(IMPORT, "../secret.html"), "spec.html", line_of(IMPORT), "outside the repository"),
        (toy(IMPORT, "/etc/hostname"), "spec.html", line_of(IMPORT), "outside the repository"),
        (toy(IMPORT, "spec.html"), "spec.html", line_of(IMPORT), "imports itself"),
        ({**TOY, IMPORT: ""}, IMPORT, 1, "empty"),
        ({**TOY, IMPORT: "\n</emu-clause>"}, IMPORT, 2, "closes nothing"),
        ({**TOY, IMPORT: SLOTS + "<emu-clause id=x>"}, IMPORT, 9, "never closed"),
        ("<emu-clause>" * 201 + "</emu-clause>" * 201, "spec.html", 1, "200 levels"),
        (section("a", "<table><td colspan=999 rowspan=999>"), "spec.html", 1, "100,000 cells"),
        (section("a", "<div>" * 300), "spec.html", 1, "200 levels"),
        (section("a", "<i>" * 300), "spec.html", 1, "200 levels"),
        (section("a", "<ul><li>" * 300), "spec.html", 1, "200 levels"),
        (section("a", "<table><tr><td>" * 300), "spec.html", 1, "200 levels"),
        (section("a", "<emu-note>" * 300), "spec.html", 1, "200 levels"),
        (
            section("a", "<emu-alg>" + "".join(f"\n{' ' * n}1. A" for n in range(300))),
            "spec.html",
            1,
            "200 levels",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_bad_source_is_refused_with_its_place(files, file, line, problem):
    with pytest.raises(Refusal, match=problem) as caught:
        parsed(files)
    assert (caught.value.reason, caught.value.details) == (
        "bad_source",
        {"file": file, "line": line},
    )


def test_imports_that_multiply_are_refused():
    files = {f"{n}.html": f"<emu-import href={n + 1}.html></emu-import>" * 2 for n in range(40)}
    with pytest.raises(Refusal, match="more than 100 times"):
        parsed({**files, "40.html": "x", "spec.html": section("a") + files["0.html"]})


def test_a_committed_imbalance_is_mended_but_a_new_one_is_refused():
    files = toy(SET, f"  </emu-clause>\n{SET}")
    committed = parsed(files, tolerant=True)
    assert committed.by_id["sec-set"].number == "2"
    assert [flaw.line for flaw in committed.flaws] == [line_of(SET)]
    edited = {**files, "spec.html": "\n" + files["spec.html"].replace("opens", "unpacks")}
    assert parsed(edited, committed).changes_since(committed).modified == ("sec-tonumber",)
    with pytest.raises(Refusal, match="closes nothing"):
        parsed({**files, "spec.html": files["spec.html"] + "</emu-clause>"}, committed)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"<!doctype html><h1>Sign in</h1>",
        lambda data: data[:-1],
        lambda data: data.replace(b"opens boxes", b"opens foxes"),
        lambda data: data.replace(b"snapshot ", b"snapshot 9", 1),
    ],
)
def test_a_damaged_snapshot_is_refused(damage):
    with pytest.raises(Refusal) as caught:
        Snapshot.decode(damage(parsed(TOY).encode()))
    assert caught.value.reason == "bad_snapshot"
