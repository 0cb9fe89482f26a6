"""Each rule and each tag, on every compiler."""

# The tables keep each case on one line.
# ruff: noqa: E501

import pytest
from support.discipline import CART, CELLS, SPEC, SPECMAP, TILL, open_workbench
from support.toolchain import COMPILERS


@pytest.fixture(scope="module", params=COMPILERS)
async def workbench(request, tmp_path_factory):
    async with open_workbench(tmp_path_factory.mktemp("rules"), request.param) as opened:
        yield opened


def buried(*comments):
    return "\n" * 60 + "\n".join(comments) + "\n" * 60


FOR = "for (let i = 0; i < 2; i++)"

# The end of a file name, its text, and the keys of its findings.
FINDINGS = [
    (".ts", "let a: any;\nlet b = a as string;\nb!.length;", ["any_type#1", "as_cross#2", "non_null#3"]),
    (".ts", "let a = [1] as const, b = <const>[2], c = 1 satisfies number;", []),
    (".ts", "let a = (\n  b\n) as string;", ["as_cross#1"]),
    (".ts", "let a = b as unknown as string;", ["as_cross#1", "as_cross#1~2"]),
    (".ts", "let a = <string>b;", ["as_cross#1"]),
    (".ts", "let a!: string;\nclass B { c!: string; d?: string }", ["non_null#1", "non_null#2"]),
    (".ts", 'let any = { any: "any" }; /** @type {any} */ let b = !any;', []),
    (".test.ts", "let a: any = b! as string;\n// @ts-ignore\na();", ["ts_ignore#2"]),
    (".ts", "let a = `${1}`;\n// @ts-ignore\na();", ["ts_ignore#2"]),
    (".ts", "let a = `${\n// @ts-ignore\nb}`;", ["ts_ignore#2"]),
    (".ts", "let a = /[/*]/;\n/* @ts-ignore */\na();", ["ts_ignore#2"]),
    (".ts", 'let a = "// @ts-ignore", b = `\n// @ts-ignore\n${1}\n// @ts-ignore`;', []),
    (".ts", "// Never write @ts-ignore.\n/**\n * @ts-ignore is banned\n */\nlet a;", []),
    (".tsx", "let a = <p>\n// @ts-ignore\n{/* @ts-ignore */}</p>;", ["ts_ignore#3"]),
    (".ts", "// @ts-expect-error\na();\n// @ts-expect-error -- why\nb();", ["ts_expect_error#1"]),
    (".ts", "/* @ts-expect-error -- */\na();", ["ts_expect_error#1"]),
    (".ts", "// @ts-ignore -- why\na();", ["ts_ignore#1"]),
    (".ts", "#!/usr/bin/env node\n// @ts-nocheck\nlet a;\n// @ts-nocheck", ["ts_nocheck#2"]),
    (".ts", f"/** @deviates {CART} because */\nexport let a: any;", ["any_type#2"]),
    (".mts", "\ufefflet a = '😀';\r\n\r\nlet b: any;\r\n// @ts-ignore\r\n", ["any_type#3", "ts_ignore#4"]),
    (".ts", "let a = " + " + ".join(["1"] * 2000) + " + b!;", ["non_null#1"]),
    (".ts", "// Only a comment.\n", []),
    (".ts", "", []),
    (".d.ts", "declare let a: any;", []),
    # Cells
    (".ts", 'import "../b/index.js"; import "../b"; import "../b/"; import "./own";', []),
    (".ts", 'import "../../core/x"; import "../loose.ts"; import "b/inner";', []),
    (".ts", 'import type { T } from "../b/inner";', ["../b/inner#1"]),
    (".test.ts", 'export * from "../a/../b/inner.ts";', ["../a/../b/inner.ts#1"]),
    (".ts", 'import("../b/x");\nrequire(`../b/y`);', ["../b/x#1", "../b/y#2"]),
    (".cts", 'import x = require("../b/x");', ["../b/x#1"]),
    (".ts", 'type T = import("../b/inner").T;', ["../b/inner#1"]),
    (".ts", 'import "@cells/b/inner";\nimport "@cells/b";', ["@cells/b/inner#1"]),
    (".ts", 'import "#cells/b/inner.ts";\nimport "#cells/b/index.ts";', ["#cells/b/inner.ts#1"]),
    (".ts", 'import "cells/b/inner";\nimport "cells/npm/x";', ["cells/b/inner#1"]),
    (".ts", 'import "~/cells/b/inner";\nimport "~/cells/b";\nimport "~/core/x";', ["~/cells/b/inner#1"]),
    (".ts", 'import "@shop/b/inner";\nimport "@shop/b";', ["@shop/b/inner#1"]),
    # The environment
    (".ts", 'process.env.A.length;\nprocess.env["B"];', ["process.env#1", "process.env#2"]),
    (".ts", "const { A, B } = process.env;\nconst { env } = process;", ["process.env#1", "process.env#2"]),
    (".ts", "globalThis.process.env.A;\nimport.meta.env.B;", ["process.env#1", "import.meta.env#2"]),
    (".ts", "job.process.env.A; import.meta.url; let e: typeof process.env;", []),
    (".ts", 'import p, { env as e } from "node:process";\np.env.A;\nrequire("process").env;', ["process.env#1", "process.env#2", "process.env#3"]),
    (".ts", 'import * as q from "process";\nimport { env } from "./own";\nq["env"];', ["process.env#3"]),
    (".ts", "(process satisfies P).env;\n(globalThis)?.process?.env;\n(import.meta).env;", ["process.env#1", "process.env#2", "import.meta.env#3"]),
    (".ts", "({ env } = process);\nfunction f({ env } = process) {}\nlet { env: e } = import.meta;", ["process.env#1", "process.env#2", "import.meta.env#3"]),
    (".spec.ts", "process.env.A;", []),
    # Error unions
    (".ts", 'type PayError = { kind: "a" } | { _tag: "b" };\ntype E = { tag: 1 } | { tag: 2 };', ["PayError", "E"]),
    (".ts", f'/** @documents {CART} */\nexport type E = {{ kind: "a" }} | {{ kind: "b" }};', []),
    (".ts", f'/** @informs {CART} */\ntype E = {{ kind: "a" }} | {{ kind: "b" }};', ["E"]),
    (".ts", f'type E = {{ kind: "a"; why: "see {CART}" }} | {{ kind: "b" }};', []),
    (".ts", 'type E = { kind: "a" } | string; type Shape = { kind: 1 } | { kind: 2 };', []),
    # Length and position
    (".ts", "\n" * 599, []),
    (".ts", "\n" * 600, ["file-length"]),
    (".ts", "// MUST: a\n" + buried("/** MUST: b */", "// it MUST: c", "// NEVER: d"), ["MUST:#1", "NEVER:#0"]),
    (".ts", buried("// SAFETY first", "// SAFETYNET", "// PANICS: not listed"), ["SAFETY#0"]),
    (".ts", "\n" * 40 + "// MUST: a" + "\n" * 40, []),
    # Test matrices
    (".test.ts", "for (let m = 0; m < 1 << n; m++);\nfor (;m < Math.pow(2, n););", ["bitmask#0", "bitmask#1"]),
    (".test.ts", f"{FOR} for (const x of y) {FOR} {{\n{FOR};\n{FOR}; }}", ["nested-loops#0", "nested-loops#1"]),
    (".test.ts", f"{FOR} {FOR};{FOR} {FOR}; for (; a2 ** n;);", []),
    (".ts", f"{FOR} {FOR} {FOR};", []),
]  # fmt: skip


