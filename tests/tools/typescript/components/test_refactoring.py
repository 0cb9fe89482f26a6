"""`tcg_refactor` in each framework's components."""

from support.refactoring import after, before, move, rename, saved


def applied(shop, **asked):
    answer = shop.call("tcg_refactor", **asked, apply=True)
    assert answer.get("applied"), answer
    return answer


def test_a_rename_reaches_scripts_and_templates(shop):
    was = saved(shop.root, [shop.tag, shop.shelf])
    applied(shop, **rename("src/price.ts", "price", "shown"))
    applied(shop, **rename(shop.tag, "count", "amount", line=3))
    applied(shop, **rename(shop.shelf, "Tag", "Label"))
    tag = was[shop.tag].replace("{ price", "{ shown").replace("price(", "shown(")
    shelf = was[shop.shelf].replace("Tag ", "Label ")
    assert list(saved(shop.root, was).values()) == [
        text.replace("count", "amount") for text in (tag, shelf)
    ]


def test_a_component_moves_and_gets_its_imports_mended(shop):
    moved = shop.tag.replace("src/", "src/parts/")
    applied(shop, **move(shop.tag, "src/parts/"))
    assert '"../price"' in (shop.root / moved).read_text("utf-8")
    assert shop.broken() == []
    whole = (shop.root / moved).read_text("utf-8")
    shop.edit(moved, "import { price, type Loaf }", "import { type Loaf }")
    applied(shop, action="fix", file=moved)
    shop.edit(moved, "import {", 'import Unused from "./Tag";\nimport {')
    applied(shop, action="organize_imports", file=moved)
    assert (shop.root / moved).read_text("utf-8").replace(
        "type Loaf, price", "price, type Loaf"
    ) == whole
    shop.edit(shop.shelf, "320", 'price(1, "").length')
    applied(shop, action="fix", file=shop.shelf)
    assert shop.broken() == []


def test_a_global_component_keeps_the_tag_that_it_was_registered_under(vue):
    files = {
        "src/link.ts": """\
import { defineComponent } from "vue";
export const «AppLink|NavLink» = defineComponent({});
""",
        "src/global.d.ts": """\
import type { «AppLink|NavLink» } from "./link";
declare module "vue" { export interface GlobalComponents { AppLink: typeof «AppLink|NavLink» } }
""",
        "src/Page.vue": """\
<script setup lang="ts"></script>
<template><AppLink /><app-link></app-link></template>
""",
    }
    vue.write(before(files))
    applied(vue, **rename("src/link.ts", "AppLink", "NavLink"))
    assert saved(vue.root, files) == after(files)


def test_a_fix_adds_no_semicolon_to_a_component_that_has_none(vue):
    page = """\
<script setup lang="ts">
«|import { price } from "./price"
»import { ref } from "vue"
ref(price)
</script>
<template><p /></template>
"""
    vue.write(before({"src/Page.vue": page}))
    applied(vue, action="fix", file="src/Page.vue")
    assert saved(vue.root, ["src/Page.vue"]) == after({"src/Page.vue": page})


def test_vues_own_spellings(vue):
    files = {
        "src/Row.vue": """\
<script setup lang="ts">
defineProps<{ «unitPrice|netPrice»: number; size: number }>();
</script>
<template>{{ «unitPrice|netPrice» }}</template>
""",
        "src/Rows.vue": """\
<script setup lang="ts">
import «PriceRow|LoafRow» from "./Row.vue";
const «size|width» = 1, unitPrice = 2;
</script>
<template>
  <«price-row|loaf-row» :«unit-price|net-price»="1" :«size|size="width"»></«price-row|loaf-row»>
  <«PriceRow|LoafRow» :«unitPrice|netPrice="unitPrice"» :size="«size|width»" />
</template>
""",
    }
    vue.write(before(files))
    applied(vue, **rename("src/Row.vue", "unitPrice", "netPrice", line=2))
    applied(vue, **rename("src/Rows.vue", "PriceRow", "LoafRow", line=2))
    applied(vue, **rename("src/Rows.vue", "size", "width", line=3))
    assert saved(vue.root, files) == after(files)


def test_sveltes_own_spellings(svelte):
    files = {
        "src/Row.svelte": """\
<script lang="ts">
let { «cents|price: cents» }: { «cents|price»: number } = $props();
</script>
{cents}
""",
        "src/Rows.svelte": """\
<script lang="ts">
import { writable } from "svelte/store";
import Row from "./Row.svelte";
let «value|text» = $state("");
const cents = 1, «stock|left» = writable(1);
</script>
<Row «{cents}|price={cents}» />
<input title={cents > 0 ? "a" : "b"} «{value}|value={text}» />
<input bind:«value|value={text}» /> {«value|text»} {$«stock|left»}
""",
    }
    svelte.write(before(files))
    applied(svelte, action="rename", file="src/Row.svelte", position="2:17", to="price")
    applied(svelte, **rename("src/Rows.svelte", "value", "text", line=4))
    applied(svelte, **rename("src/Rows.svelte", "stock", "left", line=5))
    assert saved(svelte.root, files) == after(files)
