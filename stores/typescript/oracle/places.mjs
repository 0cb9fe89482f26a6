/** From a caller's position or symbol name to a place in a syntax tree, and back. */
import {
  endOfCode,
  entered,
  isVerbatim,
  treesOf,
  written,
  writtenTree,
} from "./components/written.mjs";
import { Refusal } from "./refusal.mjs";
import { meaningOf, resolveAlias } from "./symbols.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program, Span, Syntax } from "./adapter.js"
 * @typedef {{line: number, character: number}} Position
 * @typedef {{file: string, position?: Position, symbol?: string, line?: number}} Place
 */

/** How much of its line a diagnostic carries. */
export const SOURCE_KEPT = 200;
const MOST_CANDIDATES = 20;

/**
 * The innermost node at an offset. The end of a name counts as in it.
 * @param {Span} at
 */
export function nodeAt({ tree, offset }) {
  /** @type {ts.Node} */
  let node = tree;
  for (;;) {
    /** @type {ts.Node | undefined} */
    let inner;
    node.forEachChild((child) => {
      if (child.end < offset) return false;
      if (child.getStart(tree) > offset) return true;
      if (child.end > child.pos) inner = child;
      return child.end > offset;
    });
    if (!inner) return node;
    node = inner;
  }
}

/**
 * The name at an offset. A keyword such as `function` or `new` stands for the name after it.
 * @param {Syntax} syntax
 * @param {Span} at
 * @returns {ts.Node}
 */
export function nameAt(syntax, at) {
  let node = nodeAt(at);
  if (syntax.isNewExpression(node)) node = node.expression;
  const { name } = /** @type {ts.NamedDeclaration} */ (node);
  return name && at.offset <= name.end ? name : node;
}

/**
 * @param {ts.Node} node
 * @returns {Span}
 */
export function startOf(node) {
  const tree = node.getSourceFile();
  return { tree, offset: node.getStart(tree) };
}

/**
 * @param {Span} at
 * @returns {Position}
 */
export function positionOf(at) {
  const { tree, offset } = written(at);
  const { line, character } = tree.getLineAndCharacterOfPosition(offset);
  return { line: line + 1, character };
}

/**
 * @param {ts.SourceFile} tree
 * @param {number} line
 */
export function lineText(tree, line) {
  const file = writtenTree(tree);
  const starts = file.getLineStarts();
  return file.text.slice(starts[line - 1], starts[line]).replace(/[\r\n\u2028\u2029]+$/, "");
}

/**
 * @param {Program} program
 * @param {ts.SourceFile} tree
 * @param {Place} place
 * @returns {Span}
 */
export function locate(program, tree, { file, position, symbol, line }) {
  if (symbol !== undefined) return startOf(findName(program, tree, { file, symbol, line }));
  if (!position) return endOfCode(tree);
  const starts = writtenTree(tree).getLineStarts();
  if (position.line > starts.length) {
    throw new Refusal(
      "bad_position",
      `${file} has ${starts.length} lines, so no line ${position.line}.`,
    );
  }
  const { length } = lineText(tree, position.line);
  if (position.character > length) {
    throw new Refusal(
      "bad_position",
      `Line ${position.line} of ${file} ends at character ${length}, before ${position.character}. ` +
        "Characters count from 0, or pass `symbol` in place of `position`.",
    );
  }
  return entered(tree, starts[position.line - 1] + position.character);
}

/**
 * The name that a caller means by `total`, `cart.total` or `Cart.total`.
 * @param {Program} program
 * @param {ts.SourceFile} tree
 * @param {{file: string, symbol: string, line?: number}} place
 * @returns {ts.Node}
 */
export function findName(program, tree, { file, symbol, line }) {
  const { syntax } = program;
  const path = symbol.replace(/^new\s+|\(\)$/g, "").split(/[?!]?\./);
  const names = namesIn(syntax, tree).filter(
    (name) => line === undefined || positionOf(startOf(name)).line === line,
  );
  const named = names.filter((name) => textOf(name) === path.at(-1));
  const written = named.filter((name) => endsWith(writtenPath(syntax, name), path));
  const found =
    written.length > 0 ? written : named.filter((name) => declaredAs(program, name, path));
  if (found.length > 0) return choose(program, found, { file, symbol, line });

  const member = line === undefined && path.length > 1 && memberNamed(program, tree, path);
  if (member) return member;
  const where = line === undefined ? file : `line ${line} of ${file}`;
  const elsewhere = namesIn(syntax, tree).filter((name) => textOf(name) === path.at(-1));
  const lines = [...new Set(elsewhere.map((name) => positionOf(startOf(name)).line))].slice(
    0,
    MOST_CANDIDATES,
  );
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
        ...positionOf(startOf(name)),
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
    const types = [checker.getTypeOfSymbol(owner), checker.getDeclaredTypeOfSymbol(owner)];
    symbol = types
      .map((type) => checker.getPropertyOfType(checker.getApparentType(type), member))
      .find(Boolean);
  }
  const [declaration] = symbol ? program.declarations(symbol) : [];
  return declaration && syntax.getNameOfDeclaration(declaration);
}

/**
 * @param {Syntax} syntax
 * @param {ts.SourceFile} tree
 */
function namesIn({ SyntaxKind }, tree) {
  /** @type {ts.Node[]} */
  const names = [];
  const kinds = [SyntaxKind.Identifier, SyntaxKind.PrivateIdentifier, SyntaxKind.ThisKeyword];
  /** @param {ts.Node} node */
  const visit = (node) => {
    if (!kinds.includes(node.kind)) node.forEachChild(visit);
    else if (node.end > node.pos) names.push(node);
  };
  treesOf(tree).forEach(visit);
  return names.filter(isVerbatim);
}

/** @param {ts.Node} name an identifier, or `this` */
function textOf(name) {
  return /** @type {ts.Identifier} */ (name).text ?? "this";
}

/**
 * The names that lead to this one: those before its dot, or those of the declarations around it.
 * @param {Syntax} syntax
 * @param {ts.Node} name
 * @returns {string[]}
 */
export function writtenPath(syntax, name) {
  const before = qualifierOf(syntax, name);
  if (before) return [...qualifierPath(syntax, before), textOf(name)];
  const path = [textOf(name)];
  if (!isDeclared(syntax, name)) return path;
  for (let outer = name.parent.parent; outer; outer = outer.parent) {
    const { name: label } = /** @type {ts.NamedDeclaration} */ (outer);
    if (label && syntax.isIdentifier(label) && isDeclared(syntax, label)) path.unshift(label.text);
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
  return [isName ? textOf(node) : "(…)"];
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
