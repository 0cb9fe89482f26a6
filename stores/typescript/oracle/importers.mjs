/** Which files import which, as the checker resolves them. */
import { dirname, resolve } from "node:path";

import { isWritten } from "./components/written.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Mention, Program } from "./adapter.js"
 * @typedef {{specifier: ts.Node, targets: readonly ts.Declaration[]}} Import
 */

/** @type {WeakMap<ts.TypeChecker, Map<string, Mention[]>>} */
const known = new WeakMap();

/**
 * Each tree's imports and augmentations. The checker is asked once for all, as a native one is a
 * round trip away.
 * @param {Program} program
 * @param {ts.SourceFile[]} trees
 * @returns {Import[][]}
 */
export function importsOf(program, trees) {
  const specifiers = trees.map((tree) =>
    ["imports", "moduleAugmentations"]
      .flatMap((field) => /** @type {ts.Node[]} */ (Reflect.get(tree, field) ?? []))
      .filter((specifier) => specifier.pos >= 0 && !program.syntax.isIdentifier(specifier)),
  );
  const modules = program.symbolsAt(specifiers.flat()).values();
  return specifiers.map((own) =>
    own.map((specifier) => {
      const module = modules.next().value;
      return { specifier, targets: module ? program.declarations(module) : [] };
    }),
  );
}

/**
 * The specifiers and `/// <reference path>` comments that name a file.
 * @param {Program} program
 * @param {ts.SourceFile} target
 */
export function mentionsOfFile(program, target) {
  const byFile = known.get(program.checker) ?? mentionsByFile(program);
  known.set(program.checker, byFile);
  return byFile.get(target.fileName) ?? [];
}

/** @param {Program} program */
function mentionsByFile(program) {
  /** @type {Map<string, Mention[]>} */
  const byFile = new Map();
  /** @type {(path: string, mention: Mention) => void} */
  const add = (path, mention) => {
    if (!byFile.has(path)) byFile.set(path, []);
    byFile.get(path)?.push(mention);
  };
  const trees = program
    .files()
    .flatMap((path) => (program.isDefaultLibrary(path) ? [] : (program.tree(path) ?? [])));
  importsOf(program, trees).forEach((imports, index) => {
    const tree = trees[index];
    for (const { specifier: node, targets } of imports) {
      const mention = { tree, offset: node.getStart(tree) + 1, node };
      if (!isWritten(mention)) continue;
      for (const file of targets.filter(program.syntax.isSourceFile)) add(file.fileName, mention);
    }
    for (const { fileName, pos } of tree.referencedFiles)
      add(resolve(dirname(tree.fileName), fileName), { tree, offset: pos, node: tree });
  });
  return byFile;
}
