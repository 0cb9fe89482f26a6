// A walk over a syntax tree of any compiler version, and the facts that it has gathered.

/**
 * @typedef {"name" | "propertyName" | "expression" | "argumentExpression" | "type" | "typeName"
 *   | "argument" | "literal" | "moduleSpecifier" | "exportClause" | "declarationList"
 *   | "initializer" | "condition" | "incrementor" | "exclamationToken" | "postfixToken"
 *   | "left" | "right" | "importClause" | "namedBindings"} Child
 * @typedef {"modifiers" | "arguments" | "declarations" | "elements" | "types"
 *   | "members" | "properties"} Children
 *
 * @typedef {object} Shape
 * @property {number} kind
 * @property {number} pos
 * @property {number} end
 * @property {string} [text]
 * @property {(file?: any) => number} getStart
 * @property {(visit: (child: any) => void) => unknown} forEachChild
 *
 * @typedef {Shape & {[K in Child]?: Node} & {[K in Children]?: readonly Node[]}} Node
 * @typedef {Shape & {text: string, getLineAndCharacterOfPosition(at: number): {line: number}}} Tree
 * @typedef {(walk: Walk, node: Node) => void} Visitor
 *
 * @typedef {object} Declared
 * @property {string} kind
 * @property {string} symbol
 * @property {number} start
 * @property {number} statement Where the statement that declares it starts.
 * @property {boolean} isExported
 * @property {boolean} isTopLevel
 */

export class Walk {
  /** @type {{kind: string, line: number, reason: string | null}[]} */
  escapes = [];
  /** @type {{to_path: string, line: number}[]} */
  imports = [];
  /** @type {Declared[]} */
  declared = [];
  /** @type {Map<number, string[]>} By start, the names that a statement exports but does not name. */
  exportLists = new Map();
  /** @type {{source: string, line: number}[]} */
  envReads = [];
  /** The names by which the file knows `process`. */
  processNames = new Set(["process"]);
  /** @type {{symbol: string, start: number, quotesSpec: boolean}[]} */
  errorUnions = [];
  /** @type {{kind: string, line: number, detail: string}[]} */
  sweeps = [];
  /** @type {{symbol: string, isExported: boolean}[]} */
  brands = [];
  /** @type {[number, number][]} */
  literals = [];
  /** @type {number[]} The ends of the `for` loops around the current node. */
  loops = [];
  /** @type {number | undefined} */
  firstToken;
  /** @type {Set<Node>} */
  topLevel = new Set();

  /**
   * @param {Record<string, string | number>} kinds
   * @param {Tree} file
   */
  constructor(kinds, file) {
    this.kinds = kinds;
    this.file = file;
  }

  /**
   * With a stack of its own: a long chain of `+` is a tree deep enough to overflow the real one.
   *
   * @param {Record<string, Visitor>} byKind
   */
  run(byKind) {
    const visitors = new Map(
      Object.entries(byKind).map(([name, visit]) => [this.kinds[name], visit]),
    );
    const pending = childrenOf(this.file).reverse();
    this.topLevel = new Set(pending);
    this.firstToken = pending.at(-1)?.getStart(this.file);
    for (let node = pending.pop(); node; node = pending.pop()) {
      visitors.get(node.kind)?.(this, node);
      for (const child of childrenOf(node).reverse()) pending.push(child);
    }
  }

  /**
   * @param {Node | undefined} node
   * @param {string} kind
   */
  is(node, kind) {
    return node !== undefined && node.kind === this.kinds[kind];
  }

  /** @param {Node | undefined} node */
  identifier(node) {
    return this.is(node, "Identifier") ? node?.text : undefined;
  }

  /** @param {Node | undefined} node */
  string(node) {
    const isString =
      this.is(node, "StringLiteral") || this.is(node, "NoSubstitutionTemplateLiteral");
    return isString ? node?.text : undefined;
  }

  /**
   * @param {Node} node
   * @param {string} keyword
   */
  hasModifier(node, keyword) {
    return node.modifiers?.some((modifier) => this.is(modifier, keyword)) ?? false;
  }

  /** @param {Node} node */
  source(node) {
    return this.file.text.slice(node.getStart(this.file), node.end);
  }

  /** @param {Node} node */
  line(node) {
    return this.lineAt(node.getStart(this.file));
  }

  /** @param {number} position */
  lineAt(position) {
    return this.file.getLineAndCharacterOfPosition(position).line + 1;
  }

  /**
   * @param {string} kind
   * @param {Node} node
   */
  escape(kind, node) {
    this.escapes.push({ kind, line: this.line(node), reason: null });
  }

  /**
   * @param {Node | undefined} specifier
   * @param {Node} node
   */
  imported(specifier, node) {
    const path = this.string(specifier);
    if (path !== undefined) this.imports.push({ to_path: path, line: this.line(node) });
  }

  /**
   * @param {Node} statement
   * @param {(Node | undefined)[]} locals
   */
  exported(statement, locals) {
    const names = locals.flatMap((local) => this.identifier(local) ?? []);
    this.exportLists.set(statement.getStart(this.file), names);
  }

  /**
   * @param {string} kind
   * @param {Node} statement
   * @param {Node | undefined} name Absent from an anonymous default export.
   * @param {Node} documented The node whose JSDoc speaks for this name.
   */
  declare(kind, statement, name, documented = statement) {
    const start = documented.getStart(this.file);
    if (name === undefined) this.exportLists.set(start, ["default"]);
    this.declared.push({
      kind,
      symbol: name?.text ?? "default",
      start,
      statement: statement.getStart(this.file),
      isExported: this.hasModifier(statement, "ExportKeyword"),
      isTopLevel: this.topLevel.has(statement),
    });
  }
}

/** @param {Shape} node */
export function childrenOf(node) {
  /** @type {Node[]} */
  const children = [];
  node.forEachChild((child) => void children.push(child));
  return children;
}
