"""The tests run as the project's own command runs them, and none is passed over in silence."""

import os
import shlex

import pytest
from support.discipline import CART, CELLS, TESTS_BASELINE, node_tests, registry
from support.host import GROUNDWIRE

POLICY = "discipline/tests.toml"
PASSES = node_tests("test('passes', () => {});")
FAILS = node_tests("test('fails', () => {\n  throw new Error('3 is not 4');\n});")


def scripted(test, **scripts):
    manifest = {"type": "module", "scripts": {"test": test, **scripts}}
    return {"package.json": manifest, TESTS_BASELINE: registry()}


def failing(answer):
    return [failure["test"] for failure in answer["newly_failing"]]


def unrun(answer):
    return [file for each in answer["unrun_files"] for file in each["files"]]


async def test_the_script_runs_with_its_preparation_settings_and_other_scripts(project):
    checks = "if (process.env.MODE + globalThis.ready + built !== 'a b11') throw 1;"
    project.write(
        scripted(
            "MODE='a b' npm run -s unit -- 'checks/*.js' && echo > after",
            pretest="echo 'export const built = 1;' > built.js",
            unit="node --import ./setup.js --test --test-reporter dot",
        )
        | {
            "setup.js": "globalThis.ready = 1;",
            "checks/a.js": node_tests(
                f"import {{ built }} from '../built.js'; test('set up', () => {{ {checks} }});"
            ),
            "checks/b.js": FAILS,
            TESTS_BASELINE: registry({"test": "fails", "status": "failing-known"}),
        }
    )
    assert (await project.ask("test_gate"))["counts"] == {"passed": 1, "failed": 1, "skipped": 0}
    assert (project.root / "after").exists()


@pytest.mark.parametrize("script", ["node --test || true", "node --test | cat", "node --test; :"])
async def test_a_script_that_swallows_the_status_hides_no_failure(project, script):
    project.write(scripted(script) | {"test/a.js": FAILS})
    assert "test/a.js:3 fails\n  3 is not 4\n" in await project.inline.text("test_gate")


async def test_another_command_of_the_script_fails_even_after_a_known_failure(project):
    known = registry({"test": "fails", "status": "failing-known"})
    project.write(scripted("node --test && echo lint broke && exit 3") | {"test/a.js": FAILS})
    project.write({TESTS_BASELINE: known})
    assert (await project.refused("test_gate"))["reason"] == "run_failed"
    assert "\n  lint broke\n" in await project.inline.text("test_gate")


async def test_files_that_did_not_run_are_red_until_they_are_excluded(project):
    playwright = 'import { test } from "@playwright/test";\ntest("a", () => {});'
    project.write(
        scripted("node --test test/a.js")
        | {
            "test/a.js": PASSES,
            "test/b.js": PASSES,
            "test/helper.js": node_tests("export function shared() {\n  test('s', () => {});\n}"),
            "tools/build/check.mjs": PASSES,
            "e2e/buy.spec.ts": playwright,
            "src/a.test.ts": 'import { test } from "vitest";',
            "old/a.test.js": FAILS,
            ".gitignore": "old/",
        }
    )
    answer = await project.refused("test_gate")
    assert answer["reason"] == "tests_not_run"
    assert POLICY in answer["message"]
    assert unrun(answer) == [
        "e2e/buy.spec.ts",
        "src/a.test.ts",
        "test/b.js",
        "tools/build/check.mjs",
    ]
    causes = [each["cause"] for each in answer["unrun_files"]]
    for cause, words in zip(causes, ("playwright", "Vitest", "widen"), strict=True):
        assert words in cause

    project.write(
        {
            "src/a.test.ts": None,
            POLICY: """
                command = "node --test test/a.js test/b.js tools/build/check.mjs"
                excluded = [{ files = "e2e/**", reason = "needs a browser" }]
            """,
        }
    )
    answer = await project.ask("test_gate")
    assert answer["counts"]["passed"] == 3
    assert answer["notices"] == ["Excluded: 1 test file in e2e/** (needs a browser)."]


