/** What a use does with a name, and in which declaration it stands. Both show in the tree. */
import { basename, extname } from "node:path";

import { boundByLoading, exportedKey, isWholeExport } from "../commonjs.mjs";
import { isVerbatim, isWritten, origins, written } from "../components/written.mjs";
import { qualifierOf } from "../names.mjs";
import { positionOf, startOf, startOfName } from "../places.mjs";
import { declaredBy, functionOf, isTransparent } from "./declared.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Mention, Syntax } from "../adapter.js"
 * @import { Declared, Parts } from "./declared.mjs"
 * @typedef {"call" | "new" | "import" | "export" | "extends" | "implements" | "write" | "type" |
 *   "read"} UseKind
 */

/** @type {Partial<Record<keyof typeof ts.SyntaxKind, UseKind>>} by the node that holds the name */
const BY_HOLDER = {
  ImportSpecifier: "import",
  ImportClause: "import",
  NamespaceImport: "import",
  ImportDeclaration: "import",
  ImportEqualsDeclaration: "import",
  ExternalModuleReference: "import",
  JSDocImportTag: "import",
  ExportSpecifier: "export",
  NamespaceExport: "export",
  ExportDeclaration: "export",
  ExportAssignment: "export",
  Decorator: "call",
  JsxOpeningElement: "call",
  JsxSelfClosingElement: "call",
};
/** @type {typeof BY_HOLDER} by the declaration that it names, which is another than the one sought */
const BY_DECLARATION = {
  MethodDeclaration: "implements",
  GetAccessor: "implements",
  SetAccessor: "implements",
  PropertyDeclaration: "implements",
  Parameter: "implements",
  MethodSignature: "type",
  PropertySignature: "type",
  ModuleDeclaration: "type",
  PropertyAssignment: "write",
  JsxAttribute: "write",
};

/**
 * @param {Syntax} syntax
 * @param {Mention} use
 * @param {boolean} isOfMember `{ total }` sets a property, and reads a variable
 * @returns {UseKind}
 */
export function kindOfUse(syntax, use, isOfMember) {
  const { SyntaxKind } = syntax;
  const { node } = use;
  if (!node.parent) return "import";
  if (syntax.isExportAssignment(node) || node.kind === SyntaxKind.DefaultKeyword) return "export";
  const { tree: file, offset } = written(use);
  if (origins.has(use.tree) && file.text[offset - 1] === "<" && !syntax.isTypeNode(node.parent))
    return "call";
  if (origins.has(use.tree) && file.text.startsWith("</", offset - 2)) return "read";
  if (boundByLoading(syntax, node) || isLoaded(syntax, node)) return "import";
  if (exportedKey(syntax, node) || isWholeExport(syntax, node)) return "export";
  const lookUp = (/** @type {typeof BY_HOLDER} */ table, /** @type {ts.Node} */ holder) =>
    Object.entries(table).find(([kind]) => Reflect.get(SyntaxKind, kind) === holder.kind)?.[1];
  const isLabel = /** @type {Parts} */ (node.parent).name === node;
  const declared = isLabel && lookUp(BY_DECLARATION, node.parent);
  if (declared) return declared;
  if (syntax.isShorthandPropertyAssignment(node.parent) && isOfMember) return "write";

  let whole = qualifierOf(syntax, node) ? node.parent : node;
  while (isTransparent(syntax, whole.parent) && whole.parent.expression === whole)
    whole = whole.parent;
  const { parent } = whole;
  const { expression, tag } = /** @type {ts.CallExpression & {tag?: ts.Node}} */ (parent);
  if (syntax.isNewExpression(parent) && expression === whole) return "new";
  if (syntax.isCallExpression(parent) && expression === whole)
    return node.kind === SyntaxKind.SuperKeyword ? "new" : "call";
  if (tag === whole || isCalledThrough(syntax, parent)) return "call";
  if (syntax.isHeritageClause(parent.parent ?? parent)) {
    const { token } = /** @type {ts.HeritageClause} */ (parent.parent);
    return token === SyntaxKind.ImplementsKeyword ? "implements" : "extends";
  }
  if (isWrittenTo(syntax, whole)) return "write";
  const kind = lookUp(BY_HOLDER, parent) ?? (isInType(syntax, whole) ? "type" : undefined);
  return kind ?? (origins.has(use.tree) ? kindInMarkup(file.text, offset) : "read");
}

/**
 * A checker wraps the names of a template in code of its own, so there the written text decides.
 * @param {string} text
 * @param {number} offset
 * @returns {UseKind}
 */
