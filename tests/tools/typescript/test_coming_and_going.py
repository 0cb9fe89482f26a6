"""Files that come and go, one after another, under a compiler that is told only what changed."""

import shutil

from support.typescript import tsconfig

USER = 'import { value } from "./value";\nexport const n: number = value;\n'
NUMBER, STRING = "export const value = 1;\n", "export const value = '1';\n"
BROKEN, UNRESOLVED = [("src/user.ts", 2322)], [("src/user.ts", 2307)]


def test_an_import_follows_the_file_that_takes_it_over_and_the_one_left(project):
    project.become({"src/user.ts": USER, "src/value/index.ts": NUMBER})
    steps = [
        ({"src/apart.ts": NUMBER}, []),
        ({"src/value.ts": NUMBER}, []),
        ({"src/value.ts": STRING}, BROKEN),
        ({"src/value.ts": None}, []),
        ({"src/value/index.ts": STRING}, BROKEN),
        ({"src/value/index.ts": None}, UNRESOLVED),
        ({"src/value.ts": STRING}, BROKEN),
        ({"src/value.ts": NUMBER, "src/new/deep/user.ts": USER}, [("src/new/deep/user.ts", 2307)]),
        ({"src/new/deep/value.ts": NUMBER}, []),
    ]
    assert project.broken() == []
    for change, errors in steps:
        project.write(change)
        assert project.broken() == errors, change


def test_a_manifest_or_a_folder_changes_after_other_files_have_come(project):
    config = tsconfig({"module": "nodenext"})
    project.become({"tsconfig.json": config, "src/user.ts": USER, "src/value/index.ts": NUMBER})
    assert project.broken() == []
    project.write({"src/apart.ts": NUMBER})
    assert project.broken() == []
    project.write({"src/package.json": '{"type": "module"}'})
    assert project.broken() == [("src/user.ts", 2834)]
    project.write({"src/package.json": None})
    assert project.broken() == []
    project.write({"src/apart.ts": None})
    assert project.broken() == []
    shutil.rmtree(project.root / "src/value")
    assert project.broken() == UNRESOLVED


def test_a_project_has_no_inputs_just_while_it_has_no_files(project):
    project.become({"src/notes.txt": ""})
    for text in ("export {};", None, "export {};"):
        project.errors()
        project.write({"src/first.ts": text})
        assert project.broken() == ([] if text else [("", 18003)])
