/**
 * The files that an import may load when it runs.
 *
 * A compiler names one file, that with the types, and knows no stylesheet, deleted file or mock. So
 * a specifier is followed here to every file that it fits, under every condition of `exports`.
 */
import { isBuiltin } from "node:module";
import { basename, dirname, join, resolve } from "node:path";

import { grouped } from "../builds.mjs";
import { findPackage } from "../components/packages.mjs";
import { baseOfAliases } from "../dependants.mjs";
import { dependencyNames, PACKAGE_NAME } from "../packages.mjs";
import { ancestors, isInstalled, isWithin, stemOf, TEST_FILE } from "../paths.mjs";

/**
 * @import { Builds } from "../builds.mjs"
 * @import { Package } from "../packages.mjs"
 * @import { Workspace } from "../workspace.mjs"
 *
 * @typedef {object} Targets
 * @property {string[]} paths
 * @property {"guessed" | "unknown"} [doubt] where the import does not resolve
 * @property {string} [built] the manifest of the package through whose build it leads
 */

const RELATIVE = /^\.\.?(\/|$)/;
/** Those with a scheme, Bun's and SvelteKit's are made by a runtime or a bundler. */
const VIRTUAL = /^[\w-]+:|^\$(app|env)\/|^(bun|\$service-worker)$/;
const PUBLISHABLE = /^(@[\w.-]+\/)?\w[\w.-]*$/;
const PLATFORM = /\.(ios|android|native|web)$/;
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
    for (const { base: config, files } of workspace.unlisted.of(builds).values())
      if (config) for (const path of files) listed.push({ path, config });
    this.listers = grouped(listed, ({ path }) => path);
  }

  /**
   * The configs that a file is read by, each with the options that say how it finds modules.
   * @param {string} path
   */
  configsOf(path) {
    return (this.listers.get(path) ?? []).map(({ config }) => ({
      config,
      options: this.builds.configs.get(config)?.options ?? {},
    }));
  }

  /**
   * @param {string} from
   * @param {string} written
   * @returns {Targets}
   */
  of(from, written) {
    const specifier = written.replace(/\?.*/s, "");
    if (RELATIVE.test(specifier)) return { paths: this.#relative(from, specifier) };
    const key = [dirname(from), ...this.configsOf(from).map((it) => it.config), specifier].join(
      "\0",
    );
    const targets = this.#resolved.get(key) ?? this.#bare(from, specifier);
    this.#resolved.set(key, targets);
    return targets;
  }

  /**
   * Where a config's `paths` or the package's `imports` send a specifier, or a glob.
   * @param {string} from
   * @param {string} specifier
   */
  aliased(from, specifier) {
    const { folder, manifest } = this.builds.packages.of(from);
    const byConfig = this.configsOf(from).flatMap(({ config, options }) => {
      const base = baseOfAliases(config, options);
      const places = mapped(options.paths, specifier).concat(options.baseUrl ? specifier : []);
      return places.map((place) => resolve(base, place));
    });
    return [...byConfig, ...mapped(manifest.imports, specifier).map((it) => resolve(folder, it))];
  }

  /**
   * @param {string} from
   * @param {string} specifier
   */
  #relative(from, specifier) {
    const path = join(dirname(from), specifier);
    const merged = this.configsOf(from).flatMap(({ options: { rootDirs = [] } }) =>
      rootDirs
        .filter((folder) => isWithin(folder, path))
        .flatMap((folder) => rootDirs.map((other) => other + path.slice(folder.length))),
    );
    return [...new Set([path, ...merged])].flatMap((each) => this.#sourcesAt(each));
  }

  /**
   * @param {string} from
   * @param {string} specifier
   * @returns {Targets}
   */
  #bare(from, specifier) {
    const { packages } = this.builds;
    const aliased = this.aliased(from, specifier).flatMap((place) => this.#sourcesAt(place));
    if (aliased.length > 0) return { paths: aliased };
    if (isBuiltin(specifier) || VIRTUAL.test(specifier)) return { paths: [] };
    const name = PACKAGE_NAME.exec(specifier)?.[0] ?? "";
    const own = packages.of(from);
    const isOwn = own.manifest.name === name && own.manifest.exports !== undefined;
    const home = isOwn ? own.folder : findPackage(this.workspace.disk, dirname(from), name);
    const member = packages.all.find((it) =>
      home ? it.folder === home : it.manifest.name === name,
    );
    if (member) return this.#entry(member, `.${specifier.slice(name.length)}`, member !== own);
    const declared = ancestors(dirname(from)).flatMap((it) =>
      dependencyNames(packages.of(it).manifest),
    );
    if (home || declared.includes(name) || declared.includes(`@types/${name}`))
      return { paths: [] };

    // An alias that only a bundler knows most often stands for a folder, or for a file of its name.
    const named = specifier.includes("/")
      ? specifier.replace(/^[^/]*/, "")
      : specifier.replace(/^\W*/, "/");
    const tail = keyOf(named).replace(/\/index$/, "");
    const paths = (this.byName.get(basename(tail)) ?? []).filter((path) =>
      [tail, `${tail}/index`].some((end) => keyOf(path).endsWith(end)),
    );
    if (paths.length > 0) return { paths, doubt: "guessed" };
    return { paths, doubt: PUBLISHABLE.test(name) ? undefined : "unknown" };
  }

  /**
   * An entry point of a workspace package. One that cannot be traced may load any of its sources.
   * @param {Package} member
   * @param {string} subpath
   * @param {boolean} isOthers whether another package imports it
   * @returns {Targets}
   */
  #entry(member, subpath, isOthers) {
    const { builds } = this;
    const { exports, main, module, types } = member.manifest;
    const hasSubpaths = Object.keys(Object(exports)).some((key) => key.startsWith("."));
    const table = hasSubpaths ? exports : { ".": exports ?? [main, module, types, "index"] };
    const places = exports || subpath === "." ? mapped(table, subpath) : [subpath];
    const found = places.flatMap((place) => this.#at(resolve(member.folder, place)));
    const traced = found.filter((path) => !builds.isUntraced(path));
    const isBuilt = isOthers && traced.some((path) => builds.sources.has(path));
    const paths = [...new Set(traced.map((path) => builds.sources.get(path) ?? path))];
    if (paths.length > 0)
      return { paths, built: isBuilt ? `${member.folder}/package.json` : undefined };
    const isModule = (/** @type {string} */ path) =>
      builds.packages.of(path) === member && !TEST_FILE.test(path.slice(member.folder.length));
    return { paths: this.paths.filter(isModule), doubt: "guessed" };
  }

  /**
   * A build stands for its source.
   * @param {string} path
   */
  #sourcesAt(path) {
    return this.#at(path).map((each) => this.builds.sources.get(each) ?? each);
  }

  /**
   * The files that a path names, with or without its extension.
   * @param {string} given
   * @returns {string[]}
   */
  #at(given) {
    const { disk, top } = this.workspace;
    const path = given.replace(/\/$/, "");
    const stems = [...(path === given ? [keyOf(path)] : []), `${path}/index`];
    const [file, index = []] = stems.map((stem) => this.byStem.get(stem) ?? []);
    const known = file.length > 0 ? file : index;
    if (known.length > 0 || !isWithin(top, path) || isInstalled(top, path)) return known;
    const owner = this.builds.packages.of(path);
    const { main } = owner.manifest;
    if (
      owner.folder === path &&
      typeof main === "string" &&
      resolve(path, main).startsWith(`${path}/`)
    )
      return this.#at(resolve(path, main));
    // What git ignores, such as generated code, and what lies behind a link.
    const others = [path, ...stems.flatMap((stem) => EXTENSIONS.map((end) => stem + end))];
    return others.filter((each) => disk.isFile(each)).map((each) => disk.real(each));
  }
}

/**
 * What `paths`, `exports` or `imports` give for a name, under any condition.
 * @param {unknown} table
 * @param {string} name
 */
function mapped(table, name) {
  const fitting = Object.entries(Object(table)).flatMap(([key, value]) => {
    const [head, tail] = key.split("*");
    if (tail === undefined) return key === name ? [{ rank: Infinity, value, middle: "*" }] : [];
    if (!name.startsWith(head) || !name.endsWith(tail)) return [];
    return [
      { rank: head.length, value, middle: name.slice(head.length, name.length - tail.length) },
    ];
  });
  const [best] = fitting.sort((a, b) => b.rank - a.rank);
  return leavesOf(best?.value).map((leaf) => leaf.replaceAll("*", () => best.middle));
}

/**
 * @param {unknown} value
 * @returns {string[]}
 */
function leavesOf(value) {
  return typeof value === "string" ? [value] : Object.values(Object(value)).flatMap(leavesOf);
}

/** @param {string} path */
function keyOf(path) {
  return stemOf(path)
    .replace(/\.json$/, "")
    .replace(PLATFORM, "");
}
