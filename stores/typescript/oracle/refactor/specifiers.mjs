/** How an import is to be spelled after a move: in the same manner as before. */
import { basename, dirname, extname, join, relative, resolve } from "node:path";

import { formatOf, isWithin, SCRIPT, stemOf } from "../paths.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Builds } from "../builds.mjs"
 * @typedef {{from: string, to: string, built?: Map<string, string>}} Move Of a file or a folder, and
 *   so of what the compiler writes for it.
 * @typedef {{move: Move, builds: Builds, options: ts.CompilerOptions}} Setting
 */

const EXTENSIONS = [".ts", ".tsx", ".d.ts", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".json"];

/**
 * Where a path is after a move.
 * @param {Move} move
 * @param {string} path
 */
export function moved({ from, to, built }, path) {
  return isWithin(from, path) ? to + path.slice(from.length) : (built?.get(path) ?? path);
}

/** @param {string} specifier */
export function isRelative(specifier) {
  return /^\.\.?(\/|$)/.test(specifier);
}

/**
 * @param {string} folder
 * @param {string} path
 */
export function relativeSpecifier(folder, path) {
  const spelt = relative(folder, path) || ".";
  return isRelative(spelt) ? spelt : `./${spelt}`;
}

/**
 * The same specifier where it still holds, or where no other would.
 * @param {Setting} setting
 * @param {string} importer
 * @param {string} whole perhaps with a bundler's query, as in `./logo.svg?raw`
 * @param {string | undefined} resolved the file that the compiler takes for it
 */
export function respelt(setting, importer, whole, resolved) {
  const { move } = setting;
  const [specifier] = whole.split("?");
  const isPath = isRelative(specifier);
  const literal = isPath ? resolve(dirname(importer), specifier) : undefined;
  const isNamed = resolved && (!literal || namesOf(resolved).includes(withoutEnding(literal)));
  const target = isNamed ? resolved : (lookUp(setting, literal, specifier) ?? resolved);
  if (!target) return whole;
  const [home, destination] = [moved(move, importer), moved(move, target)];
  if (destination === target && (!isPath || home === importer)) return whole;
  if (literal && !namesOf(target).includes(withoutEnding(literal))) {
    // It goes by way of a package.json, a build or `rootDirs`.
    const isReal = setting.builds.inventory.disk.isFolder(dirname(literal));
    if (!isReal || isWithin(dirname(importer), dirname(literal))) return whole;
    return relativeSpecifier(dirname(home), moved(move, literal)) + whole.slice(specifier.length);
  }
  const named = nameInManner(setting, specifier, target, destination);
  const spelt = isPath
    ? relativeSpecifier(dirname(home), named)
    : aliased(setting, specifier, { target, named, home });
  if (spelt === undefined) return whole;
  if (literal && resolve(dirname(home), specifier) === named) return whole;
  const slash = specifier.endsWith("/") && named === dirname(destination) ? "/" : "";
  return spelt + slash + whole.slice(specifier.length);
}

/**
 * The paths by which a file can be imported, less any script's extension.
 * @param {string} path
 */
function namesOf(path) {
  const stem = withoutEnding(path);
  const bare = path.endsWith(".json") ? [path.slice(0, -".json".length)] : [];
  return basename(stem) === "index" ? [stem, dirname(stem)] : [stem, ...bare];
}

/** @param {string} path */
function withoutEnding(path) {
  return stemOf(path).replace(/\/$/, "");
}

/**
 * What the compiler does not resolve: a style sheet, an image, or the module that a test mocks.
 * @param {Setting} setting
 * @param {string | undefined} literal
 * @param {string} specifier
 */
function lookUp({ builds, options }, literal, specifier) {
  const { disk } = builds.inventory;
  const aliases = aliasesOf(options).filter(({ prefix }) => specifier.startsWith(prefix));
  const paths = literal
    ? [literal]
    : aliases.map(({ prefix, folder }) => join(folder, specifier.slice(prefix.length)));
  return paths
    .flatMap((path) => [
      path,
      ...[stemOf(path), join(path, "index")].flatMap((stem) => EXTENSIONS.map((it) => stem + it)),
    ])
    .find((path) => disk.isSaved(path) || builds.sources.has(path));
}