function kindInMarkup(text, offset) {
  const [before, after] = [
    text.slice(Math.max(0, offset - 40), offset),
    text.slice(offset, offset + 200),
  ];
  if (/^[\w$]+(\?\.)?\(/.test(after)) return /\bnew\s+$/.test(before) ? "new" : "call";
  const isAssigned = /^[\w$]+\s*(\+\+|--|([-+*/%]|\?\?|&&|\|\|)?=(?![=>]))/.test(after);
  return isAssigned || /\b(v-model[\w:.-]*="|bind:\w+=\{)$/.test(before) ? "write" : "read";
}

/**
 * Whether a node is the path or the variable in `const x = require("./x")` or `import("./x")`.
 * @param {Syntax} syntax
 * @param {ts.Node} node
 */
function isLoaded(syntax, node) {
  const { parent } = node;
  if (syntax.isVariableDeclaration(parent))
    return (
      parent.name === node && /^(require|await import)\(/.test(parent.initializer?.getText() ?? "")
    );
  if (!syntax.isStringLiteral(node)) return false;
  if (syntax.isLiteralTypeNode(parent)) return syntax.isImportTypeNode(parent.parent);
  return syntax.isCallExpression(parent) && /^(require|import)$/.test(parent.expression.getText());
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} holder such as the `total.call` of `total.call(cart)`
 */
function isCalledThrough(syntax, holder) {
  if (!syntax.isPropertyAccessExpression(holder)) return false;
  const { parent, name } = holder;
  const isCalled = syntax.isCallExpression(parent) && parent.expression === holder;
  return isCalled && (name.text === "call" || name.text === "apply");
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} node
 * @returns {boolean}
 */
function isWrittenTo(syntax, node) {
  const { SyntaxKind } = syntax;
  const { parent } = node;
  if (syntax.isBinaryExpression(parent)) {
    const { kind } = parent.operatorToken;
    const assigns = kind >= SyntaxKind.FirstAssignment && kind <= SyntaxKind.LastAssignment;
    return assigns && parent.left === node;
  }
  if (syntax.isPrefixUnaryExpression(parent) || syntax.isPostfixUnaryExpression(parent))
    return [SyntaxKind.PlusPlusToken, SyntaxKind.MinusMinusToken].includes(parent.operator);
  if (syntax.isForOfStatement(parent) || syntax.isForInStatement(parent))
    return parent.initializer === node;
  // What is destructured is assigned to as a whole.
  const isPart =
    syntax.isArrayLiteralExpression(parent) ||
    syntax.isObjectLiteralExpression(parent) ||
    syntax.isSpreadElement(parent) ||
    syntax.isSpreadAssignment(parent) ||
    (syntax.isShorthandPropertyAssignment(parent) && parent.name === node) ||
    (syntax.isPropertyAssignment(parent) && parent.initializer === node);
  return isPart ? isWrittenTo(syntax, parent) : syntax.isDeleteExpression(parent);
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} node
 */
function isInType(syntax, node) {
  let { parent } = node;
  while (syntax.isQualifiedName(parent)) parent = parent.parent;
  if (syntax.isExpressionWithTypeArguments(parent)) return false;
  const { FirstJSDocNode, LastJSDocNode } = syntax.SyntaxKind;
  return (
    syntax.isTypeNode(parent) || (parent.kind >= FirstJSDocNode && parent.kind <= LastJSDocNode)
  );
}

/**
 * The nearest declaration around a use that others can use in turn: any but a function's plain
 * variable. In a component, all else is in the component.
 * @param {Syntax} syntax
 * @param {Mention} use
 */
export function enclosing(syntax, { node, tree }) {
  /** @type {Parts[]} */
  const around = [];
  for (let outer = node.parent; outer?.parent; outer = outer.parent) around.unshift(outer);
  /** @type {string[]} */
  const path = [];
  let found;
  let isInside = false;
  for (const outer of around) {
    const declared = declaredBy(syntax, outer);
    const { parameters } = outer;
    if (declared && declared.label !== node && isVerbatim(declared.label)) {
      const { name, kind, owner, label } = declared;
      const isAmbient = kind === "module" && (name === "global" || syntax.isStringLiteral(label));
      if (name !== "default" && !isAmbient) path.push(...(owner ? [owner] : []), name);
      const isCallable = kind === "class" || functionOf(outer, declared);
      const isWhole = isAmbient || (name === "default" && syntax.isBinaryExpression(outer));
      if (isCallable || !(isWhole || isInside || isData(syntax, outer, declared)))
        found = { label, name: name === "default" ? name : path.join(".") };
    }
    isInside ||= Boolean(parameters) && isWritten(startOf(outer));
  }
  if (found) return { name: found.name, ...positionOf(startOfName(syntax, found.label)) };
  const { fileName } = origins.get(tree)?.component?.tree ?? {};
  return fileName
    ? { name: basename(fileName, extname(fileName)), line: 1, character: 0 }
    : undefined;
}

/**
 * A key is reached through its object, unless a call makes its value, as those of a router are made.
 * @param {Syntax} syntax
 * @param {ts.Node} node
 * @param {Declared} declared
 */
function isData(syntax, node, { value }) {
  return syntax.isPropertyAssignment(node) && !(value && syntax.isCallExpression(value));
}
