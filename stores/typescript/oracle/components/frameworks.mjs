/**
 * Vue, Svelte and Astro components, read through the checker that the project has installed.
 *
 * A checker's own code turns each component into TypeScript and filters the errors (dialect.d.ts).
 * One mechanism serves them all: that TypeScript stands in the compiler's program under the
 * component's path (host.mjs), errors come back at the written places (service.mjs), and so does
 * every other place (written.mjs).
 *
 * Invariants: no checker is bundled or fetched. Every file of the project is read through the disk,
 * so it is as fresh as any source. Nothing is written, and no bundler's config is run.
 */
import { loadAstro } from "./astro.mjs";
import { loadSvelte } from "./svelte.mjs";
import { loadVue } from "./vue.mjs";

/** @type {import("./dialect.js").Framework[]} */
export const FRAMEWORKS = [
  {
    extension: ".vue",
    checker: "vue-tsc",
    oldest: "2.2",
    packages: ["@vue/language-core"],
    staged: true,
    prefersDeclarations: false,
    followsPackageType: true,
    props: {
      parameter: 0,
      member: "$props",
      universal: /^(key|ref(_\w+)?|class|style|onVnode\w+)$/,
    },
    madeUp: /^__VLS_/,
    load: loadVue,
  },
  {
    extension: ".svelte",
    checker: "svelte-check",
    oldest: "4.1",
    packages: ["svelte", "@sveltejs/kit"],
    staged: false,
    prefersDeclarations: true,
    followsPackageType: false,
    props: { parameter: 1, member: "$$prop_def", universal: /^\$\$/ },
    madeUp: /^(__sveltets|\$\$(?!props|restProps|slots))|__SvelteComponent_$/,
    load: loadSvelte,
  },
  {
    extension: ".astro",
    checker: "@astrojs/check",
    oldest: "0.9",
    packages: ["@astrojs/language-server", "@astrojs/svelte", "@astrojs/vue"],
    staged: false,
    prefersDeclarations: false,
    followsPackageType: true,
    props: { parameter: 0 },
    madeUp: /AstroComponent_?$/,
    load: loadAstro,
  },
];

/** @param {string} path */
export function frameworkOf(path) {
  return FRAMEWORKS.find(({ extension }) => path.endsWith(extension));
}
