"""`tcg_refactor`'s rename, on every compiler."""

import json

import pytest
from support.refactoring import after, before, rename, saved, snapshot
from support.typescript import tsconfig

FUNCTION = {
    "src/tax.ts": "/** See {@link «tax|levy»}. */\nexport function «tax|levy»() { return 1; }\n",
    "src/index.ts": 'export { «tax|levy», «tax|levy» as vat } from "./tax";\n',
    "src/till.ts": """\
import { «tax|levy», vat } from "./index";
import * as all from "./tax";
export const bag = { «tax|tax: levy», vat, other: all.«tax|levy»(), key: all["«tax|levy»"] };
export const kept = bag.tax;
const { «tax: duty|levy: duty» } = all;
export async function late() {
  const { «tax|levy» } = await import("./tax");
  return «tax|levy»() + duty();
}
export const shadow = (tax: number) => tax;
""",
    "scripts/seed.mjs": 'import { «tax|levy» } from "../src/tax";\n«tax|levy»("😀", «tax|levy»);\n',
}
MEMBER = {
    "src/loaf.ts": """\
export interface Loaf { «cents|price»: number }
export class Rye implements Loaf {
  twice: Loaf;
  constructor(public «cents|price»: number) { this.twice = { «cents|price»: «cents|price» * 2 }; }
}
""",
    "src/use.ts": """\
import { type Loaf, Rye } from "./loaf";
const cents = 1;
export const a: Loaf = { «cents|price: cents» };
export function b({ «cents|price: cents» }: Loaf): Loaf["«cents|price»"] { return cents; }
export const c = new Rye(cents).«cents|price» + { cents }.cents;
""",
}
BOUND = {
    "src/a.ts": """\
const loaf = { cents: 1 };
export const { «cents|cents: price» } = loaf;
export function other() { const { cents } = loaf; return cents + loaf.cents; }
""",
    "src/b.ts": 'import { «cents|price» } from "./a";\nconst b = { «cents|cents: price» };\n',
}
SHORTHAND_KEY = {
    "src/a.ts": """\
export const cents = 1;
export const loaf = { «cents|price: cents» };
export const other = { cents };
export const sum = loaf.«cents|price» + other.cents + cents;
""",
}
ALIAS = {
    "src/a.ts": "export const a = 1;\nexport const b = 2;\n",
    "src/b.ts": 'import { a as «b|c» } from "./a";\nexport const all = { «b|b: c» };\n',
    "src/c.ts": 'import { a as b } from "./a";\nexport const all = [b];\n',
}
DEFAULT = {
    "src/a.ts": "export default class «Till|Desk» { #n = 1; n = this.#n; }\n",
    "src/b.ts": 'import «Till|Desk» from "./a";\nexport const b = new «Till|Desk»();\n',
    "src/c.ts": 'import Other from "./a";\nexport const c = new Other();\n',
}
COMMONJS = {
    "lib/a.cjs": "function «tax|levy»() {}\nmodule.exports = { «tax|levy» };\n",
    "lib/b.cjs": 'const { «tax|levy» } = require("./a.cjs");\n«tax|levy»();\n',
    "lib/c.cjs": 'require("./a.cjs").«tax|levy»();\n',
    "src/a.ts": "export {};",
}
CONFIG = {
    "x.config.cjs": "const «plugins|used» = [];\nmodule.exports = { «plugins|plugins: used» };\n",
    "src/a.ts": "export {};",
}
WORKSPACE = {
    "package.json": '{"workspaces": ["lib"], "dependencies": {"lib": "*"}}',
    "lib/package.json": json.dumps({"name": "lib", "exports": {".": "./dist/index.js"}}),
    "lib/tsconfig.json": tsconfig({"outDir": "dist", "rootDir": "src", "declaration": True}),
    "lib/src/index.ts": "export const «tax|levy» = 1;\n",
    "seed.ts": 'export { «tax|levy» } from "lib";\n',
    "lib/src/other.ts": 'export { «tax|levy» } from ".";\n',
    "src/a.ts": 'import { «tax|levy» } from "lib";\nexport const a: number = «tax|levy»;\n',
}
CASES = {
    "function": (FUNCTION, rename("src/till.ts", "all.tax", "levy")),
    "member": (MEMBER, rename("src/loaf.ts", "Loaf.cents", "price")),
    "bound": (BOUND, rename("src/b.ts", "cents", "price")),
    "key": (SHORTHAND_KEY, rename("src/a.ts", "loaf.cents", "price")),
    "alias": (ALIAS, rename("src/b.ts", "b", "c")),
    "default": (DEFAULT, rename(None, "Till", "Desk")),
    "commonjs": (COMMONJS, rename("lib/a.cjs", "tax", "levy")),
    "config": (CONFIG, rename("x.config.cjs", "plugins", "used")),
    "workspace": (WORKSPACE, rename("lib/src/index.ts", "tax", "levy")),
}


