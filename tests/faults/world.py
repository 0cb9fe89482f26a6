"""One project that every toolset has something to say about, and the processes that serve it."""

import contextlib
import json
import subprocess
import sys

import psutil
from support import eventually, write
from support.discipline import CART, SPEC, SPECMAP, TESTS_BASELINE, registry
from support.suites import PROPOSALS, TEST262
from support.taujs import DevServer
from support.toolchain import link_compiler, modern_path
from support.typescript import tsconfig
from support.upstream import Repository, language, method

MAIN = {"edition": "main"}
AT = "sec-array.prototype.at"
CELL = "src/cells/cart/index.ts"

PROJECT = {
    ".gitignore": "node_modules\n",
    "package.json": json.dumps({"type": "module", "dependencies": {"@taujs/server": "*"}}),
    "tsconfig.json": tsconfig({"lib": ["es5"]}),
    "conform.toml": '[typescript]\ncells_dir = "src/cells"\ngated = ["cart"]\n',
    "specmap.toml": SPECMAP,
    "spec/SHOP.md": SPEC,
    TESTS_BASELINE: json.dumps(registry()),
    CELL: f"/** @implements {CART} r=2 */\nexport const total = [1, 2].indexOf(2);\n",
}

#: A call to each store, and a string that only a sound answer holds.
QUESTIONS = [
    ("clause_get", {"id": AT, **MAIN}, "ToNumber"),
    ("spec_search", {"query": "holds values in order", **MAIN}, "sec-arrays"),
    ("spec_history", {"id": AT, **MAIN}, "Add at"),
    ("spec_about", {}, "clause_count"),
    ("test262_search", {"esid": "sec-array.prototype.find"}, "length.js"),
    ("proposal_get", {"name": "upsert"}, "getorinsert"),
    ("taujs_get_episode", {"requestId": "first"}, "/book/7"),
    ("tcg_type", {"file": CELL, "symbol": "total"}, "number"),
    ("specmap_check", {}, "is current"),
]


def furnish(sandbox, major="7"):
    """Give a sandbox every kind of source. The caller ends the dev server that is returned."""
    furnish_vendor(sandbox.vendor)
    Repository(sandbox.project).commit("Open the shop", PROJECT)
    link_compiler(sandbox.project, major)
    sandbox.env["PATH"] = modern_path()
    frames = [f"get ({sandbox.project / CELL}:2:14)"]
    return DevServer(sandbox.project).fail("first", frames).start()


def furnish_vendor(vendor):
    spec = Repository(vendor / "ecma262-main")
    spec.commit("Write the first edition", {"spec.html": language(method("join"))})
    spec.commit("Add at", {"spec.html": language(method("join"), method("at"))})
    write(vendor, {"ecma262-es2025/spec.html": language(method("join"))})
    Repository(vendor / "test262").commit("Test", TEST262)
    Repository(vendor / "proposals").commit("Propose", PROPOSALS)


def unsound(host, questions=QUESTIONS):
    """The answers that lack what they should hold, by tool."""
    answers = {tool: (host.call(tool, **arguments), sign) for tool, arguments, sign in questions}
    return {
        tool: answer
        for tool, (answer, sign) in answers.items()
        if sign not in json.dumps(answer) or "reason" in answer
    }


def daemon_of(sandbox):
    """The sandbox's daemon, or None. It costs no process, as `groundwire status` would."""
    for path in sandbox.home.glob("run/*/pid"):
        with contextlib.suppress(OSError, ValueError, psutil.Error):
            process = psutil.Process(int(path.read_text()))
            if process.cwd() == str(sandbox.home):
                return process
    return None


def compilers_of(daemon):
    found = []
    for child in daemon.children():
        with contextlib.suppress(psutil.Error):  # It has just ended.
            found += [child] if "main.mjs" in " ".join(child.cmdline()) else []
    return found


@contextlib.contextmanager
def serving(sandbox, preamble):
    """`groundwire serve`, after some Python that shortens a wait or breaks a part."""
    script = f"{preamble}\nfrom groundwire.daemon.entry import main; main()"
    argv = [sys.executable, "-P", "-c", script, "serve"]
    options = {"env": sandbox.env, "cwd": sandbox.folder, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(argv, **options) as process:
        try:
            yield eventually(lambda: daemon_of(sandbox), 60)
        finally:
            process.terminate()


def logged_tracebacks(sandbox):
    text = "".join(path.read_text() for path in sandbox.home.glob("logs/*"))
    return text[max(0, text.index("Traceback") - 300) :][:4000] if "Traceback" in text else ""
