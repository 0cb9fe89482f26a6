/**
 * Which source each built file comes from, whether or not it has been built.
 *
 * A tsconfig says so for what `tsc` writes. A bundler's config is a program, which is never run, so
 * the entry points of a package.json are traced by the conventions that bundlers share.
 */
import { dirname, join, relative, resolve } from "node:path";

import {
  commonFolder,
  DECLARATIONS,
  formatOf,
  isWithin,
  JAVASCRIPT,
  SCRIPT,
  stemOf,
} from "./paths.mjs";

/**
 * @import { Config } from "./adapter.js"
 * @import { Inventory } from "./inventory.mjs"
 * @import { Package } from "./packages.mjs"
 *
 * @typedef {object} Mirror A folder of sources, and the output folder in which `tsc` repeats it.
 * @property {string} from
 * @property {string} to
 * @property {string[]} [implying] the files whose common folder `from` is, where no option sets it
 *
 * @typedef {{built: string, source: string, mirror?: Mirror}} Output a script or a declaration file
 * @typedef {{subpath: string, targets: string[]}} EntryPoint
 */

const SOURCE_FOLDERS = ["src", "src/lib", "source", "lib", "."];
const SOURCE_ENDINGS = [".ts", ".tsx", ".mts", ".cts", "/index.ts", "/index.tsx"];
/** The folders and the suffixes by which a build tells its formats apart. */
const FORMAT = "(esm?|es\\d+|esnext|[cm]js|commonjs|umd|types?|typings|dts|lib|src|modern|legacy)";
const FORMAT_FOLDER = new RegExp(`^${FORMAT}/`);
const FORMAT_SUFFIX = new RegExp(`(\\.(${FORMAT}|min))+$`);
const MAIN_FIELDS = ["types", "typings", "main", "module", "source"];

/**
 * The configs, with the likelier one first of any that name the same output folder. One that writes
 * nothing, or lies deeper, may only have inherited it.
 * @param {ReadonlyMap<string, Config>} configs
 */
export function writers(configs) {
  const rank = (/** @type {[string, Config]} */ [config, { options }]) =>
    (options.noEmit ? 1000 : 0) + config.split("/").length;
  return [...configs].sort((a, b) => rank(a) - rank(b));
}

/**
 * What `tsc` writes for a config that has an output folder.
 * @param {string} config
 * @param {Config} read
 * @param {string[]} siblings the sources of its package, which its files may import
 * @returns {Output[]}
 */
export function compilerOutputs(config, { roots, options }, siblings) {
  const folders = [options.outDir, options.declarationDir].filter((folder) => folder !== undefined);
  const listed = [...roots].filter(isCompiled);
  if (folders.length === 0 || listed.length === 0 || options.outFile) return [];
  const implied = options.composite ? dirname(config) : commonFolder(listed);
  const rootDir = options.rootDir ?? implied;
  const imported = siblings.filter((path) => isCompiled(path) && !JAVASCRIPT.test(path));
  const sources = [...new Set([...listed, ...imported])].filter((path) => isWithin(rootDir, path));
  const implying = options.rootDir || options.composite ? undefined : listed;
  // A bundler that writes the scripts lays them out in its own way.
  const isBundled = options.noEmit || options.emitDeclarationOnly;
  return [...new Set(folders)]
    .filter((folder) => folder !== rootDir)
    .flatMap((folder) => {
      const mirror = isBundled ? undefined : { from: rootDir, to: folder, implying };
      return sources
        .filter((source) => roots.has(source) || !isWithin(folder, source))
        .flatMap((source) => outputsAt(folder + source.slice(rootDir.length), source))
        .map((output) => ({ ...output, mirror }));
    })
    .filter(({ built }) => !roots.has(built));
}

/**
 * What a package's entry points are built from, where no tsconfig has said so.
 * @param {Package} owner
 * @param {Inventory} inventory
 * @param {(built: string) => string | undefined} compiledFrom
 * @returns {Output[]}
 */
