"""Errors are kept across moves and new files, but only while a fresh check would give the same."""

import json
import posixpath

import pytest
from support.typescript import tsc_errors, tsconfig

NUMBER, STRING = "export const value = 1;", 'export const value = "1";'
USER = 'import { out } from "./middle"; export const n: number = out;'


def middle(specifier):
    return f'import {{ value }} from "{specifier}"; export const out = value;'


def rechecked(project):
    return project.ask("tcg_diagnostics")["projects"][0]["rechecked"]


def told(project):
    return project.ask("tcg_diagnostics")["diagnostics"]


def told_afresh(project):
    """A changed config has every file checked again."""
    project.write({"tsconfig.json": (project.root / "tsconfig.json").read_text() + "\n"})
    return told(project)


def test_a_move_costs_the_file_and_those_that_name_it(project):
    wrong = 'import { out } from "./middle"; export const s: string = out;'
    files = {"src/value.ts": NUMBER, "src/middle.ts": middle("./value"), "src/user.ts": USER}
    project.become({**files, "src/wrong.ts": wrong})
    assert project.broken() == [("src/wrong.ts", 2322)]
    project.write({"src/value.ts": None, "src/a/b.ts": NUMBER, "src/middle.ts": middle("./a/b")})
    assert rechecked(project) == 2
    project.write({"src/a/b.ts": STRING})
    assert project.broken() == [("src/user.ts", 2322)]


AMBIENT = (
    'declare module "*.n" { export const value: 1 } declare module "*.s" { export const value: "" }'
)

# Some files, and a change that looks like a move or a respelt import, but breaks their user.
LOOKALIKES = {
    "an import of another file": (
        {"src/a.ts": NUMBER, "src/b.ts": STRING, "src/middle.ts": middle("./a")},
        {"src/middle.ts": middle("./b")},
    ),
    "an import of another pattern": (
        {"src/assets.d.ts": AMBIENT, "src/middle.ts": middle("./a.n")},
        {"src/middle.ts": middle("./a.s")},
    ),
    "a move that edits a string": (
        {"src/a.ts": 'export const value = ({ n: 1, s: "" })["n"];'}
        | {"src/middle.ts": middle("./a")},
        {"src/a.ts": None, "src/b.ts": 'export const value = ({ n: 1, s: "" })["s"];'}
        | {"src/middle.ts": middle("./b")},
    ),
    "a move that leaves its own import as it was": (
        {"src/a/via.ts": 'export * from "./v";', "src/a/v.ts": NUMBER, "src/b/v.ts": STRING}
        | {"src/middle.ts": middle("./a/via")},
        {"src/a/via.ts": None, "src/b/via.ts": 'export * from "./v";'}
        | {"src/middle.ts": middle("./b/via")},
    ),
    "an import of a twin that another project lists": (
        {"a/via.ts": 'export * from "./v";', "a/v.ts": NUMBER, "b/v.ts": STRING}
        | {"b/via.ts": 'export * from "./v";', "src/middle.ts": middle("../a/via")}
        | {"tsconfig.all.json": tsconfig(include=["a", "b"])},
        {"src/middle.ts": middle("../b/via")},
    ),
    "an import of a near twin, whose imports are all in the program": (
        {"a/via.ts": 'export { value } from "./v"; import "../src/p";', "a/v.ts": NUMBER}
        | {"b/via.ts": 'export { value } from "./v"; import "../src/q";', "b/v.ts": STRING}
        | {"src/p.ts": 'import "../a/v";', "src/q.ts": 'import "../b/v";'}
        | {"tsconfig.all.json": tsconfig(include=["a", "b"]), "src/middle.ts": middle("../a/via")},
        {"src/middle.ts": middle("../b/via")},
    ),
}


@pytest.mark.parametrize("name", LOOKALIKES)
def test_what_only_looks_like_a_move_reaches_its_users(project, name):
    files, change = LOOKALIKES[name]
    project.become({**files, "src/user.ts": USER})
    assert project.errors() == []
    project.write(change)
    assert project.broken() == [("src/user.ts", 2322)]


def test_a_move_into_a_folder_of_another_format_reaches_its_users(project):
    via = 'export {{ default as out }} from "./{}/value.js";'
    value = "export default 1;"
    project.become(
        {
            "tsconfig.json": tsconfig({"module": "nodenext"}),
            "package.json": '{"type": "module"}',
            "src/old/package.json": '{"type": "commonjs"}',
            "src/old/other.ts": "export {};",
            "src/new/value.ts": value,
            "src/middle.ts": via.format("new"),
            "src/user.ts": USER.replace("middle", "middle.js"),
        }
    )
    assert project.errors() == []
    project.write({"src/new/value.ts": None, "src/old/value.ts": value})
    project.write({"src/middle.ts": via.format("old")})
    assert project.broken() == [("src/user.ts", 2322)]


