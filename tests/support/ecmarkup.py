"""Ecmarkup of our own writing that has one of everything, and ways to parse it."""

import subprocess
from functools import cache

from groundwire.stores.specs.parsing import Parse


def parsed(files, previous=None, **options):
    return scanned(files, previous, **options).finish()


def scanned(files, previous=None, **options):
    """`files` is the text of `spec.html`, or a mapping from paths to texts."""
    files = files if isinstance(files, dict) else {"spec.html": files}

    def read(path):
        if path not in files:
            raise FileNotFoundError(path)
        return files[path] if isinstance(files[path], bytes) else files[path].encode()

    return Parse("spec.html", read, previous, **options)


def real_edition(corpus, spec, edition):
    """An edition of the corpus: its entry, and a `read` for it."""
    repository = f"{corpus.removeprefix('file://')}/ecma{spec}"

    @cache
    def read(path):
        return subprocess.check_output(["git", "-C", repository, "show", f"{edition}:{path}"])

    return "spec.html" if spec == "262" else "spec/index.html", read


LANGUAGE = """<!DOCTYPE html>
<pre class="metadata">
  title: A Toy<sup>&reg;</sup> Language
  shortname: ECMA-262
</pre>
<emu-intro id="sec-intro">
  <h1>Introduction</h1>
  <p>See <a href="https://unicode.org/reports/tr15/">UAX #15</a>, and
  <a href="https://tc39.es/ecma402/#sec-collate">collation</a>.</p>
</emu-intro>
<emu-clause id="sec-values">
  <h1>Values</h1>
  <p>A <dfn id="toy-value" variants="toy values">toy value</dfn> is a Number or a box.
  <emu-eqn id="eqn-half" aoid="half">half(_x_)</emu-eqn> is _x_ / 2.</p>
  <emu-clause id="sec-well-known-intrinsic-objects">
    <h1>Well-Known Intrinsic Objects</h1>
    <emu-table id="table-intrinsics" oldids="table-7" caption="Well-Known Intrinsic Objects">
      <table>
        <tr><th>Intrinsic Name</th><th>Global Name</th><th>Association</th></tr>
        <tr><td>%Box%</td><td>`Box`</td><td>The constructor (<emu-xref href="#sec-box"></emu-xref>)
        <tr><td>%Lid%</td><td></td><td>See <emu-xref href="#sec-boxes"></emu-xref></td></tr>
        <tr><td>%Lost%</td><td></td><td>Nowhere</td></tr>
      </table>
    </emu-table>
  </emu-clause>
  <emu-clause id="sec-tonumber" oldids="sec-to-number, sec-numberof" type="abstract operation">
    <h1>
      ToNumber (
        _value_: a toy value,
        optional _hint_: ~fast~ or ~exact~,
      ): a Number
    </h1>
    <dl class="header">
      <dt>description</dt>
      <dd>It opens boxes.</dd>
    </dl>
    <emu-alg>
      1. If _value_ has [[Held]], then
        1. [id="step-open"] Return ? ToNumber(_value_.[[Held]]).
      1. Return Number::halve(_value_).
    </emu-alg>
    <emu-note id="note-depth"><p>Boxes may hold boxes.</p></emu-note>
  </emu-clause>
  <emu-clause id="sec-number-halve" type="numeric method">
    <h1>Number::halve ( _x_ )</h1>
    <dl class="header"></dl>
    <emu-alg>
      1. Return half(_x_).
    </emu-alg>
  </emu-clause>
  <emu-clause id="sec-set" aoid="Set">
    <h1>Set ( _box_, _value_ )</h1>
    <emu-alg>
      1. Set _box_.[[Held]] to _value_.
    </emu-alg>
  </emu-clause>
</emu-clause>
<emu-clause id="sec-blocks">
  <h1>Blocks</h1>
  <h2>Syntax</h2>
  <emu-grammar type="definition">
    Block[Yield] :
      `{` Names[?Yield]? `}` #braced

    Names[Yield] :
      Name
      Names[?Yield] `,` Name

    // emu-format ignore
    Name :: one of
      `a` `b`
      `c`
  </emu-grammar>
  <emu-grammar type="definition" example>Names : `example`</emu-grammar>
  <emu-clause id="sec-blocks-early-errors">
    <h1>Static Semantics: Early Errors</h1>
    <emu-grammar>Block : `{` Names `}`</emu-grammar>
    <ul>
      <li>It is a Syntax Error if the BoundNames of |Names| repeat.</li>
    </ul>
    <p>In a box the following applies too:</p>
    <ul>
      <li>It is a Syntax Error if |Names| has `c`.</li>
    </ul>
  </emu-clause>
  <emu-clause id="sec-boundnames" type="sdo">
    <h1>Static Semantics: BoundNames ( ): a List</h1>
    <dl class="header"></dl>
    <emu-grammar>
      Block : `{` `}`

      Names :
        Name
    </emu-grammar>
    <emu-alg>
      1. Return « ».
    </emu-alg>
    <emu-grammar>Names : Names `,` Name</emu-grammar>
    <emu-alg>
      1. Return the BoundNames of |Names|.
    </emu-alg>
  </emu-clause>
</emu-clause>
<emu-clause id="sec-boxes">
  <h1>Box Objects</h1>
  <emu-import href="parts/slots.html"></emu-import>
  <emu-clause id="sec-box">
    <h1>Box ( _value_ )</h1>
    <p>This function is <dfn>%Box%</dfn>.</p>
    <emu-alg>
      1. Let _box_ be a new object that inherits from %Box.prototype%.
      1. Perform Set(_box_, ? ToNumber(_value_, ~fast~)).
      1. Return _box_, and never `ToNumber` or <emu-not-ref>BoundNames</emu-not-ref>.
    </emu-alg>
  </emu-clause>
  <emu-clause id="sec-box-prototype">
    <h1>Properties of the Box Prototype Object</h1>
    <p>The Box prototype object:</p>
    <ul><li>is <dfn>%Box.prototype%</dfn>.</li></ul>
    <emu-clause id="sec-get-box.prototype.held">
      <h1>get Box.prototype.held</h1>
      <p>As step <emu-xref href="#step-open"></emu-xref> does, it reads [[Held]], the [[Held]]
      slot and nothing but [[Held]].</p>
    </emu-clause>
    <emu-clause id="sec-box.prototype-%symbol.iterator%" oldids="sec-box.prototype-@@iterator">
      <h1>Box.prototype [ %Symbol.iterator% ] ( )</h1>
      <p>It yields toy values, and Collate(_a_, _b_) orders them.</p>
    </emu-clause>
  </emu-clause>
</emu-clause>
<emu-annex id="sec-web" normative namespace="annexB">
  <h1>Web Features</h1>
  <emu-grammar type="definition">Name :: `d`</emu-grammar>
  <emu-alg replaces-step="step-open">
    1. Return *NaN*.
  </emu-alg>
</emu-annex>
<emu-annex id="sec-summary">
  <h1>Grammar Summary</h1>
  <emu-prodref name="Names"></emu-prodref>
</emu-annex>
"""

