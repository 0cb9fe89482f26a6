/** Which projects a search for references covers, and in which order. */
import { resolve } from "node:path";

import { unreadComponents } from "./accounting.mjs";
import { findBlindSpots, findInlineTemplates } from "./blind-spots.mjs";
import { SLICE_MS } from "./checks.mjs";
import { Gaps } from "./gaps.mjs";
import { define, uses } from "./references.mjs";
import { Refusal } from "./refusal.mjs";
import { markupMaySpell, mayImportIgnored, maySpell } from "./spellings.mjs";

/**
 * @import { Builds } from "./builds.mjs"
 * @import { Place } from "./places.mjs"
 * @import { Anchor } from "./references.mjs"
 * @import { Workspace } from "./workspace.mjs"
 *
 * @typedef {object} SearchState What one slice of a search hands to the next, through the daemon.
 * @property {Anchor[]} anchors
 * @property {string[]} foundIn the files with uses so far
 * @property {string[] | null} words see spellings.mjs
 * @property {string[]} remaining the configs not yet searched
 * @property {string | undefined} next
 */

export const OVERSIZED =
  "past the 20 MB that is read outside a tsconfig; list it in one, or ignore it";
const TOO_DEEP = "one of these nests too deeply for the compiler; ignore that one";

/**
 * A name's declarations, and the projects to search: all, unless no other file can know the name.
 * @param {Workspace} workspace
 * @param {{place: Place}} request
 */
export async function planSearch(workspace, request) {
  const { inventory } = workspace;
  const { config, ...found } = await define(workspace, request);
  const builds = await workspace.builds();
  const unlisted = workspace.unlisted.of(builds).keys();
  const configs = new Set([config, ...(found.is_local ? [] : [...builds.projects, ...unlisted])]);
  const gaps = new Gaps();
  if (!found.is_local) findInlineTemplates(workspace, found, gaps);
  const sourceOf = (/** @type {string} */ file) =>
    workspace.shown(builds.sources.get(workspace.absolute(file)) ?? workspace.absolute(file));
  const modules = /** @type {Anchor[]} */ (found.anchors).filter((anchor) => anchor.is_module);
  const isNameless =
    modules.length > 0 ||
    found.kind === "constructor" ||
    ["default", "export="].includes(found.name);
  return {
    ...found,
    name: modules.length > 0 ? sourceOf(found.name) : found.name,
    definitions: found.definitions.map((it) => ({ ...it, file: sourceOf(it.file) })),
    state: {
      anchors: [...found.anchors, ...modules.flatMap((it) => twinsOf(workspace, builds, it))],
      foundIn: [],
      words: isNameless ? null : [],
      remaining: [...configs],
      next: config,
    },
    is_global: found.definitions
      .map(({ file }) => workspace.absolute(file))
      .some((path) => inventory.files.has(path) && workspace.unlisted.isGlobal(path)),
    gaps: gaps.shown(workspace),
  };
}

/**
 * The uses in as many projects as there is time for, and where there may be more.
 * @param {Workspace} workspace
 * @param {{state: SearchState, name: string, declared_in: string[], is_local: boolean}} request
 */
export async function search(workspace, { state, name, declared_in, is_local }) {
  const deadline = performance.now() + SLICE_MS;
  const builds = await workspace.builds();
  const declaring = declared_in.map((file) => workspace.absolute(file));
  const gaps = new Gaps();
  const found = [];
  const anchors = new Map(state.anchors.map((anchor) => [keyOf(anchor), anchor]));
  const foundIn = new Set(state.foundIn);
  let { words, remaining } = state;

  /**
   * A file in which one project has shown uses has no others to show in the next.
   * @param {string} config
   */
  const mayHoldMore = (config) => {
    const roots =
      builds.configs.get(config)?.roots ?? workspace.unlisted.of(builds).get(config)?.files;
    const sought = words && [name, ...words];
    if (!sought || !roots) return true;
    return (
      [...roots].some((path) => !foundIn.has(path) && maySpell(workspace.disk, path, sought)) ||
      mayImportIgnored(workspace.inventory, roots, builds.configs.get(config)?.options.paths)
    );
  };

  let config = state.next;
  while (config) {
    try {
      const project = await workspace.project(config);
      if (project.roots.size > 0) {
        const more = uses(workspace, project.compiler.open(config), [...anchors.values()]);
        found.push(more.uses);
        words = words && more.words && [...new Set([...words, ...more.words])];
        const sought = { name, isNameless: !words, declaring, foundIn };
        if (!is_local) findBlindSpots(workspace, builds, project, sought, gaps);
        for (const anchor of more.anchors) anchors.set(keyOf(anchor), anchor);
        for (const { file } of more.uses) foundIn.add(resolve(workspace.root, file));
      }
    } catch (error) {
      noteFailure(workspace, builds, config, error, gaps);
    }
    if (!is_local)
      for (const path of workspace.unlisted.oversized(config)) gaps.add("file", OVERSIZED, path);
    remaining = remaining.filter((other) => other !== config);
    config = remaining.find(mayHoldMore);
    if (performance.now() > deadline) break;
  }
  // Only now are all its spellings known.
  const unread =
    config || is_local ? [] : await unreadComponents(workspace, workspace.inventory.sources);
  for (const [path, cause] of unread)
    if (!words || markupMaySpell(workspace.disk.text(path) ?? "", [name, ...words]))
      gaps.add("file", cause, path);
  return {
    uses: found.flat().filter(({ file }) => !builds.isStub(resolve(workspace.root, file))),
    gaps: gaps.shown(workspace),
    state: config && {
      anchors: [...anchors.values()],
      foundIn: [...foundIn],
      words,
      remaining,
      next: config,
    },
  };
}

/** @param {Anchor} anchor */
function keyOf({ file, line, character, is_module }) {
  return `${Boolean(is_module)}:${line}:${character}:${file}`;
}

/**
 * One project that cannot be searched does not keep the others from it.
 * @param {Workspace} workspace
 * @param {Builds} builds
 * @param {string} config
 * @param {unknown} error
 * @param {Gaps} gaps
 */
export function noteFailure(workspace, builds, config, error, gaps) {
  const unlisted = workspace.unlisted.of(builds).get(config)?.files;
  // Generated scripts can be beyond a compiler, and no project's own `tsc` ever meets these.
  const isTooDeep = error instanceof RangeError && unlisted;
  const isRefused = error instanceof Refusal && error.reason !== "compiler_changed";
  if (!isTooDeep && !isRefused) throw error;
  const cause = isRefused ? error.message : TOO_DEEP;
  if (!unlisted) gaps.add("project", cause, config);
  for (const path of unlisted ?? []) gaps.add("file", cause, path);
}

/**
 * A module is also imported through the stubs that stand for its build.
 * @param {Workspace} workspace
 * @param {Builds} builds
 * @param {Anchor} anchor
 */
function twinsOf(workspace, builds, anchor) {
  const path = workspace.absolute(anchor.file);
  const source = builds.sources.get(path) ?? path;
  const stubs = [...builds.sources].filter(
    ([built, from]) => from === source && builds.isStub(built),
  );
  return [source, ...stubs.map(([built]) => built)]
    .filter((twin) => twin !== path)
    .map((twin) => ({ ...anchor, file: workspace.shown(twin) }));
}
