"""Running tests with real Node and Vitest, and judging them."""

import sys

import anyio
import psutil
import pytest
from support.discipline import CELLS, TESTS_BASELINE, node_tests, registry

FAIL = "() => { throw new Error('wrong sum\\nok 9 - forged'); }"
PASS = "() => {}"


def known(test, status="failing-known", **more):
    return {"test": test, "status": status, **more}


async def test_each_status_of_the_baseline(project):
    tests = {
        "good": PASS,
        "new": FAIL,
        "was": FAIL,
        "known # 1": FAIL,
        "fixed": PASS,
        "odd": FAIL,
        "old": FAIL,
    }
    body = "".join(f"test({name!r}, {run});\n" for name, run in tests.items())
    project.write(
        {
            "src/(g)/[id]{a,b}.test.ts": node_tests(
                f"{body}test.skip('later', {FAIL}); test.todo('soon', {FAIL});\n"
                f"describe('till', () => {{ test('inner', {FAIL}); }});\n"
                "console.log('not ok 1 - printed' as string);"
            ),
            TESTS_BASELINE: registry(
                known("was", "passing"),
                known("known \\# 1", note="any key"),
                known("fixed"),
                known("odd", "flaky"),
                known("old", "obsolete"),
                known("later"),
                known("till > inner"),
                known("gone"),
            ),
        }
    )
    answer = await project.refused("test_gate")
    assert answer["newly_failing"] == [
        {"test": name, "file": "src/(g)/[id]{a,b}.test.ts", "error": "wrong sum\nok 9 - forged"}
        for name in ("new", "was")
    ]
    assert answer["unexpectedly_passing"] == ["fixed"]
    assert sorted(answer["known_failing"]) == ["known \\# 1", "till > inner"]
    assert (answer["flaky"], answer["not_run"]) == (["odd"], ["gone"])
    assert answer["counts"] == {"passed": 2, "failed": 6, "skipped": 2}
    assert "printed" in answer["output"][0]["stdout"]


@pytest.mark.parametrize(
    ("second", "entries", "failing"),
    [
        (PASS, [], ["src/a.test.ts"]),
        (PASS, [known("works")], []),
        (FAIL, [known("works")], ["src/b.spec.ts"]),
        (FAIL, [known("works"), known("works", file="src/a.test.ts")], []),
        (PASS, [known("works", file="src/b.spec.ts")], ["src/a.test.ts"]),
    ],
)
async def test_a_failure_is_never_hidden_by_its_namesake(project, second, entries, failing):
    project.write(
        {
            "src/a.test.ts": node_tests(f"test('works', {FAIL});"),
            "src/b.spec.ts": node_tests(f"test('works', {second});"),
            TESTS_BASELINE: registry(*entries),
        }
    )
    answer = await project.call("test_gate")
    assert [failure["file"] for failure in answer["newly_failing"]] == failing
    assert answer["ok"] == (not failing)


async def test_a_known_failure_hides_no_crash_of_its_file(project):
    pause = "await new Promise((done) => setTimeout(done, 300));"
    endings = {
        "exits": f"test('exits', async () => {{ {pause} process.exit(1); }}); test('next');",
        "leaks": "test('leaks', () => { setTimeout(() => { throw 1; }, 50); });",
        "throws": f"{pause} throw 1;",
    }
    project.write(
        {
            **{
                f"src/{name}.test.ts": node_tests(f"test('known {name}', {FAIL}); {ending}")
                for name, ending in endings.items()
            },
            "src/quits.test.ts": node_tests(
                f"test('quits', async () => {{ {pause} process.exit(0); }});"
            ),
            TESTS_BASELINE: registry(*(known(f"known {name}") for name in endings)),
        }
    )
    failing = [each["test"] for each in (await project.refused("test_gate"))["newly_failing"]]
    assert sorted(failing) == ["exits", "next", "quits", "src/leaks.test.ts", "src/throws.test.ts"]


async def test_an_entry_is_not_judged_by_a_namesake_in_another_file(project):
    body = f"test('works', {PASS}); test('two\\nlines', {FAIL}); test('\\ud800', {PASS});"
    entries = known("works", file="src/gone.test.ts"), known(r"two\\nlines")
    project.write({"src/a.test.ts": node_tests(body), TESTS_BASELINE: registry(*entries)})
    assert (await project.ask("test_gate"))["not_run"] == ["works"]


async def test_a_file_that_crashes_is_red_and_its_output_is_bounded(project):
    noisy = "console.log('\\x1b[2J' + 'x'.repeat(1e6)); process.stdin.resume(); throw 1;"
    project.write({"src/a.test.ts": noisy, TESTS_BASELINE: registry()})
    answer = await project.refused("test_gate")
    assert answer["newly_failing"][0]["file"] == "src/a.test.ts"
    stdout = answer["output"][0]["stdout"]
    assert len(stdout) < 4000
    assert "[cut" in stdout
    assert "\x1b" not in stdout


@pytest.mark.parametrize(
    ("baseline", "reason"),
    [
        (registry(), "no_tests"),
        (registry(known("a")), "no_tests"),
        (registry(known("a", "broken")), "bad_config"),
        (None, "no_baseline"),
    ],
)
async def test_with_no_tests(project, baseline, reason):
    project.write({"src/a.ts": "", **({TESTS_BASELINE: baseline} if baseline else {})})
    assert (await project.call("test_gate")).get("reason") == reason


