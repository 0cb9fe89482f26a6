/**
 * Reading a package from its sources where it is imported through its build.
 *
 * Each declaration file that a build writes is simulated as a stub, which only re-exports its source.
 * So it does not matter whether the build is fresh, stale or missing, nor how an import reaches it.
 *
 * The sources must still resolve their own imports by their own tsconfig. A compiler does that for a
 * referenced project, so the config of each dependant is shown with references that it does not have.
 */
import { dirname, join } from "node:path";

import { compilerOutputs, entryFolders, entryOutputs, writers } from "./outputs.mjs";
import { Packages, reach } from "./packages.mjs";
import { DECLARATIONS, formatOf, isInstalled, isWithin, JAVASCRIPT, stemOf } from "./paths.mjs";

/**
 * @import { Config } from "./adapter.js"
 * @import { Inventory } from "./inventory.mjs"
 * @import { Mirror } from "./outputs.mjs"
 * @import { Package } from "./packages.mjs"
 * @import { Simulated } from "./simulation.mjs"
 *
 * @typedef {object} Lender A simulated project through which a package lends its sources.
 * @property {string} config
 * @property {Set<string>} roots
 */

/** Marks the names of simulated configs and of their output folders. */
export const SIMULATED = ".groundwire-simulated";

const TOKEN = /"(?:[^"\\\n]|\\.)*"|\/\/.*|\/\*[^]*?\*\/|\S/g;
const COMMENT_OR_TEXT = /\/\/.*|\/\*[^]*?\*\/|(["'])(?:(?!\1)[^\\\n]|\\.)*\1|`(?:[^`\\]|\\[^])*`/g;
const EXPORTS_DEFAULT =
  /\bexport\s+default\b|\bexport\s*(type\s*)?\{[^}]*\bdefault\s*[,}]|\*\s*as\s+default\b/;
const ASSIGNS_EXPORT = /^\s*(export|module\.exports)\s*=/m;

export class Builds {
  /** @type {Map<string, string>} the source of each built script and declaration file */
  sources = new Map();
  /** @type {Map<string, Mirror | undefined>} for those of them whose place follows their source's */
  mirrors = new Map();
  /** @type {Map<string, Simulated>} */
  simulated = new Map();
  /** @type {Map<string, Lender[]>} those that each config is shown to refer to */
  borrowed = new Map();
  /** @type {Map<Package, string[]>} */
  #folders = new Map();
  /** @type {Map<Package, Lender[]>} */
  #lenders = new Map();

  /**
   * @param {Inventory} inventory
   * @param {ReadonlyMap<string, Config>} configs
   * @param {string} version the compiler's
   */
  constructor(inventory, configs, version) {
    // TypeScript 7.0 drops a referenced project's JavaScript unless the dependant sets `allowJs`.
    this.lendsJavaScript = !version.startsWith("7.0.");
    this.inventory = inventory;
    this.configs = configs;
    /** The configs of all the workspace's projects. */
    this.projects = this.withReferences(inventory.configs(inventory.top));
    /** The files that they list. */
    this.listed = new Set(this.projects.flatMap((it) => [...(configs.get(it)?.roots ?? [])]));
    const packages = (this.packages = new Packages(inventory));
    const sourcesOf = grouped(inventory.sources, (path) => packages.of(path));
    const configsOf = grouped(configs.keys(), (path) => packages.of(path));
    this.#traceCompilers(sourcesOf);
    for (const owner of packages.all) {
      for (const output of entryOutputs(owner, inventory, (path) => this.sources.get(path)))
        this.sources.set(output.built, output.source);
      const outDirs = (configsOf.get(owner) ?? []).flatMap(
        (it) => configs.get(it)?.options.outDir ?? [],
      );
      this.#folders.set(owner, [...entryFolders(owner, inventory), ...outDirs]);
    }
    const stubs = [...this.sources].filter(([built]) => DECLARATIONS.test(built));
    for (const [owner, own] of grouped(stubs, ([, source]) => packages.of(source)))
      this.#simulate(owner, own, configsOf.get(owner) ?? []);
    for (const [config, read] of configs) {
      const lenders = read.roots.size > 0 ? this.lendersTo(config, read) : [];
      if (lenders.length === 0) continue;
      this.borrowed.set(config, lenders);
      this.simulated.set(config, { from: config, write: (text) => withReferences(text, lenders) });
    }
  }

  /**
   * These configs, and all that they refer to.
   * @param {string[]} starts
   */
  withReferences(starts) {
    const all = reach(starts, { get: (config) => this.configs.get(config)?.references });
    return all.filter((config) => this.configs.has(config));
  }

  /** @param {string} path */
  isStub(path) {
    return DECLARATIONS.test(path) && this.simulated.has(path);
  }

  /**
   * The package for which a file is simulated.
   * @param {string} path
   */
  ownerOf(path) {
    return this.packages.of(this.sources.get(path) ?? path);
  }

  /**
   * Whether a file is what the compiler wrote for a source, in an output folder or beside it.
   * @param {string} path
   */
  isOutput(path) {
    if (this.sources.has(path)) return true;
    if (!DECLARATIONS.test(path) && !JAVASCRIPT.test(path)) return false;
    const beside = `${stemOf(path)}.${formatOf(path)}ts`;
    return this.inventory.files.has(beside) || this.inventory.files.has(`${beside}x`);
  }

  /**
   * Whether a file is part of its package's build, and yet is read as it is.
   * @param {string} path
   */
  isUntraced(path) {
    const { top, files } = this.inventory;
    if (this.isStub(path) || (files.has(path) && !this.sources.has(path))) return false;
    if (!isWithin(top, path) || isInstalled(top, path)) return false;
    return this.#folders.get(this.packages.of(path))?.some((it) => isWithin(it, path)) ?? false;
  }

  /**
   * The projects that a config is to refer to. It is left to check for itself the sources that it
   * lists, or reaches by its own `paths` or conditions, as `tsc` does.
   * @param {string} config
   * @param {Config} read
   */
  lendersTo(config, { roots, options }) {
    const aliases = Object.keys(options.paths ?? {}).map((key) => key.replace(/\/\*$/, ""));
    const isDirect = (/** @type {Package} */ { name, manifest }) =>
      aliases.includes(name) ||
      aliases.includes(dirname(name)) ||
      options.customConditions?.some((it) => JSON.stringify(manifest).includes(`"${it}":`));
    return this.packages
      .dependenciesOf(this.packages.of(config))
      .filter((dependency) => !isDirect(dependency))
      .flatMap((dependency) => this.#lenders.get(dependency) ?? [])
      .filter((lender) => ![...lender.roots].some((path) => roots.has(path)));
  }

  /** @param {Map<Package, string[]>} sourcesOf */
  #traceCompilers(sourcesOf) {
    // Packages that inherit one `outDir` would write over each other, so none of them uses it.
    const disputed = new Set();
    for (const [config, read] of writers(this.configs)) {
      const siblings = sourcesOf.get(this.packages.of(config)) ?? [];
      for (const { built, source, mirror } of compilerOutputs(config, read, siblings)) {
        const rival = this.sources.get(built);
        if (rival && this.packages.of(rival) !== this.packages.of(source)) disputed.add(built);
        if (rival) continue;
        this.sources.set(built, source);
        this.mirrors.set(built, mirror);
      }
    }
    for (const built of disputed) this.sources.delete(built);
  }

  /**
   * @param {Package} owner
   * @param {[string, string][]} stubs each with its source
   * @param {string[]} configs the package's own
   */
  #simulate(owner, stubs, configs) {
    const isLent = this.packages.dependantsOf(owner).length > 0;
    const lister = (/** @type {string} */ source) =>
      isLent ? configs.find((config) => this.configs.get(config)?.roots.has(source)) : undefined;
    const lenders = [];
    for (const [config, listed] of grouped(stubs, ([, source]) => lister(source))) {
      const outDir = config && config.replace(/\.json$/, SIMULATED);
      if (config && outDir) lenders.push(this.#lend(config, owner.folder, outDir));
      for (const [built, source] of listed) {
        if (config && JAVASCRIPT.test(source) && !this.lendsJavaScript) continue;
        // Without `allowJs` or `jsx`, a dependant takes these only in place of a reference's output.
        const isPlain = !JAVASCRIPT.test(source) && !source.endsWith("x");
        const via = outDir && !isPlain && outDir + source.slice(owner.folder.length);
        if (via) this.simulated.set(`${stemOf(via)}.d.${formatOf(via)}ts`, stub(source, source));
        this.simulated.set(built, stub(source, via || source));
      }
    }
    this.#lenders.set(owner, lenders);
  }

  /**
   * @param {string} real the config that lists the sources
   * @param {string} rootDir
   * @param {string} outDir
   * @returns {Lender}
   */
  #lend(real, rootDir, outDir) {
    const compilerOptions = {
      ...{ composite: true, declaration: true, incremental: true, noEmit: false },
      ...{ rootDir, outDir, declarationDir: outDir, tsBuildInfoFile: join(outDir, "info") },
    };
    const config = `${outDir}.json`;
    this.simulated.set(config, { write: () => JSON.stringify({ extends: real, compilerOptions }) });
    return { config, roots: this.configs.get(real)?.roots ?? new Set() };
  }
}

