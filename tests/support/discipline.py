"""A project for the discipline's tests. One compiler serves a whole module of them."""

import json
import shutil
from contextlib import asynccontextmanager
from textwrap import dedent

from .host import Sandbox
from .inline import open_inline
from .toolchain import link_compiler, link_packages, modern_path

BASELINE = "typescript-ai-native-conform-baseline.json"
TESTS_BASELINE = "discipline/registry/tests-baseline.json"
DEBTS = "discipline/registry/debt.json"
CELLS = '[typescript]\ncells_dir = "src/cells"\ngated = ["a", "b"]\n'
SPECMAP = 'namespace = "shop"\nscan_roots = ["src"]\n'
SPEC = (
    "# Shop {#root}\n\n## Cart {#cart}\n`req r2`\n\nIt adds up.\n\n## Till {#till}\n\nIt rings.\n"
)
CART = "spec://shop/SHOP#cart"
TILL = "spec://shop/SHOP#till"

#: What a new TypeScript project has before it meets the discipline.
NEW_PROJECT = {
    "package.json": {"name": "shop", "type": "module"},
    "tsconfig.json": {
        "compilerOptions": {
            "strict": True,
            "noEmit": True,
            "module": "nodenext",
            "lib": ["es2023"],
            "types": ["node"],
            "skipLibCheck": True,
            "allowImportingTsExtensions": True,
        },
        "include": ["src"],
    },
    "eslint.config.js": """
        import tseslint from "typescript-eslint";
        export default [tseslint.configs.base, { files: ["**/*.ts"], rules: { "no-debugger": 2 } }];
    """,
    "spec/SHOP.md": SPEC,
}


def write_files(root, files):
    """Text is dedented, bytes are written as they are, None deletes, and the rest is JSON."""
    for name, content in files.items():
        path = root / name
        if content is None:
            path.unlink()
            continue
        if isinstance(content, str):
            content = dedent(content).removeprefix("\n").encode()
        elif not isinstance(content, bytes):
            content = json.dumps(content).encode()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def registry(*entries):
    return {"schema": 1, "entries": list(entries)}


def node_tests(body):
    return f'import {{ describe, test }} from "node:test";\n{dedent(body)}\n'


class Workbench:
    """`ask`, `refused` and `call` are those of `Inline`."""

    def __init__(self, inline, major):
        self.inline = inline
        self.sandbox = inline.sandbox
        self.root = inline.root
        self.major = major
        self.ask, self.refused, self.call = inline.ask, inline.refused, inline.call

    def clear(self):
        for entry in self.root.iterdir():
            entry.unlink() if entry.is_symlink() or entry.is_file() else shutil.rmtree(entry)
        self.sandbox.env["PATH"] = modern_path()
        link_compiler(self.root, self.major)
        return self

    def install(self, *packages):
        link_packages(self.root, *packages)

    def write(self, files):
        write_files(self.root, files)

    def text(self, name):
        return (self.root / name).read_bytes().decode()

    def json(self, name):
        return json.loads(self.text(name))

    async def new_findings(self, **arguments):
        """As fingerprints."""
        answer = await self.call("conform_check", **arguments)
        assert "new" in answer, answer
        assert answer["ok"] == (not answer["new"] and not answer["unparsed"])
        return [finding["fingerprint"] for finding in answer["new"]]


@asynccontextmanager
async def open_workbench(folder, major="7"):
    with Sandbox(folder) as sandbox:
        async with open_inline(sandbox, watching=False) as inline:
            yield Workbench(inline, major)
