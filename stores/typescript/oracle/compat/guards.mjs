/**
 * Feature detection: which built-ins the code has made sure of by the time that it reaches a node,
 * and whether a mention of one is itself only a test for it.
 */
import { accessOf, bare, constantValue, isWrapping } from "./names.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Syntax } from "../adapter.js"
 * @import { Names } from "./names.mjs"
 */

/** How many constants and helper functions a condition is followed through. */
const MOST_STEPS = 5;
const OWN_TESTS = /^(hasOwn|has|call)$/;

export class Guards {
  /** @type {Set<string>} the files whose constants and helpers were followed */
  consulted = new Set();
  /** @type {Map<ts.Node, {end: number, known: string[]}[]>} */
  #exits = new Map();

  /** @param {Names} names */
  constructor(names) {
    this.names = names;
    this.syntax = names.syntax;
  }

  /**
   * The built-ins that are known to be there when a node is reached.
   * @param {ts.Node} start
   */
  before(start) {
    const { syntax } = this;
    const { SyntaxKind } = syntax;
    const known = [];
    for (let node = start; node.parent; node = node.parent) {
      const { parent } = node;
      if (syntax.isIfStatement(parent) && node !== parent.expression) {
        known.push(this.#implied(parent.expression, node === parent.thenStatement));
      } else if (syntax.isConditionalExpression(parent) && node !== parent.condition) {
        known.push(this.#implied(parent.condition, node === parent.whenTrue));
      } else if (syntax.isWhileStatement(parent) && node !== parent.expression) {
        known.push(this.#implied(parent.expression, true));
      } else if (syntax.isBinaryExpression(parent) && node === parent.right) {
        const { kind } = parent.operatorToken;
        if (kind === SyntaxKind.AmpersandAmpersandToken)
          known.push(this.#implied(parent.left, true));
        if (kind === SyntaxKind.BarBarToken) known.push(this.#implied(parent.left, false));
      } else if ("statements" in parent && parent.statements) {
        known.push(
          ...this.#exitsOf(parent).flatMap((it) => (it.end <= node.pos ? [it.known] : [])),
        );
      }
    }
    return [...new Set(known.flat())];
  }

  /**
   * Whether the code around a node goes on in another way if the node throws.
   * A `catch` that rethrows, or that looks at the error, is there for other failures.
   * @param {ts.Node} start
   */
  hasFallback(start) {
    const { syntax } = this;
    for (let node = start; node.parent && !isFunction(syntax, node); node = node.parent) {
      const { parent } = node;
      if (!syntax.isTryStatement(parent) || node !== parent.tryBlock || !parent.catchClause)
        continue;
      const { block, variableDeclaration } = parent.catchClause;
      const error = variableDeclaration?.name.getText();
      const handles = (/** @type {ts.Node} */ it) =>
        syntax.isThrowStatement(it) || (syntax.isIdentifier(it) && it.text === error);
      if (!holds(block, handles)) return true;
    }
    return false;
  }

  /**
   * Whether a mention is only looked at, or is used only if it is there.
   * @param {ts.Node} mention
   * @returns {boolean}
   */
  isProbe(mention) {
    const { syntax } = this;
    const { parent } = outermost(syntax, mention);
    if (syntax.isTypeOfExpression(parent)) return true;
    // Any other mention of a global that is not there throws.
    if (syntax.isIdentifier(mention)) return false;
    if (syntax.isBindingElement(mention))
      return mention.initializer !== undefined || this.#isTestedLater(mention);
    return (
      this.#isTested(mention) ||
      (syntax.isVariableDeclaration(parent) && this.#isTestedLater(parent))
    );
  }

  /**
   * @param {ts.Node} expression
   * @returns {boolean}
   */
  #isTested(expression) {
    const { syntax } = this;
    const { SyntaxKind } = syntax;
    const node = outermost(syntax, expression);
    const { parent } = node;
    if (Reflect.get(parent, "questionDotToken")) return Reflect.get(parent, "expression") === node;
    if (syntax.isCallExpression(parent)) return parent.expression.getText() === "Boolean";
    if (syntax.isConditionalExpression(parent)) return parent.condition === node;
    if (syntax.isPrefixUnaryExpression(parent))
      return parent.operator === SyntaxKind.ExclamationToken;
    if (!syntax.isBinaryExpression(parent))
      return (
        syntax.isIfStatement(parent) ||
        syntax.isWhileStatement(parent) ||
        syntax.isTypeOfExpression(parent)
      );
    const { kind } = parent.operatorToken;
    if (equalityOf(syntax, kind) !== undefined) return true;
    if (kind === SyntaxKind.InstanceOfKeyword) return parent.left === node;
    const isChoice = [
      SyntaxKind.AmpersandAmpersandToken,
      SyntaxKind.BarBarToken,
      SyntaxKind.QuestionQuestionToken,
    ].includes(kind);
    return isChoice && (parent.left === node || this.isProbe(parent));
  }

  /**
   * Whether a variable that holds a built-in is tested somewhere in its block.
   * @param {ts.VariableDeclaration | ts.BindingElement} declaration
   */
  #isTestedLater({ name, parent }) {
    const { syntax } = this;
    if (!syntax.isIdentifier(name)) return false;
    /** @type {ts.Node} */
    let block = parent;
    while (!Reflect.get(block, "statements")) block = block.parent;
    const isTest = (/** @type {ts.Node} */ it) =>
      syntax.isIdentifier(it) && it.text === name.text && this.#isTested(it);
    return holds(block, isTest);
  }

  /**
   * What each `if (…) return` of a block makes sure of, for all that follows it.
   * @param {ts.Node} block
   */
  #exitsOf(block) {
    const { syntax } = this;
    const exits =
      this.#exits.get(block) ??
      [.../** @type {ts.Block} */ (block).statements].flatMap((statement) => {
        if (!syntax.isIfStatement(statement)) return [];
        const { expression, thenStatement, elseStatement, end } = statement;
        const leavesIfTrue = leaves(syntax, thenStatement);
        if (!leavesIfTrue && !(elseStatement && leaves(syntax, elseStatement))) return [];
        const known = this.#implied(expression, !leavesIfTrue);
        return known.length > 0 ? [{ end, known }] : [];
      });
    this.#exits.set(block, exits);
    return exits;
  }

  /**
   * The built-ins that must be there if a condition comes out so.
   * @param {ts.Node} condition
   * @param {boolean} outcome
   * @returns {string[]}
   */
  #implied(condition, outcome, steps = 0) {
    const { syntax } = this;
    const node = bare(syntax, condition);
    if (
      syntax.isPrefixUnaryExpression(node) &&
      node.operator === syntax.SyntaxKind.ExclamationToken
    )
      return this.#implied(node.operand, !outcome, steps);
    if (syntax.isBinaryExpression(node)) return this.#impliedByOperator(node, outcome, steps);
    if (syntax.isCallExpression(node)) {
      const [first, second] = node.arguments;
      const callee = accessOf(syntax, node.expression)?.name.text ?? "";
      if (first && syntax.isIdentifier(node.expression) && node.expression.text === "Boolean")
        return this.#implied(first, outcome, steps);
      if (second && OWN_TESTS.test(callee)) return outcome ? this.#member(first, second) : [];
      if (first) return [];
    }
    const value = steps < MOST_STEPS ? this.#valueOf(node) : undefined;
    if (value) return this.#implied(value, outcome, steps + 1);
    return outcome ? this.#present(node, steps) : [];
  }

  /**
   * @param {ts.BinaryExpression} node
   * @param {boolean} outcome
   * @param {number} steps
   */
  #impliedByOperator({ left, operatorToken: { kind }, right }, outcome, steps) {
    const { syntax } = this;
    const { SyntaxKind } = syntax;
    if (kind === SyntaxKind.AmpersandAmpersandToken || kind === SyntaxKind.BarBarToken) {
      const [first, second] = [left, right].map((side) => this.#implied(side, outcome, steps));
      const bothHold = outcome === (kind === SyntaxKind.AmpersandAmpersandToken);
      return bothHold ? [...first, ...second] : first.filter((it) => second.includes(it));
    }
    if (kind === SyntaxKind.InKeyword) return outcome ? this.#member(right, left) : [];
    if (kind === SyntaxKind.InstanceOfKeyword) return outcome ? this.#present(left, steps) : [];
    const equality = equalityOf(syntax, kind);
    if (equality === undefined) return [];
    const areEqual = equality === outcome;
    const [one, other] = [left, right].map((side) => bare(syntax, side));
    return [
      [one, other],
      [other, one],
    ].flatMap(([tested, against]) => {
      if (syntax.isTypeOfExpression(tested) && syntax.isStringLiteral(against)) {
        const isThere = areEqual !== (against.text === "undefined");
        return isThere ? this.#present(tested.expression, steps) : [];
      }
      const isNothing =
        against.kind === SyntaxKind.NullKeyword ||
        syntax.isVoidExpression(against) ||
        (syntax.isIdentifier(against) && against.text === "undefined");
      return isNothing && !areEqual ? this.#present(tested, steps) : [];
    });
  }

  /**
   * If `a.b.c` is there, so are `a.b` and `a`.
   * @param {ts.Node} expression
   * @param {number} steps
   * @returns {string[]}
   */
  #present(expression, steps) {
    const { names, syntax } = this;
    const node = bare(syntax, expression);
    const access = accessOf(syntax, node);
    const word = access?.name.text ?? (syntax.isIdentifier(node) ? node.text : "");
    const own = names.wanted.members.has(word) ? names.of(node) : undefined;
    const next = access?.receiver ?? (steps < MOST_STEPS ? this.#valueOf(node) : undefined);
    return [...(own ? [own] : []), ...(next ? this.#present(next, steps + 1) : [])];
  }

  /**
   * @param {ts.Node} receiver
   * @param {ts.Node} key
   */
  #member(receiver, key) {
    const own = this.syntax.isStringLiteral(key) && this.names.member(receiver, key.text);
    return [...(own ? [own] : []), ...this.#present(receiver, 0)];
  }

  /**
   * What a constant holds, or what a function that does nothing else returns.
   * @param {ts.Node} node
   * @returns {ts.Node | undefined}
   */
  #valueOf(node) {
    const { syntax } = this;
    const isCall = syntax.isCallExpression(node);
    const named = isCall ? node.expression : node;
    const name = accessOf(syntax, named)?.name ?? named;
    if (!syntax.isIdentifier(name) || (isCall && node.arguments.length > 0)) return undefined;
    const [declaration] = this.names.declarationsOf(name);
    if (!declaration) return undefined;
    this.consulted.add(declaration.getSourceFile().fileName);
    const held = syntax.isPropertyAssignment(declaration)
      ? declaration.initializer
      : constantValue(syntax, declaration);
    if (!isCall) return held;
    const { body } = /** @type {ts.ArrowFunction} */ (held ?? declaration);
    if (!body || !syntax.isBlock(body)) return body;
    const [only] = body.statements;
    return only && syntax.isReturnStatement(only) ? only.expression : undefined;
  }
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} node
 */
export function outermost(syntax, node) {
  while (isWrapping(syntax, node.parent)) node = node.parent;
  return node;
}

/**
 * True for `==` and `===`, and false for their opposites.
 * @param {Syntax} syntax
 * @param {ts.SyntaxKind} kind
 */
function equalityOf({ SyntaxKind }, kind) {
  if (kind === SyntaxKind.EqualsEqualsToken || kind === SyntaxKind.EqualsEqualsEqualsToken)
    return true;
  const isOpposite =
    kind === SyntaxKind.ExclamationEqualsToken || kind === SyntaxKind.ExclamationEqualsEqualsToken;
  return isOpposite ? false : undefined;
}

/**
 * Whether what follows a statement is never reached through it.
 * @param {Syntax} syntax
 * @param {ts.Node} statement
 * @returns {boolean}
 */
function leaves(syntax, statement) {
  if (syntax.isBlock(statement)) return statement.statements.some((it) => leaves(syntax, it));
  if (syntax.isExpressionStatement(statement))
    return statement.expression.getText().startsWith("process.exit(");
  return (
    syntax.isReturnStatement(statement) ||
    syntax.isThrowStatement(statement) ||
    syntax.isBreakStatement(statement) ||
    syntax.isContinueStatement(statement)
  );
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} node
 */
function isFunction(syntax, node) {
  return Boolean(Reflect.get(node, "parameters")) && !syntax.isSourceFile(node);
}

/**
 * @param {ts.Node} node
 * @param {(node: ts.Node) => boolean} test
 * @returns {boolean}
 */
function holds(node, test) {
  return test(node) || Boolean(node.forEachChild((child) => holds(child, test)));
}