async def test_findings(project):
    names = [f"src/cells/a/{number}{case[0]}" for number, case in enumerate(FINDINGS)]
    project.write(
        {
            "conform.toml": 'invariant_comment_markers = ["MUST:", "NEVER:", "SAFETY"]\n'
            f'{CELLS}composition_root = "./src/main.ts"',
            "package.json": {"imports": {"#cells/*": {"default": "./src/cells/*"}}},
            "tsconfig.json": '{"extends": "./config/base", /* "a": 1 */ }',
            "config/base.json": {
                "compilerOptions": {
                    "baseUrl": "../src",
                    "paths": {"@cells/*": ["cells/*"], "~/*": ["../generated/*", "*"]},
                }
            },
            "src/main.ts": 'process.env.A;\nimport "./cells/b/inner";',
            "src/cells/b/index.ts": "",
            "src/cells/b/package.json": {"name": "@shop/b"},
        }
        | {name: text.encode() for name, (_, text, _) in zip(names, FINDINGS, strict=True)}
    )
    frozen = await project.ask("conform_freeze")
    assert frozen["unparsed"] == []
    found = {}
    for entry in frozen["added"]:
        rule, file, *key = entry.split("|")
        found.setdefault(file, []).append(key[0] if key else rule)
    expected = {
        name: sorted(case[2]) for name, case in zip(names, FINDINGS, strict=True) if case[2]
    }
    assert {file: sorted(keys) for file, keys in found.items()} == expected


