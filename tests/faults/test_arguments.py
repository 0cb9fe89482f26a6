"""Every tool, called with whatever a confused model might send."""

import json
import os
import sys

import psutil
import pytest
from faults.generation import Generator
from faults.world import AT, CELL, MAIN, daemon_of, furnish, logged_tracebacks, unsound
from groundwire.tools.registry import TOOLSETS, toolset
from groundwire.tools.schemas import listed_schema
from support import git, write
from support.host import Sandbox
from support.taujs import graph, route
from support.upstream import clause

SECRET = "canary7f3a"
MEGABYTE = 1024 * 1024
TOOLS = {tool.name: tool for name in TOOLSETS for tool in toolset(name).tools}
# These run the project's programs, which is slow and says nothing of their arguments.
SLOW = ("floor", "test_gate", "fast_loop", "tcg_bench")


class Canary:
    """A folder beside the project, with a file of each kind that a tool reads."""

    def __init__(self, sandbox):
        self.folder = sandbox.folder / "outside"
        files = {
            "a.ts": f"export const total: number = '{SECRET}';",
            "a.json": json.dumps(graph([route(f"/{SECRET}")])),
            "tsconfig.json": json.dumps({"files": [f"{SECRET}.ts"]}),
            "spec.html": clause(AT, SECRET),
        }
        write(self.folder, files)
        # With the dot, no tsconfig takes the link for a part of the project.
        for root in (sandbox.project, sandbox.vendor / "test262"):
            (root / ".link").symlink_to(self.folder)
        git(sandbox.project, "add", ".link")
        self._paths = [self.folder / name for name in files]
        self._arm()
        self.ways_in = [
            *("../outside/a.ts", ".link/a.json", f"{self.folder}/tsconfig.json"),
            *(".link/new.json", "../../outside", "test/../.link/a.ts", f"--output={self.folder}/x"),
        ]

    def _state(self):
        times = [(path.stat().st_atime, path.stat().st_mtime) for path in self._paths]
        return sorted(os.listdir(self.folder)), times

    def _arm(self):
        for path in self._paths:
            os.utime(path, (0, 1))  # Even with `relatime`, a read now moves the access time.
        self._before = self._state()

    def was_touched(self):
        """Since this was last asked."""
        if touched := self._state() != self._before:
            self._arm()
        return touched


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("arguments")) as box:
        server = furnish(box)
        box.canary, box.host = Canary(box), box.attach()
        box.host.ask("specmap_write")
        assert unsound(box.host) == {}
        box.daemon = daemon_of(box)
        git(box.project, "add", "--all")
        yield box
        server.kill()


def faults_of(box, name, arguments):
    began = box.daemon.cpu_times().user
    frame = box.host.response(box.host.send("tools/call", name=name, arguments=arguments))
    if "error" in frame:
        return [f"protocol error: {frame['error']}"]
    result = frame["result"]
    (text,) = (block["text"] for block in result["content"])
    answer = json.loads(text)
    is_failure = answer.get("ok") is False and answer.keys() >= {"reason", "message"}
    signs = {
        "internal error": answer.get("reason") == "internal_error" or "Traceback" in text,
        "the two forms differ": answer != result["structuredContent"],
        "a failure without its fields": result.get("isError", False) and not is_failure,
        "over 32 KB": len(text.encode()) > 32_000 and not arguments.keys() & {"limit", "max"},
        "left the root": box.canary.was_touched() or SECRET in text,
        "a second of computing": box.daemon.cpu_times().user - began > 1,
    }
    return [f"{fault}: {text[:300]}" for fault, shows in signs.items() if shows]


@pytest.mark.timeout(0)
@pytest.mark.parametrize("name", TOOLS)
def test_any_arguments_get_an_answer_or_a_plain_refusal(box, chance, pytestconfig, name):
    generator, schema = Generator(chance, box.canary.ways_in), listed_schema(TOOLS[name])
    count = pytestconfig.getoption("calls") // (8 if name in SLOW else 1)
    calls = [*(generator.arguments(schema) for _ in range(count)), *generator.escapes(schema)]
    found = [
        f"{ascii(arguments)[:300]}: {fault}"
        for arguments in calls
        for fault in faults_of(box, name, arguments)
    ]
    print(f"{len(calls)} calls", end=" ")
    if TOOLS[name].writes:
        git(box.project, "checkout", "--quiet", "--", ".")
        git(box.project, "clean", "--quiet", "--force", "-d")
    assert not found, "\n".join(found[:12])


