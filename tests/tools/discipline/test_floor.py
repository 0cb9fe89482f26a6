"""From `init` to a green floor with the real programs, and back to red in every way."""

import pytest
from support.discipline import CART, NEW_PROJECT, TESTS_BASELINE, TILL, node_tests, registry

STEPS = ["prettier", "tsc", "tests", "eslint", "conform", "specmap", "test-gate"]


def statuses(answer):
    assert [step["step"] for step in answer["steps"]] == STEPS
    return " ".join(step["status"] for step in answer["steps"])


def only(*steps):
    return "".join(
        f'[[typescript.floor_disable]]\nstep = "{step}"\nreason = "not under test"\n'
        for step in STEPS
        if step not in steps
    )


async def test_a_new_project_goes_green_and_each_violation_turns_its_step_red(project):
    project.install("prettier", "eslint", "typescript-eslint", "@types/node")
    project.write(NEW_PROJECT | {".prettierrc": {"singleQuote": True, "semi": False}})
    await project.ask("init", namespace="shop")
    for cell, uri in (("cart", CART), ("test", TILL)):
        assert "notices" not in await project.ask("codemod_add_cell", cell=cell, spec_uri=uri)
    assert statuses(await project.ask("floor")) == " ".join(["green"] * 7)

    project.write({"src/ugly.ts": "let   a\nexport { a }\n"})
    assert statuses(await project.refused("floor")) == " ".join(["red"] + ["not-run"] * 6)

    project.write(
        {
            "src/wrong.ts": "const a: string = 1\ndebugger\nconst b: any = a\n",
            "src/a.test.ts": node_tests("test('fails', () => { throw new Error() })"),
        }
    )
    answer = await project.refused("floor", keep_going=True)
    assert answer["failed"] == STEPS
    prettier, tsc, tests, eslint, conform, specmap, _ = map(answer["reports"].get, STEPS)
    assert "src/ugly.ts" in prettier["output"][0]["stderr"]
    assert "TS2322" in tsc["output"][0]["stdout"]
    assert tests["newly_failing"][0]["test"] == "fails"
    assert "no-debugger" in eslint["output"][0]["stdout"]
    assert conform["new"][0]["file"] == "src/wrong.ts"
    assert specmap["orphans"][0]["symbol"] == "src/ugly.ts::a"


@pytest.mark.parametrize(
    ("body", "verdicts"), [("throw 1", ("green", "green")), ("", ("green", "red"))]
)
async def test_the_suite_runs_once_and_the_baseline_judges_it(project, body, verdicts):
    counting = "import fs from 'node:fs'; fs.appendFileSync('runs', 'x');"
    project.write(
        {
            "conform.toml": only("tests", "test-gate"),
            "src/a.test.ts": node_tests(f"{counting} test('known', () => {{ {body} }});"),
            TESTS_BASELINE: registry({"test": "known", "status": "failing-known"}),
        }
    )
    steps = (await project.call("floor"))["steps"]
    assert (steps[2]["status"], steps[6]["status"]) == verdicts
    assert steps[0] == {"step": "prettier", "status": "disabled", "message": "not under test"}
    assert project.text("runs") == "x"


async def test_a_cut_report_of_a_step_gives_its_total(project):
    project.write({"conform.toml": only("conform"), "src/a.ts": "a!;" * 500})
    assert (await project.refused("floor"))["page"]["totals"] == {"reports.conform.new": 500}


async def test_missing_programs_are_red_with_their_recipes(project):
    project.write({"conform.toml": only("prettier", "eslint", "test-gate"), "src/a.ts": ""})
    answer = await project.refused("floor", keep_going=True)
    assert statuses(answer) == "red disabled disabled red disabled disabled skipped"
    assert "npm install --save-dev eslint" in answer["reports"]["eslint"]["message"]


async def test_the_types_step_follows_project_references(project):
    project.write(
        {
            "conform.toml": only("tsc"),
            "tsconfig.json": {"files": [], "references": [{"path": "tsconfig.app.json"}]},
            "tsconfig.app.json": {
                "compilerOptions": {"composite": True, "lib": ["es5"]},
                "include": ["src"],
            },
            "src/a.ts": "export const a: string = 1;",
        }
    )
    assert "2322" in (await project.refused("floor"))["reports"]["tsc"]["errors"][0]
    project.write({"src/a.ts": "export const a = 1;"})
    await project.ask("floor")
    assert [path.name for path in (project.root / "src").iterdir()] == ["a.ts"]