# A file's text, its edges as (symbol, verb, line, pin, reason), its warnings and its orphans.
TAGS = [
    (f"/** @implements {CART} */\nexport function f() {{}}", [("f", "implements", 1, None, None)], [], []),
    (f"/**\n * Sums.\n * @verifies {CART} r=2 all of it\n */\nclass C {{}}", [("C", "verifies", 3, 2, "all of it")], [], []),
    (f"/** @implements {CART}~r2 */\nexport enum E {{}}", [("E", "implements", 1, 2, None)], [], []),
    (f"/**\n * @implements {CART}\n * @example f()\n */\nexport type T = 1;", [("T", "implements", 2, None, None)], [], []),
    (f"/** @implements {CART} @informs {TILL} */\nlet a;", [("a", "implements", 1, None, None), ("a", "informs", 1, None, None)], [], []),
    (f"/** @implements {CART} */\n/** Last. */\nexport interface I {{}}", [], [], ["I"]),
    (f"// @implements {CART}\n/** Use `see @implements {CART} here`. */\nexport let a;", [], [], ["a"]),
    (f"export class C {{\n  /** @documents {CART} */\n  m() {{}}\n}}", [("", "documents", 2, None, None)], [], ["C"]),
    (f"/** @implements {CART} */\n@sealed\nexport class C {{}}", [("C", "implements", 1, None, None)], [], []),
    (f"// @scope {CART}\nexport let a;", [("", "implements", 1, None, None)], [], []),
    (f"/**\n * @scope {CART}\n */\nexport let a;", [("", "implements", 1, None, None), ("", "implements", 2, None, None)], [], []),
    (f"// This needs a @scope tag.\n// TODO: add @scope {CART} later\nexport let a;", [], [], ["a"]),
    ("/** Needs a @scope tag. */\nlet b;\nexport let a;", [], ["bad-spec-uri"], ["a"]),
    ("const y = 1, z = 2;\nfunction f() { const z = 3; }\nexport { y, z as w };", [], [], ["y", "z"]),
    (f"/** @implements {CART} */\nconst y = 1;\nexport {{ y }};", [("y", "implements", 1, None, None)], [], []),
    (f"const y = 1;\n/** @implements {CART} */\nexport default y;", [("", "implements", 2, None, None)], [], []),
    (f"/** @implements {CART} */\nexport const v = 1, w = 2;", [("v", "implements", 1, None, None)], [], ["w"]),
    (f"export const {{ v, /** @implements {CART} */ x: [w] }} = o;", [("", "implements", 1, None, None)], [], ["v", "w"]),
    (f"export const v = 1,\n  /** @implements {CART} */\n  w = 2;", [("w", "implements", 2, None, None)], [], ["v"]),
    ("export default function () {}", [], [], ["default"]),
    ("export default { a: () => 1 };", [], [], ["default"]),
    (f"/** @implements {CART} */\nexport default () => 1;", [("", "implements", 1, None, None)], [], []),
    ("export function f(): void;\nexport function f() {}", [], [], ["f"]),
    ('export { a } from "./a"; export * from "./b"; import c from "./c"; export { c };', [], [], []),
    (f"/**\n * @deviates {CART}\n * @see x\n */\nlet a;", [], ["deviates-missing-reason"], []),
    (f"/**\n * @deviates {CART} r=2\n *   it rounds down\n */\nlet a;", [("a", "deviates", 2, 2, "it rounds down")], [], []),
    ("/** @implements spec://shop#cart */\nlet a;", [], ["bad-spec-uri"], []),
]  # fmt: skip


async def test_tags(project):
    names = [f"src/{number}.ts" for number in range(len(TAGS))]
    files = {name: case[0].encode() for name, case in zip(names, TAGS, strict=True)}
    project.write({"specmap.toml": SPECMAP, "spec/SHOP.md": SPEC, **files})
    answer = await project.ask("specmap_write")
    assert answer["unparsed"] == []
    index = project.json("specmap.json")
    for name, (text, *expected) in zip(names, TAGS, strict=True):
        edges = [
            (
                e["from_symbol"].partition("::")[2],
                e["verb"],
                e["line"],
                e.get("pinned_r"),
                e.get("reason"),
            )
            for e in index["edges"]
            if e["file"] == name
        ]
        warnings = [each["code"] for each in index["warnings"] if each["file"] == name]
        orphans = [o["symbol"].partition("::")[2] for o in answer["orphans"] if o["file"] == name]
        assert [edges, warnings, orphans] == expected, text


@pytest.mark.parametrize("text", ["%%% not TypeScript &&&", "export function f( {", "let a = `b"])
async def test_a_file_that_does_not_parse_is_never_clean(project, text):
    project.write({"specmap.toml": SPECMAP, "src/a.ts": f"let ok;\n{text}"})
    await project.ask("specmap_write")
    for tool in ("conform_check", "specmap_check"):
        answer = await project.refused(tool)
        assert answer["reason"] == "unparsed_files"
        assert [(each["file"], each["line"]) for each in answer["unparsed"]] == [("src/a.ts", 2)]


async def test_a_file_too_deep_for_the_parser_does_not_stop_the_others(project):
    project.write({"src/a.ts": f"let a = {'(' * 20_000}a!{')' * 20_000};", "src/b.ts": "b!;"})
    answer = await project.refused("conform_check")
    assert [each["file"] for each in answer["unparsed"] + answer["new"]] == ["src/a.ts", "src/b.ts"]
