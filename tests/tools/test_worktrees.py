"""An agent works in a worktree while its server stays on the main checkout."""

import json
import shutil

import pytest
from groundwire.tools.boundary import invoke
from groundwire.tools.call import Call
from groundwire.tools.registry import TOOLSETS, find_tool, toolset
from groundwire.tools.schemas import listed_schema
from msgspec.structs import replace
from support import git, write
from support.toolchain import link_compiler
from support.typescript import codes, tsconfig
from support.upstream import clause


@pytest.fixture
def main(sandbox):
    files = {
        "tsconfig.json": tsconfig(),
        "src/a.ts": "export const total: number = 1;\n",
        "spec.emu": clause("sec-own", "Own"),
        ".gitignore": "node_modules\n.agents\n",
    }
    write(sandbox.project, files)
    git(sandbox.project, "init")
    git(sandbox.project, "add", ".")
    git(sandbox.project, "commit", "-m", "Begin")
    return sandbox.project.resolve()


def add(main, place):
    git(main, "worktree", "add", "--detach", place)
    return (main / place).resolve()


def test_the_tools_of_a_project_list_root_and_no_tool_declares_it():
    for name in TOOLSETS:
        for tool in toolset(name).tools:
            assert ("root" in listed_schema(tool)["properties"]) == (name != "specs")
            assert "root" not in tool.arguments.__struct_encode_fields__


async def test_errors_are_those_of_the_worktree_that_is_named_or_holds_the_file(main, inline):
    link_compiler(main, "7")
    tree = add(main, ".agents/fix it")
    write(tree, {"src/a.ts": "export const total: number = '1';\n", "src/new.ts": "export {};"})
    for root in (str(tree), f"{tree}/", ".agents/fix it"):
        assert codes(await inline.call("tcg_diagnostics", root=root)) == [2322]
    answer = await inline.refused("tcg_validate", file=str(tree / "src/a.ts"))
    assert codes(answer) == [2322]
    assert answer["worktree"] == {"root": str(tree), "others": [str(main)], "others_total": 1}

    for root in (None, "", ".", str(main)):
        answer = await inline.ask("tcg_diagnostics", root=root)
        assert (codes(answer), answer["worktree"]["root"]) == ([], str(main))
        assert "`root`" in answer["worktree"]["hint"]
    missing = await inline.text("tcg_validate", file="src/new.ts")
    assert f"\n[worktree {main}; for the other, pass root {tree}]" in missing
    crossed = await inline.refused("tcg_validate", file=str(main / "src/a.ts"), root=str(tree))
    assert crossed["reason"] == "outside_root"


async def test_the_note_comes_and_goes_with_the_other_worktrees(main, inline):
    assert "worktree" not in await inline.ask("changes", root=str(main))
    trees = [add(main, f"../tree-{number}") for number in range(7)]
    told = (await inline.ask("changes"))["worktree"]
    assert (told["others"], told["others_total"]) == (list(map(str, trees[:5])), 7)
    assert "for one of the 7 others, pass its path as root]" in await inline.text("changes")
    assert f"[worktree {trees[6]}]" in await inline.text("changes", root="../tree-6")
    for tree in trees:
        shutil.rmtree(tree)
    assert "worktree" not in await inline.text("changes")


async def test_nothing_but_a_worktree_is_a_root(main, inline):
    tree = add(main, "../tree")
    git(main, "clone", main, main / "clone")
    shutil.copytree(tree, main.parent / "copy")
    for root in ("..", "/", "~", "clone", "../copy", "src", "../gone", "a\0b", 5, "x/" * 900):
        assert (await inline.refused("changes", root=root))["reason"] == "invalid_root"
    assert (await inline.refused("changes", root="../tree/src"))["suggestions"] == [str(tree)]
    assert (await inline.refused("changes", root=[str(tree)]))["reason"] == "invalid_argument"


async def test_outside_git_only_the_project_itself_is_one(sandbox, inline):
    assert "worktree" not in await inline.ask("changes", root=str(sandbox.project))
    assert (await inline.refused("changes", root=".."))["reason"] == "invalid_root"


async def test_a_project_in_a_subfolder_is_that_folder_of_each_worktree(main, inline):
    inline.root, tree = main / "src", add(main, "../tree")
    for root in (tree, tree / "src"):
        assert (await inline.ask("changes", root=str(root)))["worktree"]["root"] == f"{tree}/src"
    shutil.rmtree(tree / "src")
    assert (await inline.refused("changes", root=str(tree)))["reason"] == "invalid_root"
    (tree / "src").symlink_to(main.parent)
    assert (await inline.refused("changes", root=str(tree)))["reason"] == "invalid_root"


async def test_a_writing_tool_writes_in_that_worktree_alone(main, inline):
    tree = add(main, "../tree")
    await inline.ask("init", root=str(tree))
    assert ((tree / "conform.toml").exists(), (main / "conform.toml").exists()) == (True, False)


async def test_each_worktree_has_its_own_feed_and_local_edition(main, inline):
    tree = add(main, "../tree")
    before = (await inline.ask("changes"))["clock"]
    first = await inline.ask("changes", since=before, root=str(tree))
    assert first["fresh_instance"]
    write(tree, {"spec.emu": clause("sec-own", "Changed")})
    theirs = await inline.ask("changes", since=first["clock"], root=str(tree))
    ours = await inline.ask("changes", since=before)
    assert [event["subject"] for event in theirs["events"]] == ["local"]
    assert (ours["events"], ours["fresh_instance"]) == ([], False)

    asked = {"id": "sec-own", "edition": "local"}
    assert f"pass root {tree}]" in await inline.text("clause_get", **asked)
    assert "Changed" in await inline.text("clause_get", **asked, root=str(tree))
    assert "worktree" not in await inline.call("clause_get", id="sec-own", edition="main")


async def test_a_cursor_keeps_to_its_worktree(main, inline):
    tree = add(main, "../tree")
    for root in (main, tree):
        write(root, {"spec.emu": clause("sec-a", "A") + clause("sec-b", "B")})
    asked = {"edition": "local", "limit": 1}
    cursor = (await inline.ask("clause_list", **asked, root=str(tree)))["next_cursor"]
    assert (await inline.ask("clause_list", **asked, root=str(tree), cursor=cursor))["hits"]
    assert (await inline.refused("clause_list", **asked, cursor=cursor))["reason"] == (
        "invalid_cursor"
    )


@pytest.mark.parametrize("is_deleted", [False, True])
async def test_a_worktree_inside_the_project_is_let_go_apart_from_it(main, inline, is_deleted):
    link_compiler(main, "7")
    write(main, {"conform.toml": ""})
    await inline.ask("changes")
    own, tree = set(inline.runtime.stores), add(main, ".agents/fix")
    write(tree, {"conform.toml": ""})
    await inline.ask("changes", root=str(tree))
    assert any(str(tree) in repr(key) for key in inline.runtime.stores)
    if is_deleted:
        shutil.rmtree(tree)
    inline.runtime.release({main})
    assert [key for key in inline.runtime.stores if str(tree) in repr(key)] == []
    assert own <= inline.runtime.stores.keys()


async def test_the_team_server_has_no_root(main, inline):
    call = Call(inline.runtime, replace(inline.session, root=None, public=True))
    outcome = await invoke(find_tool("clause_list"), call, {"edition": "local", "root": str(main)})
    assert json.loads(outcome.text)["reason"] == "unknown_argument"
