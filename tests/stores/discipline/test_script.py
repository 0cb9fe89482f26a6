"""Reading a `test` script: what it expands to, and which runner each command calls."""

import shlex
import subprocess
from pathlib import Path

import pytest
from groundwire.stores.base.scripts import (
    ScriptedPackage,
    expanded,
    parse_script,
    shell_text,
)
from groundwire.stores.discipline.testing.plan import plan_script
from hypothesis import given, settings
from hypothesis import strategies as st

SCRIPTS = {"unit": "jest", "test:a": "vitest a", "test:a:b": "vitest b", "loop": "yarn loop"}


def calls(text):
    return plan_script(expanded(text, ScriptedPackage("/p", SCRIPTS))).calls


@pytest.mark.parametrize(
    ("script", "found"),
    [
        ("tsc -p . && vitest --run", ["vitest --run"]),
        ("cross-env A=1 npx jest --ci 2>&1 | tee log", ["cross-env A=1 npx jest --ci 2>&1"]),
        ("node --experimental-vm-modules node_modules/jest/bin/jest.js", ...),
        ("c8 tsx --test 'a b/*.ts'", ...),
        ("react-scripts test --env=jsdom", ...),
        ("if true; then pnpm unit -t x; fi # jest", ["jest -t x"]),
        ("node --run unit", ["jest"]),
        ("run-s unit 'test:*'", ["jest", "vitest a"]),
        ("pnpm vitest run", ...),
        ("echo jest && rm -rf .cache/jest && jest --clearCache && echo 'a; jest'", []),
        ("npm run loop", []),
        ("npm run unit --workspace=a", []),
    ],
)
def test_the_calls_of_a_script(script, found):
    assert list(map(str, calls(script))) == ([script] if found is ... else found)


@pytest.mark.parametrize(
    ("script", "narrowed"),
    [
        ("node --test -r ./a --no-warnings test", "node --test -r ./a --no-warnings f"),
        ("vitest run --coverage src --project dev", "vitest run --project dev F f"),
        ("jest -c a.js --coverageDirectory c -i src", "jest -c a.js -i F f"),
    ],
)
def test_a_call_for_some_files_keeps_its_settings(script, narrowed):
    (call,) = calls(script)
    assert str(call.of_files(["f"])) == narrowed.replace("F", " ".join(call.runner.partial))


@given(st.text())
def test_a_file_or_a_report_stays_one_word(name):
    (call,) = calls("jest")
    assert shlex.split(str(call.of_files([name])))[-1] == name
    assert shlex.split(call.reporting_to(Path(f"/{name}")))[-1].endswith(str(Path(f"/{name}")))


WORDS = st.sampled_from(["a", "'b; c'", '"d && $X"', r"e\ f", "$(echo g | cat)", "h#i", "2>&1"])
COMMANDS = st.lists(WORDS, max_size=3).map(lambda words: " ".join(["printf %s.", *words]))
JOINTS = st.sampled_from(["&&", " || ", ";", "\n", " # note\n", "&&(X=1)&& "])


@settings(max_examples=40, deadline=None)
@given(st.lists(st.tuples(COMMANDS, JOINTS), max_size=4))
def test_a_script_means_the_same_once_it_is_written_out_again(steps):
    text = "".join(command + joint for command, joint in steps) + "true"
    before, after = (
        subprocess.run(["/bin/sh", "-c", each], capture_output=True, check=True).stdout
        for each in (text, shell_text(parse_script(text)))
    )
    assert before == after


@given(st.text("ab '\"\\;&|()$`#\n=-", max_size=40))
def test_any_text_can_be_read(text):
    assert calls(f"jest ; {text}")
