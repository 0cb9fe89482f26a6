/** The other projects whose errors an edit to a file can change. */
import { dirname, resolve } from "node:path";

import { grouped } from "./builds.mjs";
import { isWithin, stemOf } from "./paths.mjs";
import { specifiersIn } from "./spellings.mjs";

/**
 * @import { Config } from "./adapter.js"
 * @import { Builds } from "./builds.mjs"
 * @import { Disk } from "./disk.mjs"
 * @import { Package } from "./packages.mjs"
 * @import { Project, Workspace } from "./workspace.mjs"
 */

const ASSET = /\.(s?css|less|json|svg|png|jpe?g|webp|md|html)$|\?/;

/** @type {WeakMap<Builds, {config: string, targets: string[]}[]>} */
const aliases = new WeakMap();
/** @type {WeakMap<Set<string>, {generation: number, folders: string[]}>} */
const reaches = new WeakMap();
/** @type {{builds: Builds, question: string, others: string[], users: Set<string>} | undefined} */
let lastBesides;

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
  const covering = [...found, ...checked.map(({ config }) => config)];
  const { others, users: reaching } = besides(builds, covering, [packages.of(path), ...users]);
  const nearby = others.filter((it) => reaching.has(it) || builds.configs.get(it)?.roots.has(path));
  return [...found, ...nearby]
    .filter((config) => !checked.some((project) => project.config === config))
    .filter((config) => workspace.compilers.find(dirname(config)))
    .map((config) => workspace.shown(config));
}

/**
 * The projects that list a file which these do not, and those of them whose relative imports lead
 * into these packages, however indirectly. A patch asks the same for each of its files.
 * @param {Builds} builds
 * @param {string[]} covering
 * @param {Package[]} changed
 */
function besides(builds, covering, changed) {
  const { configs, packages, inventory } = builds;
  const question = String([inventory.disk.generation, changed[0].folder, covering]);
  if (lastBesides?.builds === builds && lastBesides.question === question) return lastBesides;
  const rootsOf = (/** @type {string} */ config) => configs.get(config)?.roots ?? new Set();
  const covered = new Set(builds.withReferences(covering).flatMap((it) => [...rootsOf(it)]));
  const others = builds.projects.filter((it) =>
    [...rootsOf(it)].some((root) => !covered.has(root)),
  );
  const links = others.flatMap((config) =>
    foldersReached(inventory.disk, rootsOf(config)).map((it) => ({ config, to: packages.of(it) })),
  );
  const linksTo = grouped(links, ({ to }) => to);
  const users = new Set();
  const reached = new Set(changed);
  for (const target of reached) {
    for (const { config } of linksTo.get(target) ?? []) {
      users.add(config);
      const home = packages.of(config);
      for (const each of reached.has(home) ? [] : [home, ...packages.dependantsOf(home)])
        reached.add(each);
    }
  }
  return (lastBesides = { builds, question, others, users });
}

/**
 * Where the relative imports of a project's files lead, when that is to a script that it does not list.
 * @param {Disk} disk
 * @param {Set<string>} roots
 */
function foldersReached(disk, roots) {
  const known = reaches.get(roots);
  if (known && [...roots].every((path) => disk.version(path) <= known.generation))
    return known.folders;
  const own = new Set([...roots].map(stemOf));
  const targets = [...roots].flatMap((root) =>
    specifiersIn(disk.text(root))
      .filter((specifier) => specifier.startsWith(".") && !ASSET.test(specifier))
      .map((specifier) => stemOf(resolve(dirname(root), specifier))),
  );
  const beyond = targets.filter((stem) => !own.has(stem) && !own.has(`${stem}/index`));
  const folders = [...new Set(beyond.map((stem) => (disk.isFolder(stem) ? stem : dirname(stem))))];
  reaches.set(roots, { generation: disk.generation, folders });
  return folders;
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
