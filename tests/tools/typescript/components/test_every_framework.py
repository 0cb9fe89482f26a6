"""What holds of Vue, Svelte and Astro alike."""

import pytest
from support.components import ASTRO, PRICE, SVELTE, VUE, Shop, uses
from support.toolchain import link_compiler, link_frameworks
from support.typescript import codes, places


def plant(shop):
    """An error in a script, in a template, in a prop of another component and in an import."""
    shop.edit(shop.tag, "const total", "const wrong: string = 1;\nconst total")
    shop.edit(shop.tag, '(total, "€")', "(total)")
    shop.edit(shop.tag, "count: number", "count: bigint")
    shop.write({"src/lost.ts": f'export * from "./Lost{shop.framework.extension}";\n'})


def test_errors_are_those_of_the_frameworks_own_checker(shop):
    clean = shop.ask("tcg_diagnostics")
    assert (clean["total"], clean["complete"]) == (0, True)
    plant(shop)
    errors = shop.errors()
    assert errors == shop.checker_errors()
    assert {
        (*shop.at(shop.tag, "wrong"), 2322),
        (*shop.at(shop.tag, "price(total"), 2554),
        (*shop.at(shop.shelf, "count="), 2322),
        (*shop.at("src/lost.ts", '"'), 2307),
    } < set(errors)


def test_crlf_and_a_byte_order_mark_move_no_place(shop):
    plant(shop)
    asked = shop.place(shop.tag, "price(total")
    before = shop.errors(), uses(shop.ask("tcg_references", **asked))
    for file in (shop.tag, shop.shelf):
        path = shop.root / file
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert (shop.errors(), uses(shop.ask("tcg_references", **asked))) == before


def test_content_is_checked_across_components_and_leaves_no_trace(shop):
    content = shop.edited(shop.tag, "count: number", "count: number; size: number")
    assert [file for file, _ in shop.broken(file=shop.tag, content=content)] == [shop.shelf]
    content = PRICE.replace("unit: string", 'unit: "$"')
    assert shop.broken(file="src/price.ts", content=content) == [(shop.tag, 2345)]
    new = f"src/New{shop.framework.extension}"
    content = shop.edited(shop.shelf, "rye.cents", "rye.scents")
    assert codes(shop.refused("tcg_validate", file=new, content=content)) == [2551]
    assert shop.errors() == []


def test_a_component_that_comes_or_goes_shows_in_the_next_answer(shop):
    assert shop.errors() == []
    shop.write({shop.tag: None})
    assert shop.broken() == [(shop.shelf, 2307)]
    shop.write({shop.tag: shop.framework.tag})
    assert shop.errors() == []


def test_only_an_edit_that_importers_can_notice_checks_them_again(shop):
    def rechecked(old, new):
        content = shop.edited(shop.tag, old, new)
        (project,) = shop.ask("tcg_diagnostics", file=shop.tag, content=content)["projects"]
        return project["rechecked"]

    assert shop.errors() == []
    assert rechecked("</p>", "</p><hr /><i>new</i>") == 1
    assert rechecked("const total", "const spare = () => 1;\nspare();\nconst total") == 1
    assert rechecked("count: number", "count: 1 | 2") == 3


@pytest.mark.parametrize(
    ("old", "new"), [("const total", "function open() {\nconst total"), ("</p>", '<b class="x>')]
)
def test_a_component_that_does_not_parse_is_an_error(shop, old, new):
    shop.edit(shop.tag, old, new)
    assert shop.refused("tcg_validate", file=shop.tag)["diagnostics"]
    assert shop.tag in dict(shop.broken())


def test_references_reach_templates_tags_and_props(shop):
    in_template = shop.at(shop.tag, "price(total")
    for asked in ({"file": "src/price.ts", "symbol": "price"}, shop.place(shop.tag, "price(t")):
        answer = shop.ask("tcg_references", **asked)
        assert uses(answer) == [shop.at(shop.tag, "price,"), in_template]
        assert answer["complete"]
    assert answer["references"][1]["text"].startswith('<p class="é😀">')

    prop = shop.ask("tcg_references", **shop.place(shop.tag, "count: n"))
    assert shop.at(shop.shelf, "count=") in uses(prop)
    assert prop["definitions"][0]["text"].startswith("count: number")

    local = shop.ask("tcg_references", file=shop.shelf, symbol="rye", line=9)
    assert [line for _, line, _ in uses(local)] == [8, 9]
    assert local["definitions"][0]["line"] == 4


def test_a_component_goes_by_its_name(shop):
    tag = (shop.shelf, 8, 3)
    for asked in ({"file": shop.tag, "symbol": "Tag"}, {"file": shop.shelf, "position": "8:3"}):
        answer = shop.ask("tcg_references", **asked)
        assert (answer["name"], answer["kind"]) == ("Tag", "component")
        assert [(it["file"], it["line"]) for it in answer["definitions"]] == [(shop.tag, 1)]
        assert uses(answer) == [shop.at(shop.shelf, "Tag from"), tag]
    display = shop.ask("tcg_type", file=shop.shelf, symbol="Tag")["display"]
    assert display == "component Tag, with props {\n    loaf: Loaf;\n    count: number;\n}"
    bare = shop.ask("tcg_type", file=shop.shelf, symbol="Shelf")
    assert bare["display"] == "component Shelf, with no props"


