"""What only one framework has."""

import json
import random

import pytest
from bench.checkers import run_package
from support.components import OPTIONS, uses
from support.typescript import codes, tsconfig

LIST = """\
<script setup lang="ts" GENERIC>
import { ref } from "vue";
defineProps<{ rows: ROW[] }>();
const emit = defineEmits<{ pick: [PICKED] }>();
function sure(value: unknown): asserts value is SURE {}
const chosen = (0 as unknown) as string | number;
sure(chosen);
const open = ref(OPEN);
defineExpose({ chosen });
</script>
<template>
  EXTRA
  <div v-for="row in rows"><slot :row="row" :open="open" :size="SIZE" /></div>
</template>
"""
LIST_USER = """\
<script setup lang="ts">
import { useTemplateRef } from "vue";
import List from "./List.vue";
const list = useTemplateRef("list");
const text: string | undefined = list.value?.chosen;
</script>
<template>
  <List ref="list" :rows="[1]" @pick="(n) => n.toFixed(2)" v-slot="{ row, open, size }">
    {{ row.toFixed(1) }} {{ open.toFixed(3) }} {{ size.toFixed(4) }}
  </List>
</template>
"""
# What each blank may be, and where the second choice breaks the user.
LIST_CHOICES = {
    "GENERIC": ("", 'generic="T"', None),
    "EXTRA": ("", "<Transition><hr /></Transition>", None),
    "ROW": ("number", "(1 | true)", "toFixed(1"),
    "PICKED": ("number", "string", "toFixed(2"),
    "OPEN": ("1", "true", "toFixed(3"),
    "SIZE": ("1", "'wide'", "toFixed(4"),
    "SURE": ("string", "number", "text:"),
}


def test_vue_importers_see_every_change_to_a_components_type(vue):
    """Through props, events, slots, and what is exposed after an assertion has narrowed it."""
    vue.write({"src/User.vue": LIST_USER})
    second = set()
    for blank in random.Random(12).sample([*LIST_CHOICES] * 2, 2 * len(LIST_CHOICES)):
        second ^= {blank}
        text = LIST
        for name, choices in LIST_CHOICES.items():
            text = text.replace(name, choices[name in second])
        vue.write({"src/List.vue": text})
        broken = [LIST_CHOICES[name][2] for name in second]
        expected = sorted(vue.at("src/User.vue", use) for use in broken if use)
        assert [error[:3] for error in vue.errors(file="src/User.vue")] == expected, blank


def test_vue_compiler_options_are_followed(vue):
    vue.edit(vue.shelf, "<b>", "<Unknown /><b>")
    assert vue.errors() == []
    vue.write({"tsconfig.json": tsconfig(OPTIONS, vueCompilerOptions={"strictTemplates": True})})
    assert vue.broken() == [(vue.shelf, 2339)]

    pages = {"vitePressExtensions": [".md"]}
    vue.write({"tsconfig.json": tsconfig(OPTIONS, vueCompilerOptions=pages)})
    assert vue.errors() == []
    vue.write({"src/page.md": '<script setup lang="ts">\nconst n = 1;\n</script>\n\n# {{ n.x }}\n'})
    assert vue.errors() == [(*vue.at("src/page.md", "x }}"), 2339)]


def test_a_vue_plugin_of_the_projects_own_is_loaded_again_when_it_changes(vue):
    plugin = """\
module.exports = ({ modules }) => ({
  version: 2.2,
  compileSFCTemplate: (lang, text, options) =>
    lang === "shout" ? modules["@vue/compiler-dom"].compile(text.CASE(), options) : undefined,
});
"""
    vue.write(
        {
            "tsconfig.json": tsconfig(OPTIONS, vueCompilerOptions={"plugins": ["./shout.cjs"]}),
            "shout.cjs": plugin.replace("CASE", "toLowerCase"),
            "src/Loud.vue": '<script setup lang="ts">const n = 1;</script>\n'
            '<template lang="shout">{{ N }}</template>',
        }
    )
    assert vue.errors() == []
    vue.write({"shout.cjs": plugin.replace("CASE", "toUpperCase")})
    assert [file for file, _ in vue.broken()] == ["src/Loud.vue"]


def test_vue_components_that_are_only_imported_are_checked(vue):
    vue.write({"tsconfig.json": tsconfig(OPTIONS, include=["src/*.ts"]), "src/main.ts": ""})
    vue.edit(vue.tag, '(total, "€")', "(total)")
    assert vue.errors() == []
    vue.write({"src/main.ts": 'import "./Shelf.vue";\n'})
    assert vue.broken() == [(vue.tag, 2554)]


