"""The shape of the project: which way imports run, what the wheel holds, what the manual says."""

import ast
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from support import CHECKOUT, git

LAYERS = ["daemon", "tools", "stores", "watchers"]
GROUND = {"stores": ("base", "vendor"), "tools": ("text",)}
"""The packages of a layer that all its others may import."""
STANDS_ON = {("stores", "discipline"): "typescript", ("stores", "compat"): "typescript"}


def imports(module, source):
    """Each import as a tuple of names. Ours come without `groundwire` and begin with a layer."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = module[: len(module) - node.level] if node.level else ()
            base = (*base, *(node.module.split(".") if node.module else ()))
            yield from ((*base, alias.name) for alias in node.names)


def wrong_imports(module, source):
    layer, package = module[0], module[1] if len(module) > 2 else None
    for target in imports(module, source):
        if (
            target[0] == "groundwire"
            or (target[0] in ("mcp", "mcp_types") and layer != "daemon")
            or (target[0] in LAYERS and LAYERS.index(target[0]) < LAYERS.index(layer))
        ):
            yield target
        elif target[0] == layer and layer in ("stores", "tools") and package:
            is_sibling = (CHECKOUT / layer / target[1] / "__init__.py").exists()
            ground = GROUND[layer] if package != "base" else ()
            if is_sibling and target[1] not in (package, *ground, STANDS_ON.get((layer, package))):
                yield target


def test_imports_run_one_way():
    found = {
        str(path.relative_to(CHECKOUT)): wrong
        for layer in LAYERS
        for path in (CHECKOUT / layer).rglob("*.py")
        if (wrong := list(wrong_imports(path.relative_to(CHECKOUT).parts, path.read_bytes())))
    }
    assert found == {}


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("watchers/live.py", "from ..stores.base import refusal"),
        ("stores/base/git.py", "from ..specs.model import Clause"),
        ("stores/base/git.py", "from ..vendor.repositories import Slot"),
        ("stores/vendor/mirror.py", "from ..specs.snapshot import Snapshot"),
        ("stores/taujs/graph.py", "def f():\n from ...tools.call import Call"),
        ("stores/typescript/store.py", "from .. import discipline"),
        ("tools/taujs/routes.py", "from ..specs import TOOLSET"),
        ("tools/call.py", "import mcp.server"),
    ],
)
def test_the_import_check_catches(module, source):
    assert list(wrong_imports(tuple(module.split("/")), source))


@pytest.mark.parametrize("module", ["relay.stdio", "hook.client"])
def test_the_relay_and_the_hook_import_almost_nothing(module):
    script = (
        "import sys; before = set(sys.modules); import groundwire.daemon.entry, "
        f"groundwire.daemon.{module}; print(*set(sys.modules) - before)"
    )
    loaded = subprocess.check_output([sys.executable, "-P", "-c", script], text=True).split()
    others = {name for name in loaded if not name.startswith("groundwire")}
    assert others <= {"_socket", "select", "zlib", "time", "errno"}


def test_the_stand_in_imports_no_server():
    script = "import sys, groundwire.daemon.relay.stand_in; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-P", "-c", script], text=True).split()
    assert not {"anyio", "trio", "mcp_types", "pydantic", "structlog", "yaml"} & set(loaded)


def test_the_wheel_holds_every_module_and_data_file(tmp_path):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("not a git checkout")
    tracked = [
        name for name in git(CHECKOUT, "ls-files").splitlines() if (CHECKOUT / name).exists()
    ]
    for name in tracked:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, tmp_path / name)
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True, capture_output=True)
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    shipped = (*(f"{layer}/" for layer in LAYERS), "contrib/example/")
    wanted = {f"groundwire/{n.removeprefix('contrib/')}" for n in tracked if n.startswith(shipped)}
    with zipfile.ZipFile(wheel) as archive:
        assert wanted - set(archive.namelist()) == set()


@pytest.mark.parametrize(
    ("writer", "file"), [("reference", "docs/tools.md"), ("manifest", "daemon/relay/manifest.json")]
)
def test_what_is_generated_is_current(writer, file):
    command = [sys.executable, "-m", f"contrib.{writer}"]
    written = subprocess.check_output(command, cwd=CHECKOUT, encoding="utf-8")
    assert written == (CHECKOUT / file).read_text("utf-8"), "run `make reference`"


def anchors_of(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_manuals_links_lead_somewhere():
    broken = []
    for page in [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")]:
        links = re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([^)]*))?\)", page.read_text("utf-8"))
        for path, anchor in links:
            target = page.parent / (path or page.name)
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append((page.name, path, anchor))
    assert broken == []


def test_the_architecture_names_files_that_exist():
    page = (CHECKOUT / "docs/architecture.md").read_text("utf-8")
    named = re.findall(r"`(\w+/[\w/]+\.py)`", page)
    assert len(named) > 10
    assert [name for name in named if not (CHECKOUT / name).exists()] == []
