/** What a path's spelling says. Paths are absolute. */
import { dirname } from "node:path";

export const DECLARATIONS = /\.d\.([cm]?ts|[^/]*\.ts)$/;
export const INSTALLED_PACKAGE = /^.*\/node_modules\/(@[^/]+\/)?[^/]+(?=\/)/s;
export const JAVASCRIPT = /\.[cm]?jsx?$/;
export const TEST_FILE = /\.(test|spec)(-d)?\.\w+$|\/(__tests__|tests?|e2e)\//;
export const TYPESCRIPT = /\.[cm]?tsx?$/;
export const SCRIPT = /\.[cm]?[jt]sx?$/;

/**
 * A folder and those above it, nearest first.
 * @param {string} folder
 * @returns {string[]}
 */
export function ancestors(folder) {
  return folder === dirname(folder) ? [folder] : [folder, ...ancestors(dirname(folder))];
}

/**
 * Whether a path is a folder or lies below it.
 * @param {string} folder
 * @param {string} path
 */
export function isWithin(folder, path) {
  return path.startsWith(folder) && (path.length === folder.length || path[folder.length] === "/");
}

/**
 * Whether a path below a folder lies in a package that is installed there.
 * @param {string} folder
 * @param {string} path
 */
export function isInstalled(folder, path) {
  return path.includes("/node_modules/", folder.length);
}

/**
 * The deepest folder that holds all of these files.
 * @param {string[]} paths at least one
 */
export function commonFolder(paths) {
  let folder = dirname(paths[0]);
  for (const path of paths)
    while (folder !== "/" && !isWithin(folder, path)) folder = dirname(folder);
  return folder;
}

/**
 * A script's or a declaration file's path without its extension.
 * @param {string} path
 */
export function stemOf(path) {
  return path.replace(/(\.d)?\.[cm]?[jt]sx?$/, "");
}

/**
 * The letter by which an extension fixes the module format: `m`, `c` or none.
 * @param {string} path
 */
export function formatOf(path) {
  return /\.([cm])[jt]s$/.exec(path)?.[1] ?? "";
}