async def test_a_test_file_runs_as_part_of_one_that_imports_it_in_the_users_environment(project):
    colours = "test('colours', () => { if (process.env.NO_COLOR) throw 1; });"
    project.sandbox.env.pop("NO_COLOR", None)
    project.write(
        scripted("node --test all.test.js")
        | {
            "all.test.js": "import { cases } from './a/case.test.js';\n// import './b.test.js';",
            "a/case.test.js": node_tests(f"import './c.test.js';\nexport let cases; {colours}"),
            "a/c.test.js": "",
            "b.test.js": PASSES,
        }
    )
    answer = await project.refused("test_gate")
    assert (failing(answer), unrun(answer)) == ([], ["b.test.js"])


async def test_a_compiled_test_stands_for_its_own_source_alone(project):
    project.write(
        scripted("node --test 'out/**/*.js'")
        | {
            "tsconfig.json": {"compilerOptions": {"outDir": "out"}},
            **dict.fromkeys(["src/a/x.test.ts", "src/b/x.test.ts", "out/b/x.test.js"], PASSES),
        }
    )
    assert unrun(await project.refused("test_gate")) == ["src/a/x.test.ts"]


async def test_each_member_of_a_workspace_runs_its_own_script(project):
    member = {"type": "module", "scripts": {"test": "node --test"}}
    project.write(
        {
            "package.json": {"workspaces": ["p/*"], "scripts": {"test": "npm test --workspaces"}},
            "p/a b/package.json": member,
            "p/a b/test/a.js": PASSES,
            "p/c/package.json": member,
            "p/c/test/c.js": FAILS,
            TESTS_BASELINE: registry(),
        }
    )
    answer = await project.refused("test_gate")
    assert (answer["reason"], answer["counts"]["passed"]) == ("newly_failing", 1)
    assert answer["newly_failing"][0]["file"] == "p/c/test/c.js"
    assert "unrun_files" not in answer


async def test_a_command_that_hides_its_tests_counts_only_once_the_policy_names_it(project):
    project.write(scripted("sh check") | {"check": "exit 0", "test/a.js": "it('a', () => {});"})
    assert POLICY in (await project.refused("test_gate"))["message"]
    project.write({POLICY: b'\xef\xbb\xbfcommand = "sh check"\r\n'})
    assert "only its exit status" in (await project.ask("test_gate"))["notices"][0]
    project.write({"check": "exit 1"})
    assert (await project.refused("test_gate"))["reason"] == "run_failed"


async def test_a_script_that_calls_the_gates_does_not_loop(project):
    project.write(scripted("npm run gates", gates="groundwire ts floor") | {"test/a.js": FAILS})
    assert failing(await project.refused("test_gate")) == ["fails"]
    project.write({POLICY: 'command = "sh all"', "all": f"{shlex.quote(GROUNDWIRE)} ts test-gate"})
    assert "calls the gate that runs it" in await project.inline.text("test_gate")


@pytest.mark.parametrize(
    "policy", ['comand = "x"', 'command = " "', 'excluded = [{files = "[", reason = "r"}]']
)
async def test_a_bad_policy_is_named(project, policy):
    project.write(scripted("node --test") | {POLICY: policy})
    assert POLICY in (await project.refused("test_gate"))["message"]


@pytest.mark.parametrize(
    ("body", "is_green"),
    [
        ("", False),
        ("describe('s', () => { test.skip('a', () => {}); test.todo('b'); });", False),
        ("import assert from 'node:assert'; assert(1);", True),
    ],
)
async def test_a_run_is_green_only_if_a_test_ran(project, body, is_green):
    project.write(scripted('echo "Error: no test specified" && exit 1'))
    project.write({"conform.toml": CELLS, "src/cells/a/a.test.mjs": node_tests(body)})
    assert (await project.call("test_gate")).get("reason") == (None if is_green else "no_tests")
    assert (await project.call("fast_loop"))["ok"] == is_green


async def test_the_floor_is_red_at_its_tests_where_one_did_not_run(project):
    disabled = '[{step = "prettier", reason = "-"}, {step = "tsc", reason = "-"}]'
    project.write(scripted("node --test test/a.js") | {"test/a.js": PASSES, "test/b.js": FAILS})
    project.write({"conform.toml": f"[typescript]\nfloor_disable = {disabled}"})
    assert (await project.refused("floor"))["failed"] == ["tests"]


