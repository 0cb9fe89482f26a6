"""An edit is followed name by name: to every file that it breaks, and to no other."""

import pytest
from support.typescript import tsc_errors, tsconfig

SOURCE = """\
export const value = {0} as {1};
export type Value = {1};
export function check(it: unknown): asserts it is {1} {{}}
export const other = true;
"""
BEFORE, AFTER = SOURCE.format("1", "number"), SOURCE.format('"1"', "string")
TAKES = 'import { value, check, type Value } from "../source";\n'

# A module that passes `value` or its type on, and an expression in which its user notices.
ROUTES = {
    "a copy": (TAKES + "export const out = value;", "out"),
    "a local": (TAKES + "const a = [value]; const b = { a }; export { b as out };", "out.a[0]"),
    "a later local": (TAKES + "export const out = () => a; const a = value;", "out()"),
    "a pattern": (TAKES + "export const { a: [out] } = { a: [value] };", "out"),
    "a result": (TAKES + "export function out() { return value; }", "out()"),
    "a declared result": (TAKES + "export function out(): Value { return value; }", "out()"),
    "a default": (TAKES + "export const out = (a = value): typeof a => a;", "out()"),
    "a constructor": (
        TAKES + "export class out { n; constructor() { this.n = value; } }",
        "new out().n",
    ),
    "a base": (TAKES + "class A { n = value; } export class out extends A {}", "new out().n"),
    "a merged namespace": (
        TAKES + "export function out() {} export namespace out { export const n = value; }",
        "out.n",
    ),
    "an assigned member": (TAKES + "export function out() {} out.n = value;", "out.n"),
    "an assertion": (TAKES + "let a = 0 as unknown; check(a); export const out = a;", "out"),
    "one after a comma": (
        TAKES + "let a = 0 as unknown; const b = (check(a), 0); export const out = a;",
        "out",
    ),
    "one called at once": (
        TAKES + "let a = 0 as unknown; const b = ((): void => { check(a); })();"
        "export const out = a;",
        "out",
    ),
    "an assignment": (
        TAKES + "let a = 0 as number | string; const b = (a = value); export const out = a;",
        "out",
    ),
    "a growing array": (
        TAKES + "const a = []; const b = a.push(value); export const out = a;",
        "out[0]",
    ),
    "a hoisted variable": (TAKES + "{ var a = value; } export { a as out };", "out"),
    "an escape": (TAKES + "export const out = v\\u0061lue;", "out"),
    "a re-export": ('export { value as out } from "../source";', "out"),
    "a star": ('export * as out from "../source";', "out.value"),
    "a namespace": ('import * as all from "../source"; export const out = all.value;', "out"),
    "a type's import": ('export declare const out: import("../source").Value;', "out"),
    "a barrel": ('export { value as out } from "../barrel";', "out"),
    "a default export": ('import out from "../default"; export { out };', "out"),
    "a declaration file": ('export { out } from "../declared";', "out"),
    "JavaScript": ('export { out } from "../script";', "out"),
    "a cycle": (
        TAKES + 'import { back } from "../cycle"; export const first = value;'
        "export const out = () => back();",
        "out()",
    ),
}
BETWEEN = {
    "src/barrel.ts": 'export * from "./source";',
    "src/default.ts": 'import { value } from "./source"; export default value;',
    "src/declared.d.ts": 'import { Value } from "./source"; declare const out: Value;',
    "src/script.js": 'import { value } from "./source"; export const out = value;',
    "src/cycle.ts": 'import { first } from "./a cycle/route"; export const back = () => first;',
}


def rechecked(project):
    return project.ask("tcg_diagnostics")["projects"][0]["rechecked"]


def test_an_edit_reaches_its_users_by_every_route(project):
    files = {"tsconfig.json": tsconfig({"allowJs": True}), "src/source.ts": BEFORE, **BETWEEN}
    for name, (route, use) in ROUTES.items():
        files[f"src/{name}/route.ts"] = route
        files[f"src/{name}/user.ts"] = f'import {{ out }} from "./route";\n{use} satisfies number;'
    project.become(files)
    assert project.errors() == []
    broken = sorted(f"src/{name}/user.ts" for name in ROUTES)
    tried = project.broken(file="src/source.ts", content=AFTER)
    assert [file for file, _ in tried] == broken
    project.write({"src/source.ts": AFTER})
    assert project.errors() == tsc_errors(project.root)