/**
 * The destination's path, with or without its extension and its `index` as the specifier has them.
 * @param {Setting} setting
 * @param {string} specifier
 * @param {string} target
 * @param {string} destination
 */
function nameInManner({ builds, move }, specifier, target, destination) {
  if (!SCRIPT.test(destination)) {
    const isBare = extname(specifier) !== extname(target);
    return isBare ? destination.slice(0, -extname(destination).length) : destination;
  }
  const stem = stemOf(destination);
  const ending = specifier.slice(stemOf(specifier).length);
  if (ending && target.slice(stemOf(target).length) === destination.slice(stem.length))
    return stem + ending;
  if (ending.includes("ts")) return destination;
  if (ending || formatOf(destination)) return `${stem}.${formatOf(destination)}js`;
  if (basename(stem) !== "index" || basename(specifier) === "index") return stem;
  // A file beside a folder, and of its name, would be taken first.
  const rivals = EXTENSIONS.map((it) => dirname(stem) + it).filter((it) => it !== move.from);
  return rivals.some((path) => builds.inventory.disk.isSaved(path)) ? stem : dirname(stem);
}

/**
 * A specifier that begins with an alias or a package's name keeps it, if it reaches that far.
 * @param {Setting} setting
 * @param {string} specifier
 * @param {{target: string, named: string, home: string}} paths
 */
function aliased({ builds, options, move }, specifier, { target, named, home }) {
  const owner = builds.packages.of(target);
  const { exports, imports } = /** @type {Record<string, object | undefined>} */ (owner.manifest);
  const isOfPackage = `${specifier}/`.startsWith(`${owner.name}/`);
  const keys = [
    ...Object.keys(options.paths ?? {}),
    ...Object.keys(imports ?? {}),
    ...Object.keys(exports ?? {}).map((key) => owner.name + key.slice(1)),
    ...(isOfPackage ? [owner.name, `${owner.name}/*`] : ["*"]),
  ];
  // A config names the file for this very specifier.
  if (keys.includes(specifier)) return undefined;
  const prefixes = keys.filter((key) => key.includes("*")).map((key) => key.split("*")[0]);
  const kept = Math.max(
    ...prefixes.filter((it) => specifier.startsWith(it)).map((it) => it.length),
  );
  const bare = withoutEnding(specifier);
  for (let at = kept; at >= 0 && at < bare.length; at = bare.indexOf("/", at) + 1 || -1) {
    const name = namesOf(target).find((it) => it.endsWith(`/${bare.slice(at)}`));
    if (!name) continue;
    const folder = moved(move, name.slice(0, at - bare.length - 1));
    if (named.startsWith(`${folder}/`)) return specifier.slice(0, at) + relative(folder, named);
    break;
  }
  const [nearest] = aliasesOf(options)
    .map(({ prefix, folder }) => ({ prefix, folder: moved(move, folder) }))
    .filter(({ folder }) => named.startsWith(`${folder}/`))
    .sort((a, b) => b.folder.length - a.folder.length);
  if (nearest) return nearest.prefix + relative(nearest.folder, named);
  const isAtHome = builds.packages.of(home) === builds.packages.of(named);
  return isAtHome ? relativeSpecifier(dirname(home), named) : undefined;
}

/**
 * The folders that `paths` and `baseUrl` put behind a prefix.
 * @param {ts.CompilerOptions} options
 */
function aliasesOf(options) {
  const baseUrl = /** @type {string | undefined} */ (Reflect.get(options, "baseUrl"));
  const base = baseUrl ?? options.pathsBasePath;
  if (typeof base !== "string") return [];
  const aliases = Object.entries(options.paths ?? {}).flatMap(([key, values]) =>
    values
      .filter((value) => key.endsWith("*") && /(^|\/)\*$/.test(value))
      .map((value) => ({ prefix: key.slice(0, -1), folder: resolve(base, value.slice(0, -1)) })),
  );
  return baseUrl ? [...aliases, { prefix: "", folder: baseUrl }] : aliases;
}