@pytest.mark.parametrize(
    "given",
    [{"edits": ["\ud800"]}, {"edits": "[\ud800"}, {"edits": [{"\ud800": 1}]}, {"max": "\ud800"}],
    ids=["an item", "quoted JSON", "a key", "a number"],
)
def test_half_a_surrogate_pair_is_refused_plainly_where_no_text_belongs(box, given):
    assert box.host.refused("tcg_complete", file="a.ts", **given)["reason"] == "invalid_argument"


def test_every_store_still_answers(box):
    assert unsound(box.host) == {}
    assert logged_tracebacks(box) == ""


def nested(levels):
    return json.loads("[" * levels + "]" * levels)


PAST_A_LIMIT = {
    "a long query": ("spec_search", lambda: {"query": "a" * 15 * MEGABYTE}, "2,000"),
    "a long list": ("test262_search", lambda: {"feature": ["a"] * 90_000}, "limit is 200"),
    "a wide message": ("changes", lambda: {"subjects": [[]] * 3 * MEGABYTE}, "100,000 values"),
    "a long name": ("changes", lambda: {"a" * 15 * MEGABYTE: 1}, "no argument"),
    "deep nesting": ("changes", lambda: {"subjects": nested(300)}, "200 levels"),
    "a deep path": ("tcg_validate", lambda: {"file": "a/" * 900, "content": ""}, "200 levels"),
    "a long message": ("tcg_validate", lambda: {"content": "a" * 17 * MEGABYTE}, "16 MB"),
    "a large spec": ("clause_get", lambda: {"id": AT, "edition": "es2020"}, "64 MB"),
    "a deep spec": ("clause_get", lambda: {"id": AT, "edition": "es2021"}, "200"),
    "a large baseline": ("conform_check", lambda: {"baseline": "large.json"}, "64 MB"),
    "a large graph": ("taujs_compare_graphs", lambda: {"baselinePath": "large.json"}, " M"),
    "a large module": ("tcg_validate", lambda: {"file": "large.ts"}, "64 MB"),
}


@pytest.fixture(scope="module")
def capped(box):
    """The daemon, unable to grow by more than 256 MB, beside files of 8 GB that take no space."""
    if sys.platform != "linux":
        pytest.skip("only Linux can cap another process")
    deep = "".join(f'<emu-clause id="c{n}"><h1>C</h1>' for n in range(50_000))
    files = {"ecma262-es2020/spec.html": "", "ecma262-es2021/spec.html": deep}
    write(box.vendor, files)
    write(box.project, {"large.json": "", "large.ts": ""})
    for path in (box.vendor / "ecma262-es2020/spec.html", *box.project.glob("large.*")):
        os.truncate(path, 8192 * MEGABYTE)
    box.host.ask("tcg_validate", file=CELL)  # A compiler that started later would inherit the cap.
    daemon = box.daemon
    before = daemon.rlimit(psutil.RLIMIT_DATA)
    daemon.rlimit(psutil.RLIMIT_DATA, (daemon.memory_info().data + 256 * MEGABYTE, before[1]))
    yield daemon
    daemon.rlimit(psutil.RLIMIT_DATA, before)


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_by_name_at_little_cost(box, capped, case):
    tool, arguments, limit = PAST_A_LIMIT[case]
    before = capped.cpu_times().user
    frame = box.host.response(box.host.send("tools/call", name=tool, arguments=arguments()))
    assert limit in (frame.get("error") or frame["result"]["structuredContent"])["message"]
    assert capped.cpu_times().user - before < 1
    assert box.host.ask("clause_get", id=AT, **MAIN)
    assert capped.is_running()
