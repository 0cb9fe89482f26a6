"""`test262_run` on the real Node, with a small suite and harness of our own."""

import shutil

import anyio
import psutil
import pytest
from groundwire.stores.test262 import engine, running
from support.host import Sandbox
from support.inline import open_inline
from support.suites import commit, script, write

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")

HARNESS = {
    "assert.js": "function assert(ok, why) { if (ok !== true) throw new Test262Error(why); }",
    "sta.js": """
        function Test262Error(why) { this.message = why; }
        Test262Error.prototype.toString = function () { return "Test262Error: " + this.message; };
    """,
    "doneprintHandle.js": """
        function $DONE(error) {
          print("Test262:AsyncTest" + (error ? "Failure:" + error : "Complete"));
        }
    """,
    "first.js": "var order = ['first'];",
    "second.js": "order.push('second');",
}
STRICT = "(function () { return this; })() === undefined"


def negative(phase, kind, more=""):
    return f"negative:\n  phase: {phase}\n  type: {kind}\n{more}"


MODULE, ASYNC = "flags: [module]", "flags: [async]"
PASSING = {
    "only-strict": ("flags: [onlyStrict]", f"assert({STRICT});"),
    "no-strict": ("flags: [noStrict]", "with ({}) {}"),
    "raw": ("flags: [raw]", "if (typeof assert !== 'undefined') throw 1; with ({}) {}"),
    "includes": ("includes: [first.js, second.js]", "assert(order.join() === 'first,second');"),
    "fresh-realm": ("", "assert(![].left && !this.left); Array.prototype.left = this.left = 1;"),
    "no-node": ("", "assert(typeof process + typeof require === 'undefinedundefined');"),
    "async": (ASYNC, "Promise.reject(); Promise.resolve().then(() => $DONE());"),
    "parse": (negative("parse", "SyntaxError"), "throw 1; let a; let a;"),
    "runtime": (negative("runtime", "ReferenceError"), "nowhere;"),
    "resolution": (
        negative("resolution", "SyntaxError", MODULE),
        "import { absent } from './one_FIXTURE.js';",
    ),
    "module": (
        MODULE,
        """
        import one from './one_FIXTURE.js';
        import data from './data_FIXTURE.json' with { type: 'json' };
        import * as own from './module.js';
        export const two = await 2;
        assert(one + own.two === 3 && data instanceof Array && this === undefined);
        """,
    ),
    "dynamic-import": (
        ASYNC,
        """
        Promise.all([import('./one_FIXTURE.js'), eval("import('./one_FIXTURE.js')")])
          .then(([a, b]) => assert(a === b && a.default === 1)).then($DONE, $DONE);
        """,
    ),
    "host": (
        "",
        """
        var other = $262.createRealm(), buffer = new ArrayBuffer(8);
        assert(other.global.Array !== Array && other.global.$262 === other);
        $262.evalScript("let late = 1;");
        try { other.evalScript("?"); } catch (error) { var thrown = error; }
        assert(late === 1 && thrown instanceof other.global.SyntaxError);
        $262.detachArrayBuffer(buffer); $262.detachArrayBuffer(buffer); $262.gc();
        assert(buffer.byteLength === 0 && !Object.keys($262.global).includes("$262"));
        """,
    ),
    "agents": (
        "",
        """
        $262.agent.start(`$262.agent.receiveBroadcast((shared, add) => {
          $262.agent.report(new Int32Array(shared)[0] + add);
        })`);
        var cells = new Int32Array(new SharedArrayBuffer(4)), report;
        cells[0] = 40;
        $262.agent.broadcast(cells.buffer, 2);
        while ((report = $262.agent.getReport()) === null) $262.agent.sleep(1);
        assert(report === "42");
        """,
    ),
}
FAILING = {
    "assertion": ("", "\n\nassert(false, 'no');", "Test262Error: no"),
    "strict": ("", f"assert(!({STRICT}), 'strict');", "Test262Error: strict"),
    "syntax": ("", "let let;", "SyntaxError"),
    "no-error": (negative("runtime", "TypeError"), "1;", "Expected TypeError (runtime), got none"),
    "other-type": (negative("runtime", "TypeError"), "nowhere;", "got ReferenceError"),
    "other-phase": (negative("parse", "SyntaxError"), "eval('?');", "(runtime)"),
    "async": (ASYNC, "Promise.resolve().then(() => $DONE(new RangeError('late')));", "late"),
    "async-twice": (ASYNC, "$DONE(); $DONE('again');", "again"),
    "never-done": (ASYNC, "1;", "never called $DONE"),
    "never-settles": (MODULE, "await new Promise(() => {});", "never settled"),
    "no-include": ("includes: [absent.js]", "1;", "absent.js"),
    "undefined": ("", "throw undefined;", "undefined"),
    "unprintable": ("", "throw Object.create(null);", "A thrown object"),
    "surrogate": ("", "throw '\\ud800';", "\ufffd"),
}
OTHERS = {
    "skip/blocks": ("flags: [CanBlockIsFalse]", "throw 1;"),
    "skip/bytes": (MODULE, "import b from './bytes.js' with { type: 'bytes' };"),
    "skip/unreadable": ("flags: [", "1;"),
    "hang/a-loop": ("", "for (;;);"),
    "hang/b-jobs": ("", "(function again() { Promise.resolve().then(again); })();"),
    "hang/c-after": ("", "1;"),
    "last/value": ("esid: sec-array.prototype.last", "\nassert([1, 2].last() === 2, 'not 2');"),
    "last/realm": (
        "features: [cross-realm]",
        "assert(!!$262.createRealm().global.Array.of().last);",
    ),
}
LAST = "Array.prototype.last = function () { return this[this.length - 1]; }"


