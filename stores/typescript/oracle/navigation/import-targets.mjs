/**
 * The files that an import may load. A compiler names only the one with the types, so a path is
 * followed here to all that it fits, styles and deleted files too. The rest is put to the compiler.
 */
import { isBuiltin } from "node:module";
import { basename, dirname, join, resolve } from "node:path";

import { grouped } from "../builds.mjs";
import { findPackage } from "../components/packages.mjs";
import { dependencyNames, PACKAGE_NAME } from "../packages.mjs";
import { ancestors, isInstalled, isWithin, stemOf, TEST_FILE } from "../paths.mjs";
import { Refusal } from "../refusal.mjs";

/**
 * @import { Builds } from "../builds.mjs"
 * @import { Workspace } from "../workspace.mjs"
 *
 * @typedef {object} Targets
 * @property {string[]} paths
 * @property {"guessed" | "unknown"} [doubt] where the import does not resolve
 * @property {string} [built] the manifest of the package through whose build it leads
 */

const RELATIVE = /^\.\.?(\/|$)/;
/** Those with a scheme, and SvelteKit's, are made by a runtime or a bundler. */
const VIRTUAL = /^[\w-]+:|^\$(app|env)\/|^\$service-worker$/;
const EXTENSIONS = [".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".json"];

export class ImportTargets {
  /** @type {Map<string, Targets>} */
  #resolved = new Map();

  /**
   * @param {Workspace} workspace
   * @param {Builds} builds
   * @param {string[]} paths the sources, and any other file that is asked about
   */
  constructor(workspace, builds, paths) {
    this.workspace = workspace;
    this.builds = builds;
    this.paths = paths;
    this.byStem = grouped([...paths, ...builds.sources.keys()], keyOf);
    this.byName = grouped(paths, (path) => basename(keyOf(path).replace(/\/index$/, "")));
    const listed = builds.projects.flatMap((config) =>
      [...(builds.configs.get(config)?.roots ?? [])].map((path) => ({ path, config })),
    );
    for (const [config, { files }] of workspace.unlisted.of(builds))
      listed.push(...files.map((path) => ({ path, config })));
    this.listers = grouped(listed, ({ path }) => path);
  }

  /**
   * The configs that list a file, each with the options that say how it finds modules.
   * @param {string} path
   */
  configsOf(path) {
    return (this.listers.get(path) ?? []).map(({ config }) => {
      const real = this.workspace.unlisted.of(this.builds).get(config)?.base ?? config;
      return { config, real, options: this.builds.configs.get(real)?.options ?? {} };
    });
  }

  /**
   * @param {string} from
   * @param {string} written
   * @returns {Promise<Targets>}
   */
  async of(from, written) {
    const specifier = written.replace(/\?.*/s, "");
    if (RELATIVE.test(specifier)) return { paths: this.#at(join(dirname(from), specifier)) };
    const configs = this.configsOf(from).map(({ config }) => config);
    const key = [this.builds.packages.of(from).folder, ...configs, specifier].join("\0");
    let targets = this.#resolved.get(key);
    // A compiler can be asked only about what it sees as an import, so another file may do better.
    if (!targets || targets.doubt) targets = await this.#bare(from, specifier);
    this.#resolved.set(key, targets);
    return targets;
  }

  /**
   * Where a config's `paths` send a specifier, or a glob.
   * @param {string} from
   * @param {string} specifier
   */
  aliased(from, specifier) {
    return this.configsOf(from).flatMap(({ real, options }) => {
      const base = String(
        options.baseUrl ?? Reflect.get(options, "pathsBasePath") ?? dirname(real),
      );
      const fitting = Object.entries(options.paths ?? {}).flatMap(([alias, places]) => {
        const [head, tail] = alias.split("*");
        if (tail === undefined) return alias === specifier ? [{ rank: Infinity, places }] : [];
        if (!specifier.startsWith(head) || !specifier.endsWith(tail)) return [];
        const middle = specifier.slice(head.length, specifier.length - tail.length);
        return [{ rank: head.length, places: places.map((it) => it.replace("*", () => middle)) }];
      });
      const [best] = fitting.sort((a, b) => b.rank - a.rank);
      return (best?.places ?? []).map((place) => resolve(base, place));
    });
  }

  /**
   * @param {string} from
   * @param {string} specifier
   * @returns {Promise<Targets>}
   */
  async #bare(from, specifier) {
    const { disk } = this.workspace;
    const { packages } = this.builds;
    const bases = this.configsOf(from).flatMap(({ options }) => options.baseUrl ?? []);
    const places = [...this.aliased(from, specifier), ...bases.map((it) => join(it, specifier))];
    const aliased = places.flatMap((place) => this.#at(place));
    if (aliased.length > 0) return { paths: aliased };
    if (isBuiltin(specifier) || VIRTUAL.test(specifier)) return { paths: [] };
    const name = PACKAGE_NAME.exec(specifier)?.[0] ?? "";
    const home = findPackage(disk, dirname(from), name);
    const member = packages.all.find((it) =>
      home ? it.folder === home : it.manifest.name === name,
    );
    const isDeclared = (/** @type {string} */ folder) =>
      dependencyNames(packages.of(folder).manifest).some(
        (it) => it.replace("@types/", "") === name,
      );
    if (!member && (home || ancestors(dirname(from)).some(isDeclared))) return { paths: [] };

    const found = await this.#compiled(from, specifier);
    const own = found.filter((path) => this.#isOwn(path));
    if (found.length > 0 && !own.some((path) => this.builds.isUntraced(path))) {
      const isBuilt = member && own.some((path) => this.builds.sources.has(path));
      const built =
        isBuilt && member !== packages.of(from) ? `${member.folder}/package.json` : undefined;
      return { paths: own.flatMap((path) => this.#at(path)), built };
    }
    if (member) {
      const paths = this.paths.filter(
        (it) => packages.of(it) === member && !TEST_FILE.test(it.slice(member.folder.length)),
      );
      return { paths, doubt: "guessed" };
    }
    // An alias that only a bundler knows most often stands for a folder.
    const tail = keyOf(specifier.replace(/^[^/]*/, "")).replace(/\/index$/, "");
    const paths = (this.byName.get(basename(tail)) ?? []).filter((path) =>
      [tail, `${tail}/index`].some((end) => keyOf(path).endsWith(end)),
    );
    return { paths, doubt: paths.length > 0 ? "guessed" : "unknown" };
  }

  /**
   * @param {string} from
   * @param {string} specifier
   */
  async #compiled(from, specifier) {
    for (const { config } of this.configsOf(from)) {
      try {
        const { compiler } = await this.workspace.project(config);
        const found = compiler.resolve(config, from, specifier);
        if (found.length > 0) return found;
      } catch (error) {
        if (!(error instanceof Refusal) || error.reason === "compiler_changed") throw error;
      }
    }
    return [];
  }

  /**
   * The files that a path names, with or without its extension. A build stands for its source.
   * @param {string} given
   * @returns {string[]}
   */
  #at(given) {
    const { disk } = this.workspace;
    const path = given.replace(/\/$/, "");
    const stems = [...(path === given ? [keyOf(path)] : []), `${path}/index`];
    const known = stems.map((stem) => this.byStem.get(stem) ?? []).find((it) => it.length > 0);
    if (known) return known.map((each) => this.builds.sources.get(each) ?? each);
    if (!this.#isOwn(path) && path !== this.workspace.top) return [];
    const owner = this.builds.packages.of(path);
    const { main } = owner.manifest;
    if (owner.folder === path && typeof main === "string" && resolve(path, main) !== path)
      return this.#at(resolve(path, main));
    // What git ignores, such as generated code, and what lies behind a link.
    const others = [path, ...stems.flatMap((stem) => EXTENSIONS.map((end) => stem + end))];
    return others.filter((each) => disk.isFile(each)).map((each) => disk.real(each));
  }

  /** @param {string} path */
  #isOwn(path) {
    return isWithin(this.workspace.top, path) && !isInstalled(this.workspace.top, path);
  }
}

/** @param {string} path */
function keyOf(path) {
  return stemOf(path).replace(/\.json$/, "");
}