SLOTS = """<emu-table id="table-slots">
  <emu-caption>Slots of Boxes</emu-caption>
  <table>
    <thead><tr><th>Internal Slot</th><th>Type</th><th>Meaning</th></tr></thead>
    <tr><th>[[Held]]</th><td rowspan="2">a toy value or ~empty~</td><td>What is in it.</td></tr>
    <tr><th>[[Spare]]</th><td>What is under it.</td></tr>
  </table>
</emu-table>
"""

TOY = {"spec.html": LANGUAGE, "parts/slots.html": SLOTS}

INTL = """<pre class="metadata">
  shortname: ECMA-402
</pre>
<emu-clause id="sec-collate" aoid="Collate">
  <h1>Collate ( _a_, _b_ )</h1>
  <p>It orders each toy value, as in <emu-xref href="#sec-boxes"></emu-xref>.</p>
  <emu-alg>
    1. Return ? ToNumber(_a_) - Set(_b_).
  </emu-alg>
</emu-clause>
<emu-clause id="sec-intl-set" aoid="Set">
  <h1>Set ( _b_ )</h1>
  <p>It uses %Intl% and %Intl.Collator%, and %Intl% again.</p>
</emu-clause>
"""

PROPOSAL = """<pre class="metadata">
  title: Crates
  stage: 1
</pre>
<emu-clause id="sec-crate">
  <h1>Crate ( _value_ )</h1>
  <emu-alg>
    1. Return <del>_value_</del><ins>? ToNumber(_value_)</ins>.
  </emu-alg>
</emu-clause>
"""
