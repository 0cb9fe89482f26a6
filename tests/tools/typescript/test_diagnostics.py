import json

import pytest
from support.typescript import OPTIONS, codes, tsc_errors, tsconfig

WRONG = 'export const count: number = "one";\n'
MONEY = "export function cents(amount: number) {\n  return amount * 100;\n}\n"
SHOP = {
    "src/money.ts": MONEY,
    "src/barrel.ts": 'export * from "./money";\n',
    "src/main.ts": 'import { cents } from "./barrel";\nexport const price: number = cents(2);\n',
    "src/apart.ts": "export const apart = 1;\n",
}


def rechecked(answer):
    return sum(each["rechecked"] for each in answer["projects"])


@pytest.mark.parametrize(
    ("change", "count"),
    [
        ({"src/money.ts": MONEY.replace("100", "100 + 0")}, 1),
        ({"src/money.ts": MONEY.replace("amount * 100", "String(amount)")}, 3),
        ({"src/new/file.ts": "export {};\n"}, 1),
        ({"src/apart.ts": None}, 0),
    ],
    ids=["a body", "an inferred type", "a new file", "a deleted file"],
)
def test_only_what_a_change_can_affect_is_checked_again(project, change, count):
    project.become(SHOP)
    project.ask("tcg_diagnostics")
    project.write(change)
    assert rechecked(project.ask("tcg_diagnostics")) == count


# A module in which `1` becomes `"1"` inside a body, and an expression of its user that notices.
LEAKS = {
    "an arrow's result": ("export const f = () => { return VALUE; };", "f()"),
    "a getter": ("export class f { get n() { return VALUE; } }", "new f().n"),
    "a private method": ("export class f { private n() { return VALUE; } }", "new f()['n']()"),
    "an internal member": ("/** @internal */ export function f() { return VALUE; }", "f()"),
    "a bare property": ("export class f { n; constructor() { this.n = VALUE; } }", "new f().n"),
    "a static block": ("export class f { static n; static { this.n = VALUE; } }", "f.n"),
    "a local class": ("export function f() { class C { n = VALUE; } return new C(); }", "f().n"),
    "a local type": (
        "export function f() { interface I { n: VALUE } return null! as I; }",
        "f().n",
    ),
    "a callback": ("export const f = [0].map(() => { return VALUE; });", "f[0]"),
    "a generator": ("export function* f() { yield VALUE; }", "[...f()][0]"),
    "a namespace": ("export namespace f { export function n() { return VALUE; } }", "f.n()"),
    "a global": (
        "export const f = 0; function g() { return VALUE; }\n"
        "declare global { const elsewhere: typeof g; }",
        "elsewhere()",
    ),
}


@pytest.mark.parametrize("name", LEAKS)
def test_a_body_that_shows_through_is_not_taken_for_private(project, name):
    module, use = LEAKS[name]
    imports = "" if name == "a global" else 'import { f } from "./leak";\n'
    project.become(
        {
            "tsconfig.json": tsconfig({"stripInternal": True}),
            "src/leak.ts": module.replace("VALUE", "1"),
            "src/user.ts": f"{imports}export const n: number = {use};\n",
        }
    )
    assert project.broken() == []
    project.write({"src/leak.ts": module.replace("VALUE", '"1"')})
    assert project.broken() == [("src/user.ts", 2322)]


def test_errors_are_marked_new_since_a_clock_and_moving_one_does_not_renew_it(project):
    project.become({"src/a.ts": WRONG, "src/b.ts": WRONG})
    clock = project.ask("tcg_diagnostics")["clock"]
    project.write({"src/a.ts": WRONG.replace("count", "added") + WRONG, "src/b.ts": "export {};"})
    answer = project.ask("tcg_diagnostics", since=clock)
    assert [(d["line"], d.get("new")) for d in answer["diagnostics"]] == [(1, True), (2, None)]
    assert (answer["new_total"], answer["cleared_total"]) == (1, 1)
    assert project.ask("tcg_diagnostics", since=answer["clock"])["new_total"] == 0
    assert project.ask("tcg_diagnostics", since=clock)["new_total"] == 1


def test_an_unknown_clock_is_never_told_that_nothing_is_new(project):
    project.become({"src/a.ts": WRONG})
    answer = project.ask("tcg_diagnostics", since="0000:1")
    assert (answer["fresh_instance"], answer["new_total"]) == (True, 1)