async def test_javascript_tests_need_no_new_node(project):
    project.sandbox.env["PATH"] = os.environ["PATH"]
    project.write({"lib/[a].test.mjs": FAILS, TESTS_BASELINE: registry()})
    assert failing(await project.refused("test_gate")) == ["fails"]


async def test_a_cell_runs_with_the_settings_of_the_script_but_not_its_files(project):
    needy = node_tests("test('set up', () => { globalThis.ready.at(0); });")
    project.write(
        scripted("echo > built && node --import ./setup.js --test test/other.js")
        | {
            "conform.toml": CELLS,
            "setup.js": "globalThis.ready = [];",
            "test/other.js": FAILS,
            "src/cells/a/a.test.ts": needy,
            "src/cells/b/b.test.ts": PASSES,
            "src/cells/b/b.test.mjs": FAILS,
            "src/cells/c/c.test.ts": PASSES,
            "src/cells/c/view.test.tsx": PASSES,
        }
    )
    answer = await project.refused("fast_loop")
    a, b, c = answer["cells"]
    assert (a["ok"], b["failures"][0]["file"]) == (True, "src/cells/b/b.test.mjs")
    assert c["failures"][0]["file"] == "src/cells/c/view.test.tsx"
    assert "echo > built" in answer["notices"][0]
    assert not (project.root / "built").exists()


async def test_jest(project):
    project.install("jest")
    script = "NODE_OPTIONS=--no-warnings jest --watchAll --bail 1 -i src"
    project.write(
        {
            "package.json": {"scripts": {"test": script}},
            "conform.toml": CELLS,
            "src/cells/a/a.test.ts": "test('passes', () => {});\ntest.todo('later');",
            "src/cells/b/__tests__/b.js": "describe('s', () => {\n it('rounds', () => {\n"
            "  expect(1).toBe(2);\n });\n});",
            "src/broken.test.js": "require('./absent');",
            "src/late.test.js": "test('known', () => { throw 1; }); afterAll(() => { throw 2; });",
            "other/c.test.js": "test('elsewhere', () => {});",
            TESTS_BASELINE: registry({"test": "known", "status": "failing-known"}),
        }
    )
    text = await project.inline.text("test_gate")
    for part in (
        "3 tests failed",
        "src/cells/b/__tests__/b.js:3 s > rounds\n",
        "  Expected: 2\n",
        "src/broken.test.js:1 failed as a whole\n  Cannot find module './absent'",
        "\nsrc/late.test.js",
        "did not run:\n  other/c.test.js\n",
    ):
        assert part in text
    (cell,) = (await project.ask("fast_loop", cell="a"))["cells"]
    assert cell["counts"] == {"passed": 1, "failed": 0, "skipped": 1}


async def test_jest_with_no_script_leaves_node_its_own_and_gets_new_cells(project):
    project.install("jest")
    project.write(
        {
            "package.json": {"devDependencies": {"jest": "*"}},
            "conform.toml": '[typescript]\ncells_dir = "src/cells"',
            "src/a.test.ts": "test('global', () => expect(1).toBe(1));",
            "src/b.test.mjs": PASSES,
            TESTS_BASELINE: registry(),
        }
    )
    assert (await project.ask("test_gate"))["counts"]["passed"] == 2
    project.write({"src/b.test.mjs": None})
    # This Jest has no transform for TypeScript, so the new cell cannot pass.
    answer = await project.refused("codemod_add_cell", cell="cart", spec_uri=CART)
    assert answer["output"][0]["command"].startswith("jest ")
    assert not (project.root / "src/cells").exists()


async def test_vitest_takes_the_options_of_the_script(project):
    project.install("vitest")
    config = "export default { test: { globals: true, include: ['src/**/*.check.js'] } };"
    project.write(
        scripted("vitest watch --config unit.config.js --reporter dot")
        | {
            "unit.config.js": config,
            "src/a.check.js": "// Sums.\ntest('adds', () => expect(1).toBe(2));",
            "src/b.test.js": "test('left out', () => {});",
        }
    )
    text = await project.inline.text("test_gate")
    assert "src/a.check.js:2 adds\n" in text
    assert "did not run:\n  src/b.test.js\n" in text
