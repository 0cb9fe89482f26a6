/** From a caller's position to a place in a syntax tree, and back. */
import { endOfCode, entered, written, writtenTree } from "./components/written.mjs";
import { findName } from "./names.mjs";
import { Refusal } from "./refusal.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program, Span, Syntax } from "./adapter.js"
 * @typedef {{line: number, character: number}} Position
 * @typedef {{file: string, position?: Position, symbol?: string, line?: number}} Place
 */

/** How much of its line a diagnostic carries. */
export const SOURCE_KEPT = 200;
const TRIVIA = /(?:\s|\/\/.*|\/\*[^]*?\*\/)*/y;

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
 * The name at an offset, in code or in JSDoc. A keyword such as `function` or `new` stands for the
 * name after it. What has no name goes by a keyword: a constructor or `export default …` is its own
 * name here, and an anonymous function or class has its `default`.
 * @param {Syntax} syntax
 * @param {Span} at
 * @returns {ts.Node}
 */
export function nameAt(syntax, at) {
  /** @type {ts.Node} Exported by every version, but not declared by the classic ones. */
  const token = Reflect.get(syntax, "getTouchingPropertyName")(at.tree, at.offset);
  const isName =
    syntax.isIdentifier(token) ||
    syntax.isPrivateIdentifier(token) ||
    syntax.isStringLiteral(token);
  // A token that was made only for this answer is not known to a native checker.
  if (
    isName &&
    token.getStart(at.tree) <= at.offset &&
    token.parent.forEachChild((child) => child === token)
  )
    return token;

  let node = nodeAt(at);
  if (
    node.parent &&
    /** @type {ts.FunctionDeclaration} */ (node.parent).modifiers?.some((it) => it === node)
  )
    node = node.parent;
  if (syntax.isNewExpression(node) && at.offset < node.expression.end) node = node.expression;
  if (syntax.isVariableStatement(node)) node = node.declarationList;
  if (syntax.isVariableDeclarationList(node) && node.declarations.length === 1)
    [node] = node.declarations;
  const name = nameOfNode(syntax, node);
  const { parameters, members } =
    /** @type {{parameters?: ts.TextRange, members: ts.TextRange}} */ (
      /** @type {unknown} */ (node)
    );
  const end =
    name?.kind === syntax.SyntaxKind.DefaultKeyword ? (parameters ?? members).pos : name?.end;
  return name && end !== undefined && at.offset <= end ? name : node;
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} node
 * @returns {ts.Node | undefined}
 */
function nameOfNode(syntax, node) {
  if (syntax.isExportAssignment(node))
    return syntax.isIdentifier(node.expression) ? node.expression : undefined;
  return /** @type {ts.NamedDeclaration} */ (node).name ?? defaultKeywordOf(syntax, node);
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} node
 */
function defaultKeywordOf({ SyntaxKind }, node) {
  const { modifiers } = /** @type {ts.FunctionDeclaration} */ (node);
  return modifiers?.find(({ kind }) => kind === SyntaxKind.DefaultKeyword);
}

/**
 * Where the language service places a name: inside its quotes, or at the keyword that it goes by.
 * @param {Syntax} syntax
 * @param {ts.Node} name
 * @returns {Span}
 */
export function startOfName(syntax, name) {
  const { tree, offset } = startOf(name);
  /** @param {number} end */
  const after = (end) => {
    TRIVIA.lastIndex = end;
    TRIVIA.test(tree.text);
    return { tree, offset: TRIVIA.lastIndex };
  };
  if (syntax.isSourceFile(name)) return { tree, offset: 0 };
  if (syntax.isStringLiteral(name) || syntax.isNoSubstitutionTemplateLiteral(name))
    return { tree, offset: offset + 1 };
  if (syntax.isConstructorDeclaration(name)) return after(name.modifiers?.at(-1)?.end ?? offset);
  if (syntax.isExportAssignment(name) && !name.isExportEquals)
    return after(offset + "export".length);
  return { tree, offset };
}

/**
 * @param {Syntax} syntax
 * @param {ts.Declaration} declaration
 */
export function startOfDeclaration(syntax, declaration) {
  const named = syntax.isSourceFile(declaration)
    ? undefined
    : syntax.getNameOfDeclaration(declaration);
  const name = named && syntax.isComputedPropertyName(named) ? named.expression : named;
  return startOfName(syntax, name ?? defaultKeywordOf(syntax, declaration) ?? declaration);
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
  if (symbol !== undefined)
    return startOfName(program.syntax, findName(program, tree, { file, symbol, line }));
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