def test_a_type_that_moves_to_the_path_of_another_is_not_taken_for_it(project):
    box = "export interface Box {{ n: {} }} export declare const {}: Box;"
    a, b = box.format("number", "a"), box.format("string", "b")
    barrel = 'export {{ a }} from "./{}"; export {{ b }} from "./{}";'
    choose = 'import {{ a, b }} from "./barrel"; export function f() {{ return {}; }}'
    user = 'import { f } from "./f"; export const n: number = f().n;'
    project.become({"src/user.ts": user, "src/f.ts": choose.format("a")})
    for change in (
        {"src/v1.ts": a, "src/v2.ts": b, "src/barrel.ts": barrel.format("v1", "v2")},
        {"src/v1.ts": None, "src/v0.ts": a, "src/barrel.ts": barrel.format("v0", "v2")},
        {"src/v2.ts": None, "src/v1.ts": b, "src/barrel.ts": barrel.format("v0", "v1")},
    ):
        project.write(change)
        assert project.errors() == []
    project.write({"src/f.ts": choose.format("b")})
    assert project.broken() == [("src/user.ts", 2322)]


MERGED = "export {{}}; declare global {{ function make(): {} }}"
MAKER = {"src/user.ts": "export const n: number = make();"}
STRAY = {
    "lib/out.ts": NUMBER,
    "src/a.ts": 'import "../lib/out";',
    "src/b.ts": 'import "../lib/out"',
}

# Some files, and a change that shifts errors by the order in which the compiler meets files.
REORDERED = {
    "the project's globals": (
        {"src/x.ts": MERGED.format("string"), "src/y.ts": MERGED.format("number"), **MAKER}
        | {"src/a.ts": 'import "./x"; import "./y";'},
        {"src/a.ts": 'import "./y"; import "./x";'},
    ),
    "installed globals": (
        {"node_modules/x/index.d.ts": MERGED.format("string"), "src/a.ts": 'import "x";', **MAKER}
        | {"node_modules/y/index.d.ts": MERGED.format("number"), "src/b.ts": 'import "y"'},
        {"src/a.ts": None, "src/c.ts": 'import "x";'},
    ),
    "a file outside rootDir": (
        {"tsconfig.json": tsconfig({"rootDir": "src"}), **STRAY},
        {"src/a.ts": None, "src/z.ts": STRAY["src/a.ts"]},
    ),
    "a file that a composite project does not list": (
        {"tsconfig.json": tsconfig({"composite": True}), **STRAY},
        {"src/a.ts": "export {};"},
    ),
}


@pytest.mark.parametrize("name", REORDERED)
def test_errors_follow_the_order_of_files(project, name):
    files, change = REORDERED[name]
    project.become(files)
    before = project.errors()
    project.write(change)
    assert before != project.errors() == tsc_errors(project.root)


def test_a_package_that_is_imported_by_its_path_comes_under_rootdir(project):
    project.become(
        {
            "tsconfig.json": tsconfig({"rootDir": "src"}),
            "lib/package.json": json.dumps({"name": "lib", "exports": "./index.ts"}),
            "lib/index.ts": 'export * from "./value";',
            "lib/value.ts": NUMBER,
            "src/a.ts": 'import { value } from "lib";',
        }
    )
    (project.root / "node_modules/lib").symlink_to("../lib")
    assert project.errors() == []
    project.write({"src/a.ts": 'import { value } from "../lib/index";'})
    assert project.errors() == tsc_errors(project.root) != []


# A file with an error, and a change elsewhere that rewords, replaces or clears it.
RETOLD = {
    "an import that finds JavaScript": ('import { a } from "./other";', {"src/other.js": ""}),
    "an import that finds a script": ('import { a } from "./other";', {"src/other.ts": "1;"}),
    "a reference that finds its file": (
        '/// <reference path="./other.ts" />\nexport {};',
        {"src/other.ts": "export {};"},
    ),
    "an untyped import whose package is found to have types": (
        'import { a } from "kit/untyped";',
        {"src/other.ts": 'import "kit";'},
    ),
    "a JSX runtime that is installed without types": (
        "export const a = <div />;",
        {"node_modules/react/jsx-runtime.js": ""},
    ),
    "a name that comes close": (
        'import { colour } from "./barrel";',
        {"src/value.ts": "export const color = 1;"},
    ),
    "a module that moves": (
        'import { all } from "./barrel"; all.missing;',
        {"src/value.ts": None, "src/moved.ts": NUMBER}
        | {"src/barrel.ts": 'export * from "./moved"; export * as all from "./moved";'},
    ),
}


@pytest.mark.parametrize("name", RETOLD)
def test_an_error_follows_what_it_tells_of(project, name):
    user, change = RETOLD[name]
    barrel = 'export * from "./value"; export * as all from "./value";'
    project.become(
        {
            "tsconfig.json": tsconfig({"jsx": "react-jsx"}),
            "node_modules/kit/package.json": json.dumps({"name": "kit", "version": "1.0.0"}),
            "node_modules/kit/index.d.ts": "export {};",
            "node_modules/kit/untyped.js": "",
            "src/user.tsx": user,
            "src/value.ts": NUMBER,
            "src/barrel.ts": barrel,
        }
    )
    before = told(project)
    project.write(change)
    assert before != told(project) == told_afresh(project)