GLOBAL_ROUTES = {
    "a global": ("declare global { const out: Value; }", "export const n: number = out;"),
    "an augmentation": (
        'declare module "../box" { interface Box { n: Value } }',
        'import type { Box } from "../box"; export const n = (box: Box): number => box.n;',
    ),
}


@pytest.mark.parametrize("name", GLOBAL_ROUTES)
def test_an_edit_reaches_users_that_import_none_of_it(project, name):
    route, user = GLOBAL_ROUTES[name]
    others = {"src/box.ts": "export interface Box {}", "src/a/route.ts": TAKES + route}
    project.become({"src/source.ts": BEFORE, "src/a/user.ts": user, **others})
    assert project.errors() == []
    project.write({"src/source.ts": AFTER})
    assert project.broken() == [("src/a/user.ts", 2322)]


# A module before and after an edit that leaves the declaration of `out` as it is.
RESHAPED = {
    "another import": (
        'import { n as a } from "./two"; export const out = a;',
        'import { s as a } from "./two"; export const out = a;',
    ),
    "overloads in another order": (
        "export declare function f(): number; export declare function f(): string;"
        "export const out = f();",
        "export declare function f(): string; export declare function f(): number;"
        "export const out = f();",
    ),
    "a name that hides a global": (
        "export const out = NaN;",
        'const NaN = ""; export const out = NaN;',
    ),
    "a narrowing that goes": (
        'let a = 0 as number | string; if (typeof a === "string") throw 0; export const out = a;',
        "let a = 0 as number | string; export const out = a;",
    ),
    "a function that comes to assign": (
        "let a: number | undefined = 1; const f = () => a; export const out = f();\n"
        "export function reset(): void {}",
        "let a: number | undefined = 1; const f = () => a; export const out = f();\n"
        "export function reset(): void { a = undefined; }",
    ),
    "an increment": (
        'let a: 0 | 1 = 0; export const out = ([1, "1"] as const)[a];',
        'let a: 0 | 1 = 0; const b = a++; export const out = ([1, "1"] as const)[a];',
    ),
    "a function that is called at once": (
        "let a: number | undefined; ((): void => { a = 1; })(); export const out = a;",
        "let a: number | undefined; ((): void => {})(); export const out = a;",
    ),
    "a type of the same name": (
        'import { a, b } from "./two"; function f() { return a; } export const out = f().n;',
        'import { a, b } from "./two"; function f() { return b; } export const out = f().n;',
    ),
    "a star that goes": ('export * from "./two";', "export const n = 1;"),
}


@pytest.mark.parametrize("name", RESHAPED)
def test_an_edit_around_a_declaration_reaches_its_users(project, name):
    before, after = RESHAPED[name]
    state = "interface State {{ n: {} }} export declare const {}: State;"
    two = 'export const n = 1, s = "1", out = 1; export { b } from "./b";'
    others = {
        "src/two.ts": two + state.format("number", "a"),
        "src/b.ts": state.format("string", "b"),
    }
    user = 'import { out } from "./module"; export const n: number = out;'
    project.become({**others, "src/module.ts": before, "src/user.ts": user})
    assert project.errors() == []
    project.write({"src/module.ts": after})
    assert [file for file, _ in project.broken()] == ["src/user.ts"]


@pytest.mark.parametrize("export", ["export type { Box };", "export default Box;"])
def test_a_type_that_can_no_longer_be_named_breaks_a_declaration_file(project, export):
    module = "interface Box { n: number }\nexport const box: Box = { n: 1 };\n"
    project.become(
        {
            "tsconfig.json": tsconfig({"declaration": True}),
            "src/module.ts": module + export,
            "src/user.ts": 'import { box } from "./module"; export const copy = box;',
        }
    )
    assert project.errors() == []
    project.write({"src/module.ts": module})
    assert project.broken() == [("src/user.ts", 4023)]


# Some files, and an edit to the first that breaks the last.
FAR_REACHING = {
    "a declaration file's first list": (
        {
            "src/m.d.ts": "export declare const a: 1; declare const out: 1;",
            "src/user.ts": 'import { out } from "./m";',
        },
        ("out: 1;", "out: 1; export default a;"),
    ),
    "a default export in an augmentation": (
        {
            "src/m.ts": "export default interface Item { n: number } export interface Box {}",
            "src/more.ts": 'export {}; declare module "./m" { interface Box { item: Item } }',
            "src/user.ts": 'import type { Box } from "./m"; (box: Box): number => box.item.n;',
        },
        ("number", "string"),
    ),
    "a result that turns circular": (
        {
            "src/m.ts": 'import { g } from "./user"; export const f = () => JSON.parse("");',
            "src/user.ts": 'import { f } from "./m"; export function g() { return f(); }',
        },
        ('JSON.parse("")', "g()"),
    ),
}


