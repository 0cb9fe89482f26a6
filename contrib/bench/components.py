"""The oracle beside vue-tsc and svelte-check, after a save in a generated app of 200 components."""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from string import Template

import msgspec
from groundwire.daemon.cli.client import Client

from .checkers import checker_errors, link_frameworks
from .harness import Bench, Row, race

TITLE = "Components"
METHOD = (
    "On generated apps of 200 components: 20 pages, 179 cards on them, and a button that all "
    "of these use. Each save differs from all before it and plants or mends an error, which must "
    "show in the answer. The checker runs on the same files, and must find the same errors."
)
OPTIONS: dict[str, str] = {}

PAGES, CARDS = 20, 179

_TSCONFIG = {
    "compilerOptions": {
        "strict": True,
        "target": "es2022",
        "module": "esnext",
        "moduleResolution": "bundler",
        "skipLibCheck": True,
        "types": [],
    },
    "include": ["src"],
}
_MODEL = """\
export interface Item { id: number; name: string; cents: number; tags: string[] }
export const price = (cents: number, unit = "€") => (cents / 100).toFixed(2) + unit;
"""


class App(msgspec.Struct, frozen=True, kw_only=True):
    """Templates of a framework's components. A save replaces `@edit` or `@prop`."""

    extension: str
    framework: str
    checker: str
    button: str
    card: str
    page: str
    use: str


APPS = (
    App(
        extension=".vue",
        framework="vue",
        checker="vue-tsc",
        button="""\
<script setup lang="ts">
defineProps<{ label: string; quiet?: boolean; @prop }>();
const emit = defineEmits<{ press: [times: number] }>();
</script>
<template>
  <button :class="{ quiet }" @@click="emit('press', 1)">{{ label }} {{ @edit }}<slot /></button>
</template>
""",
        card="""\
<script setup lang="ts">
import { computed, ref } from "vue";
import Button from "./Button.vue";
import { price, type Item } from "./model";
const props = defineProps<{ item: Item; limit@number?: number }>();
const count = ref(0);
const total = computed(() => props.item.cents * count.value);
function add(times: number) {
  count.value = Math.min(count.value + times, props.limit@number ?? 9);
}
</script>
<template>
  <article :id="`card-${item.id}`">
    <h2>{{ item.name }} {{ @edit }}</h2>
    <ul><li v-for="tag in item.tags" :key="tag">{{ tag.toUpperCase() }}</li></ul>
    <p v-if="count > 0">{{ price(total) }}</p>
    <input v-model.number="count" type="number" />
    <Button label="Add" :quiet="count > 3" @@press="add" />
  </article>
</template>
""",
        page="""\
<script setup lang="ts">
import Button from "./Button.vue";
import type { Item } from "./model";
@imports
defineProps<{ item: Item }>();
</script>
<template><main>@uses<Button label="Next" /></main></template>
""",
        use='<Card@number :item="item" :limit@number="3" />',
    ),
    App(
        extension=".svelte",
        framework="svelte",
        checker="svelte-check",
        button="""\
<script lang="ts">
interface Props { label: string; quiet?: boolean; onpress?: (times: number) => void; @prop }
let { label, quiet, onpress }: Props = $props();
</script>
<button class:quiet onclick={() => onpress?.(1)}>{label} {@edit}</button>
""",
        card="""\
<script lang="ts">
import Button from "./Button.svelte";
import { price, type Item } from "./model";
let { item, limit@number }: { item: Item; limit@number?: number } = $props();
let count = $state(0);
const total = $derived(item.cents * count);
function add(times: number) {
  count = Math.min(count + times, limit@number ?? 9);
}
</script>
<article id="card-{item.id}">
  <h2>{item.name} {@edit}</h2>
  <ul>{#each item.tags as tag (tag)}<li>{tag.toUpperCase()}</li>{/each}</ul>
  {#if count > 0}<p>{price(total)}</p>{/if}
  <input bind:value={count} type="number" />
  <Button label="Add" quiet={count > 3} onpress={add} />
</article>
""",
        page="""\
<script lang="ts">
import Button from "./Button.svelte";
import type { Item } from "./model";
@imports
let { item }: { item: Item } = $props();
</script>
<main>@uses<Button label="Next" /></main>
""",
        use="<Card@number {item} limit@number={3} />",
    ),
)


class _Source(Template):
    delimiter = "@"


def measure(bench: Bench) -> Iterator[Row]:
    for app in APPS:
        root = generate(app, bench.scratch / app.framework)
        with bench.ours(root) as client:
            if client.ask("tcg_diagnostics")["total"]:
                raise RuntimeError(f"the generated {app.framework} app has errors")
            yield from _saves(app, root, client)


def generate(app: App, root: Path) -> Path:
    link_frameworks(root, "typescript", app.framework, app.checker)
    (root / "package.json").write_text('{"type": "module"}')
    (root / "tsconfig.json").write_text(json.dumps(_TSCONFIG))
    (root / "src").mkdir()
    (root / "src/model.ts").write_text(_MODEL, "utf-8")
    _save(app, root, "Button", app.button)
    for number in range(CARDS):
        _save(app, root, f"Card{number}", app.card, number=number)
    for page in range(PAGES):
        cards = range(page, CARDS, PAGES)
        imports = "\n".join(f'import Card{n} from "./Card{n}{app.extension}";' for n in cards)
        uses = "\n".join(_Source(app.use).substitute(number=n) for n in cards)
        _save(app, root, f"Page{page}", app.page, imports=imports, uses=uses)
    return root


def _saves(app: App, root: Path, client: Client) -> Iterator[Row]:
    numbers = itertools.count()

    def compare(work: str, name: str, source: str, *, props: bool = False) -> Row:
        found = []

        def save_and_check() -> None:
            number = next(numbers)
            edit = f"({number}).{'toFixd' if number % 2 else 'toFixed'}()"
            prop = f"size{number}?: number" if props else ""
            _save(app, root, name, source, number=0, edit=edit, prop=prop)
            answer = client.ask("tcg_diagnostics")
            found[:] = [
                (d["file"], d["line"], d["character"], d["code"]) for d in answer["diagnostics"]
            ]
            if len(found) != number % 2:
                raise RuntimeError(f"{work}: {answer}")

        def check() -> None:
            if (expected := checker_errors(root, app.checker)) != found:
                raise RuntimeError(f"{app.checker} found {expected}, and groundwire {found}")

        ours, other = race(save_and_check, check, rounds=3, warm=1)
        _save(app, root, name, source, number=0)
        client.ask("tcg_diagnostics")
        work = f"`tcg_diagnostics` after saving {work}, in {app.framework.title()}"
        return Row(work=work, ours=ours, other=other, against=f"`{app.checker}`", target=5)

    yield compare("a card", "Card0", app.card)
    yield compare("the button that all use", "Button", app.button)
    yield compare("a new prop of that button", "Button", app.button, props=True)


def _save(app: App, root: Path, name: str, source: str, **values: object) -> None:
    text = _Source(source).substitute({"edit": "0", "prop": ""}, **values)
    (root / "src" / f"{name}{app.extension}").write_text(text, "utf-8")
