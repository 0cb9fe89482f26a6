import pytest
from support import write
from support.host import Sandbox
from support.toolchain import link_compiler
from support.typescript import tsconfig
from support.upstream import clause, document

CONFIG = tsconfig({"lib": ["esnext", "webworker"]})
FILES = {
    "tsconfig.json": CONFIG,
    "node_modules/@types/node/index.d.ts": "declare var process: { pid: number };\n",
    "node_modules/dep/index.d.ts": "export declare function pad(): void;\n",
}
ECMA_262 = {"title": "ECMAScript", "shortname": "ECMA-262"}
PRELUDE = """\
/// <reference types="node" />
import { pad } from "dep";
declare const xs: number[], fixed: readonly string[], bytes: Uint8Array, map: Map<1, 2>;
declare const mine: { toSorted(): void }, steps: Generator, options: Intl.SegmenterOptions;
"""


def arguments(code):
    """Ask about the last name of a line of code."""
    position = f"5:{len(code.rstrip('()')) - 1}"
    return {"file": "src/a.ts", "content": f"{PRELUDE}{code};\n", "position": position}


@pytest.mark.parametrize(
    ("code", "symbol", "provider"),
    [
        ("xs.toSorted()", "Array.prototype.toSorted", "ecmascript"),
        ("fixed.at", "Array.prototype.at", "ecmascript"),
        ("Array.from", "Array.from", "ecmascript"),
        ("Math.abs", "Math.abs", "ecmascript"),
        ("Reflect.get", "Reflect.get", "ecmascript"),
        ("pad.bind", "Function.prototype.bind", "ecmascript"),
        ("map.keys().take", "Iterator.prototype.take", "ecmascript"),
        ("new Intl.Segmenter()", "Intl.Segmenter", "ecmascript"),
        ("Intl.Segmenter.supportedLocalesOf", "Intl.Segmenter.supportedLocalesOf", "ecmascript"),
        ("const { max } = Math; max", "Math.max", "ecmascript"),
        ("const { toSorted } = mine; toSorted", "toSorted", "project"),
        ("([1] as const).length", "Array.prototype.length", "ecmascript"),
        ("options.granularity", "Intl.SegmenterOptions.granularity", "ecmascript"),
        ("undefined", "undefined", "ecmascript"),
        ("type T = PropertyKey", "PropertyKey", "typescript"),
        ("structuredClone", "structuredClone", "dom"),
        ("process.pid", "process.pid", "node"),
        ("pad()", "pad", "package"),
        ("mine.toSorted()", "mine.toSorted", "project"),
    ],
)
def test_the_compiler_says_whose_a_symbol_is(project, code, symbol, provider):
    if not (project.root / "node_modules/@types/node").exists():
        project.become(FILES)
    answer = project.ask("tcg_spec", **arguments(code))
    assert (answer["symbol"], answer["provider"]) == (symbol, provider)
    assert answer["ecmascript"] == (provider == "ecmascript")
    assert ("not looked up" if answer["ecmascript"] else "is not ECMAScript's") in answer["note"]


async def test_the_clause_comes_with_its_first_edition_and_its_tests(sandbox, inline):
    link_compiler(sandbox.project, "7")
    write(sandbox.project, {**FILES, "src/a.ts": "[1].toSorted();\n[1].at(0);\n[1].with(0, 1);\n"})
    at = clause("sec-at", "Array.prototype.at ( _index_ )")
    ordered = clause("sec-tosorted", "Array.prototype.toSorted ( _comparator_ )")
    test = "/*---\nesid: {}\ndescription: A test\n---*/\n".format
    write(
        sandbox.vendor,
        {
            "ecma262-es2022/spec.html": document(ECMA_262, at),
            "ecma262-es2023/spec.html": document(ECMA_262, at, ordered),
            "test262/test/built-ins/a.js": test("sec-tosorted"),
            "test262/test/built-ins/b.js": test("sec-tosorted"),
            "test262/test/built-ins/c.js": test("sec-at"),
        },
    )
    answer = await inline.ask("tcg_spec", file="src/a.ts", symbol="toSorted")
    assert (answer["id"], answer["first_edition"], answer["test262_count"]) == (
        "sec-tosorted",
        "es2023",
        2,
    )
    assert answer["url"].endswith("#sec-tosorted")
    assert [stamp["subject"] for stamp in answer["freshness"]] == [
        "typescript",
        "262/es2023",
        "test262",
    ]
    answer = await inline.ask("tcg_spec", file="src/a.ts", symbol="Array.prototype.at")
    assert answer["present_since_at_least"] == "es2022"
    either = "declare const x: number[] | Uint8Array;\nx.at(0);\n"
    answer = await inline.ask("tcg_spec", file="src/a.ts", content=either, symbol="at")
    assert (answer["id"], "Uint8Array.prototype.at" in answer["note"]) == ("sec-at", True)
    answer = await inline.ask("tcg_spec", file="src/a.ts", symbol="with")
    assert "id" not in answer
    assert "no clause of this name" in answer["note"]


CLAUSES = {
    "xs.toSorted": "sec-array.prototype.tosorted",
    "xs.length": "sec-properties-of-array-instances-length",
    "new Array": "sec-array",
    "bytes.fill": "sec-%typedarray%.prototype.fill",
    "bytes.length": "sec-get-%typedarray%.prototype.length",
    "Uint8Array.from": "sec-%typedarray%.from",
    "new Uint8Array": "sec-typedarray",
    "new RangeError": "sec-native-error-types-used-in-this-standard-rangeerror",
    "map.size": "sec-get-map.prototype.size",
    "steps.next": "sec-generator.prototype.next",
    "xs.values().next": "sec-%arrayiteratorprototype%.next",
    "new TypeError().toString": "sec-error.prototype.tostring",
    "map.toString": "sec-object.prototype.tostring",
    "NaN": "sec-value-properties-of-the-global-object-nan",
    "Math": "sec-math-object",
    "Math.LN2": "sec-math.ln2",
    "Number.MAX_SAFE_INTEGER": "sec-number.max_safe_integer",
    "Symbol.iterator": "sec-symbol.iterator",
    "parseInt": "sec-parseint-string-radix",
    "/a/.lastIndex": "sec-lastindex",
    "'a'.substr": "sec-string.prototype.substr",
    "new Intl.Segmenter": "sec-intl.segmenter",
    "new Intl.Segmenter().segment('').containing": "sec-%intlsegmentsprototype%.containing",
    "new Intl.NumberFormat().format": "sec-intl.numberformat.prototype.format",
    "options.granularity": None,
}


def test_builtins_find_their_clauses_in_the_real_specs(tmp_path, corpus):
    with Sandbox(tmp_path) as sandbox:
        sandbox.online(corpus)
        link_compiler(sandbox.project, "7")
        write(sandbox.project, FILES)
        fetched = sandbox.run("fetch", "262", "402", "--edition", "latest")
        assert fetched.returncode == 0, fetched.stderr
        host = sandbox.attach()
        assert {
            code: host.ask("tcg_spec", **arguments(code)).get("id") for code in CLAUSES
        } == CLAUSES
