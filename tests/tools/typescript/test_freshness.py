"""After each kind of change, the very next answer is the one that a new `tsc` would give."""

import json
import os
import shutil

import pytest
from support.typescript import OPTIONS, codes, tsconfig

USER = 'import { value } from "./value";\nexport const n: number = value;\n'
NUMBER, STRING = "export const value = 100;\n", "export const value = '1';\n"
OF_PACKAGE = USER.replace("./value", "dep")
LOOSE = "export function f(x) {}\n"
BROKEN = [("src/user.ts", 2322)]
UNRESOLVED = [("src/user.ts", 2307)]


def package(folder, kind):
    return {
        f"{folder}/package.json": '{"name": "dep", "types": "index.d.ts"}',
        f"{folder}/index.d.ts": f"export declare const value: {kind};\n",
    }


# The files, their errors, a change, and the errors after it.
CHANGES = {
    "an imported file is edited": (
        {"src/user.ts": USER, "src/value.ts": NUMBER}, [], {"src/value.ts": STRING}, BROKEN,
    ),
    "an imported file is deleted": (
        {"src/user.ts": USER, "src/value.ts": NUMBER}, [], {"src/value.ts": None}, UNRESOLVED,
    ),
    "a missing import arrives in a new folder": (
        {"src/user.ts": USER}, UNRESOLVED, {"src/value/index.ts": STRING}, BROKEN,
    ),
    "a nearer file takes over an import": (
        {"src/user.ts": USER, "src/value/index.ts": NUMBER}, [], {"src/value.ts": STRING}, BROKEN,
    ),
    "a type moves to a new nested folder": (
        {"src/user.ts": USER, "src/value.ts": STRING},
        BROKEN,
        {"src/value.ts": 'export * from "./a/b/c";\n', "src/a/b/c.ts": NUMBER},
        [],
    ),
    "a declaration file appears": (
        {"src/user.ts": "export const n: number = value;\n"},
        [("src/user.ts", 2304)],
        {"src/types/globals.d.ts": "declare const value: string;\n"},
        BROKEN,
    ),
    "a declaration file goes": (
        {"src/user.ts": "export const n = value;\n", "src/g.d.ts": "declare const value: 1;\n"},
        [],
        {"src/g.d.ts": None},
        [("src/user.ts", 2304)],
    ),
    "the tsconfig changes": (
        {"src/user.ts": LOOSE},
        [("src/user.ts", 7006)],
        {"tsconfig.json": tsconfig({"strict": False})},
        [],
    ),
    "the config that it extends changes": (
        {
            "src/user.ts": LOOSE,
            "tsconfig.json": '{"extends": "./config/base.json"}',
            "config/base.json": json.dumps({"compilerOptions": {**OPTIONS, "strict": False}}),
        },
        [],
        {"config/base.json": json.dumps({"compilerOptions": OPTIONS})},
        [("src/user.ts", 7006)],
    ),
    "a package is installed": (
        {"src/user.ts": OF_PACKAGE}, UNRESOLVED, package("node_modules/dep", "string"), BROKEN,
    ),
    "a package is upgraded": (
        {"src/user.ts": OF_PACKAGE, **package("node_modules/dep", "number")},
        [],
        package("node_modules/dep", "string"),
        BROKEN,
    ),
    "a package without types is installed": (
        {"src/user.ts": OF_PACKAGE},
        UNRESOLVED,
        {"node_modules/dep/index.js": ""},
        [("src/user.ts", 7016)],
    ),
    "a package points at other types": (
        {
            "src/user.ts": OF_PACKAGE,
            **package("node_modules/dep", "number"),
            "node_modules/dep/other.d.ts": "export declare const value: string;\n",
        },
        [],
        {"node_modules/dep/package.json": '{"name": "dep", "types": "other.d.ts"}'},
        BROKEN,
    ),
    "the project becomes a module": (
        {
            "tsconfig.json": tsconfig({"module": "nodenext"}),
            "src/user.ts": USER,
            "src/value.ts": NUMBER,
        },
        [],
        {"package.json": '{"type": "module"}'},
        [("src/user.ts", 2835)],
    ),
    "the target of a path alias changes": (
        {
            "tsconfig.json": tsconfig({"paths": {"@/*": ["./lib/*"]}}),
            "src/user.ts": USER.replace("./", "@/"),
            "lib/value.ts": NUMBER,
        },
        [],
        {"lib/value.ts": STRING},
        BROKEN,
    ),
    "imported data changes": (
        {"src/user.ts": USER.replace("./value", "./v.json"), "src/v.json": '{"value": 1}'},
        [],
        {"src/v.json": '{"value": "1"}'},
        BROKEN,
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_shows_at_once(project, name):
    files, before, change, after = CHANGES[name]
    project.become(files)
    assert project.broken() == before
    assert codes(project.call("tcg_validate", file="src/user.ts")) == [code for _, code in before]
    project.write(change)
    assert codes(project.call("tcg_validate", file="src/user.ts")) == [code for _, code in after]
    assert project.broken() == after


def test_a_hundred_edits_that_keep_size_and_mtime_are_never_missed(project):
    project.become(
        {"src/user.ts": USER, "src/value.ts": NUMBER, "tsconfig.json": tsconfig({"lib": ["es5"]})}
    )
    path = project.root / "src/value.ts"
    first = path.stat()
    for text, expected in [(STRING, [2322]), (NUMBER, [])] * 50:
        path.write_text(text)
        os.utime(path, ns=(first.st_atime_ns, first.st_mtime_ns))
        assert codes(project.call("tcg_validate", file="src/user.ts")) == expected


def test_a_linked_package_is_followed_as_pnpm_relinks_it(project):
    store = "node_modules/.pnpm/dep@{}/node_modules/dep"
    project.become({"src/user.ts": OF_PACKAGE, **package(store.format(1), "number")})
    link = project.root / "node_modules/dep"
    link.symlink_to(project.root / store.format(1))
    assert project.broken() == []
    link.unlink()
    link.symlink_to(project.root / store.format(2))
    assert project.broken() == UNRESOLVED
    project.write(package(store.format(2), "string"))
    assert project.broken() == BROKEN


def test_a_source_folder_is_swapped_for_another(project):
    project.become({"src/user.ts": USER, "src/value.ts": NUMBER})
    shutil.copytree(project.root / "src", project.root / "next")
    project.write({"next/value.ts": STRING})
    assert project.broken() == []
    (project.root / "src").rename(project.root / "old")
    (project.root / "next").rename(project.root / "src")
    assert project.broken() == BROKEN