def test_content_says_what_an_edit_would_break_elsewhere(project):
    project.become({**SHOP, "src/apart.ts": WRONG})
    clock = project.ask("tcg_diagnostics")["clock"]
    content = MONEY.replace("amount: number", "amount: number, rate: number")
    answer = project.ask("tcg_diagnostics", file="src/money.ts", content=content)
    assert [(d["file"], d["code"], d.get("new")) for d in answer["diagnostics"]] == [
        ("src/main.ts", 2554, True),
        ("src/apart.ts", 2322, None),
    ]
    assert project.broken() == [("src/apart.ts", 2322)]
    assert project.ask("changes", since=clock)["events"] == []


def test_content_may_be_of_the_tsconfig(project):
    project.become({"src/a.ts": "export const first: number = [1][0];\n"})
    stricter = tsconfig({"noUncheckedIndexedAccess": True})
    assert project.broken(file="tsconfig.json", content=stricter) == [("src/a.ts", 2322)]
    assert project.broken() == []
    project.write({"tsconfig.json": tsconfig(extends="./rules.json"), "rules.json": "{}"})
    assert project.broken(file="rules.json", content=stricter) == [("src/a.ts", 2322)]


def test_a_file_alone_narrows_the_list(project):
    project.become({"src/a.ts": WRONG, "src/b.ts": WRONG})
    assert project.broken(file="src/b.ts") == [("src/b.ts", 2322)]


def test_a_syntax_error_hides_type_errors_as_in_tsc_and_clears_none(project):
    project.become({"src/a.ts": WRONG})
    clock = project.ask("tcg_diagnostics")["clock"]
    project.write({"src/b.ts": "export const n = ;\n"})
    answer = project.ask("tcg_diagnostics", since=clock)
    assert (codes(answer), answer["cleared_total"]) == ([1109], 0)
    assert "syntax errors" in answer["not_checked"][0]
    project.write({"src/b.ts": None})
    assert project.ask("tcg_diagnostics", since=clock)["new_total"] == 0


def test_errors_reach_the_feed_as_they_appear_and_clear(project):
    project.become(SHOP)
    project.ask("tcg_validate", file="src/main.ts")
    clock = project.ask("changes")["clock"]
    for text, side in [(MONEY.replace("amount * 100", "''"), "appeared"), (MONEY, "cleared")]:
        waiting = project.host.send(
            "tools/call", name="changes", arguments={"since": clock, "wait_ms": 60_000}
        )
        (project.root / "next").write_text(text)
        (project.root / "next").replace(project.root / "src/money.ts")
        answer = project.host.response(waiting)["result"]["structuredContent"]
        (event,) = answer["events"]
        assert (event["subject"], event["kind"]) == ("typescript", "type_errors_changed")
        assert [(e["file"], e["code"]) for e in event["details"][side]] == [("src/main.ts", 2322)]
        assert "typescript" not in answer["not_covered"]
        clock = answer["clock"]


def test_many_errors_come_in_pages(project):
    project.become({"src/a.ts": "".join(WRONG.replace("count", f"n{n}") for n in range(600))})
    first = project.ask("tcg_diagnostics")
    assert len(first["diagnostics"]) < first["total"] == 600
    assert [line for _, line, _, _ in project.errors()] == list(range(1, 601))
    project.write({"src/b.ts": WRONG})
    assert project.refused("tcg_diagnostics", cursor=first["next_cursor"])["reason"] == (
        "cursor_expired"
    )


def member(name, *references):
    options = {"composite": True, "outDir": "dist", "rootDir": "src"}
    config = tsconfig(options, references=[{"path": f"../{other}"} for other in references])
    return {f"packages/{name}/tsconfig.json": config}


MONOREPO = {
    **member("core"),
    **member("app", "core"),
    "packages/core/src/index.ts": MONEY,
    "packages/app/src/main.ts": SHOP["src/main.ts"].replace("./barrel", "../../core/src"),
}
SOLUTION = json.dumps({"files": [], "references": [{"path": "packages/app"}]})


@pytest.mark.parametrize("root", [SOLUTION, None], ids=["files: []", "no root tsconfig"])
def test_references_are_followed_without_a_build(project, root):
    project.become({**MONOREPO, "tsconfig.json": root})
    uses = project.ask("tcg_references", file="packages/core/src/index.ts", symbol="cents")
    assert [(use["file"], use["line"]) for use in uses["references"]] == [
        ("packages/app/src/main.ts", 1),
        ("packages/app/src/main.ts", 2),
    ]
    assert uses["complete"]
    assert project.broken() == []

    project.write({"packages/core/src/index.ts": MONEY.replace("amount * 100", "''") + WRONG})
    app, core = "packages/app/src/main.ts", "packages/core/src/index.ts"
    assert project.broken() == [(app, 2322), (core, 2322)]
    assert project.refused("tcg_validate", file=core)["config"] == "packages/core/tsconfig.json"
    assert codes(project.refused("tcg_validate", file=app)) == [2322]


