"""`tcg_compat` on every compiler. A line that must be reported says with what, after `//!`."""

import json
import re
import shutil

import pytest
from groundwire.stores.compat.check import CompatCheck
from support import compat, write
from support.hook import Conversation
from support.toolchain import link_compiler, link_packages
from support.typescript import tsconfig

WITH_DOM = tsconfig({"lib": ["esnext", "dom"], "allowJs": True})

RESOLVED = """\
import { Blob as Own, structuredClone as clone } from "./own";
declare const list: number[], frozen: readonly string[], pair: [1, 2], either: string | string[];
declare const maybe: number[] | undefined, anything: any, response: Response;
class Stack extends Array<number> {}
list.toSorted(); //! Array.prototype.toSorted
frozen["toReversed"](); //! Array.prototype.toReversed
pair.toSorted(); //! Array.prototype.toSorted
maybe?.toSorted(); //! Array.prototype.toSorted
new Stack().findLast(Boolean); //! Array.prototype.findLast
(<T extends number[]>(it: T) => it.toSorted())(list); //! Array.prototype.toSorted
(list as any).toSorted(); //! Array.prototype.toSorted
either.at(0); //! String.prototype.at|Array.prototype.at
new Uint8Array().toSorted(); //! TypedArray.prototype.toSorted
Array.prototype.toSorted.call(list); //! Array.prototype.toSorted
list.values().map(String); //! Iterator.prototype.map
list.map(String);
const { groupBy } = Object; //! Object.groupBy
(Object as any).groupBy(list); //! Object.groupBy
structuredClone(list); //! structuredClone
globalThis.structuredClone(list); //! structuredClone
export const tools = { structuredClone }; //! structuredClone
(globalThis as any).Temporal.Now.instant(); //! Temporal
new Blob([]); //! Blob
URL.canParse("a"); //! URL.canParse
response.formData(); //! Response.prototype.formData
response.json();
new Error("a", { cause: 1 }); //! Error.Error.options_cause_parameter
new Error("a").cause = { cause: 1 };
setTimeout(() => {});
let blob: Blob | typeof structuredClone;
({ toSorted() {}, at: 1 }).toSorted();
new Own().at(clone("list.toSorted()")); // list.toSorted()
((structuredClone: () => 1, Object: { groupBy(): 1 }) => [structuredClone(), Object.groupBy()]);
anything.toSorted();
"""
OWN = "export class Blob { at(_: unknown) {} }\nexport const structuredClone = (it: unknown) => it;"

GUARDED = """\
import { canClone, canGroup } from "./own";
declare const list: number[], other: boolean;
if (typeof structuredClone === "function") structuredClone(list);
else structuredClone(list); //! structuredClone
if (typeof structuredClone === "undefined") structuredClone(list); //! structuredClone
if (typeof structuredClone !== "undefined" || other) structuredClone(list); //! structuredClone
if (structuredClone!) {} //! structuredClone
"structuredClone" in globalThis && structuredClone(list);
canClone ? structuredClone(list) : list;
!canGroup() || Object.groupBy(list, String);
(Object.groupBy ?? String)(list, String);
list.toSorted?.();
if (Array.prototype.toSorted !== undefined) list.toReversed();
if ("toSorted" in list) list.toSorted();
if (typeof list.at === "function") list.toSorted(); //! Array.prototype.toSorted
if (typeof list.toSorted === "function") list.at(0);
if (typeof window !== "undefined") reportError(list);
if (typeof Deno !== "undefined") list.toSorted();
declare const Deno: unknown;
export function early() {
  list.toSorted(); //! Array.prototype.toSorted
  if (other || !list.toSorted) return;
  return () => list.toSorted();
}
export function held() {
  const native = Object.groupBy;
  const { toSorted = () => {} } = list;
  return native ? native(list, String) : toSorted();
}
try { structuredClone(list); } catch { list.slice(); }
try { structuredClone(list); } catch (error) { String(error); } //! structuredClone
try { (() => structuredClone(list)); } catch {} //! structuredClone
"""
TESTS_FOR = """\
export const canClone = typeof structuredClone === "function";
export function canGroup() { return Boolean(Object.groupBy); }
"""


def engines(node, **fields):
    return json.dumps({"engines": {"node": node}, **fields})


def found(answer, kind="findings"):
    uses = ((use, it["feature"]) for it in answer.get(kind, ()) for use in it["uses"])
    return sorted((use["file"], use["line"], name) for use, name in uses)


def assert_marked(answer, file, text):
    marked = enumerate((re.search("//! (.*)", line) for line in text.splitlines()), 1)
    expected = {number: mark[1].split("|") for number, mark in marked if mark}
    actual = [(line, name) for at, line, name in found(answer) if at == file]
    assert [line for line, _ in actual] == list(expected)
    assert [it for it in actual if it[1] not in expected[it[0]]] == []


