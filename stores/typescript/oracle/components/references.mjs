/** The references to a name, followed through the other names that generated code gives it. */
import { extname } from "node:path";

import { counterparts, isWritten, origins, tokenAt, written } from "./written.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Span, Syntax } from "../adapter.js"
 */

const AUTOMATIC = /^([\w$]+<)?typeof import\([^)]*\)(\[["'][\w$]+["']\]|\.[\w$]+)>?$/;

/**
 * Each written place once, at one of the generated places that stand for it.
 * @param {Syntax} syntax
 * @param {ts.LanguageService} service
 * @param {Span} start
 * @param {(path: string, offset: number) => Span} spanAt
 * @returns {ts.ReferencedSymbol[]}
 */
export function referencesFrom(syntax, service, start, spanAt) {
  const spanOf = (/** @type {ts.DocumentSpan} */ use) => spanAt(use.fileName, use.textSpan.start);
  // SvelteKit's types read a copy of a route's module, which has its own symbols.
  const copies = counterparts(start, "navigation").filter(({ tree }) => tree !== start.tree);
  const queue = [start, ...copies, ...registrations(syntax, service, start)];
  const reached = new Set();
  const symbols = [];
  for (const at of queue) {
    if (reached.has(keyOf(at))) continue;
    reached.add(keyOf(at));
    for (const symbol of service.findReferences(at.tree.fileName, at.offset) ?? []) {
      for (const use of symbol.references.map(spanOf)) {
        reached.add(keyOf(use));
        queue.push(...linked(use), ...automaticImport(syntax, use));
      }
      symbols.push(symbol);
    }
  }
  const listed = new Set();
  const isNew = (/** @type {Span} */ use) =>
    isWritten(use) && !listed.has(keyOf(written(use))) && listed.add(keyOf(written(use)));
  return symbols.map((symbol) => ({
    ...symbol,
    references: symbol.references.filter((use) => isNew(spanOf(use))),
  }));
}

/** @param {Span} at */
function linked({ tree, offset }) {
  const offsets = origins.get(tree)?.code.linked?.(offset) ?? [];
  return offsets.map((other) => ({ tree, offset: other }));
}

/**
 * Nuxt and the unplugin packages let components use a name without importing it, and declare it as
 * `price: typeof import("./price")["price"]`. The uses of that declaration are uses of the export.
 * @param {Syntax} syntax
 * @param {Span} use
 * @returns {Span[]}
 */
function automaticImport(syntax, use) {
  const { tree } = use;
  if (!tree.isDeclarationFile) return [];
  const type = syntax.findAncestor(
    tokenAt(syntax, use),
    (node) => !syntax.isTypeNode(node.parent ?? node) && syntax.isTypeNode(node),
  );
  const holder = type?.parent;
  if (!holder || !(syntax.isPropertySignature(holder) || syntax.isVariableDeclaration(holder)))
    return [];
  return AUTOMATIC.test(type.getText()) ? [{ tree, offset: holder.name.getStart() }] : [];
}

/**
 * The same for a component, whose `["default"]` the language service does not find.
 * @param {Syntax} syntax
 * @param {ts.LanguageService} service
 * @param {Span} start
 */
function registrations(syntax, service, start) {
  const program = service.getProgram();
  const component = origins.get(start.tree)?.component;
  if (!program || !component || keyOf(component) !== keyOf(start)) return [];
  const checker = program.getTypeChecker();
  const module = checker.getSymbolAtLocation(start.tree);
  return program
    .getSourceFiles()
    .filter(({ isDeclarationFile }) => isDeclarationFile)
    .flatMap((tree) => /** @type {ts.StringLiteral[]} */ (Reflect.get(tree, "imports") ?? []))
    .filter((name) => extname(name.text) === extname(start.tree.fileName))
    .filter((name) => checker.getSymbolAtLocation(name) === module)
    .flatMap((name) =>
      automaticImport(syntax, { tree: name.getSourceFile(), offset: name.getStart() }),
    );
}

/** @param {Span} at */
function keyOf({ tree, offset }) {
  return `${offset} ${tree.fileName}`;
}
