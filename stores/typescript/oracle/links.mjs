/** How a program's files hang together: what each imports, and which need no import to be felt. */
import { importsOf } from "./importers.mjs";
import { reach } from "./packages.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program, Syntax } from "./adapter.js"
 * @import { Disk } from "./disk.mjs"
 *
 * @typedef {object} Links
 * @property {string[]} imports the files that its imports resolve to
 * @property {string[]} dangling the specifiers that resolve to no module of the program
 * @property {string} [failures] all that their errors depend on, if the compiler can tell
 * @property {boolean} global whether it can affect a file that does not import it
 */

/** Modules that the compiler imports by itself, for JSX and `importHelpers`. */
export const IMPORTED_UNASKED = /\/(jsx-runtime|jsx-dev-runtime|tslib)[./]/;

/** @type {Links} */
export const LIBRARY = { imports: [], dangling: [], failures: "", global: true };

/**
 * @param {Program} program
 * @param {readonly string[]} paths
 * @returns {Map<string, Links>}
 */
export function linksOf(program, paths) {
  /** @type {Map<string, Links>} */
  const links = new Map();
  /** @type {Map<string, ts.SourceFile>} */
  const trees = new Map();
  for (const path of paths) {
    const tree = program.isDefaultLibrary(path) ? undefined : program.tree(path);
    if (tree) trees.set(path, tree);
    else links.set(path, LIBRARY);
  }
  const imports = importsOf(program, [...trees.values()]);
  [...trees].forEach(([path, tree], index) => {
    const dangling = imports[index].flatMap((it) => (it.targets.length > 0 ? [] : it.specifier));
    const failures = dangling.map((specifier) => program.failureOf?.(specifier));
    // A `/// <reference>` can fail too. What a package refers to changes only with its manifest.
    const refers = tree.referencedFiles.length + tree.typeReferenceDirectives.length > 0;
    const isUntold = failures.includes(undefined) || (refers && !path.includes("/node_modules/"));
    links.set(path, {
      imports: imports[index].flatMap((it) => it.targets.map((at) => at.getSourceFile().fileName)),
      dangling: dangling.map((it) => /** @type {ts.StringLiteral} */ (it).text),
      failures: isUntold ? undefined : String(failures),
      global: isGlobal(program.syntax, path, tree),
    });
  });
  return links;
}

/**
 * @param {Links} a
 * @param {Links} b
 */
export function areAlike(a, b) {
  const same = (/** @type {string[]} */ x, /** @type {string[]} */ y) =>
    x.length === y.length && x.every((each, at) => each === y[at]);
  return a.global === b.global && same(a.imports, b.imports) && same(a.dangling, b.dangling);
}

/**
 * Whether an import of a file that was not edited may lead elsewhere than it did: files have come or
 * gone, or a script, such as an empty file, may have become a module.
 * @param {Disk} disk
 * @param {Program} program
 * @param {ReadonlyMap<string, Links>} known
 * @param {number} generation that of `known`
 */
export function mayRelink(disk, program, known, generation) {
  return (
    Math.max(disk.reshaped, program.components?.reshaped ?? 0) > generation ||
    disk.editedSince(generation).some((path) => known.get(path)?.global)
  );
}

export class Importers {
  /** @type {Map<string, Set<string>>} */
  #byTarget = new Map();

  /** @param {ReadonlyMap<string, Links>} links */
  constructor(links) {
    for (const [path, { imports }] of links) {
      for (const target of imports)
        this.#byTarget.set(target, (this.#byTarget.get(target) ?? new Set()).add(path));
    }
  }

  /** @param {string} path */
  of(path) {
    return this.#byTarget.get(path) ?? [];
  }

  /**
   * These files, and those that import them however indirectly.
   * @param {Iterable<string>} paths
   */
  downstream(paths) {
    return new Set(reach(paths, this.#byTarget));
  }
}

/**
 * @param {Syntax} syntax
 * @param {string} path
 * @param {ts.SourceFile} tree
 */
function isGlobal(syntax, path, tree) {
  const isModule =
    Reflect.get(tree, "externalModuleIndicator") || Reflect.get(tree, "commonJsModuleIndicator");
  return (
    (!isModule && !path.endsWith(".json")) ||
    Reflect.get(tree, "moduleAugmentations")?.length > 0 ||
    Reflect.get(tree, "jsGlobalAugmentations") !== undefined ||
    tree.statements.some(syntax.isNamespaceExportDeclaration) ||
    IMPORTED_UNASKED.test(path)
  );
}
