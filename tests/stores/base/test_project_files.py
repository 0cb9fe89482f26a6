"""The listing of a project's files agrees with git's, with or without a repository."""

import os
import random
import shutil
import subprocess

import pytest
from groundwire.stores.base.gitignore import parse_gitignore, verdict_of
from groundwire.stores.base.project_files import list_project_files, read_project_files
from groundwire.watchers.footprint import Reader
from support import write

ENV = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
NAMES = ["a", "b", "ab", "a.ts", "b.js", "A", ".x", "a b", "a ", "#a", "!a", "[a]", "7", "-"]
GLOBS = [
    *NAMES,
    *("*", "**", "*.ts", "a*", "*a*b", "*.*s", "?", "??", "?**", "[ab]", "[!a]", "[^a-b]*"),
    *("[]a]", "[b-a]", "[a-]", "[[:digit:]]", "[a", r"\[a]", r"\#a", r"\!a", "a\\ ", "a\\"),
]


def git(folder, *arguments):
    argv = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments]
    return subprocess.run(argv, cwd=folder, env=ENV, check=True, capture_output=True).stdout


def listed(root):
    return list(list_project_files(Reader(), root).files)


def random_tree(chance, folder, depth):
    folder.mkdir()
    for name in chance.sample(NAMES, 5):
        if depth and chance.random() < 0.4:
            random_tree(chance, folder / name, depth - 1)
        else:
            (folder / name).touch()
    lines = [
        chance.choice(["", "", "", "!", "/", "!/"])
        + "/".join(chance.choices(GLOBS, k=chance.choice([1, 1, 2, 3])))
        + chance.choice(["", "", "/", " "])
        for _ in range(chance.randrange(7))
    ]
    text = chance.choice(["", "\ufeff"]) + chance.choice(["\n", "\r\n"]).join(lines)
    (folder / ".gitignore").write_bytes(text.encode())


def test_random_rules_ignore_what_git_ignores_in_and_out_of_a_repository(tmp_path):
    for seed in range(120):
        random_tree(random.Random(seed), tmp_path / str(seed), 3)
    git(tmp_path, "init")
    expected = git(tmp_path, "ls-files", "-z", "--others", "--exclude-standard").decode()
    assert listed(tmp_path) == sorted(expected.split("\0")[:-1])
    shutil.rmtree(tmp_path / ".git")
    assert listed(tmp_path) == sorted(expected.split("\0")[:-1])


def test_a_run_of_stars_does_not_backtrack():
    rules = parse_gitignore(b"*a" * 40 + b"*b")
    assert verdict_of(rules, "a" * 200, is_folder=False) is None
    assert verdict_of(rules, "a" * 200 + "b", is_folder=False)


def test_no_folder_is_skipped_for_its_name_but_installed_packages(tmp_path):
    kept = [".storybook/main.ts", "build/a.ts", f"{'deep/' * 30}a.ts", "dist/a.js"]
    write(tmp_path, dict.fromkeys([*kept, "node_modules/a/a.js", "dist/node_modules/b.js"], ""))
    (tmp_path / "loop").symlink_to(".")
    assert listed(tmp_path) == kept


def test_the_rules_above_a_root_hold_unless_they_ignore_the_root(tmp_path):
    git(tmp_path, "init")
    files = ["app/a.ts", "app/dist/a.js", "app/mine.ts", "scratch/dist/a.js"]
    rules = {".gitignore": "dist\nscratch\n", ".git/info/exclude": "/app/mine.ts\n"}
    write(tmp_path, {**dict.fromkeys(files, ""), **rules})
    assert listed(tmp_path / "app") == ["a.ts"]
    assert listed(tmp_path / "scratch") == ["dist/a.js"]


def test_a_nested_clone_has_its_own_rules_and_another_worktree_is_left_out(tmp_path):
    write(tmp_path, {".gitignore": "*.js\n", "a.ts": ""})
    git(tmp_path, "init")
    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "-m", "first")
    git(tmp_path, "worktree", "add", "trees/other")
    git(tmp_path, "init", "clone")
    write(tmp_path, {"clone/b.js": ""})
    assert listed(tmp_path) == [".gitignore", "a.ts", "clone/b.js"]
    assert listed(tmp_path / "trees/other") == [".gitignore", "a.ts"]


async def test_a_tracked_file_is_listed_though_ignored_from_when_it_is_added(tmp_path):
    write(tmp_path, {".gitignore": "lib\n", "lib/kept.ts": "", "lib/built.js": ""})
    git(tmp_path, "init")
    reader = Reader()
    assert (await read_project_files(reader, tmp_path, ENV)).files == (".gitignore",)
    git(tmp_path, "add", "--force", "lib/kept.ts")
    assert not reader.footprint.holds()
    assert "lib/kept.ts" in (await read_project_files(Reader(), tmp_path, ENV)).files


@pytest.mark.parametrize("change", [{"a/b/new.ts": ""}, {".gitignore": ""}, {"a/.gitignore": "b"}])
def test_the_footprint_shows_every_change_to_the_listing(tmp_path, change):
    write(tmp_path, {".gitignore": "out\n", "a/b/c.ts": "", "out/c.js": ""})
    reader = Reader()
    list_project_files(reader, tmp_path)
    write(tmp_path, {"out/d.js": "", "a/b/c.ts": "edited"})
    assert reader.footprint.holds()
    write(tmp_path, change)
    assert not reader.footprint.holds()


@pytest.mark.skipif(os.geteuid() == 0, reason="root can list any folder")
def test_a_folder_that_cannot_be_listed_is_named(tmp_path):
    (tmp_path / "locked").mkdir(mode=0)
    assert list_project_files(Reader(), tmp_path).unreadable == ("locked",)


def test_a_listing_of_some_folders_names_what_it_ignored_in_them(tmp_path):
    for name in ("a/b/kept.ts", "a/b/gen/deep/x.ts", "a/c/x.ts", "d/gen/x.ts"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / ".gitignore").write_text("gen/")
    found = list_project_files(Reader(), tmp_path, within=["a/b"])
    assert (found.files, found.ignored) == ((".gitignore", "a/b/kept.ts"), ("a/b/gen",))