@pytest.mark.parametrize("case", CASES)
def test_each_use_is_renamed_and_nothing_else(project, case):
    files, asked = CASES[case]
    project.become(before(files))
    if "lib/package.json" in files:
        (project.root / "node_modules/lib").symlink_to("../lib")
    answer = project.call("tcg_refactor", **asked, apply=True)
    assert answer.get("applied"), answer
    assert saved(project.root, files) == after(files)


def test_a_dry_run_tells_what_would_happen_and_writes_nothing(project):
    project.become(
        {
            "src/a.ts": "export class Till { tally = 1; }\nnew Till().count;\nnew Till().none;\n",
            "src/b.ts": """\
import { Till } from "./a";
// The tally so far.
export type Key = Pick<Till, `${"tally"}`>;
export const loose = (new Till() as any).tally + { tally: 1 }.tally;
""",
            "deploy.yaml": "field: tally\n",
            "README.md": "Read `tally`, not tallyho.\n",
        }
    )
    was = snapshot(project.root)
    answer = project.ask("tcg_refactor", **rename("src/a.ts", "Till.tally", "count"))
    assert answer["files"] == [{"file": "src/a.ts", "lines": [1]}]
    assert [(it["file"], it["code"]) for it in answer["new_errors"]] == [("src/b.ts", 2344)]
    assert [it["line"] for it in answer["cleared_errors"]] == [2]
    assert [(it["file"], it["line"], it["kind"]) for it in answer["mentions"]] == [
        ("src/b.ts", 4, "untyped"),
        ("src/b.ts", 3, "string"),
        ("deploy.yaml", 1, "config"),
        ("src/b.ts", 2, "comment"),
        ("README.md", 1, "document"),
    ]
    assert (answer["applied"], snapshot(project.root)) == (False, was)


@pytest.mark.parametrize(("file", "symbol"), [("src/base.ts", "Base.open"), ("src/a.ts", "A.open")])
def test_a_static_member_is_renamed_with_those_that_override_it(project, file, symbol):
    files = {
        "src/base.ts": """\
export class Base { static «open|start»() {} }
export class Between extends Base {}
export const run = (kind: typeof Base) => kind.«open|start»();
""",
        "src/a.ts": """\
import { Base, Between } from "./base";
export class A extends Between { static «open|start»() {} }
export const B = class extends Base { static «open|start» = () => {}; open() {} };
export class Merged extends Base {}
export namespace Merged { export function «open|start»() {} }
export class Apart extends Object { static open() {} }
A.«open|start»();
""",
    }
    project.become(before(files))
    project.ask("tcg_refactor", **rename(file, symbol, "start"), apply=True)
    assert saved(project.root, files) == after(files)


def test_a_static_member_may_have_the_name_of_a_functions_own(project):
    files = {"src/a.ts": "class P {}\nexport class C extends P { static «bind|apply»() {} }\n"}
    project.become(before(files))
    project.ask("tcg_refactor", **rename("src/a.ts", "C.bind", "apply"), apply=True)
    assert saved(project.root, files) == after(files)


def test_a_subclass_in_another_project_that_has_the_new_name_is_a_conflict(project):
    project.become(
        {
            "src/a.ts": "export class P { a() {} }",
            "more/tsconfig.json": tsconfig(),
            "more/src/c.ts": 'import { P } from "../../src/a"; export class C extends P { b() {} }',
        }
    )
    answer = project.ask("tcg_refactor", **rename("src/a.ts", "P.a", "b"), line=1)
    assert [it["file"] for it in answer["conflicts"]] == ["more/src/c.ts"]


def test_a_key_that_is_passed_where_any_key_will_do_is_mentioned(project):
    test = """\
declare function mount(options: { props: Record<string, unknown> }): void;
declare function equal<T>(expected: T): void;
declare function other(options?: { tally: number }): void;
mount({ props: { tally: 1 } });
equal([{ tally: 1 }]);
other({ tally: 1 });
export const apart = { tally: 1 };
"""
    project.become({"src/a.ts": "export class Till { tally = 1; }", "src/a.test.ts": test})
    answer = project.ask("tcg_refactor", **rename("src/a.ts", "Till.tally", "count"))
    assert [(it["line"], it["kind"]) for it in answer["mentions"]] == [
        (4, "untyped"),
        (5, "untyped"),
    ]


def outcome_of_swap(project, user, to="levy"):
    project.become(
        {
            "src/a.ts": "export const tariff = 1;\nexport const excise = 2;\n",
            "src/barrel.ts": 'export * from "./a";\n',
            "src/list.ts": 'export { tariff } from "./a";\n',
            "src/d.ts": "export const octroi = 1;\n",
            "src/user.ts": user,
            "node_modules/kit/index.d.ts": "export function file(it: { tariff: number }): void;",
            "node_modules/more/index.d.ts": "export const levy: 1;",
        }
    )
    answer = project.ask("tcg_refactor", **rename("src/a.ts", "tariff", to))
    return answer["checked"], [it["file"] for it in answer["new_errors"]]