def test_a_workspace_package_is_read_from_its_sources_through_its_link(project):
    manifest = '{"name": "core", "types": "dist/index.d.ts"}'
    main = SHOP["src/main.ts"].replace("./barrel", "core")
    files = {"packages/core/package.json": manifest, "packages/app/src/main.ts": main}
    project.become({**MONOREPO, **files, "tsconfig.json": SOLUTION})
    (project.root / "node_modules/core").symlink_to("../packages/core")
    assert project.broken() == []
    content = MONEY.replace("amount * 100", "''")
    assert project.broken(file="packages/core/src/index.ts", content=content) == [
        ("packages/app/src/main.ts", 2322)
    ]


def test_configs_outside_the_check_are_named_and_can_be_asked_for(project):
    tests = json.dumps({"compilerOptions": OPTIONS, "include": ["test"]})
    files = {"tsconfig.test.json": tests, "test/a.ts": WRONG, "site/src/a.ts": WRONG}
    configs = ("tsconfig.build.json", "site/tsconfig.json", "site/e2e/tsconfig.json")
    user = {"site/e2e/src/a.ts": 'export { apart } from "../../../src/apart";\n'}
    project.become({**SHOP, **files, **user, **dict.fromkeys(configs, tsconfig())})
    answer = project.ask("tcg_diagnostics")
    assert answer["diagnostics"] == []
    assert answer["not_checked"][0].startswith("tsconfig.test.json, site/tsconfig.json, site/e2e/")
    assert project.broken(project="site") == [("site/src/a.ts", 2322)]
    assert project.broken(file="test/a.ts") == [("test/a.ts", 2322)]
    assert project.broken(file="site/tsconfig.json", content=tsconfig({"strict": False})) == [
        ("site/src/a.ts", 2322)
    ]
    assert project.refused("tcg_diagnostics", project="src")["reason"] == "no_tsconfig"
    elsewhere = project.refused("tcg_diagnostics", project="site", file="src/main.ts")
    assert elsewhere["reason"] == "not_checked"
    uses = project.ask("tcg_references", file="src/apart.ts", symbol="apart")["references"]
    assert {use["file"] for use in uses} == set(user)


@pytest.mark.parametrize(
    ("options", "suffix", "cause"),
    [({"noCheck": True}, "ts", "noCheck"), ({"allowJs": True}, "js", "checkJs")],
)
def test_sources_whose_types_are_skipped_are_counted(project, options, suffix, cause):
    files = {f"src/{name}.{suffix}": "(1).nope;\n" for name in "abc"}
    project.become({"tsconfig.json": tsconfig(options), **files, "src/d.d.ts": ""})
    (gap,) = project.ask("tcg_diagnostics")["not_checked"]
    assert all(part in gap for part in (f"src/a.{suffix}", cause, "2 other files"))


def test_output_is_no_concern_of_the_check(project):
    options = {"allowJs": True, "allowImportingTsExtensions": True, "traceResolution": True}
    files = {"src/a.ts": f'import "./b.ts";\n{WRONG}', "src/b.ts": "", "src/c.js": ""}
    project.become({"tsconfig.json": tsconfig(options), **files})
    assert project.errors() == tsc_errors(project.root) == [("src/a.ts", 2, 13, 2322)]


def test_spelling_suggestions_are_rationed_as_tsc_rations_them(project):
    def typos(count):
        return "export const colour = 1;\n" + "color;\n" * count

    project.become({"src/a.ts": typos(8), "src/b.ts": "export {};\n"})
    project.errors()
    for change in ({"src/b.ts": typos(4)}, {"src/a.ts": typos(1)}):
        project.write(change)
        assert project.errors() == tsc_errors(project.root)


def test_a_global_type_that_an_edit_comes_to_need_is_reported(project):
    body = "export function f(): void { BODY x = null as any; }\n"
    project.become({"src/a.ts": body.replace("BODY", "const"), "src/b.ts": WRONG})
    assert project.broken() == [("src/b.ts", 2322)]
    project.write({"src/a.ts": body.replace("BODY", "using")})
    assert codes(project.refused("tcg_validate", file="src/a.ts")) == [2318]
    assert project.broken() == [("", 2318), ("src/b.ts", 2322)]
    project.write({"src/a.ts": body.replace("BODY", "const")})
    assert project.broken() == [("src/b.ts", 2322)]


def test_a_broken_config_outside_the_check_does_not_stop_it(project):
    broken = {"tsconfig.old.json": '{"extends": "./gone", "include": [1,,', "a/tsconfig.json": "["}
    project.become({**SHOP, **broken})
    assert project.broken() == []
    assert project.ask("tcg_references", file="src/money.ts", symbol="cents")["total"] == 2
