"""`groundwire ts`, as CI runs it: a process with no daemon, judged by its exit code and streams."""

import json

import pytest
from click.testing import CliRunner
from groundwire.daemon.cli.main import groundwire
from support.discipline import CART, DEBTS, NEW_PROJECT, node_tests, registry, write_files
from support.toolchain import link_compiler, link_packages, modern_path


@pytest.fixture
def ts(sandbox, monkeypatch):
    """Runs the command in this process, which saves importing the product for each."""
    link_compiler(sandbox.project, "7")
    link_packages(sandbox.project, "@types/node")
    write_files(sandbox.project, NEW_PROJECT)
    sandbox.env["PATH"] = modern_path()
    monkeypatch.chdir(sandbox.project)

    def run(line, status=0, stdin=None):
        done = CliRunner().invoke(
            groundwire, f"ts {line}", stdin, sandbox.env, catch_exceptions=False
        )
        assert done.exit_code == status, done.output
        return done

    return run


def test_the_gates_log_on_stderr_and_exit_by_their_verdict(ts, sandbox):
    assert "wrote: conform.toml" in ts("init --namespace shop").stderr
    ts(f"codemod add-cell cart {CART}")
    ts(f"codemod add-cell --spec-uri {CART} --cell cart", 1)
    assert "1 cell passed" in ts("fast-loop --budget 100 --enforce-budget").stderr
    assert "no cell" in ts("fast-loop --budget-secs 1 --cell till", 1).stderr
    assert "1 file" in ts("conform check --scope src/cells/cart/index.ts").stderr
    assert "2 files" in ts("health --out health.json").stderr

    failing = node_tests("test('\\x1b[2Jsum', () => { throw 1; });")
    write_files(sandbox.project, {"src/a.ts": "export let a: any;", "src/a.test.ts": failing})
    done = ts("floor --keep-going --quiet", 1)
    assert done.stdout == ""
    assert "\x1b" not in done.stderr
    for part in (
        "conform red: 1 new finding",
        "narrow it\n    src/a.ts:1\n",
        "orphans:\n    src/a.ts:1 a\n",
        "tests red: 1 test failed",
    ):
        assert part in done.stderr
    assert "green" not in done.stderr
    assert done.stderr.endswith("red at prettier, tests, eslint, conform, specmap, test-gate.\n")


def test_adopt_is_the_one_step_from_red_to_green(ts, sandbox):
    ts("init --namespace shop")
    earlier = {
        "id": "DBT-0001",
        "severity": "P1",
        "title": "t",
        "disposition": "open",
        "owner": "x",
    }
    write_files(
        sandbox.project, {"src/a.ts": "const a = <1>1;\nexport { a };", DEBTS: registry(earlier)}
    )
    ts("conform check", 1)
    ts("specmap --gate", 1)
    assert "Accepted 1 finding and 1 orphan" in ts("adopt").stderr
    ts("conform check")
    ts("specmap --check")
    kept, added = json.loads((sandbox.project / DEBTS).read_text())["entries"]
    assert (kept, added["id"]) == (earlier, "DBT-0002")
    write_files(sandbox.project, {"src/b.ts": "export let b;"})
    ts("specmap --gate", 1)


def test_adopt_accepts_a_file_that_does_not_parse_and_goes_on_checking_it(ts, sandbox):
    def write(text):
        write_files(sandbox.project, {"src/a.ts": text, "src/fixtures/broken.ts": "}{"})

    ts("init --namespace shop")
    write("export let a: any;\n%%%")
    ts("conform freeze")
    ts("conform check", 1)
    ts("adopt")
    for gate in ("conform check", "specmap --check"):
        assert "src/a.ts does not parse" in ts(gate).stderr
    write("export let a: any, b: any;\n%%%")
    ts("conform check", 1)
    ts("specmap --gate", 1)

    write("export let a: any;")
    assert "dropped:\n  unparsed-file: src/a.ts" in ts("conform freeze").stderr
    assert "src/a.ts owes nothing" in ts("specmap --check").stderr


def test_a_package_named_as_the_root_runs_the_programs_that_its_workspace_hoists(ts, sandbox):
    link_packages(sandbox.project, "prettier")
    files = {"package.json": {}, "src/a.ts": "let   a"}
    write_files(sandbox.project, {"package.json": {"workspaces": ["member"]}})
    for folder, words in (("member", "src/a.ts"), ("stranger", "has no `prettier`")):
        write_files(sandbox.project / folder, files)
        assert words in ts(f"floor --path {folder}", 1).stderr


