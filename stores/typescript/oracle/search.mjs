/** Which projects a search for references covers, and what it may have missed in each. */
import { resolve } from "node:path";

import { unreadComponents } from "./accounting.mjs";
import { SLICE_MS } from "./checks.mjs";
import { Gaps } from "./gaps.mjs";
import { isInstalled, isWithin } from "./paths.mjs";
import { define, uses } from "./references.mjs";
import { Refusal } from "./refusal.mjs";
import { maySpell } from "./spellings.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program } from "./adapter.js"
 * @import { Builds } from "./builds.mjs"
 * @import { Place } from "./places.mjs"
 * @import { Anchor } from "./references.mjs"
 * @import { Project, Workspace } from "./workspace.mjs"
 *
 * @typedef {object} SearchState What one slice of a search hands to the next, through the daemon.
 * @property {Anchor[]} anchors
 * @property {string[]} foundIn the files with uses so far
 * @property {string[] | null} words see spellings.mjs
 * @property {string[]} remaining the configs not yet searched
 * @property {string | undefined} next
 */

const WORD = /[\p{ID_Continue}$]+/gu;

const OVERSIZED = "past the 20 MB that is read outside a tsconfig; list it in one, or ignore it";
const TOO_DEEP = "one of these nests too deeply for the compiler; ignore that one";
const UNRESOLVED = "an import that may bring it in does not resolve; install it, or mend `paths`";
const UNTRACED =
  "this build could not be traced; name its source in a `source` condition of `exports`";

/**
 * A name's declarations, with every project of the workspace as the places to search.
 * @param {Workspace} workspace
 * @param {{place: Place}} request
 */
export async function planSearch(workspace, request) {
  const { inventory } = workspace;
  const found = await define(workspace, request);
  const builds = await workspace.builds();
  const owner = await workspace.ownerOf(workspace.absolute(request.place.file));
  const unlisted = workspace.unlisted.of(builds).keys();
  const configs = new Set([owner.config, ...builds.projects, ...unlisted]);
  const gaps = new Gaps();
  for (const [path, cause] of await unreadComponents(workspace, inventory.sources))
    gaps.add("file", cause, path);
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
      next: owner.config,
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
 * @param {{state: SearchState, name: string, declared_in: string[]}} request
 */
export async function search(workspace, { state, name, declared_in }) {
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
    return [...roots].some((path) => !foundIn.has(path) && maySpell(workspace.disk, path, sought));
  };

  let config = state.next;
  while (config) {
    try {
      const project = await workspace.project(config);
      if (project.roots.size > 0) {
        const more = uses(workspace, project.compiler.open(config), [...anchors.values()]);
        found.push(more.uses);
        findBlindSpots(workspace, builds, project, { name, declaring, foundIn }, gaps);
        for (const anchor of more.anchors) anchors.set(keyOf(anchor), anchor);
        for (const { file } of more.uses) foundIn.add(resolve(workspace.root, file));
        words = words && more.words && [...new Set([...words, ...more.words])];
      }
    } catch (error) {
      noteFailure(workspace, builds, config, error, gaps);
    }
    for (const path of workspace.unlisted.oversized(config)) gaps.add("file", OVERSIZED, path);
    remaining = remaining.filter((other) => other !== config);
    config = remaining.find(mayHoldMore);
    if (performance.now() > deadline) break;
  }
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
function noteFailure(workspace, builds, config, error, gaps) {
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

/**
 * Where a project may use a declaration without the compiler linking the two.
 * @param {Workspace} workspace
 * @param {Builds} builds
 * @param {Project} project
 * @param {{name: string, declaring: string[], foundIn: Set<string>}} sought the files that declare
 *   it, and those in which other projects have found it
 * @param {Gaps} gaps
 */
function findBlindSpots(workspace, builds, project, { name, declaring, foundIn }, gaps) {
  const { disk, inventory, top } = workspace;
  const program = project.compiler.open(project.config);
  const own = declaring.filter((path) => isWithin(top, path) && !isInstalled(top, path));
  const owners = new Set(own.map((path) => builds.packages.of(path)));
  const names = [...owners].filter(({ manifest }) => manifest.name).map((owner) => owner.name);
  const copies = names.map((it) => `/node_modules/${it}/`);
  const user = builds.packages.of(project.config);
  for (const [path, cause] of program.components?.partial() ?? [])
    if (inventory.files.has(path)) gaps.add("file", cause, path);
  for (const path of program.files()) {
    if (inventory.files.has(path) && !builds.isOutput(path)) {
      const text = disk.text(path) ?? "";
      const mentions = [name, ...names].some((word) => text.includes(word));
      // A file that is only imported here may resolve its own imports in the project that lists it.
      const isSettled = foundIn.has(path) && !project.roots.has(path);
      if (mentions && !isSettled && importsBlindly(program, path, name, names))
        gaps.add("file", UNRESOLVED, path);
    } else if (builds.isUntraced(path) && owners.has(builds.packages.of(path))) {
      gaps.add("file", UNTRACED, path);
    } else if (!owners.has(user) && copies.some((copy) => path.includes(copy))) {
      gaps.add(
        "package",
        `it has an installed copy of ${names.join(", ")}, not a link to the workspace's`,
        `${user.folder}/package.json`,
      );
    }
  }
}

/**
 * Whether a file takes the name, or passes on all of its package, from a module that is not found.
 * @param {Program} program
 * @param {string} path
 * @param {string} name
 * @param {string[]} packages
 */
function importsBlindly(program, path, name, packages) {
  const tree = program.tree(path);
  if (!tree) return false;
  /** @type {ts.StringLiteral[]} */
  const specifiers = Reflect.get(tree, "imports") ?? [];
  return specifiers.some((specifier) => {
    if (specifier.pos < 0) return false;
    const statement = tree.statements.find(({ end }) => end >= specifier.end);
    const start = Math.max(statement?.getStart(tree) ?? 0, specifier.pos - 2000);
    /** @type {string[]} */
    const words = tree.text.slice(start, specifier.pos).match(WORD) ?? [];
    const isOfPackage = packages.some((it) => `${specifier.text}/`.startsWith(`${it}/`));
    const mayBring =
      (isOfPackage && /^export\s*\*/.test(tree.text.slice(start, specifier.pos))) ||
      words.includes(name) ||
      words.slice(-3).some((word) => tree.text.includes(`${word}.${name}`));
    return mayBring && !program.checker.getSymbolAtLocation(specifier);
  });
}
