/** The other projects whose errors an edit to a file can change. */
import { dirname, resolve } from "node:path";

import { commonFolder, isWithin } from "./paths.mjs";
import { specifiersIn } from "./spellings.mjs";

/**
 * @import { Config } from "./adapter.js"
 * @import { Builds } from "./builds.mjs"
 * @import { Package, Packages } from "./packages.mjs"
 * @import { Project, Workspace } from "./workspace.mjs"
 */

/** @type {WeakMap<Builds, {config: string, targets: string[]}[]>} */
const aliases = new WeakMap();
/** @type {WeakMap<Set<string>, {packages: Packages, generation: number, beyond: Set<Package>}>} */
const reaches = new WeakMap();

/**
 * Those of the packages that depend on the file's, those that reach it with no dependency, by `paths`
 * or by a relative path, and those that list it too.
 * @param {Workspace} workspace
 * @param {string} path
 * @param {Project[]} whole
 * @param {Project[]} checked those that are left out
 */
export async function dependantsOf(workspace, path, whole, checked) {
  const { inventory, disk } = workspace;
  const builds = await workspace.builds();
  const { packages } = builds;
  const users = packages.dependantsOf(packages.of(path));
  const declared = users.flatMap(({ folder }) => inventory.topmostConfigs(folder));
  const leadsThere = (/** @type {string} */ target) =>
    isWithin(disk.isFolder(target) ? target : dirname(target), path);
  const aliasing = aliasesIn(builds)
    .filter(({ targets }) => targets.some(leadsThere))
    .map(({ config }) => config);
  const listing = whole.filter(({ roots }) => roots.has(path)).map(({ config }) => config);
  const found = [...new Set([...declared, ...aliasing, ...listing])];
  const covering = builds.withReferences([...found, ...checked.map(({ config }) => config)]);
  const reached = [packages.of(path), ...users];
  const nearby = builds.projects.filter((config) => {
    if (covering.includes(config)) return false;
    const { roots, beyond } = reachOf(builds, config);
    const isUser = roots.has(path) || reached.some((it) => beyond.has(it));
    // A variant such as tsconfig.build.json most often lists nothing of its own.
    const isCovered = (/** @type {string} */ root) =>
      covering.some((other) => builds.configs.get(other)?.roots.has(root));
    return isUser && ![...roots].every(isCovered);
  });
  return [...found, ...nearby]
    .filter((config) => !checked.some((project) => project.config === config))
    .filter((config) => workspace.compilers.find(dirname(config)))
    .map((config) => workspace.shown(config));
}

/**
 * A project's files, and the packages into which their relative imports lead beyond them.
 * @param {Builds} builds
 * @param {string} config
 */
function reachOf({ configs, packages, inventory: { disk } }, config) {
  const roots = configs.get(config)?.roots ?? new Set();
  let known = reaches.get(roots);
  const isEdited = (/** @type {string} */ path) => disk.version(path) > (known?.generation ?? 0);
  if (
    known?.packages !== packages ||
    (known.generation < disk.generation && [...roots].some(isEdited))
  ) {
    const home = roots.size > 0 ? commonFolder([...roots]) : "";
    const targets = [...roots].flatMap((root) =>
      specifiersIn(disk.text(root))
        .filter((specifier) => specifier.startsWith(".."))
        .map((specifier) => resolve(dirname(root), specifier)),
    );
    const beyond = new Set(
      targets.filter((it) => !isWithin(home, it)).map((it) => packages.of(it)),
    );
    known = { packages, generation: disk.generation, beyond };
    reaches.set(roots, known);
  }
  return { roots, beyond: known.beyond };
}

/**
 * The folder from which a config's `paths` are read.
 * @param {string} config
 * @param {Config["options"]} options
 * @returns {string}
 */
export function baseOfAliases(config, options) {
  return options.baseUrl ?? Reflect.get(options, "pathsBasePath") ?? dirname(config);
}

/**
 * Where the `paths` of each folder's default config lead, each up to its star.
 * @param {Builds} builds
 */
function aliasesIn(builds) {
  const { inventory, configs } = builds;
  const found =
    aliases.get(builds) ??
    inventory
      .configs(inventory.top)
      .filter((config) => inventory.defaultConfig(dirname(config)) === config)
      .map((config) => {
        const options = configs.get(config)?.options ?? {};
        const patterns = Object.values(options.paths ?? {}).flat();
        const base = baseOfAliases(config, options);
        return { config, targets: patterns.map((it) => resolve(base, it.split("*")[0])) };
      });
  aliases.set(builds, found);
  return found;
}