def test_trace_answers_on_stdout_wherever_the_root_is_named(ts, sandbox, monkeypatch):
    ts("init --namespace shop")
    write_files(sandbox.project, {"src/a.ts": f"/** @implements {CART} */\nexport let sum;"})
    monkeypatch.chdir(sandbox.folder)
    assert (
        json.loads(ts("--path project trace explain sum --json").stdout)["units"][0]["uri"] == CART
    )
    assert ts(f"trace {CART} --prose --path project").stdout.startswith(f"# {CART}")
    ts("specmap --gate --path project")
    ts("specmap --check --path project", 1)


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("floor --nope", 2),
        ("conform thaw", 2),
        ("trace explain", 2),
        ("codemod add-cell cart", 2),
        ("fast-loop --budget soon", 2),
        ("tcg type src/a.ts", 2),
        ("specmap --nope", 1),
        ("specmap --check --gate", 1),
        ("conform check --path absent", 1),
        ("tripwire", 1),
        ("test-gate", 1),
    ],
)
def test_bad_usage_and_errors(ts, line, status):
    assert "Error" in ts(line, status).stderr


def test_the_oracles_queries(ts, sandbox):
    write_files(
        sandbox.project,
        {"conform.toml": "", "src/a.ts": "export const total = 1;\ntotal.toFixed();"},
    )
    assert json.loads(ts("tcg validate src/a.ts --json --root .").stdout)["diagnostics"] == []
    wrong = ts("tcg validate src/a.ts --content-from -", 1, "export let a: 1 = 2, b: any;").stdout
    assert "src/a.ts:1 TS2322" in wrong
    assert "src/a.ts:1 ts-unsafe-in-domain" in wrong
    assert ts("tcg type src/a.ts --position 1:13").stdout.startswith("const total: 1\n")
    completed = ts("tcg complete src/a.ts --position 2:6 --prefix toF --max 1").stdout
    assert "\ntoFixed(fractionDigits?: number): string\n" in completed
    assert "\nconst total: 1\n" in ts("tcg scope src/a.ts").stdout


def test_serve_speaks_the_line_protocol_through_real_pipes(ts, sandbox):
    write_files(
        sandbox.project,
        {
            "src/m/a/api.ts": "export const a = 1;",
            "src/b.ts": 'import { a } from "./m/a/api.ts";\na.toFixed();',
        },
    )
    requests = [
        ("init", {"cells_dir": "src/m", "seam": "api"}),
        ("update", {"file": "src/m/a/api.ts", "content": 'export const a = "";'}),
        ("validate", {"file": "src/b.ts"}),
        ("update", {"file": "src/m/a/api.ts", "content": None}),
        ("validate", {"file": "src/b.ts"}),
        ("scope", {"file": "src/m/a/api.ts"}),
        ("type", {"file": "src/b.ts", "position": {"line": 2, "character": 0}}),
        ("dance", {}),
        ("shutdown", {}),
        ("validate", {"file": "src/b.ts"}),
    ]
    lines = [
        json.dumps({"proto": 1, "id": n, "op": op, "params": p})
        for n, (op, p) in enumerate(requests)
    ]
    done = sandbox.run(
        "ts", "tcg", "serve", stdin="\n".join(["{", "", '{"proto":2,"id":-1}', *lines])
    )
    broken, foreign, *replies = map(json.loads, done.stdout.splitlines())
    assert (broken["id"], broken["error"]["kind"], foreign["id"], foreign["ok"]) == (
        None,
        "protocol",
        -1,
        False,
    )
    assert [(reply["id"], reply["ok"]) for reply in replies] == [(n, n != 7) for n in range(9)]
    init, first, overlaid, second, saved, scope, described = (
        each["result"] for each in replies[:7]
    )
    assert (init["root_files"], first, second) == (2, {"version": 1}, {"version": 2})
    assert ([each["code"] for each in overlaid["diagnostics"]], saved["diagnostics"]) == (
        [2551],
        [],
    )
    assert scope["seam_file"] == "src/m/a/api.ts"
    assert "a: 1" in described["display"]
    assert done.returncode == 0
    assert sandbox.run("status").returncode == 1


def test_a_host_gains_the_gates_by_calling_init(ts, sandbox):
    write_files(sandbox.project, {"src/a.ts": "export let a: any;"})
    host = sandbox.attach()
    assert "floor" not in host.tools()
    host.ask("init")
    assert host.refused("conform_check")["new"][0]["file"] == "src/a.ts"
    assert "floor" in host.tools()