@pytest.mark.parametrize("name", FAR_REACHING)
def test_an_edit_reaches_a_file_that_names_nothing_edited(project, name):
    files, edit = FAR_REACHING[name]
    project.become(files)
    assert project.errors() == []
    edited = next(iter(files))
    project.write({edited: files[edited].replace(*edit)})
    assert project.broken()[-1][0] == "src/user.ts"


def test_a_file_that_was_empty_when_it_was_imported_is_followed(project):
    user = 'import { value } from "./source"; export const n: number = value;'
    project.become({"src/source.ts": "", "src/user.ts": user})
    assert project.broken() == [("src/user.ts", 2306)]
    project.write({"src/source.ts": BEFORE})
    assert project.errors() == []
    project.write({"src/source.ts": AFTER})
    assert project.broken() == [("src/user.ts", 2322)]


def test_an_edit_spares_the_files_that_cannot_notice_it(project):
    spared = {
        "src/other.ts": 'import { other } from "./barrel"; export const copy = other;',
        "src/above.ts": 'import { size } from "./sealed"; export const n = size();',
        "src/global.ts": 'import { size } from "./sealed"; declare global { var s: typeof size }',
    }
    reached = {
        "src/source.ts": BEFORE,
        "src/barrel.ts": 'export * from "./source";',
        "src/sealed.ts": 'import { value } from "./barrel";'
        "export function size(): number { return String(value).length; }",
    }
    project.become({**spared, **reached})
    assert project.errors() == []
    project.write({"src/source.ts": AFTER})
    assert rechecked(project) == len(reached)


SHAPES = (
    "export const {name} = {used};",
    "export const {name}: {kind} = {used};",
    "export const {name} = (() => {used})();",
    "const {name}_ = [{used}]; export const {name} = {name}_[0];",
    "function {name}_() {{ return {used}; }} export const {name} = {name}_();",
    "function {name}_(): {kind} {{ return {used}; }} export const {name} = {name}_();",
    "const {name}_ = {used}; export {{ {name}_ as {name} }};",
    "export declare const {name}: typeof {used};",
    "export const {name} = 0 as unknown as {kind};",
    "",
)


def test_random_edits_to_a_web_of_modules_leave_the_errors_of_a_fresh_check(project, chance):
    size, names = 8, "abc"

    def statement(module, name):
        """It uses a name of an earlier module, through a list, a namespace or a barrel."""
        other, taken = chance.randrange(-1, module), f"{name}{module}"
        used = f"{chance.choice(names)}{other}" if other >= 0 else "NaN"
        imported, used = chance.choice(
            [
                (f'import {{ {used} as {taken}In }} from "./m{other}";', f"{taken}In"),
                (f'import * as {taken}In from "./m{other}";', f"{taken}In.{used}"),
                (f'import {{ {used} as {taken}In }} from "./barrel";', f"{taken}In"),
            ]
            if other >= 0
            else [("", used)]
        )
        kind = chance.choice(["number", "string"])
        return imported + chance.choice(SHAPES).format(name=taken, used=used, kind=kind)

    def files():
        return {
            f"src/m{at}.ts": "\n".join([*it.values(), "export {};"]) for at, it in enumerate(web)
        }

    web = [{name: statement(module, name) for name in names} for module in range(size)]
    barrel = "".join(f'export * from "./m{module}";' for module in range(size))
    users = {
        f"src/{name}{at}.ts": f'import {{ {name}{at} as it }} from "./m{at}"; it satisfies number;'
        for at in range(size)
        for name in names
    }
    project.become({**files(), **users, "src/barrel.ts": barrel})
    seen = set()
    for edit in range(20):
        project.errors()
        module, name = chance.randrange(size), chance.choice(names)
        web[module][name] = statement(module, name)
        project.write({f"src/m{module}.ts": files()[f"src/m{module}.ts"]})
        followed = project.errors()
        # A changed config has every file checked again.
        project.write({"tsconfig.json": tsconfig() + "\n" * (edit + 1)})
        assert followed == project.errors()
        seen.add(tuple(followed))
    assert len(seen) > 5
