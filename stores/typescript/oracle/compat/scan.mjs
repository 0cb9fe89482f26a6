/** The mentions of some built-ins in one file: their uses, and the polyfills that provide them. */
import { isVerbatim, treesOf } from "../components/written.mjs";
import { SCRIPT } from "../paths.mjs";
import { lineText, positionOf, SOURCE_KEPT, startOf } from "../places.mjs";
import { Guards, outermost } from "./guards.mjs";
import { accessOf, bare, declaresOnly, Names } from "./names.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program, Syntax } from "../adapter.js"
 * @import { GapKind } from "../gaps.mjs"
 * @import { Wanted } from "./names.mjs"
 *
 * @typedef {object} Mention
 * @property {"use" | "write" | "import"} role an import is one that is made for its effect alone
 * @property {string} name a spelling, or the specifier of an import
 * @property {number} line
 * @property {number} character
 * @property {string} source
 * @property {string[]} [guards] the built-ins that the code has made sure of by then
 *
 * @typedef {object} Scan
 * @property {Mention[]} mentions
 * @property {boolean} uses_node whether it imports one of Node's modules that no browser stands in for
 * @property {string[]} consulted the files whose code was read to understand its conditions
 * @property {{kind: GapKind, cause: string}} [unread] why some or all of it was not read
 */

const OF_NODE = /^(node:|(fs|child_process|worker_threads)($|\/))/;

const BROKEN = "it has a syntax error, so its names may be misread; tcg_validate shows it";

/** @type {Scan} */
export const UNREAD = {
  mentions: [],
  uses_node: false,
  consulted: [],
  unread: { kind: "file", cause: "the compiler did not take it in; tcg_validate says why" },
};

/**
 * @param {Program} program
 * @param {string} path
 * @param {Wanted} wanted
 * @returns {Scan}
 */
export function scan(program, path, wanted) {
  const file = program.tree(path);
  if (!file) return UNREAD;
  const partial = SCRIPT.test(path) ? undefined : new Map(program.components?.partial()).get(path);
  const scanner = new Scanner(program, wanted);
  for (const tree of treesOf(file)) scanner.read(tree);
  return {
    mentions: [...scanner.mentions.values()].sort(
      (a, b) => a.line - b.line || a.character - b.character,
    ),
    uses_node: scanner.usesNode,
    consulted: [...scanner.guards.consulted],
    ...(partial && { unread: { kind: "file", cause: partial } }),
    ...(program.syntaxErrors(path).length > 0 && { unread: { kind: "skipped", cause: BROKEN } }),
  };
}

class Scanner {
  /** @type {Map<string, Mention>} A component's generated code can hold one expression twice. */
  mentions = new Map();
  usesNode = false;
  /** @type {ts.Node[]} */
  #names = [];
  /** @type {(() => void)[]} what waits until all of `#names` are looked up */
  #pending = [];

  /**
   * @param {Program} program
   * @param {Wanted} wanted
   */
  constructor(program, wanted) {
    this.syntax = program.syntax;
    this.wanted = wanted;
    this.names = new Names(program, wanted);
    this.guards = new Guards(this.names);
  }

  /** @param {ts.SourceFile} tree */
  read(tree) {
    // Generated code can nest deeper than a recursion would get.
    /** @type {ts.Node[]} */
    const stack = [tree];
    for (let node = stack.pop(); node; node = stack.pop()) {
      if (!runs(this.syntax, node)) continue;
      this.#visit(node);
      node.forEachChild((child) => void stack.push(child));
    }
    this.names.prepare(this.#names.splice(0));
    for (const resolve of this.#pending.splice(0)) resolve();
  }

  /** @param {ts.Node} node */
  #visit(node) {
    const { names, syntax, wanted } = this;
    const access = accessOf(syntax, node);
    const name = access?.name ?? (syntax.isIdentifier(node) ? node : undefined);
    if (name) {
      const mayBe = access
        ? wanted.members.has(name.text)
        : wanted.globals.has(name.text) && isReference(syntax, name);
      if (!mayBe) return;
      this.#names.push(name);
      this.#pending.push(() => this.#mention(node, name));
    } else if (syntax.isBindingElement(node) && syntax.isObjectBindingPattern(node.parent)) {
      const key = node.propertyName ?? node.name;
      if (!key || node.dotDotDotToken || !syntax.isIdentifier(key)) return;
      this.#pending.push(() => this.#use(names.member(node.parent, key.text), node, key));
    } else if (syntax.isImportDeclaration(node) && syntax.isStringLiteral(node.moduleSpecifier)) {
      const isOfTypes = /^import\s+type\b/.test(node.getText());
      if (!isOfTypes) this.#import(node.moduleSpecifier, !node.importClause);
    } else if (syntax.isCallExpression(node) || syntax.isNewExpression(node)) {
      this.#call(node);
    }
  }

  /**
   * @param {ts.Node} node
   * @param {ts.Node} name
   */
  #mention(node, name) {
    const { names, syntax } = this;
    const { SyntaxKind } = syntax;
    const whole = outermost(syntax, node);
    const { parent } = whole;
    const isCallee = Reflect.get(parent, "expression") === whole;
    const isNew = isCallee && (syntax.isNewExpression(parent) || isBase(syntax, parent));
    const spelling = names.of(node) ?? (isNew ? names.call(node, true) : undefined);
    const isWritten =
      syntax.isBinaryExpression(parent) &&
      parent.left === whole &&
      [
        SyntaxKind.EqualsToken,
        SyntaxKind.QuestionQuestionEqualsToken,
        SyntaxKind.BarBarEqualsToken,
      ].includes(parent.operatorToken.kind);
    if (isWritten) return this.#add("write", spelling, name);
    // Of a value with no type, only a call says anything.
    if (spelling?.startsWith("?") && !(isCallee && syntax.isCallExpression(parent))) return;
    this.#use(spelling, node, name);
  }