export function entryOutputs(owner, inventory, compiledFrom) {
  const { files } = inventory;
  return entryPoints(owner, inventory).flatMap(({ subpath, targets }) => {
    const named = targets.find((path) => files.has(path) && isTypeScript(path));
    const built = targets.filter((path) => isBuilt(owner, files, path));
    const called = (/** @type {string[]} */ stems) =>
      stems
        .flatMap((stem) => SOURCE_FOLDERS.map((folder) => join(owner.folder, folder, stem)))
        .flatMap((stem) => SOURCE_ENDINGS.map((ending) => stem + ending))
        .find((path) => files.has(path));
    const source =
      named ??
      built.map(compiledFrom).find(Boolean) ??
      called(built.flatMap((path) => likelyStems(owner, path))) ??
      built.map((path) => fromMap(inventory, path)).find(Boolean) ??
      called([stemOf(subpath.replace(/^(#|\.\/?)/, "")) || "index"]);
    if (!source) return [];
    const untraced = built.filter((path) => !compiledFrom(path) && stemOf(path) !== stemOf(source));
    return untraced.flatMap((path) => outputsAt(path, source));
  });
}

/**
 * The folders into which a package's entry points are built.
 * @param {Package} owner
 * @param {Inventory} inventory
 */
export function entryFolders(owner, inventory) {
  const targets = entryPoints(owner, inventory).flatMap(({ targets }) => targets);
  const untracked = targets.filter((path) => !inventory.files.has(path));
  const folders = untracked.map((path) => relative(owner.folder, dirname(path)).split("/")[0]);
  return [...new Set(folders)].filter(Boolean).map((name) => join(owner.folder, name));
}

/**
 * @param {string} path either of the two, or the source's path moved to where they go
 * @param {string} source
 */
export function outputsAt(path, source) {
  const [stem, format] = [stemOf(path), formatOf(path)];
  return [`${stem}.d.${format}ts`, `${stem}.${format}js`].map((built) => ({ built, source }));
}

/** @param {string} path */
function isCompiled(path) {
  return SCRIPT.test(path) && !DECLARATIONS.test(path);
}

/** @param {string} path */
function isTypeScript(path) {
  return isCompiled(path) && !JAVASCRIPT.test(path);
}

/**
 * A target that the project keeps was written by hand, unless it is a script in a folder of its
 * own, or the declarations beside one: a build that was committed.
 * @param {Package} owner
 * @param {Set<string>} files
 * @param {string} path
 */
function isBuilt(owner, files, path) {
  if (isTypeScript(path)) return false;
  if (!files.has(path)) return true;
  const [folder, ...deeper] = relative(owner.folder, path).split("/");
  const script = `${stemOf(path)}.${formatOf(path)}js`;
  return deeper.length > 0 && folder !== "src" && files.has(script);
}

/**
 * The source that a declaration map names, if it names one alone, and by the built file's name.
 * @param {Inventory} inventory
 * @param {string} path
 */
function fromMap({ disk, files }, path) {
  const map = DECLARATIONS.test(path) ? disk.text(`${path}.map`) : undefined;
  const only = /"sources"\s*:\s*\[\s*"([^"]+)"\s*\]/.exec(map ?? "")?.[1];
  const source = only && resolve(dirname(path), only);
  const nameOf = (/** @type {string} */ file) => stemOf(file).split("/").at(-1);
  return source && files.has(source) && nameOf(source) === nameOf(path) ? source : undefined;
}

/**
 * What a built file's source may be called within the folder of sources, likeliest first.
 * @param {Package} owner
 * @param {string} built
 */
function likelyStems(owner, built) {
  const stem = stemOf(relative(owner.folder, built)).replace(/^[^/]*\//, "");
  return [stem, stem.replace(FORMAT_FOLDER, "").replace(FORMAT_SUFFIX, "")];
}

/**
 * Each subpath that a manifest offers, with the scripts and declarations of all its conditions.
 * A pattern stands for as many as the package has sources.
 * @param {Package} owner
 * @param {Inventory} inventory
 * @returns {EntryPoint[]}
 */
function entryPoints({ folder, manifest }, { sources }) {
  const { exports, imports } = manifest;
  const isMap = Object.keys(exports ?? {}).some((key) => key.startsWith("."));
  /** @type {Record<string, unknown>} */
  const offered = { ...(isMap ? Object(exports) : { ".": exports }), ...Object(imports) };
  offered["."] = [offered["."], MAIN_FIELDS.map((field) => manifest[field])];
  return Object.entries(offered).flatMap(([subpath, conditions]) => {
    const written = leaves(conditions).filter(
      (target) => !subpath.startsWith("#") || target[0] === ".",
    );
    const stars = subpath.includes("*") ? starValues(folder, sources, written) : [""];
    return stars.map((star) => ({
      subpath: subpath.replace("*", () => star),
      targets: written
        .map((target) =>
          resolve(
            folder,
            target.replaceAll("*", () => star),
          ),
        )
        .map((path) => (/\.\w+$/.test(path) ? path : `${path}.js`))
        .filter((path) => SCRIPT.test(path) && isWithin(folder, path)),
    }));
  });
}

/**
 * The values of `*` in `./dist/parts/*.js` for which there is a source such as `src/parts/*.ts`.
 * @param {string} folder
 * @param {string[]} sources
 * @param {string[]} patterns
 */
function starValues(folder, sources, patterns) {
  const values = patterns.flatMap((pattern) => {
    const [before, after = ""] = stemOf(pattern.replace(/^(\.\/)?[^/*]*\//, "")).split("*");
    return SOURCE_FOLDERS.slice(0, -1).flatMap((name) => {
      const start = `${folder}/${name}/${before.replace(FORMAT_FOLDER, "")}`;
      const stems = sources.filter((path) => path.startsWith(start) && isTypeScript(path));
      return stems.map(stemOf).flatMap((stem) => {
        if (!stem.endsWith(after)) return [];
        const value = stem.slice(start.length, stem.length - after.length);
        return after ? [value] : [value, value.replace(/\/index$/, "")];
      });
    });
  });
  return [...new Set(values)];
}

/**
 * @param {unknown} value
 * @returns {string[]}
 */
function leaves(value) {
  return typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(leaves);
}
