"""What `apply` keeps, what it refuses, and that it writes every file or none."""

import codecs
import json
import signal
import stat
import subprocess
import sys
import time

import psutil
import pytest
from groundwire.stores.typescript.refactor import transaction
from support import write
from support.refactoring import move, rename, snapshot
from support.typescript import Project, tsconfig

on_one_compiler = pytest.mark.parametrize("project", ["7"], indirect=True)

TAX = "export const tax = 1;\n"
USER = 'import { tax } from "./tax";\n/* é */ export const due = tax;\n'
SHOP = {"src/tax.ts": TAX, "src/till.ts": USER}
LEVY = rename("src/tax.ts", "tax", "levy")


@on_one_compiler
def test_encodings_line_ends_modes_and_links_are_kept(project):
    def forms(text):
        return {
            "bom": codecs.BOM_UTF8 + text.encode(),
            "crlf": text.replace("\n", "\r\n").encode(),
            "mixed": text.replace("\n", "\r\n", 1).encode().rstrip(),
            "little": codecs.BOM_UTF16_LE + text.encode("utf-16-le"),
            "big": codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
            "latin": text.encode("latin-1"),
        }

    project.become(SHOP)
    source = project.root / "src"
    for name, data in forms(USER).items():
        (source / f"{name}.ts").write_bytes(data)
    (source / "bom.ts").chmod(0o750)
    (source / "link.ts").symlink_to("till.ts")
    project.ask("tcg_refactor", **LEVY, apply=True)
    expected = forms(USER.replace("tax }", "levy }").replace("= tax", "= levy"))
    assert {name: (source / f"{name}.ts").read_bytes() for name in expected} == expected
    assert stat.S_IMODE((source / "bom.ts").stat().st_mode) == 0o750
    assert ((source / "link.ts").is_symlink(), project.broken()) == (True, [])


@on_one_compiler
@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"src/till.ts": f"{USER}export {{ levy }} from './none';"}, None),
        ({"src/tax.ts": f"{TAX}export const levy = 2;"}, "new_errors"),
        ({"src/lost.ts": 'import { tax } from "@/tax";'}, "incomplete"),
        ({"src/broken.ts": "const = ;"}, "incomplete"),
    ],
)
def test_force_accepts_new_errors_and_an_incomplete_search(project, files, reason):
    project.become({**SHOP, **files})
    was = snapshot(project.root)
    if reason:
        assert project.refused("tcg_refactor", **LEVY, apply=True)["reason"] == reason
        assert snapshot(project.root) == was
    assert project.ask("tcg_refactor", **LEVY, apply=True, force=bool(reason))["applied"]
    assert "= levy" in (project.root / "src/till.ts").read_text("utf-8")


@on_one_compiler
@pytest.mark.parametrize(
    ("file", "name"), [("src/jsx-dev-runtime.ts", "jsxDEV"), ("src/app/api/route.ts", "GET")]
)
def test_an_export_that_a_tool_looks_up_by_name_is_not_renamed_unasked(project, file, name):
    project.become({file: f"export function {name}() {{}}"})
    refused = project.refused("tcg_refactor", **rename(file, name, "Other"), apply=True)
    assert (refused["reason"], file in refused["not_searched"][0]) == ("incomplete", True)


@on_one_compiler
def test_what_changed_since_the_dry_run_is_shown_again_first(project):
    project.become(SHOP)
    project.ask("tcg_refactor", **LEVY)
    project.write({"src/till.ts": f"{USER}tax;\n"})
    was = snapshot(project.root)
    refused = project.refused("tcg_refactor", **LEVY, apply=True, force=True)
    assert (refused["reason"], snapshot(project.root)) == ("changed_meanwhile", was)
    assert project.ask("tcg_refactor", **LEVY, apply=True)["files"] == refused["files"]