  /** @param {ts.CallExpression | ts.NewExpression} node */
  #call(node) {
    const { names, syntax, wanted } = this;
    const { expression, parent } = node;
    const [first, second] = node.arguments ?? [];
    const loads =
      expression.kind === syntax.SyntaxKind.ImportKeyword ||
      (syntax.isIdentifier(expression) && expression.text === "require");
    if (loads && first && syntax.isStringLiteral(first)) {
      const statement = syntax.isAwaitExpression(parent) ? parent.parent : parent;
      return this.#import(first, syntax.isExpressionStatement(statement));
    }
    const method = accessOf(syntax, expression)?.name.text ?? "";
    if (second && /^(definePropert(y|ies)|assign)$/.test(method)) {
      for (const key of syntax.isStringLiteral(second) ? [second] : keysOf(syntax, second))
        this.#pending.push(() => this.#add("write", names.member(first, key.text), key));
    }
    for (const key of [...(node.arguments ?? [])].flatMap((it) => keysOf(syntax, it))) {
      if (!wanted.options.has(key.text)) continue;
      const isNew = syntax.isNewExpression(node);
      this.#pending.push(() => this.#use(names.call(expression, isNew, key.text), node, key));
    }
  }

  /**
   * @param {ts.StringLiteral} specifier
   * @param {boolean} isForEffect
   */
  #import(specifier, isForEffect) {
    this.usesNode ||= OF_NODE.test(specifier.text);
    if (isForEffect) this.#add("import", specifier.text, specifier);
  }

  /**
   * @param {string | undefined} spelling
   * @param {ts.Node} node
   * @param {ts.Node} name
   */
  #use(spelling, node, name) {
    const { guards, syntax } = this;
    if (!spelling) return;
    const isCall = syntax.isCallExpression(node) || syntax.isNewExpression(node);
    if (!isCall && guards.isProbe(node)) return;
    const isSafe = guards.hasFallback(node);
    this.#add("use", spelling, name, {
      guards: [...guards.before(node), ...(isSafe ? [spelling] : []), ...this.#optional(node)],
    });
  }

  /**
   * The built-ins that an optional chain has made sure of on its way here: `globalThis.a?.b`.
   * @param {ts.Node} node
   */
  #optional(node) {
    const { names, syntax } = this;
    const found = [];
    for (let step = node; accessOf(syntax, step);) {
      const { expression, questionDotToken } = /** @type {ts.PropertyAccessExpression} */ (step);
      step = bare(syntax, expression);
      if (questionDotToken && accessOf(syntax, step)) found.push(names.of(step) ?? []);
    }
    return found.flat();
  }

  /**
   * @param {Mention["role"]} role
   * @param {string | undefined} name
   * @param {ts.Node} node
   * @param {Partial<Mention>} [more]
   */
  #add(role, name, node, more) {
    if (!name || !isVerbatim(node)) return;
    const at = startOf(node);
    const { line, character } = positionOf(at);
    const from = Math.max(0, character - SOURCE_KEPT / 2);
    const source = lineText(at.tree, line)
      .slice(from, from + SOURCE_KEPT)
      .trim();
    this.mentions.set(`${line}:${character}`, { role, name, line, character, source, ...more });
  }
}

/**
 * Whether a node can hold code that is left when the types are taken out.
 * @param {Syntax} syntax
 * @param {ts.Node} node
 */
function runs(syntax, node) {
  const { SyntaxKind } = syntax;
  if (syntax.isHeritageClause(node)) return node.token === SyntaxKind.ExtendsKeyword;
  const isType = node.kind >= SyntaxKind.FirstTypeNode && node.kind <= SyntaxKind.LastTypeNode;
  return !(
    isType ||
    syntax.isInterfaceDeclaration(node) ||
    syntax.isTypeAliasDeclaration(node) ||
    syntax.isImportClause(node) ||
    syntax.isExportDeclaration(node) ||
    declaresOnly(syntax, node)
  );
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} name
 */
function isReference(syntax, name) {
  const { parent } = name;
  if (syntax.isShorthandPropertyAssignment(parent)) return true;
  return ["name", "propertyName", "label", "tagName"].every(
    (it) => Reflect.get(parent, it) !== name,
  );
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} node
 */
function isBase(syntax, node) {
  return syntax.isExpressionWithTypeArguments(node) && syntax.isHeritageClause(node.parent);
}

/**
 * The names of an object literal's properties.
 * @param {Syntax} syntax
 * @param {ts.Node} expression
 */
function keysOf(syntax, expression) {
  const node = bare(syntax, expression);
  if (!syntax.isObjectLiteralExpression(node)) return [];
  return [...node.properties].flatMap(({ name }) =>
    name && (syntax.isIdentifier(name) || syntax.isStringLiteral(name)) ? [name] : [],
  );
}
