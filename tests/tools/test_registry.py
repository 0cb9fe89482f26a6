import json
import re

import pytest
from groundwire.daemon.settings import find_root, read_settings
from groundwire.stores.base.refusal import Refusal
from groundwire.tools.registry import TOOLSETS, detect, toolset
from groundwire.watchers.footprint import Reader
from support import write

APP = json.dumps({"devDependencies": {"@taujs/server": "*"}})


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({"package.json": "{}"}, []),
        ({"package.json": "{not json"}, []),
        ({"package.json": "\ufeff" + APP}, ["taujs"]),
        ({"node_modules/.taujs/graph.json": ""}, ["taujs"]),
        ({"tsconfig.app.json": ""}, ["typescript", "adoption"]),
        ({"specmap.toml": ""}, ["adoption", "discipline"]),
        ({"package.json": '{"workspaces": ["apps/*"]}', "apps/a/package.json": APP}, ["taujs"]),
        ({"package.json": '{"workspaces": ["*", "!a"]}', "a/package.json": APP}, []),
        (
            {
                "pnpm-workspace.yaml": "packages:\r\n  - 'libs/**'\r\n",
                "libs/x/y/package.json": "{}",
                "libs/x/y/tsconfig.json": "",
            },
            ["typescript", "adoption"],
        ),
    ],
)
def test_detection(tmp_path, files, found):
    write(tmp_path, files)
    assert detect(Reader(), tmp_path) == ("specs", *found, "changes")


@pytest.mark.parametrize(
    ("files", "root"),
    [
        ({"a/package.json": "", "a/b/c/x": ""}, "a"),
        ({"a/package.json": "", "a/b/tsconfig.json": "", "a/b/c/x": ""}, "a/b"),
        ({"a/spec.emu": "<emu-clause id=x>", "a/b/c/x": ""}, "a"),
        ({"a/.git/HEAD": "", "a/b/spec.html": "<p>Not ecmarkup", "a/b/c/x": ""}, "a"),
        ({"package.json": "", ".git/HEAD": "", "a/b/c/x": ""}, None),
    ],
)
def test_the_root_is_the_nearest_project_below_home(tmp_path, files, root):
    home = tmp_path.resolve()
    write(home, files)
    assert find_root({"HOME": str(home)}, str(home / "a/b/c"), None) == (root and home / root)


def test_a_named_root_wins_over_the_hosts(tmp_path):
    home = tmp_path.resolve()
    write(home, {"named/x": "", "hosts/x": ""})
    env = {"HOME": str(home), "CLAUDE_PROJECT_DIR": str(home / "hosts")}
    assert find_root(env, "/", None) == home / "hosts"
    assert find_root(env, "/", "~/named") == home / "named"
    assert find_root(env, "/", "~") is None


def test_a_variable_that_the_host_left_unexpanded_is_no_root(tmp_path):
    top = tmp_path.resolve()
    write(top, {"here/package.json": "", "hosts/x": "", "${real}/x": ""})
    here, env = str(top / "here"), {"CLAUDE_PROJECT_DIR": str(top / "hosts")}
    assert find_root({}, here, "${workspaceFolder}") == top / "here"
    assert find_root({"CLAUDE_PROJECT_DIR": "${env:X}/web"}, here, None) == top / "here"
    assert find_root(env, here, "${workspaceFolder}/web") == top / "hosts"
    assert find_root({}, here, "../${real}") == top / "${real}"


def test_a_package_has_the_compiler_at_its_workspaces_top(tmp_path):
    top = {"package.json": '{"workspaces": ["*"]}', "node_modules/typescript/package.json": ""}
    write(tmp_path, top | {"a/package.json": "{}"})
    assert "typescript" in detect(Reader(), tmp_path / "a")


@pytest.mark.parametrize("name", ["GROUNDWIRE_OFFLINE", "GROUNDWIRE_MAX_EDITIONS"])
def test_a_setting_that_makes_no_sense_is_refused(name):
    with pytest.raises(Refusal, match=name):
        read_settings({name: "maybe"}, "/")


def test_every_name_suits_every_host():
    names = [tool.name for name in TOOLSETS for tool in toolset(name).tools]
    assert len(set(names)) == len(names)
    assert [name for name in names if not re.fullmatch(r"[a-z0-9_]{1,45}", name)] == []
