/** The other projects whose errors an edit to a file can change. */
import { dirname, resolve } from "node:path";

import { isWithin } from "./paths.mjs";

/**
 * @import { Config } from "./adapter.js"
 * @import { Builds } from "./builds.mjs"
 * @import { Project, Workspace } from "./workspace.mjs"
 */

/** @type {WeakMap<Builds, {config: string, targets: string[]}[]>} */
const aliases = new WeakMap();

/**
 * Those of the packages that depend on the file's, those that reach its folder by `paths`, which
 * needs no dependency, and those of the whole project that list it too.
 * @param {Workspace} workspace
 * @param {string} path
 * @param {Project[]} whole
 * @param {Project[]} checked those that are left out
 */
export async function dependantsOf(workspace, path, whole, checked) {
  const { inventory, disk } = workspace;
  const builds = await workspace.builds();
  const { packages } = builds;
  const declared = packages
    .dependantsOf(packages.of(path))
    .flatMap(({ folder }) => inventory.topmostConfigs(folder));
  const leadsThere = (/** @type {string} */ target) =>
    isWithin(disk.isFolder(target) ? target : dirname(target), path);
  const aliasing = aliasesIn(builds)
    .filter(({ targets }) => targets.some(leadsThere))
    .map(({ config }) => config);
  const listing = whole.filter(({ roots }) => roots.has(path)).map(({ config }) => config);
  return [...new Set([...declared, ...aliasing, ...listing])]
    .filter((config) => !checked.some((project) => project.config === config))
    .filter((config) => workspace.compilers.find(dirname(config)))
    .map((config) => workspace.shown(config));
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
