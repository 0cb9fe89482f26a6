/** The forms in which a name leaves a CommonJS module, and enters another. */

/**
 * @import * as ts from "typescript"
 * @import { Syntax } from "./adapter.js"
 */

/**
 * The key in `module.exports = { key: name }` or `exports.key = name`, given the key or the name.
 * @param {Syntax} syntax
 * @param {ts.Node} name
 * @returns {ts.Node | undefined}
 */
export function exportedKey(syntax, name) {
  const { parent } = name;
  if (!parent) return undefined;
  if (syntax.isShorthandPropertyAssignment(parent) || syntax.isPropertyAssignment(parent))
    return isWholeExport(syntax, parent.parent) ? parent.name : undefined;
  const isKey =
    syntax.isPropertyAccessExpression(parent) && syntax.isBinaryExpression(parent.parent);
  const target = isKey ? parent : assignedTo(syntax, name);
  if (!target || !syntax.isPropertyAccessExpression(target)) return undefined;
  if (isKey && target.name !== name) return undefined;
  const isExport =
    isModuleExports(syntax, target.expression) || target.expression.getText() === "exports";
  return isExport ? target.name : undefined;
}

/**
 * Whether an expression is the one in `module.exports = …`.
 * @param {Syntax} syntax
 * @param {ts.Node} node
 */
export function isWholeExport(syntax, node) {
  return isModuleExports(syntax, assignedTo(syntax, node));
}

/**
 * The variable that a name makes in `const { name } = require(…)`, or `await import(…)`.
 * @param {Syntax} syntax
 * @param {ts.Node} name
 * @returns {ts.Node | undefined}
 */
export function boundByLoading(syntax, { parent }) {
  if (!parent || !syntax.isBindingElement(parent) || !syntax.isIdentifier(parent.name))
    return undefined;
  const { initializer } = /** @type {ts.VariableDeclaration} */ (parent.parent.parent);
  return isLoading(syntax, initializer) ? parent.name : undefined;
}

/**
 * Whether an expression is `require(…)` or `await import(…)`.
 * @param {Syntax} syntax
 * @param {ts.Node | undefined} node
 */
export function isLoading(syntax, node) {
  const call = node && syntax.isAwaitExpression(node) ? node.expression : node;
  if (!call || !syntax.isCallExpression(call)) return false;
  return ["require", "import"].includes(call.expression.getText());
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} value
 */
function assignedTo(syntax, value) {
  const { parent } = value;
  const isAssigned =
    parent !== undefined &&
    syntax.isBinaryExpression(parent) &&
    parent.right === value &&
    parent.operatorToken.kind === syntax.SyntaxKind.EqualsToken;
  return isAssigned ? parent.left : undefined;
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node | undefined} node
 * @returns {node is ts.PropertyAccessExpression}
 */
export function isModuleExports(syntax, node) {
  return (
    node !== undefined &&
    syntax.isPropertyAccessExpression(node) &&
    node.getText() === "module.exports"
  );
}