def test_vue_in_javascript_is_named_until_it_gets_a_language(vue):
    vue.write({vue.tag: "<script setup>\ndefineProps(['loaf', 'count']);\n</script>\n"})
    answer = vue.ask("tcg_diagnostics")
    assert codes(answer) == [7016]
    assert "it is JavaScript" in str(answer["not_checked"])
    vue.edit(vue.tag, "setup", 'setup lang="ts"')
    assert vue.errors() == []


@pytest.mark.parametrize("outputs", [{}, {"outDir": "dist"}], ids=["beside", "outDir"])
def test_vue_components_of_a_referenced_project_are_read_from_their_sources(vue, outputs):
    user = vue.edited(vue.shelf, '"./Tag', '"../src/Tag').replace('"2"', "\"'2'\"")
    vue.write(
        {
            "tsconfig.json": tsconfig(OPTIONS, include=["app"], references=[{"path": "./src"}]),
            "src/tsconfig.json": tsconfig({**OPTIONS, "composite": True, **outputs}, include=["."]),
            "app/User.vue": user,
        }
    )
    assert vue.broken() == [("app/User.vue", 2322)]


@pytest.mark.parametrize(
    ("template", "cause"),
    [('<template lang="pug">p {{ price }}</template>', "pug"), ("<template><p>", "does not parse")],
)
def test_a_vue_template_that_was_not_read_leaves_references_incomplete(vue, template, cause):
    vue.write({vue.tag: vue.framework.tag.partition("<template>")[0] + template})
    answer = vue.ask("tcg_references", file="src/price.ts", symbol="price")
    assert not answer["complete"]
    assert cause in str(answer)


def test_vue_references_pass_through_declarations_of_automatic_imports(vue):
    vue.write(
        {
            "src/automatic.d.ts": """\
export {};
declare global { const price: typeof import("./price")["price"] }
declare module "vue" {
  export interface GlobalComponents { Tag: typeof import("./Tag.vue")["default"] }
}
""",
            vue.shelf: vue.edited(vue.shelf, 'import Tag from "./Tag.vue";', 'price(1, "");'),
        }
    )
    assert (vue.shelf, 8, 3) in uses(vue.ask("tcg_references", file=vue.tag, symbol="Tag"))
    assert (vue.shelf, 3, 0) in uses(vue.ask("tcg_references", file="src/price.ts", symbol="price"))


def test_vue_references_reach_the_tags_of_a_component_that_is_registered_by_hand(vue):
    registry = """\
import type Tag from "./Tag.vue";
declare module "vue" { export interface GlobalComponents { PriceTag: typeof Tag } }
"""
    page = '<script setup lang="ts"></script>\n<template><PriceTag /></template>\n'
    vue.write({"src/global.d.ts": registry, "src/Page.vue": page})
    answer = vue.ask("tcg_references", file=vue.tag, symbol="Tag")
    assert ("src/Page.vue", 2) in [(it["file"], it["line"]) for it in answer["references"]]


def test_svelte_stores_and_exported_props_are_followed_under_their_other_names(svelte):
    svelte.write(
        {
            "src/cart.ts": 'import { writable } from "svelte/store";\n'
            "export const cart = writable(0);\n",
            svelte.tag: """\
<script lang="ts">
import { cart } from "./cart";
export let loaf: object;
export let count: number;
</script>
<p>{$cart + count} {loaf}</p>
""",
        }
    )
    read = svelte.at(svelte.tag, "$cart")
    assert read in uses(svelte.ask("tcg_references", file="src/cart.ts", symbol="cart"))
    (store,) = svelte.ask("tcg_references", file=svelte.tag, symbol="$cart")["definitions"]
    assert store["file"] == "src/cart.ts"
    passed = uses(svelte.ask("tcg_references", file=svelte.tag, symbol="count"))
    assert passed == [svelte.at(svelte.shelf, "count="), svelte.at(svelte.tag, "count}")]


def test_svelte_config_is_read_afresh_and_never_run(svelte):
    def configure(options):
        ran = 'import fs from "node:fs";\nfs.writeFileSync("ran", "");\n'
        svelte.write({"svelte.config.js": f"{ran}export default {{ compilerOptions: {options} }};"})

    svelte.write(
        {
            svelte.tag: '<script lang="ts">export let loaf: object, count: number;</script>',
            "src/main.ts": 'import Tag from "./Tag.svelte";\n'
            "declare const tag: Tag;\ntag.count.length;",
        }
    )
    assert svelte.errors() == []
    configure("{ accessors: true }")
    assert svelte.broken() == [("src/main.ts", 2339)]
    configure("{ runes: ({ filename }) => filename.endsWith('Tag.svelte') || undefined }")
    assert svelte.broken() == [(svelte.tag, 0)]
    configure("{ accessors: process.env.ACCESSORS }")
    assert "computes Svelte's `accessors`" in str(svelte.ask("tcg_diagnostics")["not_checked"])
    assert not (svelte.root / "ran").exists()


