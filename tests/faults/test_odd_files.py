"""Things that turn up in real folders, and that are neither files nor folders as code expects."""

import os
import shutil

import pytest
from faults.world import QUESTIONS, furnish, logged_tracebacks, unsound
from support import write
from support.host import GROUNDWIRE, LEGACY, Host, Sandbox

# Root may read anything, unless it gives that up.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.getuid() == 0)

ODDITIES = {
    "a pipe": os.mkfifo,
    "a link to itself": lambda path: path.symlink_to(path.name),
    "a link to nothing": lambda path: path.symlink_to("nowhere"),
    "a link to its parent": lambda path: path.symlink_to("."),
    "a forbidden folder": lambda path: path.mkdir(0),
    "a forbidden file": lambda path: path.touch(0),
    "bytes that are no text": lambda path: path.write_bytes(bytes(range(255, -1, -1))),
}
NOT_UTF8 = os.fsdecode(b"caf\xe9")
PLACES = [
    *("project/packages/odd", "project/packages/shop/package.json", "project/pnpm-workspace.yaml"),
    *("project/spec.html", "project/spec/ODD.md", "project/src/odd.ts", "project/src/cells/odd"),
    *("project/dist", "project/node_modules/.taujs/traces.ndjson", "project/node_modules/@taujs"),
    *("home/vendor/ecma262-es2019", "home/vendor/ecma262-es2020/spec.html"),
    *("home/vendor/.groundwire", "home/vendor/test262/test/odd.js"),
    "home/vendor/proposals/stage-1-proposals.md",
]
CALLS = [
    *((tool, arguments) for tool, arguments, _ in QUESTIONS),
    *((tool, {}) for tool in ("changes", "taujs_doctor", "tcg_diagnostics", "conform_check")),
    ("clause_list", {"edition": "local"}),
    ("clause_list", {"edition": "es2020"}),
]


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    if AS_A_USER and not shutil.which("setpriv"):
        pytest.skip("root cannot be kept from a file without setpriv")
    with Sandbox(tmp_path_factory.mktemp("odd")) as box:
        server = furnish(box)
        workspace = '{"workspaces": ["packages/*"], "dependencies": {"@taujs/server": "*"}}'
        write(box.project, {"package.json": workspace})
        yield box
        server.kill()


def attach(box, root):
    argv = [*AS_A_USER, GROUNDWIRE, "mcp", "--root", root]
    return Host(argv, box.env, box.folder).start(LEGACY)


@pytest.mark.parametrize("oddity", ODDITIES)
def test_an_odd_file_stops_no_host_and_is_forgotten_once_gone(box, oddity):
    paths = [box.folder / place for place in PLACES]
    if os.uname().sysname == "Linux":
        paths += [box.project / f"src/{NOT_UTF8}.ts", box.project / f"packages/{NOT_UTF8}"]
    fresh = box.folder / f"fresh {oddity}"
    write(fresh, {"package.json": '{"workspaces": ["packages/**"]}', "tsconfig.json": "{}"})
    for path in (*paths, fresh / "packages/odd", fresh / "pnpm-workspace.yaml"):
        path.parent.mkdir(parents=True, exist_ok=True)
        ODDITIES[oddity](path)

    host, newcomer = attach(box, box.project), attach(box, fresh)
    try:
        assert "tcg_type" in newcomer.tools()
        for tool, arguments in CALLS:
            host.call(tool, **arguments)
        host.request("resources/list")
        # These need none of the odd files.
        assert not unsound(host).keys() & {"clause_get", "spec_about", "taujs_get_episode"}
    finally:
        for path in paths:
            path.rmdir() if path.is_dir() and not path.is_symlink() else path.unlink()
    host.ask("specmap_write")
    assert unsound(host) == {}
    host.close()
    newcomer.close()
    assert logged_tracebacks(box) == ""
