"""The short forms of contrib/bench's `agreement` and `refactorings`, and the demo's scene."""

import subprocess
import sys

import pytest
from support import CHECKOUT
from support.toolchain import installed


@pytest.mark.parametrize(("major", "edits"), [("5", 8), ("6", 8), ("7.0", 30), ("7", 30)])
def test_random_edits_leave_the_same_errors_as_tsc(major, edits):
    installed(f"typescript-{major}")
    command = [sys.executable, "-m", "contrib.bench.agreement", "contrib/example/project"]
    flags = ["--compiler", major, "--edits", str(edits), "--seed", major[0]]
    ran = subprocess.run([*command, *flags], cwd=CHECKOUT, capture_output=True, text=True)
    assert ran.stdout.endswith(f"{edits} of {edits} agree\n"), ran.stdout + ran.stderr
    assert len({line.rpartition(": ")[2] for line in ran.stdout.splitlines()[:-1]}) > 1


def test_seeded_refactorings_leave_the_same_errors_as_tsc():
    installed("typescript-7")
    command = [sys.executable, "-m", "contrib.bench.refactorings", "contrib/example/project"]
    flags = ["--compiler", "7", "--renames", "10", "--moves", "4", "--batch", "7"]
    ran = subprocess.run([*command, *flags], cwd=CHECKOUT, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert ("rename applied" in ran.stdout, "4 move applied" in ran.stdout) == (True, True)


def test_the_demo_breaks_a_caller_and_mends_it(sandbox):
    installed("typescript-7")
    ran = sandbox.run("demo", "typescript", env={"COLUMNS": "200"})
    assert ran.returncode == 0, ran.stderr
    for shown in ("Order.total(): number", "TS2554", "1 error appeared", "no errors", "toSorted"):
        assert shown in ran.stdout
    assert "renamed method total in 2 files; no new errors" in ran.stdout
