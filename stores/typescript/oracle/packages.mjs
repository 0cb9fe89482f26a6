/** The packages of a workspace, and which of them depend on which. */
import { basename, dirname } from "node:path";

import { ancestors } from "./paths.mjs";

/**
 * @import { Inventory } from "./inventory.mjs"
 *
 * @typedef {object} Package
 * @property {string} folder
 * @property {string} name its folder's, if the manifest gives none
 * @property {Record<string, unknown>} manifest
 */

export const PACKAGE_NAME = /^(@[^/]+\/)?[^/]+/;

const DEPENDENCIES = [
  "dependencies",
  "devDependencies",
  "peerDependencies",
  "optionalDependencies",
];

export class Packages {
  /** @type {Map<string, Package>} */
  #byFolder = new Map();
  /** @type {Map<Package, Package[]>} */
  #dependencies = new Map();
  /** @type {Map<Package, Package[]>} */
  #dependants = new Map();

  /** @param {Inventory} inventory */
  constructor({ disk, manifests, top }) {
    this.#byFolder.set(top, { folder: top, name: basename(top), manifest: {} });
    /** @type {Map<unknown, Package[]>} */
    const byName = new Map();
    for (const path of manifests) {
      const [folder, manifest] = [dirname(path), parsedManifest(disk.text(path))];
      // A package.json that only sets the module format of a folder makes no package of it.
      if (Object.keys(manifest).every((key) => key === "type")) continue;
      const name = typeof manifest.name === "string" ? manifest.name : basename(folder);
      const found = { folder, name, manifest };
      this.#byFolder.set(folder, found);
      byName.set(manifest.name, [...(byName.get(manifest.name) ?? []), found]);
    }
    this.top = /** @type {Package} */ (this.#byFolder.get(top));
    for (const each of this.all) this.#dependants.set(each, []);
    for (const each of this.all) {
      const dependencies = dependencyNames(each.manifest).flatMap((name) => byName.get(name) ?? []);
      this.#dependencies.set(each, dependencies);
      for (const dependency of dependencies) this.#dependants.get(dependency)?.push(each);
    }
  }

  get all() {
    return [...this.#byFolder.values()];
  }

  /**
   * The package in which a file or folder lies.
   * @param {string} path
   */
  of(path) {
    const folder = ancestors(path).find((each) => this.#byFolder.has(each));
    return this.#byFolder.get(folder ?? "") ?? this.top;
  }

  /**
   * Those that a package can import, however indirectly. All can import what the top depends on.
   * @param {Package} start
   */
  dependenciesOf(start) {
    return reach([start, ...(this.#dependencies.get(this.top) ?? [])], this.#dependencies).slice(1);
  }

  /**
   * Those that depend on a package, however indirectly.
   * @param {Package} start
   */
  dependantsOf(start) {
    const dependants = reach([start], this.#dependants).slice(1);
    return dependants.includes(this.top) ? this.all.filter((each) => each !== start) : dependants;
  }
}

/** @param {Package["manifest"]} manifest */
export function dependencyNames(manifest) {
  return DEPENDENCIES.flatMap((key) => Object.keys(manifest[key] ?? {}));
}

/**
 * These, and all that their edges lead to.
 * @template T
 * @param {Iterable<T>} starts
 * @param {{get(from: T): Iterable<T> | undefined}} edges
 */
export function reach(starts, edges) {
  const reached = new Set(starts);
  for (const from of reached) for (const to of edges.get(from) ?? []) reached.add(to);
  return [...reached];
}

/**
 * A manifest that does not parse declares nothing.
 * @param {string | undefined} text
 * @returns {Record<string, unknown>}
 */
export function parsedManifest(text) {
  try {
    return { ...JSON.parse(text ?? "{}") };
  } catch (error) {
    if (error instanceof SyntaxError) return {};
    throw error;
  }
}