/**
 * @param {string} source
 * @param {string} target what to import for it
 * @returns {Simulated}
 */
function stub(source, target) {
  const specifier = JSON.stringify(`${stemOf(target)}.${formatOf(target)}js`);
  return {
    from: source,
    write(text) {
      const code = text.replace(COMMENT_OR_TEXT, " ");
      if (ASSIGNS_EXPORT.test(code)) return `import all = require(${specifier});\nexport = all;\n`;
      const named = `export * from ${specifier};\n`;
      return EXPORTS_DEFAULT.test(code) ? `${named}export { default } from ${specifier};\n` : named;
    },
  };
}

/**
 * A config's text with more references, after its own, so that no error in it changes place.
 * @param {string} text
 * @param {Lender[]} lenders
 */
function withReferences(text, lenders) {
  const added = lenders.map(({ config }) => JSON.stringify({ path: config })).join();
  const tokens = [...text.matchAll(TOKEN)].filter(([token]) => !/^\/[/*]/.test(token));
  let [depth, key] = [0, ""];
  for (const [at, { 0: token, index }] of tokens.entries()) {
    const previous = tokens[at - 1]?.[0] ?? "";
    depth += Number("{[".includes(token)) - Number("}]".includes(token));
    if (depth === 1 && token === ":") key = previous;
    const endsOwn = depth === 1 && token === "]" && key === '"references"';
    if (!endsOwn && !(depth === 0 && token === "}")) continue;
    const comma = ",[{".includes(previous) ? "" : ",";
    const insert = endsOwn ? added : `"references":[${added}]`;
    return text.slice(0, index) + comma + insert + text.slice(index);
  }
  return text;
}

/**
 * @template T, K
 * @param {Iterable<T>} items
 * @param {(item: T) => K} keyOf
 */
export function grouped(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key) ?? [];
    groups.set(key, group);
    group.push(item);
  }
  return groups;
}
