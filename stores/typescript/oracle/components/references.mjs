/** The references to a name, followed through the other names that generated code gives it. */
import { nameAt, startOfName } from "../places.mjs";
import { counterparts, isWritten, origins, written } from "./written.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Span, Syntax } from "../adapter.js"
 */

const AUTOMATIC = /^(\w+<)?typeof import\([^)]*\)(\[["']|\.)(?<key>[\w$]+)(["']\])?>?$/;

/** @type {WeakMap<ts.Program, Map<string, Span[]>>} */
const automaticByProgram = new WeakMap();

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
  const program = /** @type {ts.Program} */ (service.getProgram());
  const automatic = automaticByProgram.get(program) ?? automaticImports(syntax, program);
  automaticByProgram.set(program, automatic);
  const queue = [start, ...copies, ...(automatic.get(keyOf(start)) ?? [])];
  const reached = new Set();
  const symbols = [];
  for (const at of queue) {
    if (reached.has(keyOf(at))) continue;
    reached.add(keyOf(at));
    for (const symbol of service.findReferences(at.tree.fileName, at.offset) ?? []) {
      for (const use of symbol.references.map(spanOf)) {
        reached.add(keyOf(use));
        queue.push(
          ...linked(use),
          ...registered(syntax, use),
          ...(automatic.get(keyOf(use)) ?? []),
        );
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
 * The tag under which a use makes a component global, as in `AppLink: typeof AppLink`.
 * @param {Syntax} syntax
 * @param {Span} use
 */
function registered(syntax, use) {
  if (!use.tree.text.includes("GlobalComponents")) return [];
  const member = nameAt(syntax, use).parent?.parent;
  return member && isRegistration(syntax, member) ? [startOfName(syntax, member.name)] : [];
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} node
 * @returns {node is ts.PropertySignature}
 */
export function isRegistration(syntax, node) {
  return (
    syntax.isPropertySignature(node) &&
    node.type?.kind === syntax.SyntaxKind.TypeQuery &&
    syntax.isInterfaceDeclaration(node.parent) &&
    node.parent.name.text === "GlobalComponents"
  );
}

/**
 * Nuxt and the unplugin packages let components use a name without importing it, and declare it as
 * `price: typeof import("./price")["price"]`, which the language service does not follow.
 * @param {Syntax} syntax
 * @param {ts.Program} program
 * @returns {Map<string, Span[]>} the names of such declarations, by the place of what they stand for
 */
function automaticImports(syntax, program) {
  const checker = program.getTypeChecker();
  /** @type {Map<string, Span[]>} */
  const found = new Map();
  for (const tree of program.getSourceFiles().filter((it) => it.isDeclarationFile)) {
    /** @type {ts.StringLiteral[]} */
    const specifiers = Reflect.get(tree, "imports") ?? [];
    for (const specifier of specifiers.filter((it) => syntax.isLiteralTypeNode(it.parent))) {
      const holder = syntax.findAncestor(
        specifier,
        (node) => !syntax.isTypeNode(node) && node !== specifier,
      );
      if (!holder || !(syntax.isPropertySignature(holder) || syntax.isVariableDeclaration(holder)))
        continue;
      const key = AUTOMATIC.exec(holder.type?.getText() ?? "")?.groups?.key;
      const module = key ? checker.getSymbolAtLocation(specifier) : undefined;
      const exported = key && module && checker.tryGetMemberInModuleExports(key, module);
      if (!exported) continue;
      const isAlias = exported.flags & syntax.SymbolFlags.Alias;
      const [declaration] =
        (isAlias ? checker.getAliasedSymbol(exported) : exported).declarations ?? [];
      if (!declaration) continue;
      const home = declaration.getSourceFile();
      const name = syntax.getNameOfDeclaration(declaration) ?? declaration;
      const component = key === "default" ? origins.get(home)?.component : undefined;
      const place = keyOf(component ?? { tree: home, offset: name.getStart() });
      found.set(place, [...(found.get(place) ?? []), { tree, offset: holder.name.getStart() }]);
    }
  }
  return found;
}

/** @param {Span} at */
function keyOf({ tree, offset }) {
  return `${offset} ${tree.fileName}`;
}