@pytest.fixture(scope="session", autouse=True)
def data(daemon):
    if not (daemon.vendor / "browser-compat-data").exists():
        compat.put_data(daemon.vendor)


def test_built_ins_are_resolved_by_the_compiler(project):
    files = {"src/a.ts": RESOLVED, "src/own.ts": OWN, "tsconfig.json": WITH_DOM}
    project.become({**files, "package.json": engines(">=16")})
    answer = project.refused("tcg_compat")
    assert_marked(answer, "src/a.ts", RESOLVED)
    assert answer["total"] == RESOLVED.count("//!")
    assert found(answer, "untyped") == [("src/a.ts", 34, "Array.prototype.toSorted")]
    assert (answer["complete"], answer["files"]) == (False, 2)
    assert found(project.refused("tcg_compat", file="src/a.ts")) == found(answer)
    assert project.ask("tcg_compat", file="src/own.ts")["complete"]
    assert project.ask("tcg_compat", targets="node 26")["total"] == 0

    project.write({"src/a.ts": GUARDED, "src/own.ts": TESTS_FOR})
    assert_marked(project.refused("tcg_compat"), "src/a.ts", GUARDED)


def test_findings_follow_saves_wherever_they_are_made(project):
    user = 'import { make, can } from "./b";\nif (!can()) throw 0;\nmake().toSorted();\n'
    helper = "export const can = (): boolean => {};\nexport const make = () => {};\n".format
    project.become({"src/a.ts": user, "src/b.ts": helper("true", "({ toSorted() {} })")})
    assert project.refused("tcg_compat")["reason"] == "no_targets"
    project.write({"package.json": engines(">=18")})
    assert project.ask("tcg_compat")["complete"]
    clock = project.ask("changes")["clock"]

    def told():
        nonlocal clock
        answer = project.ask("changes", since=clock)
        clock = answer["clock"]
        return [it["details"]["total"] for it in answer["events"] if it["subject"] == "compat"]

    for files, total in [
        ({"src/b.ts": helper("true", "[1]")}, 1),
        ({"src/b.ts": helper("!![].toSorted", "[1]")}, 0),
        ({"src/b.ts": helper("false", "[1]")}, 1),
        ({"package.json": engines(">=20")}, 0),
        ({"scripts/run.mjs": "Object.groupBy([], String);\n"}, 1),
        ({"scripts/package.json": engines("^22")}, 0),
    ]:
        project.write(files)
        assert (told(), project.call("tcg_compat")["total"]) == ([total], total), files
    unsaved = project.refused("tcg_compat", file="src/new.ts", content="[1].values().map(String)")
    assert (unsaved["total"], told()) == (1, [])


@pytest.fixture
def checked(inline, sandbox):
    """Calls in this process, on TypeScript 7, for what does not depend on the compiler."""
    compat.put_data(sandbox.vendor)
    link_compiler(sandbox.project, "7")
    write(sandbox.project, {"tsconfig.json": WITH_DOM})
    return inline


async def test_polyfills_are_named_and_what_was_not_read_is_too(checked, sandbox):
    write(
        sandbox.project,
        {
            "package.json": engines(">=18.18"),
            "src/setup.ts": 'import "core-js/actual/array/to-sorted";\nimport "some-polyfill";\n'
            "(Object as any).groupBy ??= () => ({});\n",
            "src/a.ts": "[1].toSorted();\r\n[1].toReversed();\r\nObject.groupBy([], String);\r\n"
            "Symbol.dispose.toString();\r\ndocument.title;\r\n",
            "src/a.test.ts": 'Object.defineProperty(Array.prototype, "toReversed", {});\n'
            "[1].toReversed();\n[1].values().map(String);\n",
            "src/broken.ts": "[1].toSorted(;\n",
            "src/Tag.vue": "<script>[1].toReversed()</script>",
            "index.html": "<script>[1].toReversed()</script>",
        },
    )
    lines = (await checked.text("tcg_compat")).splitlines()
    assert [re.sub(r"^(not checked: \S+).*", r"\1", line) for line in lines[:-1]] == [
        "2 uses of 2 unsupported built-ins",
        "targets: node >=18.18 (package.json)",
        "not checked: src/Tag.vue",
        "not checked: src/broken.ts",
        "not checked: index.html",
        "no data for node 18.18: document",
        "Array.prototype.toReversed: not in node 18.18 (since 20)",
        "  src/a.ts:2 [1].toReversed();",
        "Iterator.prototype.map: not in node 18.18 (since 22), only in tests",
        "  src/a.test.ts:3 [1].values().map(String);",
        "Symbol.dispose: partial in node 18.18 (since 24; Only for `fs`)",
        "  src/a.ts:4 Symbol.dispose.toString();",
        "polyfilled by core-js/actual/array/to-sorted at src/setup.ts:1, if that runs first: "
        "Array.prototype.toSorted",
        "polyfilled at src/setup.ts:3, if that runs first: Object.groupBy",
        "polyfilled at src/a.test.ts:1, if that runs first: Array.prototype.toReversed",
        "something may be polyfilled by some-polyfill at src/setup.ts:2",
        "Syntax and Node's own modules are not checked.",
    ]
    alone = await checked.refused("tcg_compat", file="src/a.ts")
    assert (alone["total"], len(alone["polyfilled"])) == (1, 2)

    async def problems():
        (inspection,) = await CompatCheck.of(checked.runtime, checked.session).inspect(print)
        return inspection, [
            (it.file, it.code) for it in inspection.problems if it.file == "src/a.ts"
        ]

    inspection, standing = await problems()
    assert standing == [("src/a.ts", "Array.prototype.toReversed")]
    earlier = await inspection.as_if({sandbox.project / "src/a.ts": "export {}"})
    assert {it.file for it in earlier.problems} == {"src/a.test.ts"}
    write(sandbox.project, {"src/a.ts": "/* [1].toReversed();"})
    inspection, masked = await problems()
    assert (masked, len(inspection.masks)) == (standing, 2)