def test_sveltekit_route_types_are_fresh_or_said_to_be_stale(svelte):
    loader, page = "src/routes/+page.server.ts", "src/routes/+page.svelte"
    svelte.write(
        {
            "package.json": '{"type": "module", "devDependencies": {"@sveltejs/kit": "*"}}',
            "vite.config.js": 'import { sveltekit } from "@sveltejs/kit/vite";\n'
            "export default { plugins: [sveltekit()] };\n",
            "tsconfig.json": json.dumps(
                {
                    "extends": "$app/tsconfig",
                    "compilerOptions": {"strict": True},
                    "include": ["src"],
                }
            ),
            "src/app.html": "%sveltekit.head%<div>%sveltekit.body%</div>",
            loader: 'import type { PageServerLoad } from "./$types";\n'
            'export const load: PageServerLoad = () => ({ title: "Bread" });\n',
            page: '<script lang="ts">let { data } = $props();</script>\n{data.title.length}\n',
            "src/routes/about/+page.ts": "export const load = ({ url }) => ({ at: url.href });\n",
        }
    )
    unsynced = svelte.ask("tcg_diagnostics")
    assert "svelte-kit sync" in str(unsynced["not_checked"])
    assert not [it for it in unsynced["diagnostics"] if it.get("file", "").startswith("src/")]
    synced = run_package(svelte.root, "@sveltejs/kit/svelte-kit.js", "sync")
    assert synced.returncode == 0, synced.stderr
    answer = svelte.ask("tcg_diagnostics", file=page)
    assert (answer["total"], svelte.errors()) == (0, [])
    title = svelte.ask("tcg_references", file=loader, symbol="title")
    assert uses(title) == [svelte.at(page, "title")]

    svelte.edit(loader, '"Bread"', "1")
    svelte.edit("src/routes/about/+page.ts", "href", "link")
    assert svelte.errors() == [
        (*svelte.at(page, "length"), 2339),
        (*svelte.at("src/routes/about/+page.ts", "link"), 2339),
    ]
    assert "svelte-kit sync" not in str(svelte.ask("tcg_diagnostics"))
    svelte.write({"src/routes/+page.ts": "export const load = () => ({ other: 1 });\n"})
    assert "svelte-kit sync" in str(svelte.ask("tcg_diagnostics")["not_checked"])


def test_astro_scripts_are_modules_of_their_own(astro):
    script = '<script>\nimport { price } from "./price";\nconst rye = price(1, "€");\n</script>\n'
    astro.write({astro.shelf: astro.framework.shelf + script})
    assert astro.errors() == []
    called = astro.at(astro.shelf, "price(1")
    assert called in uses(astro.ask("tcg_references", file="src/price.ts", symbol="price"))
    assert "string" in astro.ask("tcg_type", file=astro.shelf, symbol="rye", line=13)["display"]
    astro.edit("src/price.ts", "unit: string", 'unit: "$"')
    assert astro.broken() == [(astro.shelf, 2345), (astro.tag, 2345)]
    assert codes(astro.refused("tcg_validate", file=astro.shelf)) == [2345]


def test_an_astro_island_is_no_error_and_is_itself_named(astro):
    astro.write({"src/Tag.svelte": '<script lang="ts">export let loaf, count;</script>'})
    astro.edit(astro.shelf, "Tag.astro", "Tag.svelte")
    answer = astro.ask("tcg_diagnostics")
    assert answer["total"] == 0
    assert astro.ask("tcg_type", file=astro.shelf, symbol="Tag")["declarations"] == [
        {"file": "src/Tag.svelte", "line": 1, "character": 0}
    ]
    assert "svelte-check is not installed" in str(answer["not_checked"])


def test_astro_says_when_its_generated_types_are_missing_or_old(astro):
    def asks_for_sync():
        return "npx astro sync" in str(astro.ask("tcg_diagnostics"))

    astro.write(
        {
            "package.json": '{"type": "module", "dependencies": {"astro": "*"}}',
            "src/content.config.ts": 'export { defineCollection } from "astro:content";\n',
        }
    )
    assert asks_for_sync()
    assert astro.errors() == []
    astro.write({".astro/types.d.ts": ""})
    assert not asks_for_sync()
    astro.edit("src/content.config.ts", "defineCollection", "reference")
    assert asks_for_sync()