def test_a_module_that_a_reference_names_is_missed_when_it_goes(project):
    user = '/// <reference path="./other.ts" />\nexport {};'
    project.become({"src/user.ts": user, "src/other.ts": "export {};"})
    assert project.errors() == []
    project.write({"src/other.ts": None})
    assert project.errors() == tsc_errors(project.root) != []


def test_a_new_file_spares_the_imports_that_fail_as_they_did(project):
    if project.major.startswith("7"):
        pytest.skip("The native compiler does not say why an import fails.")
    project.become({"src/user.ts": 'import { a } from "absent"; import { b } from "./absent";'})
    assert project.broken() == [("src/user.ts", 2307)] * 2
    project.write({"src/apart.ts": NUMBER})
    assert rechecked(project) == 1


REEXPORT = 'export type { Box } from "../node_modules/kit/box";'
KEEPS_BOX = 'import type { Box } from "../node_modules/kit/box";'


@pytest.mark.parametrize(
    ("other", "change"),
    [
        ('import "kit";', {"src/other.ts": "export {};"}),
        ('import "kit";', {"node_modules/kit/index.d.ts": "export {};"}),
        (REEXPORT, {"src/other.ts": KEEPS_BOX}),
        (REEXPORT, {"src/other.ts": f"{KEEPS_BOX} // {REEXPORT}"}),
        (REEXPORT, {"src/other.ts": f'import "./new"; {KEEPS_BOX}', "src/new.ts": "export {};"}),
        (REEXPORT, {"src/other.ts": None, "src/else.ts": KEEPS_BOX}),
    ],
)
def test_a_declaration_file_misses_a_module_that_it_never_imported(project, other, change):
    exports = {".": "./index.d.ts", "./make": "./make.d.ts"}
    project.become(
        {
            "tsconfig.json": tsconfig({"declaration": True}),
            "node_modules/kit/package.json": json.dumps({"name": "kit", "exports": exports}),
            "node_modules/kit/index.d.ts": 'export type { Box } from "./box"; export {};',
            "node_modules/kit/box.d.ts": "export interface Box { n: number }",
            "node_modules/kit/make.d.ts": 'export declare function make(): import("./box").Box;',
            "src/other.ts": other,
            "src/user.ts": 'import { make } from "kit/make"; export const box = make();',
        }
    )
    assert project.errors() == []
    project.write(change)
    assert project.errors() == tsc_errors(project.root) != []


def test_a_declaration_file_misses_the_import_that_showed_a_link(project):
    store = "node_modules/.pnpm/{0}@1/node_modules/{0}"
    kit, dep = store.format("kit"), store.format("dep")
    project.become(
        {
            "tsconfig.json": tsconfig({"declaration": True}),
            f"{dep}/package.json": json.dumps({"name": "dep", "version": "1.0.0"}),
            f"{dep}/index.d.ts": "export interface Box { n: number }",
            f"{kit}/package.json": json.dumps({"name": "kit", "version": "1.0.0"}),
            f"{kit}/index.d.ts": 'export declare function make(): import("dep").Box;',
            "src/other.ts": 'import type {} from "dep";',
            "src/user.ts": 'import { make } from "kit"; export const box = make();',
        }
    )
    for link, target in (
        ("node_modules/kit", kit),
        ("node_modules/dep", dep),
        (f"{kit}/../dep", dep),
    ):
        (project.root / link).symlink_to(project.root / target)
    assert project.errors() == []
    project.write({"src/other.ts": "export {};"})
    assert project.errors() == tsc_errors(project.root) != []


def test_random_moves_and_edits_leave_the_errors_of_a_fresh_check(project, chance):
    size = 7
    homes = [f"src/m{at}" for at in range(size)]
    taken = [chance.randrange(-1, at) for at in range(size)]
    kinds = ["number"] * size

    def text(at):
        target = homes[taken[at]] if taken[at] >= 0 else None
        source = target and posixpath.relpath(target, posixpath.dirname(homes[at]))
        start = f'import * as it from "./{source}";' if source else "const it = { out: 1 };"
        ends = {
            "number": "export const out = it.out; out satisfies number;",
            "string": "export const out = `${it.out}`;",
            "missing": "export const out = it.out; it.missing;",
        }
        return start + ends[kinds[at]]

    written = {f"{home}.ts": text(at) for at, home in enumerate(homes)}
    project.become(written)
    seen = set()
    for step in range(16):
        told(project)
        at = chance.randrange(size)
        homes[at] = f"src/{chance.choice(['', 'a/', 'b/c/'])}m{at}-{step}"
        other = chance.randrange(size)
        if step % 2:
            kinds[other] = chance.choice(["number", "string", "missing"])
        elif step % 4:
            taken[other] = chance.randrange(-1, other)
        # An importer is now and then left behind.
        files = {f"{home}.ts": text(at) for at, home in enumerate(homes)}
        behind = f"{homes[chance.randrange(size)]}.ts"
        files[behind] = written.get(behind, files[behind])
        project.write(dict.fromkeys(written) | files)
        written = files
        followed = told(project)
        assert followed == told_afresh(project)
        seen.add(json.dumps(followed))
    assert len(seen) > 4