async def test_each_package_has_its_own_targets(checked, sandbox):
    code = "[1].toSorted();\nreportError(0);\nexport {};\n"
    write(
        sandbox.project,
        {
            "package.json": '{"workspaces": ["src/*"]}',
            "src/api/package.json": engines("^20"),
            "src/web/package.json": engines("^22"),
            "src/web/.browserslistrc": "# Phones\r\nios_saf 15.4\r\nop_mini all\r\n",
            "src/web/build.ts": 'import "node:fs";\n[1].toSorted();\n',
            **{f"src/{name}/a.ts": code for name in ("api", "web", "loose")},
        },
    )
    assert "not installed" in (await checked.refused("tcg_compat"))["targets_not_checked"][0]
    link_packages(sandbox.project, "browserslist")
    answer = await checked.refused("tcg_compat")
    assert found(answer) == [
        ("src/api/a.ts", 2, "reportError"),
        ("src/web/a.ts", 1, "Array.prototype.toSorted"),
    ]
    assert answer["findings"][0]["shortfalls"] == [
        {"runtime": "ios_saf", "version": "15.4", "level": "missing", "since": "16"}
    ]
    assert "op_mini" in answer["targets_not_checked"][0]
    assert answer["not_checked"][0].startswith("src/loose/a.ts: no `engines`")
    assert (await checked.refused("tcg_compat", file="src/loose/a.ts"))["reason"] == "no_targets"

    for targets, total in [
        ("Node18", 7),
        ("chrome >= 110, safari 16+", 0),
        ("last 1 chrome version", 0),
    ]:
        assert (await checked.call("tcg_compat", targets=targets))["total"] == total
    for targets in ("netscape 4", "node", "--eval 1"):
        assert (await checked.refused("tcg_compat", targets=targets))[
            "reason"
        ] == "invalid_argument"


async def test_the_hook_tells_of_a_new_finding_once(checked, sandbox):
    write(sandbox.project, {"package.json": engines(">=18"), "src/old.ts": "[1].toReversed();\n"})
    agent = Conversation(checked)
    assert await agent.edit("src/a.ts", "[1].toSorted();\n") == (
        "groundwire: 1 new unsupported built-in\n"
        "  src/a.ts:1 Array.prototype.toSorted is not in node 18 (since 20)"
    )
    assert await agent.edit("src/a.ts", "\n[1].toSorted();\n") is None
    assert "cleared" in await agent.edit("src/a.ts", "[1].toSorted?.();\n")
    shutil.rmtree(sandbox.vendor / "browser-compat-data")
    assert await Conversation(checked).edit("src/a.ts", "[1].toSorted();\n") is None


async def test_a_project_that_was_closed_again_is_not_forgotten(checked, sandbox):
    link_compiler(sandbox.project, "6")
    small = tsconfig({"lib": ["es5"]})
    files = {"package.json": engines(">=18"), "tsconfig.json": small}
    files["src/make.ts"] = "export const make = () => ({ toSorted() {} });\n"
    for name in "abcd":
        files[f"apps/{name}/tsconfig.json"] = small
        files[f"apps/{name}/src/a.ts"] = (
            'import { make } from "../../../src/make";\nmake().toSorted();'
        )
    write(sandbox.project, files)
    assert (await checked.ask("tcg_compat"))["files"] == 5
    write(sandbox.project, {"src/make.ts": "export const make = () => [1];\n"})
    assert "2 projects" in (await checked.ask("changes"))["not_covered"]["compat"]
    assert (await checked.refused("tcg_compat"))["total"] == 4
    write(sandbox.project, {"apps/a/src/b.ts": "[1].toSorted();\n", "apps/b/src/a.ts": ""})
    assert [file for file, _, _ in found(await checked.refused("tcg_compat"))] == [
        f"apps/{name}.ts" for name in ("a/src/a", "a/src/b", "c/src/a", "d/src/a")
    ]