@pytest.fixture(scope="module")
async def suite(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("suite")) as sandbox:
        tests = {f"pass/{name}": test for name, test in PASSING.items()} | OTHERS
        tests |= {f"fail/{name}": test[:2] for name, test in FAILING.items()}
        tests |= {f"many/{n}": ("", f"assert({n} !== 7, 'seven');") for n in range(60)}
        root = sandbox.vendor / "test262"
        write(root / "harness", HARNESS)
        write(root / "test", {f"{name}.js": script(*test) for name, test in tests.items()})
        write(
            root / "test/pass", {"one_FIXTURE.js": "export default 1;", "data_FIXTURE.json": "[]"}
        )
        commit(root)
        async with open_inline(sandbox, watching=False) as inline:
            yield inline


def by_name(answer):
    return {each["path"].rpartition("/")[2][:-3]: each for each in answer["failures"]}


async def test_each_kind_of_test_passes(suite):
    answer = await suite.call("test262_run", path="pass")
    assert answer["failures"] == []
    assert (answer["passed"], answer["skipped"]) == (len(PASSING), 0)
    assert answer.get("reason") is None


async def test_each_kind_of_failure_is_red_with_its_message_and_place(suite):
    answer = await suite.refused("test262_run", path="fail")
    assert (answer["reason"], answer["passed"]) == ("tests_failed", 0)
    failures = by_name(answer)
    for name, (*_, message) in FAILING.items():
        assert message in failures[name]["message"], name
    assert [name for name, each in failures.items() if "only_in" in each] == ["strict"]
    for name, words in (("assertion", "assert("), ("strict", "assert("), ("async", "$DONE")):
        lines = (await anyio.Path(failures[name]["file"]).read_text()).splitlines()
        assert words in lines[failures[name]["line"] - 1]


async def test_tests_are_shared_between_processes_that_are_renewed(suite, monkeypatch):
    monkeypatch.setattr(engine, "_MOST_SCENARIOS", 40)
    answer = await suite.refused("test262_run", path="many")
    assert (answer["passed"], list(by_name(answer))) == (59, ["7"])
    counts = await suite.refused("test262_run", path="many", limit=0)
    assert (counts["failed"], counts["failures"]) == (1, [])


async def test_what_cannot_run_is_skipped_with_its_cause_and_is_not_green(suite):
    answer = await suite.refused("test262_run", path="skip")
    assert (answer["reason"], answer["skipped"]) == ("tests_not_run", 3)
    assert [skip["cause"] for skip in answer["skips"]] == [
        "Node has no agent that cannot block",
        'Node has no modules of type "bytes"',
        "the front matter does not parse",
    ]
    assert (await suite.refused("test262_run", path="nowhere"))["reason"] == "no_tests"


async def test_a_test_that_hangs_fails_alone(suite, monkeypatch):
    monkeypatch.setattr(engine, "TEST_SECONDS", 1.5)
    answer = await suite.refused("test262_run", path="hang")
    assert {name: each["message"] for name, each in by_name(answer).items()} == dict.fromkeys(
        ["a-loop", "b-jobs"], "It did not finish in 1.5 s"
    )
    assert answer["passed"] == 1


async def test_a_run_out_of_time_is_red_and_leaves_no_process(suite, monkeypatch):
    monkeypatch.setattr(running, "RUN_SECONDS", 0.5)
    answer = await suite.refused("test262_run", path="hang")
    assert (answer["reason"], answer["skipped"]) == ("tests_not_run", 3)
    left = [" ".join(child.cmdline()) for child in psutil.Process().children(recursive=True)]
    assert not [command for command in left if "runner/main.mjs" in command]


@pytest.mark.parametrize(
    ("files", "skipped"),
    [
        ({"p.js": f"\ufeff{LAST}\r\n"}, 0),
        ({"p.js": f"if (typeof module === 'object') module.exports = 1; else {LAST}"}, 0),
        ({"p.js": "require('last')();", "node_modules/last.js": f"module.exports=()=>{LAST}"}, 0),
        ({"p.js": "import { add } from './c.cjs'; add();", "c.cjs": f"exports.add=()=>{LAST}"}, 1),
    ],
    ids=["script", "bundle", "commonjs", "module"],
)
async def test_a_prelude_of_any_kind_is_in_every_realm(suite, files, skipped):
    write(suite.root, files)
    answer = await suite.ask("test262_run", path="last", prelude="p.js")
    assert (answer["passed"], answer["skipped"]) == (2 - skipped, skipped)


async def test_the_text_names_the_test_its_clause_and_the_polyfills_line(suite):
    write(suite.root, {"p.js": "Array.prototype.last = () => {\n  throw TypeError('x\\n[y]');\n};"})
    lines = (await suite.text("test262_run", path="last", prelude="p.js")).splitlines()
    assert lines[0] == "1 of 2 tests failed."
    assert lines[-3:-1] == [
        "test/last/ #sec-array.prototype.last",
        "  value.js:6: TypeError: x\\n[y] (at p.js:2)",
    ]


async def test_a_prelude_that_cannot_load_is_refused_once(suite):
    write(suite.root, {"bad.js": "\nnull.x;", "p.ts": ""})
    refusal = await suite.refused("test262_run", path="many", prelude="bad.js")
    assert refusal["reason"] == "run_failed"
    assert "bad.js:2. TypeError" in refusal["message"]
    for prelude, reason in (
        ("absent.js", "no_such_file"),
        ("../p.js", "outside_root"),
        ("p.ts", "invalid_argument"),
    ):
        assert (await suite.refused("test262_run", path="many", prelude=prelude))[
            "reason"
        ] == reason
