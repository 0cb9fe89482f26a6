/** From a name as a caller writes it, such as `cart.total`, to its mention in a file. */
import {
  componentNamed,
  dottedPath,
  isVerbatim,
  isWrapper,
  treesOf,
} from "./components/written.mjs";
import { nameAt, positionOf, startOfName } from "./places.mjs";
import { Refusal } from "./refusal.mjs";
import { meaningOf, resolveAlias } from "./symbols.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program, Syntax } from "./adapter.js"
 */

const MOST_CANDIDATES = 20;

/**
 * The name that a caller means by `total`, `cart.total` or `Cart.total`.
 * @param {Program} program
 * @param {ts.SourceFile} tree
 * @param {{file: string, symbol: string, line?: number}} place
 * @returns {ts.Node}
 */
export function findName(program, tree, { file, symbol, line }) {
  const { syntax } = program;
  const path = symbol
    .replace(/^new\s+|\(\)$/g, "")
    .replace(/(?:\?\.)?\[(["'])([^."']*)\1\]/g, ".$2")
    .split(/[?!]?\./);
  const isOnLine = (/** @type {ts.Node} */ name) =>
    line === undefined || positionOf(startOfName(syntax, name)).line === line;
  const inCode = namesIn(syntax, tree);
  const names = inCode.filter(isOnLine);
  for (const mentions of [() => names, () => quotedNamesIn(syntax, tree).filter(isOnLine)]) {
    const named = mentions().filter((name) => textOf(syntax, name) === path.at(-1));
    const written = named.filter((name) => endsWith(writtenPath(syntax, name), path));
    const found =
      written.length > 0 ? written : named.filter((name) => declaredAs(program, name, path));
    if (found.length > 0) return choose(program, found, { file, symbol, line });
  }

  const member = line === undefined && path.length > 1 && memberNamed(program, tree, path);
  if (member) return member;
  const component = componentNamed(tree, symbol);
  if (component) return nameAt(syntax, component);
  const where = line === undefined ? file : `line ${line} of ${file}`;
  const elsewhere = inCode.filter((name) => textOf(syntax, name) === path.at(-1));
  const lines = [
    ...new Set(elsewhere.map((name) => positionOf(startOfName(syntax, name)).line)),
  ].slice(0, MOST_CANDIDATES);
  const hint = lines.length > 0 ? ` \`${path.at(-1)}\` is on line ${lines.join(", ")}.` : "";
  throw new Refusal("no_such_symbol", `There is no \`${symbol}\` in ${where}.${hint}`, {
    wanted: symbol,
    names: [
      ...new Set(
        [...names, ...elsewhere].map((name) =>
          writtenPath(syntax, name).slice(-path.length).join("."),
        ),
      ),
    ],
  });
}

/**
 * One of several mentions, if all are of one thing or just one thing is at the top of the file.
 * @param {Program} program
 * @param {ts.Node[]} mentions
 * @param {{file: string, symbol: string, line?: number}} place
 */
function choose(program, mentions, { file, symbol, line }) {
  const { syntax } = program;
  /** @type {Map<unknown, ts.Node>} */
  const meanings = new Map();
  for (const name of mentions) {
    const found = meaningOf(program, name);
    // Each instantiation of a generic member is a symbol, but they share a declaration.
    const meaning = found && (program.declarations(found)[0] ?? found);
    const held = meanings.get(meaning);
    if (!held || (isDeclared(syntax, name) && !isDeclared(syntax, held)))
      meanings.set(meaning, name);
  }
  const candidates = [...meanings.values()];
  if (candidates.length === 1) return candidates[0];
  const bare = candidates.filter((name) => writtenPath(syntax, name).join(".") === symbol);
  const preferred = line === undefined ? bare.filter((name) => isTopLevel(syntax, name)) : bare;
  if (preferred.length === 1) return preferred[0];
  throw new Refusal(
    "ambiguous_symbol",
    `\`${symbol}\` names ${candidates.length} different things in ${file}. ` +
      `Pass ${line === undefined ? "`line` too, or " : ""}one of these as \`position\`.`,
    {
      candidates: candidates.slice(0, MOST_CANDIDATES).map((name) => ({
        symbol: writtenPath(syntax, name).join("."),
        ...positionOf(startOfName(syntax, name)),
      })),
    },
  );
}

/**
 * The declaration of a member that the file does not mention, reached from a name in its scope.
 * @param {Program} program
 * @param {ts.SourceFile} tree
 * @param {string[]} path
 */
function memberNamed(program, tree, [head, ...members]) {
  const { syntax, checker } = program;
  const { Value, Type, Namespace, Alias } = syntax.SymbolFlags;
  let symbol = program.resolveName(head, tree, Value | Type | Namespace | Alias);
  for (const member of members) {
    if (!symbol) return undefined;
    const owner = resolveAlias(program, symbol);
    if (member === "constructor" && owner.flags & syntax.SymbolFlags.Class)
      return constructorOf(program, owner);
    const types = [checker.getTypeOfSymbol(owner), checker.getDeclaredTypeOfSymbol(owner)];
    symbol = types
      .map((type) => checker.getPropertyOfType(checker.getApparentType(type), member))
      .find(Boolean);
  }
  const [declaration] = symbol ? program.declarations(symbol) : [];
  return declaration && syntax.getNameOfDeclaration(declaration);
}

/**
 * A class that writes no constructor goes by its name, whose uses include every `new`.
 * @param {Program} program
 * @param {ts.Symbol} owner
 */
function constructorOf(program, owner) {
  const { syntax } = program;
  const declaration = program
    .declarations(owner)
    .find((it) => syntax.isClassDeclaration(it) || syntax.isClassExpression(it));
  return (
    declaration?.members.find(syntax.isConstructorDeclaration) ??
    syntax.getNameOfDeclaration(declaration)
  );
}

/**
 * The identifiers of a file's code, and the keywords that stand for a name: see `nameAt`.
 * @param {Syntax} syntax
 * @param {ts.SourceFile} tree
 */
export function namesIn(syntax, tree) {
  const { SyntaxKind } = syntax;
  /** @type {ts.Node[]} */
  const names = [];
  const kinds = [
    SyntaxKind.Identifier,
    SyntaxKind.PrivateIdentifier,
    SyntaxKind.ThisKeyword,
    SyntaxKind.DefaultKeyword,
  ];
  /** @param {ts.Node} node */
  const visit = (node) => {
    const { kind } = node;
    if (kinds.includes(kind)) return void (node.end > node.pos && names.push(node));
    if (
      kind === SyntaxKind.Constructor ||
      (syntax.isExportAssignment(node) && !node.isExportEquals)
    )
      names.push(node);
    node.forEachChild(visit);
  };
  treesOf(tree).forEach(visit);
  return names.filter(isVerbatim);
}

/**
 * The names in a file's JSDoc, and its quoted keys.
 * @param {Syntax} syntax
 * @param {ts.SourceFile} tree
 */
export function quotedNamesIn(syntax, tree) {
  /** @type {ts.Node[]} */
  const names = [];
  /** @type {(node: ts.Node, inJsDoc: boolean) => void} */
  const visit = (node, inJsDoc) => {
    const { name, tagName, argumentExpression } = /** @type {Record<string, unknown>} */ (
      /** @type {unknown} */ (node.parent ?? {})
    );
    const isName = syntax.isStringLiteral(node)
      ? node === name || node === argumentExpression
      : inJsDoc && syntax.isIdentifier(node) && node !== tagName;
    if (isName) names.push(node);
    for (const block of Reflect.get(node, "jsDoc") ?? []) visit(block, true);
    node.forEachChild((child) => visit(child, inJsDoc));
  };
  for (const part of treesOf(tree)) visit(part, false);
  return names.filter(isVerbatim);
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} name
 */
function textOf({ SyntaxKind }, name) {
  if (name.kind === SyntaxKind.ThisKeyword) return "this";
  if (name.kind === SyntaxKind.Constructor) return "constructor";
  if (name.kind === SyntaxKind.DefaultKeyword || name.kind === SyntaxKind.ExportAssignment)
    return "default";
  return /** @type {ts.Identifier} */ (name).text;
}

/**
 * The names that lead to this one: those before its dot, or those of the declarations around it.
 * @param {Syntax} syntax
 * @param {ts.Node} name
 * @returns {string[]}
 */
export function writtenPath(syntax, name) {
  const before = qualifierOf(syntax, name);
  if (before) return dottedPath(name) ?? [...qualifierPath(syntax, before), textOf(syntax, name)];
  const path = [textOf(syntax, name)];
  if (!isDeclared(syntax, name)) return path;
  const holder = syntax.isConstructorDeclaration(name) ? name.parent : name.parent.parent;
  for (let outer = holder; outer && !syntax.isImportClause(outer); outer = outer.parent) {
    const { name: label } = /** @type {ts.NamedDeclaration} */ (outer);
    if (label && syntax.isIdentifier(label) && isDeclared(syntax, label) && isVerbatim(label))
      path.unshift(label.text);
  }
  return path;
}

/**
 * What stands before a name's dot.
 * @param {Syntax} syntax
 * @param {ts.Node} name
 */
export function qualifierOf(syntax, name) {
  const { parent } = name;
  if (syntax.isPropertyAccessExpression(parent) && parent.name === name) return parent.expression;
  if (
    syntax.isElementAccessExpression(parent) &&
    syntax.isStringLiteral(name) &&
    parent.argumentExpression === name
  )
    return parent.expression;
  return syntax.isQualifiedName(parent) && parent.right === name ? parent.left : undefined;
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} node
 * @returns {string[]}
 */
function qualifierPath(syntax, node) {
  if (syntax.isPropertyAccessExpression(node)) return writtenPath(syntax, node.name);
  if (syntax.isQualifiedName(node)) return writtenPath(syntax, node.right);
  if (syntax.isNonNullExpression(node)) return qualifierPath(syntax, node.expression);
  const isName = syntax.isIdentifier(node) || node.kind === syntax.SyntaxKind.ThisKeyword;
  return [isName ? textOf(syntax, node) : "(…)"];
}

/**
 * Whether a mention such as `cart.total` is of what is declared as `Cart.total`.
 * @param {Program} program
 * @param {ts.Node} name
 * @param {string[]} path
 */
function declaredAs(program, name, path) {
  const { syntax, checker } = program;
  const symbol = checker.getSymbolAtLocation(name);
  const wanted = path.filter((part) => part !== "prototype");
  return (symbol ? program.declarations(symbol) : []).some((declaration) => {
    const declared = syntax.getNameOfDeclaration(declaration);
    return declared && endsWith(writtenPath(syntax, declared), wanted);
  });
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} name
 */
function isDeclared(syntax, name) {
  if (syntax.isConstructorDeclaration(name)) return true;
  return (
    /** @type {ts.NamedDeclaration} */ (name.parent).name === name &&
    !qualifierOf(syntax, name) &&
    !syntax.isShorthandPropertyAssignment(name.parent)
  );
}

/**
 * Whether a name is one of the file's own scope: declared there, or used without being declared.
 * @param {Syntax} syntax
 * @param {ts.Node} name
 */
function isTopLevel(syntax, name) {
  if (!isDeclared(syntax, name)) return true;
  for (let outer = name.parent.parent; outer; outer = outer.parent) {
    // Svelte's checker wraps a whole script in a function.
    if (syntax.isBlock(outer) && isWrapper(outer.parent)) break;
    if ("body" in outer && outer.body) return false;
    if (
      syntax.isBlock(outer) ||
      syntax.isObjectLiteralExpression(outer) ||
      syntax.isTypeLiteralNode(outer)
    )
      return false;
  }
  return true;
}

/**
 * @param {string[]} path
 * @param {string[]} tail
 */
function endsWith(path, tail) {
  return path.slice(-tail.length).join(".") === tail.join(".");
}
