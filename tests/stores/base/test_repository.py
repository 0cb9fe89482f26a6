import shutil

import pytest
from groundwire.stores.base.repository import counterpart, worktrees
from groundwire.watchers.footprint import Reader
from support import git, write


@pytest.fixture
def main(tmp_path):
    main = tmp_path.resolve() / "main"
    write(main, {"web/package.json": "{}"})
    git(main, "init")
    git(main, "add", ".")
    git(main, "commit", "-m", "Begin")
    return main


def add(repository, place):
    git(repository, "worktree", "add", "--detach", place)
    return place


def test_a_path_leads_to_the_same_subfolder_of_the_worktree_that_holds_it(main):
    beside, inside = add(main, main.parent / "be side"), add(main, main / ".agents/inside")
    (main.parent / "link").symlink_to(beside)
    for root in (main, beside, inside):
        for tree in (main, beside, inside):
            assert counterpart(root / "web", tree / "docs/unsaved.md") == tree / "web"
            assert counterpart(root, tree) == tree
        assert counterpart(root, main.parent / "link/web") == beside
        assert counterpart(root, main.parent) is None


def test_what_is_no_longer_or_never_was_a_worktree_is_left_out(main):
    kept, deleted, replaced = (add(main, main.parent / name) for name in "abc")
    shutil.copytree(kept, main.parent / "copy")
    git(main, "clone", main, main.parent / "clone")
    shutil.rmtree(deleted)
    shutil.rmtree(replaced)
    git(main, "clone", main, replaced)
    assert list(worktrees(Reader(), main)) == [main, kept]
    assert counterpart(main, main.parent / "copy") is None
    assert counterpart(main, main.parent / "clone") is None


@pytest.mark.parametrize("name", ["bare.git", "hub/.git"])
def test_a_bare_repository_has_no_main_worktree(main, name):
    git(main, "clone", "--bare", main, bare := main.parent / name)
    one, two = add(bare, main.parent / "one"), add(bare, main.parent / "two")
    assert list(worktrees(Reader(), two)) == [two, one]


def test_a_submodule_has_worktrees_of_its_own(main):
    git(main.parent, "init", "outer")
    outer = main.parent / "outer"
    git(outer, "-c", "protocol.file.allow=always", "submodule", "add", main, "inner")
    linked = add(outer / "inner", main.parent / "linked")
    assert list(worktrees(Reader(), linked)) == [linked, outer / "inner"]


def test_relative_links_are_followed(main):
    linked = add(main, main.parent / "linked")
    write(linked, {".git": "gitdir: ../main/.git/worktrees/linked\n"})
    write(main, {".git/worktrees/linked/gitdir": "../../../../linked/.git\n"})
    assert (counterpart(main, linked), counterpart(linked, main)) == (linked, main)
