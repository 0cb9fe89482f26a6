/** The ways in which running code, and not only a declaration, bears on the types around it. */
import { WORD } from "./words.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Syntax } from "./adapter.js"
 */

const GROWS_ARRAY = /\.\s*(push|unshift)$/;
const CHANGES = /^(\+\+|--|delete\b)/;

/** @type {WeakMap<ts.SourceFile, Map<string, string[]>>} */
const linesByWord = new WeakMap();

/**
 * Whether a function's callers see nothing of its body.
 * @param {Syntax} syntax
 * @param {ts.FunctionLikeDeclaration} node
 */
export function hidesBody(syntax, node) {
  // A bare property takes its type from what the constructor assigns to it.
  const isBare = (/** @type {ts.Node} */ member) =>
    syntax.isPropertyDeclaration(member) && !member.type && !member.initializer;
  if (syntax.isConstructorDeclaration(node)) return !node.parent.members.some(isBare);
  if (isInline(syntax, node)) return false;
  return node.type !== undefined || node.kind === syntax.SyntaxKind.SetAccessor;
}

/**
 * Whether a node can narrow a variable for the statements after its own.
 * @param {Syntax} syntax
 * @param {ts.SourceFile} tree
 * @param {ts.Node} node
 */
export function bearsOnFlow(syntax, tree, node) {
  if (syntax.isBinaryExpression(node)) {
    const operator = node.operatorToken.getText();
    return operator === "," || (operator.endsWith("=") && !/^([=!]==?|[<>]=)$/.test(operator));
  }
  if (syntax.isCallExpression(node))
    return GROWS_ARRAY.test(
      tree.text.slice(Math.max(0, node.expression.end - 20), node.expression.end),
    );
  if (syntax.isPrefixUnaryExpression(node) || syntax.isDeleteExpression(node))
    return CHANGES.test(node.getText());
  return syntax.isPostfixUnaryExpression(node) || isInline(syntax, node);
}

/**
 * Whether the compiler follows the flow through a body as through a block: that of a function that
 * is called at once, or a class's static block.
 * @param {Syntax} syntax
 * @param {ts.Node} node
 */
export function isInline(syntax, node) {
  if (node.kind === syntax.SyntaxKind.ClassStaticBlockDeclaration) return true;
  if (!syntax.isArrowFunction(node) && !syntax.isFunctionExpression(node)) return false;
  /** @type {ts.Node} */
  let callee = node;
  while (syntax.isParenthesizedExpression(callee.parent)) callee = callee.parent;
  return syntax.isCallExpression(callee.parent) && callee.parent.expression === callee;
}

/**
 * The lines that may assign to a statement's `let` variables. Closures see such a variable as it
 * was narrowed, until any function assigns to it.
 * @param {Syntax} syntax
 * @param {ts.SourceFile} tree
 * @param {ts.Statement} statement
 */
export function assignmentsTo(syntax, tree, statement) {
  const isLet =
    syntax.isVariableStatement(statement) && statement.declarationList.flags & syntax.NodeFlags.Let;
  if (!isLet) return "";
  return String(variablesOf(syntax, statement).map((name) => linesWith(tree, name)));
}

/**
 * @param {ts.SourceFile} tree
 * @param {string} word
 */
function linesWith(tree, word) {
  let index = linesByWord.get(tree);
  if (!index) {
    linesByWord.set(tree, (index = new Map()));
    for (const line of tree.text.split("\n")) {
      for (const each of new Set(line.match(WORD))) {
        if (!index.get(each)?.push(line)) index.set(each, [line]);
      }
    }
  }
  return index.get(word);
}

/**
 * @param {Syntax} syntax
 * @param {ts.VariableStatement} statement
 */
export function variablesOf(syntax, { declarationList }) {
  return [...declarationList.declarations].flatMap((it) => boundBy(syntax, it.name));
}

/**
 * @param {Syntax} syntax
 * @param {ts.BindingName | undefined} name
 * @returns {string[]}
 */
function boundBy(syntax, name) {
  if (!name) return [];
  if (syntax.isIdentifier(name)) return [name.text];
  return [...name.elements].flatMap((it) => boundBy(syntax, Reflect.get(it, "name")));
}
