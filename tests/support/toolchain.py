"""The compilers and programs of tests/toolchain, linked into a test's project."""

import os
from pathlib import Path

import pytest

MODULES = Path(__file__).parents[1] / "toolchain" / "node_modules"
COMPILERS = ("5", "6", "7.0", "7")

#: A Node that runs TypeScript tests. The oracle is tested on the one that PATH gives.
MODERN_NODE = MODULES / "node" / "bin" / "node"


def installed(package):
    """The folder of one of the toolchain's packages."""
    folder = MODULES / package
    if not folder.is_dir():
        pytest.skip(f"{package} is not installed: run `npm install --prefix tests/toolchain`")
    return folder.resolve()


def link_compiler(project, major):
    """Make TypeScript `major` the project's own, in place of any that it has."""
    compiler = installed(f"typescript-{major}")
    _link(project / "node_modules" / "typescript", compiler)
    _link(project / "node_modules" / ".bin" / "tsc", compiler / "bin" / "tsc")


def link_packages(project, *packages):
    """Give the project these packages, and the program of the same name where there is one."""
    for package in packages:
        _link(project / "node_modules" / package, installed(package))
        if (program := MODULES / ".bin" / package).exists():
            _link(project / "node_modules" / ".bin" / package, program.resolve())


def link_frameworks(project, *packages):
    """Give the project these packages of tests/toolchain/frameworks."""
    for package in packages:
        _link(
            project / "node_modules" / package, installed(f"../frameworks/node_modules/{package}")
        )


def modern_path():
    """A PATH on which `node` runs TypeScript tests."""
    installed("node")
    return f"{MODERN_NODE.resolve().parent}{os.pathsep}{os.environ['PATH']}"


def _link(link, target):
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(target)
