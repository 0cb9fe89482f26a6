/** What one node of a tree declares, and how much of its text is its head. No checker is asked. */

/**
 * @import * as ts from "typescript"
 * @import { Syntax } from "../adapter.js"
 *
 * @typedef {object} Declared
 * @property {string} name
 * @property {ts.Node} label the node that spells the name, or else the declaration
 * @property {string} kind
 * @property {ts.Node} [value] what it is set to, without casts and parentheses
 * @property {string} [owner] the `Cart` of `Cart.prototype.total = …`
 *
 * @typedef {ts.Node & Partial<Pick<ts.FunctionExpression, "body" | "type" | "parameters">> &
 *   {name?: ts.Node, initializer?: ts.Node, members?: ts.TextRange}} Parts
 */

/** @type {Partial<Record<keyof typeof ts.SyntaxKind, string>>} */
const KINDS = {
  FunctionDeclaration: "function",
  ClassDeclaration: "class",
  InterfaceDeclaration: "interface",
  TypeAliasDeclaration: "type",
  EnumDeclaration: "enum",
  EnumMember: "enum member",
  ModuleDeclaration: "module",
  MethodDeclaration: "method",
  MethodSignature: "method",
  GetAccessor: "getter",
  SetAccessor: "setter",
  PropertyDeclaration: "property",
  PropertySignature: "property",
  PropertyAssignment: "property",
};
const ASSIGNED = /^(?:(?:module\.)?exports|(?<owner>[\w$]+)\.prototype)\.[\w$]+$/;
const TEXT_OR_COMMENT = /((["'`])(?:(?!\2)[^\\\n]|\\.)*\2)|\/\/.*|\/\*[^]*?(?:\*\/|$)/g;
const BETWEEN_MEMBERS = /(?<=[\w\])}>"'])\s*\n(?=\s*(?:readonly )?[\w$"'-]+\??[:(<])/g;
const LONGEST_HEAD = 2000;
const LONGEST_VALUE = 60;

/** @type {WeakMap<Syntax, Map<number, string>>} */
const kindsBySyntax = new WeakMap();

/**
 * @param {Syntax} syntax
 * @param {Parts} node
 * @returns {Declared | undefined}
 */
export function declaredBy(syntax, node) {
  const { SyntaxKind } = syntax;
  const named = (/** @type {string} */ kind, label = node.name, value = node.initializer) => ({
    name: label ? spelling(syntax, label) : "default",
    label: label ?? modifierOf(node, SyntaxKind.DefaultKeyword) ?? node,
    kind,
    value: value && unwrapped(syntax, value),
  });
  const kind = kindsOf(syntax).get(node.kind);
  if (kind) return named(kind);
  switch (node.kind) {
    case SyntaxKind.Constructor:
      return { name: "constructor", label: node, kind: "constructor" };
    case SyntaxKind.VariableDeclaration:
    case SyntaxKind.BindingElement: {
      const keyword = node.name?.kind === SyntaxKind.Identifier && keywordOf(syntax, node);
      return keyword ? named(keyword) : undefined;
    }
    case SyntaxKind.Parameter: {
      const { modifiers = [] } = /** @type {ts.ParameterDeclaration} */ (node);
      const isProperty = modifiers.some((it) => it.kind !== SyntaxKind.Decorator);
      return isProperty ? named("property") : undefined;
    }
    case SyntaxKind.ExportAssignment: {
      const { expression } = /** @type {ts.ExportAssignment} */ (node);
      if (syntax.isIdentifier(expression)) return undefined;
      return namedValue(syntax, named("const", undefined, expression));
    }
    case SyntaxKind.BinaryExpression: {
      const { left, operatorToken, right } = /** @type {ts.BinaryExpression} */ (node);
      if (operatorToken.kind !== SyntaxKind.EqualsToken) return undefined;
      if (!syntax.isPropertyAccessExpression(left)) return undefined;
      const target = left.getText();
      if (target === "module.exports" && !syntax.isIdentifier(right))
        return namedValue(syntax, { ...named("const", left.name, right), name: "default" });
      const assigned = ASSIGNED.exec(target);
      // `exports.tax = tax` only passes on what is declared elsewhere.
      if (!assigned || (syntax.isIdentifier(right) && right.text === left.name.text))
        return undefined;
      return { ...named("property", left.name, right), owner: assigned.groups?.owner };
    }
  }
  return undefined;
}

/**
 * `module.exports = function tax() {}` goes by the function's name.
 * @param {Syntax} syntax
 * @param {Declared} declared
 */
function namedValue(syntax, declared) {
  const { value } = declared;
  const isClass = value && syntax.isClassExpression(value);
  if (!value || !(isClass || syntax.isFunctionExpression(value)) || !value.name) return declared;
  const kind = isClass ? "class" : "function";
  return { ...declared, name: value.name.text, label: value.name, kind };
}

/**
 * The function that a declaration is, or is set to.
 * @param {Parts} node
 * @param {Declared} declared
 * @returns {Parts | undefined}
 */
export function functionOf(node, { value }) {
  const candidates = /** @type {(Parts | undefined)[]} */ ([node, value]);
  return candidates.find((each) => each?.parameters);
}

/**
 * The statement that a variable or an assignment stands in. Its comment and modifiers are there.
 * @param {Syntax} syntax
 * @param {ts.Node} node
 */
export function statementOf(syntax, node) {
  if (syntax.isBinaryExpression(node) && syntax.isExpressionStatement(node.parent))
    return node.parent;
  const statement = variableOf(syntax, node).parent?.parent;
  return statement && syntax.isVariableStatement(statement) ? statement : node;
}

/**
 * @param {ts.Node} node
 * @param {ts.SyntaxKind} kind
 */
export function modifierOf(node, kind) {
  return /** @type {ts.ClassDeclaration} */ (node).modifiers?.find((it) => it.kind === kind);
}

/**
 * A declaration as it is written, but for its body, its decorators and most of its value.
 * @param {Syntax} syntax
 * @param {Parts} node
 * @param {Declared} [declared]
 */
export function headOf(syntax, node, declared = declaredBy(syntax, node)) {
  const tree = node.getSourceFile();
  const { modifiers = [] } = /** @type {ts.ClassDeclaration} */ (node);
  const decorators = modifiers.filter((it) => it.kind === syntax.SyntaxKind.Decorator);
  const start = decorators.at(-1)?.end ?? node.getStart(tree);
  /** @type {Parts} */
  const value = declared?.value ?? node;
  const members = syntax.isEnumDeclaration(node) ? undefined : value.members;
  const inside = value.body?.pos ?? (members && members.pos - 1);
  const stated = node.initializer && node.type?.end;
  const whole = inside ?? stated ?? node.end;
  const most = inside || value === node ? start + LONGEST_HEAD : value.pos + LONGEST_VALUE;
  const text = tree.text.slice(start, Math.min(whole, most)) + (whole > most ? "…" : "");
  const isVariable = syntax.isVariableDeclaration(variableOf(syntax, node));
  return isVariable ? `${keywordOf(syntax, node)} ${text}` : text;
}

/**
 * Code on one line, without its comments or what its kind and place already say.
 * @param {string} code
 */
export function onOneLine(code) {
  return code
    .replace(TEXT_OR_COMMENT, "$1")
    .replace(/\s+/g, (space) => (space.includes("\n") ? "\n" : " "))
    .replace(BETWEEN_MEMBERS, "; ")
    .replace(/(?<=[(<[])\n|,?\n(?=[)>\]])|(?<=[=:]\n)\| /g, "")
    .replace(/[,;]?\n(?=\})|\n/g, " ")
    .trim()
    .replace(/^(export (?!default |= ))?(declare )?|\s*(=>|[;,])$/g, "");
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} name
 */
function spelling(syntax, name) {
  const { text } = /** @type {ts.Identifier} */ (name);
  return syntax.isComputedPropertyName(name) ? name.getText() : (text ?? name.getText());
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} node
 * @returns {ts.Node}
 */
function variableOf(syntax, node) {
  return syntax.isBindingElement(node) ? variableOf(syntax, node.parent.parent) : node;
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} node
 */
function keywordOf(syntax, node) {
  const list = variableOf(syntax, node).parent;
  if (!syntax.isVariableDeclarationList(list)) return undefined;
  const { Const, Let, Using } = syntax.NodeFlags;
  if (list.flags & Using) return "using";
  return list.flags & Const ? "const" : list.flags & Let ? "let" : "var";
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} node
 * @returns {ts.Node}
 */
function unwrapped(syntax, node) {
  return isTransparent(syntax, node) ? unwrapped(syntax, node.expression) : node;
}

/**
 * Whether an expression has the value of the one inside it.
 * @param {Syntax} syntax
 * @param {ts.Node} node
 * @returns {node is ts.AsExpression}
 */
export function isTransparent({ SyntaxKind }, node) {
  const { kind } = node;
  return (
    kind === SyntaxKind.ParenthesizedExpression ||
    kind === SyntaxKind.AsExpression ||
    kind === SyntaxKind.SatisfiesExpression ||
    kind === SyntaxKind.NonNullExpression ||
    kind === SyntaxKind.TypeAssertionExpression
  );
}

/** @param {Syntax} syntax */
function kindsOf(syntax) {
  let kinds = kindsBySyntax.get(syntax);
  if (!kinds) {
    const named = Object.entries(KINDS);
    kinds = new Map(named.map(([name, kind]) => [Reflect.get(syntax.SyntaxKind, name), kind]));
    kindsBySyntax.set(syntax, kinds);
  }
  return kinds;
}
