/** The other projects whose errors an edit to a file can change. */
import { dirname, resolve } from "node:path";

import { isWithin } from "./paths.mjs";

/**
 * @import { Config } from "./adapter.js"
 * @import { Project, Workspace } from "./workspace.mjs"
 */

/**
 * Those of the packages that depend on the file's, those that reach its folder by `paths`, which
 * needs no dependency, and those of the whole project that list it too.
 * @param {Workspace} workspace
 * @param {string} path
 * @param {Project[]} whole
 * @param {Project[]} checked those that are left out
 */
export async function dependantsOf(workspace, path, whole, checked) {
  const { inventory, disk, top } = workspace;
  const { packages, configs } = await workspace.builds();
  const declared = packages
    .dependantsOf(packages.of(path))
    .flatMap(({ folder }) => inventory.topmostConfigs(folder));
  const leadsThere = (/** @type {string} */ target) =>
    isWithin(disk.isFolder(target) ? target : dirname(target), path);
  const aliasing = inventory
    .configs(top)
    .filter((config) => inventory.defaultConfig(dirname(config)) === config)
    .filter((config) => aliasTargets(config, configs.get(config)?.options).some(leadsThere));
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
 * Where its `paths` lead, each up to its star.
 * @param {string} config
 * @param {Config["options"]} [options]
 */
function aliasTargets(config, options = {}) {
  return Object.values(options.paths ?? {})
    .flat()
    .map((target) => resolve(baseOfAliases(config, options), target.split("*")[0]));
}