def test_types_and_completions_in_a_template(shop):
    typed = shop.ask("tcg_type", **shop.place(shop.tag, "price(total"))
    assert "(cents: number, unit: string)" in typed["display"]
    assert typed["documentation"] == "Shows a price."
    member = shop.ask("tcg_type", file=shop.shelf, symbol="rye.cents", line=9)
    assert member["display"] == "(property) cents: number"

    def offered(**arguments):
        return [entry["name"] for entry in shop.ask("tcg_complete", **arguments)["entries"]]

    assert offered(file=shop.shelf, symbol="rye", line=9) == ["cents", "name"]
    _, line, character = shop.at(shop.shelf, ".cents")
    unfinished = shop.edited(shop.shelf, ".cents", ".")
    at = {"file": shop.shelf, "position": f"{line}:{character + 1}"}
    assert offered(**at, content=unfinished) == ["cents", "name"]

    names = [symbol["name"] for symbol in shop.ask("tcg_scope", file=shop.tag)["symbols"]]
    assert {"total", "price"} <= set(names[:6])
    assert not [name for name in names if "__" in name]


@pytest.mark.parametrize("shop", [VUE, ASTRO], ids=["vue", "astro"], indirect=True)
def test_an_error_keeps_its_related_place_in_another_component(shop):
    shop.edit(shop.tag, "count: number", "count: bigint")
    (error,) = shop.refused("tcg_validate", file=shop.shelf)["diagnostics"]
    assert places([{**error["related"][0], "code": 0}]) == [(*shop.at(shop.tag, "count: b"), 0)]


@pytest.mark.parametrize("framework", [VUE, SVELTE, ASTRO], ids=lambda it: it.extension[1:])
def test_without_its_checker_a_component_is_named_and_is_no_error(daemon, tmp_path, framework):
    shop = Shop(daemon, tmp_path, framework, checker=False)
    remedy = f"npm install --save-dev {framework.checker}"
    answer = shop.ask("tcg_diagnostics")
    assert (answer["total"], answer["complete"]) == (0, False)
    assert remedy in str(answer["not_checked"])
    assert remedy in shop.refused("tcg_validate", file=shop.tag)["message"]
    references = shop.ask("tcg_references", file="src/price.ts", symbol="price")
    assert not references["complete"]
    assert remedy in str(references)
    shop.write({"src/more.ts": "export const sourdough = 1, LoafName = 2;\n"})
    shop.write({f"src/Other{framework.extension}": "<loaf-name />"})
    assert shop.ask("tcg_references", file="src/more.ts", symbol="sourdough")["complete"]
    assert not shop.ask("tcg_references", file="src/more.ts", symbol="LoafName")["complete"]
    shop.write({"src/lost.ts": f'export * from "./Lost{framework.extension}";\n'})
    assert shop.broken() == [("src/lost.ts", 2307)]


def test_a_checker_is_taken_up_once_it_is_installed_and_can_run(daemon, tmp_path):
    shop = Shop(daemon, tmp_path, VUE, checker=False)
    shop.edit(shop.tag, '(total, "€")', "(total)")
    assert shop.errors() == []

    manifest = "node_modules/vue-tsc/package.json"
    for version, cause in [("1.8.27", "is older than 2.2"), ("3.0.0", "does not load")]:
        shop.write({manifest: f'{{"version": "{version}"}}'})
        assert cause in str(shop.ask("tcg_diagnostics")["not_checked"])
    shop.write({manifest: None})
    (tmp_path / manifest).parent.rmdir()
    link_frameworks(tmp_path, "vue-tsc")
    assert shop.broken() == [(shop.tag, 2554)]

    link_compiler(tmp_path, "7")
    answer = shop.ask("tcg_diagnostics")
    assert (answer["total"], answer["complete"]) == (0, False)
    assert "typescript@6" in str(answer["not_checked"])


def test_uses_in_markup_have_kinds_and_lead_to_the_components_callers(shop):
    answer = shop.ask("tcg_references", symbol="price", depth=2)
    assert [(use["kind"], use["in"]) for use in answer["references"]] == [
        ("import", "Tag"),
        ("call", "Tag"),
    ]
    (tag,) = answer["callers"]
    assert [(use["file"], use["kind"], use["in"]) for use in tag["references"]] == [
        (shop.shelf, "call", "Shelf")
    ]
    assert shop.ask("tcg_references", symbol="Tag")["kind"] == "component"
    assert {use["in"] for use in shop.ask("tcg_references", symbol="Loaf.cents")["references"]} >= {
        "total"
    }
