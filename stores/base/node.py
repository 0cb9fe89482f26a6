"""The Node that a host would run, and which hosts may share a process of it."""

import os
import shutil
from collections.abc import Mapping

from msgspec import Struct

from .node_installs import path_with_node
from .refusal import Refusal

# What changes how Node or the native compiler runs, or which Node a version manager's shim picks.
_PREFIXES = ("NODE_", "UV_", "LD_", "DYLD_", "OPENSSL_", "ASDF_NODEJS_", "MISE_NODE_", "NODENV_")
_NAMES = ("GOGC", "GOMEMLIMIT", "GODEBUG", "GOMAXPROCS")


class Node(Struct, frozen=True):
    """Hosts whose `Node` is equal would get the same answers, and so share a compiler."""

    program: str
    variables: frozenset[tuple[str, str]]


def node_of(env: Mapping[str, str]) -> Node:
    variables = (item for item in env.items() if item[0].startswith(_PREFIXES) or item[0] in _NAMES)
    return Node(_behind_links(find_node(env)), frozenset(variables))


def find_node(env: Mapping[str, str]) -> str:
    if node := shutil.which("node", path=path_with_node(env)):
        return os.path.abspath(node)
    raise Refusal(
        "no_node",
        "`node` is not on the host's PATH. Install Node 20 or later from https://nodejs.org, "
        "or add its folder to PATH in the `env` of the host's configuration.",
    ).for_now()


def _behind_links(program: str) -> str:
    """A path that outlasts the links which fnm makes for each shell.

    A link to a program of another name is kept, since a shim knows its job by that name.
    """
    while os.path.islink(program) and os.path.basename(target := os.readlink(program)) == "node":
        program = os.path.join(os.path.dirname(program), target)
    return os.path.join(os.path.realpath(os.path.dirname(program)), "node")