@pytest.mark.parametrize(
    "user",
    [
        'import { tariff } from "./barrel"; export * from "./d";',
        'import * as barrel from "./barrel"; barrel.tariff + barrel.excise;',
        'export const { excise } = await import("./a"); type T = typeof import("./a").excise;',
    ],
)
def test_a_swap_for_an_unused_word_goes_unchecked(project, user):
    assert outcome_of_swap(project, user) == (False, [])


KEYS = "declare const get: {{ [K in keyof {} as `get${{Capitalize<K>}}`]: 1 }}; get.getTariff;"


@pytest.mark.parametrize(
    ("user", "to"),
    [
        ('export * from "./a"; export * from "./d";', "octroi"),
        ('export * from "./barrel"; export * from "more";', "levy"),
        ('import * as a from "./a"; export const b: { tariff: number } = a;', "levy"),
        ('import * as a from "./barrel"; import { file } from "kit"; file(a);', "levy"),
        ('import * as a from "./barrel";' + KEYS.format("typeof a"), "levy"),
        ('import * as a from "./list";' + KEYS.format("typeof a"), "levy"),
        ("export {};" + KEYS.format('typeof import(/* all */ "./a")'), "levy"),
    ],
)
def test_a_swap_is_checked_where_code_can_notice_it(project, user, to):
    assert outcome_of_swap(project, user, to) == (True, ["src/user.ts"])


@pytest.mark.parametrize(
    ("text", "symbol", "line"),
    [
        ("const a = 1;\nexport function f(b: number) {\n return a + b;\n}", "a", 3),
        ("const b = 1;\nexport function f(a: number) {\n return a + b;\n}", "a", 3),
        ("class P { b() {} }\nexport class C extends P { a() {} }", "C.a", 2),
        ("class P { static b() {} }\nexport class C extends P { static a() {} }", "C.a", 2),
        ("class P { a() {} }\nexport class C extends P { b() {} }", "P.a", 2),
        ("class P { static a() {} }\nexport class C extends P { static b() {} }", "P.a", 2),
        (
            "class P { a = 1 }\nexport class C extends P { constructor(public b = 2) { super() } }",
            "P.a",
            2,
        ),
        (
            'class P { a() {} }\nexport default class<T = { x: 1; y: 2 }> extends P { "b"() {} }',
            "P.a",
            2,
        ),
    ],
)
def test_a_name_that_would_change_meaning_without_an_error_is_refused(project, text, symbol, line):
    project.become({"src/a.ts": text})
    refused = project.refused("tcg_refactor", **rename("src/a.ts", symbol, "b"), apply=True)
    assert refused["reason"] == "name_conflict"
    assert [it["line"] for it in refused["conflicts"]] == [line]


def test_what_cannot_be_renamed_is_refused_with_the_cause(project):
    project.become(
        {
            "src/a.ts": """\
import { lent } from "pkg";
import { lost } from "./nowhere";
export class Failure extends Error { message = "x"; }
export const all = [lent, lost, [1].map];
""",
            "node_modules/pkg/index.d.ts": "export const lent: 1;",
        }
    )
    for symbol, to, reason, cause in [
        ("lent", "b", "cannot_rename", "node_modules/pkg/index.d.ts"),
        ("map", "b", "cannot_rename", "lib.es5.d.ts"),
        ("Failure.message", "b", "cannot_rename", "lib.es5.d.ts"),
        ("lost", "b", "cannot_rename", "does not resolve"),
        ("all", "class", "invalid_name", "class"),
        ("all", "a; evil()", "invalid_name", "evil"),
        ("all", "all", "invalid_name", "already"),
    ]:
        refused = project.refused("tcg_refactor", **rename("src/a.ts", symbol, to))
        assert (refused["reason"], cause in refused["message"]) == (reason, True), refused


@pytest.mark.parametrize(
    ("use", "cause"),
    [
        ('(JSON.parse("{}") as Address).port;', "no code sets this member"),
        ("JSON.stringify({ port: 80 } satisfies Address);", "no code reads this member"),
        ("const port = 80, at: Address = { port };\nconst { port: kept } = at;", None),
        ("", None),
    ],
    ids=["only read", "only set", "both", "neither"],
)
def test_a_member_of_outside_data_is_not_renamed_unless_that_is_forced(project, use, cause):
    project.become({"src/a.ts": f"export interface Address {{ port?: number }}\n{use}\n"})
    asked = {"action": "rename", "symbol": "Address.port", "to": "gate", "apply": True}
    if cause:
        refused = project.refused("tcg_refactor", **asked)
        assert refused["reason"] == "incomplete"
        assert refused["not_searched"][0].startswith(f"src/a.ts: {cause}")
    assert project.ask("tcg_refactor", **asked, force=bool(cause))["applied"]
