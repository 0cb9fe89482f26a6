/**
 * What other files can notice of a component: the statements from which its exports take their types.
 *
 * Most edits are to the template or to code that only the template uses, and then the component
 * alone needs checking. A statement counts if it exports, if it can narrow a later one's types, or
 * if it declares a word that occurs in one that counts. The statements of a function that the
 * checker made up are judged one by one, like those of the file.
 */
import { isWritten } from "./written.mjs";
import { WORD } from "../words.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program, Syntax } from "../adapter.js"
 * @typedef {{statement: ts.Statement, declared: string[], counts: boolean}} Candidate
 */

/** In JavaScript these declare a type, which is also exported. */
const DECLARING_TAG = /@(typedef|callback|import)\b/;
/** Vue numbers its variables through the template, so any new tag renumbers those after it. */
const NUMBERED = /\b__VLS_\d+\b/g;
/** Calls that add to the type of an array or an object that was declared without one. */
const GROWING = /\.(push|unshift|defineProperty)$/;

/**
 * @param {Program} program
 * @param {ts.SourceFile} tree
 */
export function surfaceOf(program, tree) {
  const { syntax } = program;
  /** @type {Set<Candidate>} */
  const candidates = new Set();
  /** @type {Set<string>} */
  const mentioned = new Set();
  /** @type {{pos: number, text: string}[]} */
  const kept = [];

  /** @param {readonly ts.Statement[]} statements */
  const consider = (statements) => {
    for (const statement of statements) {
      const counts = isPublic(syntax, statement) || narrows(program, statement);
      candidates.add({ statement, declared: declaredIn(syntax, statement), counts });
    }
  };
  /** @type {(pos: number, end: number) => void} */
  const keepText = (pos, end) => {
    const text = tree.text.slice(pos, end);
    kept.push({ pos, text });
    for (const [word] of text.matchAll(WORD)) mentioned.add(word);
  };
  /** @param {ts.Statement} statement */
  const keep = (statement) => {
    let copied = statement.pos;
    /** @param {ts.Node} node */
    const visit = (node) => {
      const isBody = syntax.isBlock(node) && syntax.isFunctionLike(node.parent);
      if (!isBody) return void node.forEachChild(visit);
      if (isWritten({ tree, offset: node.getStart(tree) })) return;
      keepText(copied, node.statements.pos);
      consider(node.statements);
      copied = node.statements.end;
    };
    visit(statement);
    keepText(copied, statement.end);
  };

  consider(tree.statements);
  keepText(tree.endOfFileToken.pos, tree.end);
  for (let before = 0; before < kept.length;) {
    before = kept.length;
    for (const candidate of candidates) {
      if (!candidate.counts && !candidate.declared.some((name) => mentioned.has(name))) continue;
      candidates.delete(candidate);
      keep(candidate.statement);
    }
  }

  /** @type {Map<string, string>} */
  const renumbered = new Map();
  const texts = kept.sort((a, b) => a.pos - b.pos).map(({ text }) => text.trim());
  return [Reflect.get(tree, "scriptKind"), ...texts].join("\0").replace(NUMBERED, (name) => {
    if (!renumbered.has(name)) renumbered.set(name, `#${renumbered.size}`);
    return /** @type {string} */ (renumbered.get(name));
  });
}

/**
 * @param {Syntax} syntax
 * @param {ts.Statement} statement
 */
function isPublic(syntax, statement) {
  const modifiers = syntax.canHaveModifiers(statement) ? syntax.getModifiers(statement) : [];
  return (
    modifiers?.some(({ kind }) => kind === syntax.SyntaxKind.ExportKeyword) ||
    syntax.isExportAssignment(statement) ||
    syntax.isExportDeclaration(statement) ||
    syntax.isModuleDeclaration(statement) ||
    DECLARING_TAG.test(statement.getFullText())
  );
}

/**
 * Whether a node bears on the flow of control, or on a variable, after it.
 * @param {Program} program
 * @param {ts.Node} node
 * @returns {boolean}
 */
function narrows(program, node) {
  const { syntax, checker } = program;
  const { SyntaxKind } = syntax;
  if (syntax.isFunctionLike(node) && !isCalledAtOnce(syntax, node)) return false;
  switch (node.kind) {
    case SyntaxKind.ReturnStatement:
    case SyntaxKind.ThrowStatement:
    case SyntaxKind.WhileStatement:
    case SyntaxKind.DoStatement:
    case SyntaxKind.ForStatement:
    case SyntaxKind.DeleteExpression:
    case SyntaxKind.PostfixUnaryExpression:
      return true;
  }
  if (syntax.isBinaryExpression(node)) {
    const { kind } = node.operatorToken;
    if (SyntaxKind.FirstAssignment <= kind && kind <= SyntaxKind.LastAssignment) return true;
  }
  if (syntax.isPrefixUnaryExpression(node) && /^(\+\+|--)/.test(node.getText())) return true;
  if (syntax.isForOfStatement(node) || syntax.isForInStatement(node)) {
    if (!syntax.isVariableDeclarationList(node.initializer)) return true;
  }
  if (syntax.isCallExpression(node)) {
    if (GROWING.test(node.expression.getText())) return true;
    const isStatement =
      syntax.isExpressionStatement(node.parent) || syntax.isBinaryExpression(node.parent);
    const isNamed =
      syntax.isIdentifier(node.expression) || syntax.isPropertyAccessExpression(node.expression);
    const signatures =
      isStatement && isNamed ? checker.getTypeAtLocation(node.expression).getCallSignatures() : [];
    const returns = signatures.map(({ declaration }) => declaration?.type?.getText() ?? "");
    const stops = signatures.some((it) => it.getReturnType().flags & syntax.TypeFlags.Never);
    if (stops || returns.some((type) => /\basserts\b/.test(type))) return true;
  }
  return Boolean(node.forEachChild((child) => narrows(program, child)));
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} node
 * @returns {boolean}
 */
function isCalledAtOnce(syntax, node) {
  const { parent } = node;
  if (syntax.isParenthesizedExpression(parent)) return isCalledAtOnce(syntax, parent);
  return syntax.isCallExpression(parent) && parent.expression === node;
}

/**
 * The names that a statement declares for those beside it: its own, and any `var` in its blocks.
 * @param {Syntax} syntax
 * @param {ts.Statement} statement
 */
function declaredIn(syntax, statement) {
  /** @type {string[]} */
  const names = [];
  /** @param {ts.Node} node */
  const visit = (node) => {
    if (syntax.isVariableDeclarationList(node)) {
      const isOwn = node.parent === statement && syntax.isVariableStatement(statement);
      if (isOwn || !(node.flags & syntax.NodeFlags.BlockScoped))
        for (const { name } of node.declarations) names.push(...wordsOf(name));
    } else if (syntax.isImportClause(node)) {
      names.push(...wordsOf(node).filter((word) => word !== "type" && word !== "as"));
    } else if (!syntax.isFunctionLike(node) && !syntax.isExpression(node)) {
      node.forEachChild(visit);
    }
  };
  const { name } = /** @type {ts.DeclarationStatement} */ (statement);
  if (name) return wordsOf(name);
  visit(statement);
  return names;
}

/** @param {ts.Node} node */
function wordsOf(node) {
  return node.getText().match(WORD) ?? [];
}
