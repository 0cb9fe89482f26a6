/**
 * Projects for the files that no tsconfig lists: scripts, tests, other tools' configs, and all of a
 * JavaScript project that has no config.
 *
 * Each is a simulated config that extends the nearest real one, for its `paths` and its libraries,
 * and resolves imports as leniently as a compiler can.
 */
import { dirname, join } from "node:path";

import { grouped, SIMULATED } from "./builds.mjs";
import { whyUnread } from "./components/unread.mjs";
import { ancestors, DECLARATIONS, isWithin, SCRIPT } from "./paths.mjs";

/**
 * @import { Builds } from "./builds.mjs"
 * @import { Compiler, Config } from "./adapter.js"
 * @import { Disk } from "./disk.mjs"
 * @import { Simulated } from "./simulation.mjs"
 *
 * @typedef {object} Unlisted
 * @property {string | undefined} base the real config that it extends
 * @property {string[]} files
 */

export const UNLISTED_CONFIG = `unlisted${SIMULATED}.json`;

/** The most text that one such project takes, as in an editor. The largest files are left out. */
const MOST_BYTES = 20 * 1024 * 1024;
const IS_MODULE = /^\s*(import\s*[\w{*"']|export\b)|\brequire\(|\bexports\b/m;
const AUGMENTS = /\bdeclare\s+(global|module)\b/;

export class UnlistedProjects {
  /** @type {Map<string, Simulated>} the configs that have been asked for */
  simulated = new Map();
  /** @type {WeakMap<Builds, Map<string, Unlisted>>} */
  #projects = new WeakMap();
  /** @type {Map<string, {builds: Builds, generation: number, oversized: string[]}>} */
  #written = new Map();
  /** @type {Map<string, {text: string, isGlobal: boolean}>} */
  #scanned = new Map();

  /** @param {Disk} disk */
  constructor(disk) {
    this.disk = disk;
  }

  /**
   * The sources that no config lists and no compiler wrote, by the config that is to read them.
   * @param {Builds} builds
   */
  of(builds) {
    const projects = this.#projects.get(builds) ?? gather(builds);
    this.#projects.set(builds, projects);
    return projects;
  }

  /** @param {string} config */
  oversized(config) {
    return this.#written.get(config)?.oversized ?? [];
  }

  /**
   * Put one project's config on the disk, as it should now read.
   * @param {Builds} builds
   * @param {string} config
   * @param {Compiler} compiler
   */
  simulate(builds, config, compiler) {
    const { disk } = this;
    const written = this.#written.get(config);
    if (written?.builds === builds && written.generation === disk.generation) return;
    const { base, files = [] } = this.of(builds).get(config) ?? {};
    const { roots = new Set(), options = {} } = builds.configs.get(base ?? "") ?? {};
    const readable = files.filter((path) => !whyUnread({ compiler, config: base ?? config }, path));
    const size = (/** @type {string} */ path) => disk.stats(path)?.size ?? 0;
    let room = MOST_BYTES;
    const bySize = readable.sort((a, b) => size(a) - size(b));
    const taken = bySize.filter((path) => (room -= size(path)) >= 0);
    const lenders = builds.lendersTo(config, { roots: new Set(files), options, references: [] });
    const text = JSON.stringify({
      extends: base,
      compilerOptions: lenientOptions(compiler, base ? options : undefined),
      include: [],
      files: [...taken.toSorted(), ...[...roots].filter((path) => this.isGlobal(path))],
      references: lenders.map((lender) => ({ path: lender.config })),
    });
    const file = { write: () => text };
    this.simulated.set(config, file);
    disk.simulateToo(config, file);
    const oversized = bySize.slice(taken.length);
    this.#written.set(config, { builds, generation: disk.generation, oversized });
  }

  /**
   * Whether a file may declare something that others use without importing it.
   * @param {string} path
   */
  isGlobal(path) {
    const text = this.disk.text(path) ?? "";
    let scanned = this.#scanned.get(path);
    if (scanned?.text !== text) {
      const isGlobal = DECLARATIONS.test(path) || !IS_MODULE.test(text) || AUGMENTS.test(text);
      scanned = { text, isGlobal: isGlobal && SCRIPT.test(path) };
      this.#scanned.set(path, scanned);
    }
    return scanned.isGlobal;
  }
}

/**
 * One project for each package, and for each folder with a config.
 * @param {Builds} builds
 * @returns {Map<string, Unlisted>}
 */
function gather(builds) {
  const { inventory, listed, packages, projects } = builds;
  const homes = new Set([...projects.map(dirname), ...packages.all.map(({ folder }) => folder)]);
  const files = inventory.sources.filter((path) => !listed.has(path) && !builds.isOutput(path));
  const byHome = grouped(files, (path) => ancestors(path).find((it) => homes.has(it)));
  return new Map(
    [...byHome].map(([home = inventory.top, files]) => [
      join(home, UNLISTED_CONFIG),
      { base: baseFor(builds, home), files },
    ]),
  );
}

/**
 * @param {Compiler} compiler
 * @param {Config["options"] | undefined} inherited
 */
export function lenientOptions({ version }, inherited) {
  const [major, minor] = version.split(".").map(Number);
  return {
    ...(!inherited && { target: "esnext", strict: false, types: major > 5 ? ["*"] : undefined }),
    ...(!inherited?.jsx && { jsx: "preserve" }),
    module: major === 5 && minor < 4 ? "esnext" : "preserve",
    moduleResolution: "bundler",
    allowJs: true,
    allowImportingTsExtensions: true,
    resolveJsonModule: true,
    noEmit: true,
    composite: false,
    declaration: false,
    declarationMap: false,
    skipLibCheck: true,
  };
}

/**
 * The nearest project with files of its own. A config that has only references gives way to them.
 * @param {Builds} builds
 * @param {string} home
 */
function baseFor(builds, home) {
  const nearest = ancestors(home)
    .filter((each) => isWithin(builds.inventory.top, each))
    .flatMap((each) => builds.projects.filter((config) => dirname(config) === each));
  const above = nearest.slice(0, 1).flatMap((config) => builds.withReferences([config]));
  return above
    .filter((config) => isWithin(dirname(config), home))
    .concat(nearest)
    .find((config) => builds.configs.get(config)?.roots.size);
}
