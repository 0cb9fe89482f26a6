"""The native compilers: 7.0 beside its `tsc`, and 7.1 beside 5.9 in a large project."""

import itertools
import json
import random
from collections.abc import Callable, Iterator
from pathlib import Path

from groundwire.daemon.cli.client import Client

from . import typescript
from .harness import Bench, Row, race
from .projects import copy_project, copy_with_compiler

TITLE = "TypeScript 7"
METHOD = (
    "The save is in `src/Spec.ts` of tc39/ecmarkup. The large project is generated: 10,000 modules "
    "in 100 folders, each importing three earlier ones. Each added or tried file has an error, "
    "which the answer must report."
)
OPTIONS = {"ecmarkup": typescript.OPTIONS["ecmarkup"]}

_MODULES = 10_000
_WRONG = 'import { f1 } from "./p0/m1";\nexport const n: string = f1(1);\n'


def measure(bench: Bench) -> Iterator[Row]:
    if checkout := bench.options["ecmarkup"]:
        options = typescript.ECMARKUP_OPTIONS["7"]
        root = copy_project(Path(checkout), bench.scratch / "ecmarkup", "7.0", options)
        edits = typescript.edits_of((root / typescript.FILE).read_text("utf-8"))
        with bench.ours(root) as client:
            client.ask("tcg_diagnostics")
            yield typescript.after_a_save(client, root, "7.0", edits, target=3)

    large = _generate(bench.scratch / "large")
    five, seven = (copy_with_compiler(large, bench.scratch / major, major) for major in "57")
    with bench.ours(five) as classic, bench.ours(seven) as native:
        for client in (classic, native):
            client.ask("tcg_diagnostics")
        rows = {
            "`tcg_diagnostics` after adding a file to 10,000, on 7.1": _adding,
            "`tcg_validate` of a new file as `content`, among 10,000, on 7.1": _trying,
        }
        for work, action in rows.items():
            ours, other = race(action(native, seven), action(classic, five), rounds=7, warm=1)
            yield Row(work=work, ours=ours, other=other, against="ours on 5.9", target=1)


def _adding(client: Client, root: Path) -> Callable[[], None]:
    numbers = itertools.count(1)

    def add() -> None:
        number = next(numbers)
        (root / f"src/added{number}.ts").write_text(_WRONG)
        if (total := client.ask("tcg_diagnostics")["total"]) != number:
            raise RuntimeError(f"{total} errors in {number} added files")

    return add


def _trying(client: Client, _: Path) -> Callable[[], None]:
    numbers = itertools.count(1)

    def attempt() -> None:
        asked = {"file": f"src/tried{next(numbers)}.ts", "content": _WRONG}
        if (answer := client.call("tcg_validate", asked)[0]).get("reason") != "type_errors":
            raise RuntimeError(f"no error was found: {answer}")

    return attempt


def _generate(root: Path) -> Path:
    chance = random.Random(1)
    for number in range(_MODULES):
        used = chance.sample(range(number), min(number, 3))
        imports = "".join(f'import {{ f{n} }} from "../p{n // 100}/m{n}";\n' for n in used)
        calls = "".join(f" + f{n}(x)" for n in used)
        path = root / f"src/p{number // 100}/m{number}.ts"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            f"{imports}export function f{number}(x: number): number {{\n  return x{calls};\n}}\n"
        )
    options = {"strict": True, "module": "preserve", "lib": ["es2023"], "skipLibCheck": True}
    (root / "tsconfig.json").write_text(
        json.dumps({"compilerOptions": options, "include": ["src"]})
    )
    return root
