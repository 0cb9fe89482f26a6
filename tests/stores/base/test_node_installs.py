"""A desktop host's PATH is bare."""

import os
import shutil

import pytest
from groundwire.stores.base import node_installs
from groundwire.stores.base.node_installs import path_with_node
from support import write
from support.toolchain import link_compiler
from support.typescript import codes, tsconfig

NVM = ".nvm/versions/node/v{}/bin"


def install(folder):
    write(folder, {"node": "#!/bin/sh\n"})
    (folder / "node").chmod(0o755)
    return str(folder)


def added(home, project=None, **env):
    first, *others = path_with_node({"HOME": str(home), "PATH": "/bare", **env}, project).split(":")
    assert first == "/bare"
    return others


@pytest.mark.parametrize(
    "place",
    [
        NVM.format("22.1.0"),
        "Library/Application Support/fnm/node-versions/v22.1.0/installation/bin",
        ".local/share/mise/installs/node/22.1.0/bin",
        ".asdf/installs/nodejs/22.1.0/bin",
        ".nodenv/versions/22.1.0/bin",
        ".volta/bin",
        "Library/pnpm",
    ],
)
def test_each_version_managers_node_is_found(tmp_path, place):
    assert added(tmp_path) == []
    folder = install(tmp_path / place)
    assert added(tmp_path) == [folder]


def test_the_projects_pin_wins_over_the_default_and_that_over_the_newest(tmp_path):
    versions = ("18.20.0", "20.9.0", "20.19.1", "22.3.0", "24.0.0")
    at = {version: [install(tmp_path / NVM.format(version))] for version in versions}
    (tmp_path / NVM.format("26.0.0")).mkdir(parents=True)  # Its download was interrupted.
    project = tmp_path / "code/web"
    assert added(tmp_path, project) == at["24.0.0"]
    write(tmp_path, {".nvm/alias/default": "22\n"})
    pins = {"\ufeffv20\r\n": "20.19.1", "20.9": "20.9.0", "18": "22.3.0", "lts/*": "22.3.0"}
    for pin, version in pins.items():
        write(tmp_path, {"code/.nvmrc": pin})
        assert added(tmp_path, project) == at[version]


def test_a_managers_variable_moves_its_home(tmp_path):
    folder = install(tmp_path / "elsewhere/versions/node/v22.0.0/bin")
    assert added(tmp_path, NVM_DIR=str(tmp_path / "elsewhere")) == [folder]


def test_a_path_that_has_node_is_left_alone(tmp_path):
    install(tmp_path / NVM.format("24.0.0"))
    path = install(tmp_path / "own")
    assert path_with_node({"HOME": str(tmp_path), "PATH": path}) == path


def test_homebrew_serves_a_systems_path_and_not_a_narrowed_one(tmp_path, monkeypatch):
    monkeypatch.setattr(node_installs, "_has_node", "/opt/homebrew/bin".__eq__)
    assert added(tmp_path) == []
    assert added(tmp_path, PATH="/bare:/usr/bin") == ["/usr/bin", "/opt/homebrew/bin"]


async def test_the_compiler_and_the_projects_scripts_get_that_node(sandbox, inline):
    write(sandbox.project, {"tsconfig.json": tsconfig(), "src/a.ts": "let a: number = '';"})
    link_compiler(sandbox.project, "7")
    folder = sandbox.folder / "user" / NVM.format("22.0.0")
    folder.mkdir(parents=True)
    (folder / "node").symlink_to(shutil.which("node"))
    sandbox.env["PATH"] = str(sandbox.folder)
    assert codes(await inline.refused("tcg_validate", file="src/a.ts")) == [2322]
    assert inline.session.env["PATH"] == f"{sandbox.folder}{os.pathsep}{folder}"