@on_one_compiler
def test_nothing_is_written_outside_the_root_or_in_node_modules(project, tmp_path):
    project.become({**SHOP, "node_modules/pkg/index.d.ts": "export {};"})
    write(tmp_path, {"outside.ts": USER})
    (project.root / "src/linked.ts").symlink_to(tmp_path / "outside.ts")
    (project.root / "away").symlink_to(tmp_path)
    was = snapshot(project.root)
    for asked, reason in [
        (LEVY, "outside_root"),
        (move("src/till.ts", "away/till.ts"), "outside_root"),
        (move("src/till.ts", "../till.ts"), "outside_root"),
        (move("src/till.ts", "node_modules/till.ts"), "not_writable"),
        (move("src/till.ts", ".git/hooks/till.ts"), "not_writable"),
        (move("node_modules/pkg", "src/pkg"), "not_writable"),
        (move("src/till.ts", "src/tax.ts"), "file_exists"),
        (move("src", "src/inner"), "invalid_argument"),
    ]:
        assert project.refused("tcg_refactor", **asked, apply=True, force=True)["reason"] == reason
    assert snapshot(project.root) == was


@pytest.mark.parametrize(("second", "status"), [("saved since", transaction.CHANGED), ("b", 1)])
def test_a_transaction_that_cannot_finish_leaves_every_file(tmp_path, second, status):
    """A file was saved after the plan was made, or the move fails after the writes."""
    root = tmp_path.resolve() / "project"
    write(root, {"a.ts": "a", "b.ts": second, "blocked": ""})
    was = snapshot(root)
    writes = [(f"{root}/{name}.ts", name, "new") for name in "ab"]
    given = json.dumps([writes, (f"{root}/a.ts", f"{root}/blocked/a.ts"), []])
    argv = [sys.executable, "-I", transaction.__file__, tmp_path / "journals"]
    ended = subprocess.run(argv, input=given, text=True, capture_output=True)
    assert (ended.returncode, snapshot(root)) == (status, was)
    assert not (tmp_path / "journals" / transaction.JOURNAL).exists()


@pytest.mark.parametrize("victims", ["daemon", "writer", "daemon and writer"])
def test_a_kill_halfway_leaves_all_the_files_or_none(sandbox, victims):
    project = Project(sandbox, sandbox.project, "7")
    users = {f"src/user{number:03}.ts": USER for number in range(300)}
    project.write({"tsconfig.json": tsconfig(), "src/tax.ts": TAX, **users})
    was = snapshot(project.root)
    first, last = (project.root / name for name in (min(users), max(users)))
    journal = sandbox.home / "refactoring/journal.json"
    daemon = psutil.Process(sandbox.status()["pid"])
    asked = {**move("src/tax.ts", "src/money/tax.ts"), "apply": True}

    def stop_halfway():
        """The writer runs only in short steps, until it has replaced the first file."""
        while not (found := [it for it in daemon.children() if _is_writer(it)]):
            assert time.monotonic() < deadline
            time.sleep(0.002)
        (writer,) = found
        while True:
            writer.suspend()
            if b"money" in first.read_bytes():
                return writer
            writer.resume()
            time.sleep(0.0001)

    deadline = time.monotonic() + 100
    sent = project.host.send("tools/call", name="tcg_refactor", arguments=asked)
    writer = stop_halfway()
    was_halfway = b"money" not in last.read_bytes()
    if "daemon" in victims:
        daemon.kill()
    writer.send_signal(signal.SIGKILL if "writer" in victims else signal.SIGCONT)
    if victims != "daemon":
        project.host.response(sent)
        project.call("changes")
    while journal.exists():
        assert time.monotonic() < deadline
        time.sleep(0.02)
    if victims == "daemon" or (not was_halfway and snapshot(project.root) != was):
        now = snapshot(project.root)
        assert now.keys() ^ was.keys() == {"src/tax.ts", "src/money", "src/money/tax.ts"}
        assert all(b"./money/tax" in now[name] for name in users)
    else:
        assert snapshot(project.root) == was


def _is_writer(process):
    try:
        return any(part.endswith("transaction.py") for part in process.cmdline())
    except psutil.Error:
        return False
