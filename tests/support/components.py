"""One small shop, written in each framework, under a host and beside the framework's checker."""

import dataclasses
import shutil

from bench.checkers import checker_errors

from . import write
from .toolchain import link_frameworks
from .typescript import Project, tsconfig

PRICE = """\
export interface Loaf { name: string; cents: number }
/** Shows a price. */
export const price = (cents: number, unit: string) => cents / 100 + unit;
"""
OPTIONS = {"module": "esnext", "moduleResolution": "bundler", "lib": ["es2023", "dom"]}


@dataclasses.dataclass(frozen=True)
class Framework:
    """`tag` shows a `loaf` and its `count`, and `shelf` shows a tag."""

    extension: str
    checker: str
    packages: tuple[str, ...]
    tag: str
    shelf: str


VUE = Framework(
    ".vue",
    "vue-tsc",
    ("vue",),
    tag="""\
<script setup lang="ts">
import { price, type Loaf } from "./price";
const props = defineProps<{ loaf: Loaf; count: number }>();
const total = props.loaf.cents * props.count;
</script>

<template>
  <p class="é😀">{{ loaf.name }} {{ price(total, "€") }}</p>
</template>
""",
    shelf="""\
<script setup lang="ts">
import { ref } from "vue";
import Tag from "./Tag.vue";
const rye = ref({ name: "rye", cents: 320 });
</script>

<template>
  <Tag :loaf="rye" :count="2" />
  <b>{{ rye.cents }}</b>
</template>
""",
)
SVELTE = Framework(
    ".svelte",
    "svelte-check",
    ("svelte",),
    tag="""\
<script lang="ts">
import { price, type Loaf } from "./price";
const props: { loaf: Loaf; count: number } = $props();
const total = $derived(props.loaf.cents * props.count);
</script>

<div>
  <p class="é😀">{props.loaf.name} {price(total, "€")}</p>
</div>
""",
    shelf="""\
<script lang="ts">
// The only loaf.
import Tag from "./Tag.svelte";
const rye = $state({ name: "rye", cents: 320 });
</script>

<div>
  <Tag loaf={rye} count={2} />
  <b>{rye.cents}</b>
</div>
""",
)
ASTRO = Framework(
    ".astro",
    "@astrojs/check",
    ("astro",),
    tag="""\
---
import { price, type Loaf } from "./price";
interface Props { loaf: Loaf; count: number }
const total = Astro.props.loaf.cents * Astro.props.count;
---

<div>
  <p class="é😀">{Astro.props.loaf.name} {price(total, "€")}</p>
</div>
""",
    shelf="""\
---
// The only loaf.
import Tag from "./Tag.astro";
const rye = { name: "rye", cents: 320 };
---

<div>
  <Tag loaf={rye} count={2} />
  <b>{rye.cents}</b>
</div>
""",
)


def uses(answer):
    return [(use["file"], use["line"], use["character"]) for use in answer["references"]]


class Shop(Project):
    """Its packages are linked as pnpm would link them. `tag` and `shelf` name its components."""

    def __init__(self, sandbox, root, framework, *, checker=True, packages=()):
        self.framework = framework
        self.tag, self.shelf = (f"src/{name}{framework.extension}" for name in ("Tag", "Shelf"))
        link_frameworks(root, *framework.packages, *packages)
        if checker:
            link_frameworks(root, framework.checker)
        super().__init__(sandbox, root, "6")
        self.reset()

    def reset(self):
        for path in set(self.root.iterdir()) - {self.root / "node_modules"}:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        files = {
            "package.json": '{"type": "module"}',
            "tsconfig.json": tsconfig(OPTIONS),
            "src/price.ts": PRICE,
            "src/main.ts": f'export {{ default }} from "./Shelf{self.framework.extension}";\n',
            self.tag: self.framework.tag,
            self.shelf: self.framework.shelf,
        }
        write(self.root, files)
        return self

    def edited(self, file, old, new):
        text = (self.root / file).read_text("utf-8")
        assert old in text
        return text.replace(old, new, 1)

    def edit(self, file, old, new):
        self.write({file: self.edited(file, old, new)})

    def at(self, file, text):
        """Where some text first stands, as (file, line, character)."""
        before, found, _ = (self.root / file).read_text("utf-8").partition(text)
        assert found
        *lines, last = before.split("\n")
        return file, len(lines) + 1, len(last.encode("utf-16-le")) // 2

    def place(self, file, text):
        """The same, as a tool's arguments."""
        _, line, character = self.at(file, text)
        return {"file": file, "position": f"{line}:{character}"}

    def checker_errors(self):
        return checker_errors(self.root, self.framework.checker)