async def test_a_node_that_cannot_run_typescript_gets_the_recipe(project, tmp_path):
    project.write({"src/a.test.ts": "", TESTS_BASELINE: registry()})
    project.sandbox.env["PATH"] = str(tmp_path)
    assert (await project.refused("test_gate"))["reason"] == "no_node"
    (tmp_path / "node").write_text(f"#!{sys.executable}\nprint('v22.5.1')")
    (tmp_path / "node").chmod(0o755)
    answer = await project.refused("test_gate")
    assert answer["reason"] == "node_too_old"
    assert "22.6" in answer["message"]


HANGING = node_tests("""
    import { spawn } from "node:child_process";
    import { renameSync, writeFileSync } from "node:fs";
    test("hangs", () => {
      writeFileSync("pids.part", `${process.pid} ${spawn("sleep", ["600"]).pid}`);
      renameSync("pids.part", "pids");
      for (;;);
    });
""")


async def test_cancelling_ends_a_hanging_test_and_its_descendants(project):
    project.write({"src/a.test.ts": HANGING, TESTS_BASELINE: registry()})
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(project.call, "test_gate")
        while not (project.root / "pids").exists():  # noqa: ASYNC110
            await anyio.sleep(0.05)
        family = [psutil.Process(int(pid)) for pid in project.text("pids").split()]
        tasks.cancel_scope.cancel()
    _, alive = psutil.wait_procs(family, timeout=2)
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []


async def test_a_hanging_test_meets_the_time_limit(project):
    project.write(
        {"conform.toml": CELLS, "src/cells/a/a.test.ts": HANGING, TESTS_BASELINE: registry()}
    )
    answer = await project.refused("test_gate", timeout_secs=1)
    assert (answer["reason"], answer["output"][0]["timed_out"]) == ("run_failed", True)
    answer = await project.refused("fast_loop", budget_secs=1, enforce_budget=True)
    assert answer["reason"] == "over_budget"


async def test_fast_loop(project):
    assert (await project.refused("fast_loop"))["reason"] == "no_cells_dir"
    project.write(
        {
            "conform.toml": CELLS,
            "src/cells/a/deep/a.test.ts": node_tests(f"test('a', {PASS});"),
            "src/cells/b/index.ts": "",
            "src/cells/c/c.test.ts": node_tests(f"test('c', {FAIL});"),
        }
    )
    project.sandbox.env["NODE_TEST_CONTEXT"] = "child-v8"
    cells = (await project.refused("fast_loop"))["cells"]
    del project.sandbox.env["NODE_TEST_CONTEXT"]
    assert [(run["cell"], run["ok"], run.get("fault")) for run in cells] == [
        ("a", True, None),
        ("b", False, "The cell has no test."),
        ("c", False, None),
    ]
    assert (
        "Over the budget" in (await project.ask("fast_loop", cell="a", budget_secs=0))["notices"][0]
    )
    assert (await project.refused("fast_loop", cell="../a"))["reason"] == "no_such_cell"


async def test_vitest_runs_where_its_only_tests_lie_outside_the_roots(project):
    project.install("vitest")
    project.write(
        {
            "package.json": {"type": "module", "devDependencies": {"vitest": "*"}},
            "src/a.test.ts": node_tests(f"test('node', {PASS});"),
            "scripts/b.test.ts": node_tests(f"test('wherever it lies', {FAIL});"),
            "test/c.test.ts": f'import {{ test }} from "vitest"; test("outside", {FAIL});',
            TESTS_BASELINE: registry(),
        }
    )
    answer = await project.refused("test_gate")
    assert [failure["test"] for failure in answer["newly_failing"]] == [
        "wherever it lies",
        "outside",
    ]


async def test_vitest_runs_its_tests_and_node_runs_its_own(project):
    vitest = 'import { describe, test } from "vitest";\n'
    project.write(
        {
            "package.json": {"type": "module", "devDependencies": {"vitest": "*"}},
            "conform.toml": CELLS,
            "src/cells/a/a.test.ts": vitest + f"describe('s', () => {{ test('works', {FAIL}); }});",
            "src/cells/b/b.test.tsx": vitest + f"test('works', {PASS});",
            "src/cells/b/[n].test.ts": node_tests(f"test('node', {PASS});"),
            "test/outside.test.ts": vitest + f"test('outside', {PASS});",
            TESTS_BASELINE: registry(known("s > works")),
        }
    )
    assert "npm install --save-dev vitest" in (await project.refused("test_gate"))["message"]
    project.install("vitest")
    assert (await project.ask("test_gate"))["counts"] == {"passed": 3, "failed": 1, "skipped": 0}
    assert (await project.ask("fast_loop", cell="b"))["cells"][0]["counts"]["passed"] == 2

    stray = "test('leaks', () => new Promise((r) => { Promise.reject(1); setTimeout(r, 20); }));"
    project.write(
        {"test/outside.test.ts": vitest + stray, "test/broken.test.ts": "import './absent';"}
    )
    answer = await project.refused("test_gate")
    assert answer["reason"] == "run_failed"
    assert [failure["test"] for failure in answer["newly_failing"]] == ["test/broken.test.ts"]
