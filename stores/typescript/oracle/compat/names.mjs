/**
 * Which built-in a name in the code is, by the compiler's symbols and types.
 *
 * A built-in is spelt as in stores/compat/spellings.py, and only the wanted ones are ever given.
 */
import { DECLARATIONS } from "../paths.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program, Syntax } from "../adapter.js"
 */

const GLOBAL_OBJECT = new Set(["globalThis", "window", "self", "global"]);
/** The types of a runtime, whose modules declare the classes that it also has as globals. */
const RUNTIME_TYPES = /\/node_modules\/(@types\/node|undici-types|bun-types)\//;
const ECMASCRIPT_LIBRARY = /\/lib\.es[^/]*$/;
const MOST_STEPS = 6;

/** The spellings that a request asks about. */
export class Wanted {
  /** @param {string[]} spellings */
  constructor(spellings) {
    this.spellings = new Set(spellings);
    const words = (/** @type {RegExp} */ pattern) =>
      new Set(spellings.flatMap((it) => pattern.exec(it)?.[1] ?? []));
    this.globals = words(/^(?:new )?([\w$]+)$/);
    /** Any global can be a member of the global object. */
    this.members = words(/([\w$]+)$/);
    this.options = words(/\(([\w$]+)\)$/);
  }

  /** @param {string} text */
  mayBeIn(text) {
    for (const [word] of text.matchAll(/[\w$]+/g))
      if (this.members.has(word) || this.options.has(word)) return true;
    return false;
  }
}

export class Names {
  /** @type {Map<ts.Node, ts.Symbol | undefined>} */
  #symbols = new Map();
  /** @type {Map<ts.Symbol, readonly ts.Declaration[]>} */
  #declarations = new Map();

  /**
   * @param {Program} program
   * @param {Wanted} wanted
   */
  constructor(program, wanted) {
    this.program = program;
    this.syntax = program.syntax;
    this.wanted = wanted;
  }

  /**
   * Look many names up at once, since each question to a native compiler is a round trip.
   * @param {ts.Node[]} nodes
   */
  prepare(nodes) {
    this.program.symbolsAt(nodes).forEach((symbol, at) => this.#symbols.set(nodes[at], symbol));
  }

  /**
   * The wanted built-in that an identifier or a member access is, if it is one.
   * @param {ts.Node} node
   */
  of(node) {
    return this.#first(this.#spell(node));
  }

  /**
   * As `of`, for a member that no access spells: `"at" in list`, or `const { at } = list`.
   * @param {ts.Node} receiver an expression, or a pattern
   * @param {string} name
   */
  member(receiver, name) {
    if (!this.wanted.members.has(name)) return undefined;
    const { checker } = this.program;
    const type = this.#typeOf(receiver);
    const symbol = type && checker.getPropertyOfType(type, name);
    return this.#first(this.#spellMember(receiver, name, symbol));
  }

  /**
   * The wanted use of a callee: as a constructor, or with an option.
   * @param {ts.Node} callee
   * @param {boolean} isNew
   * @param {string} [option]
   */
  call(callee, isNew, option) {
    const suffix = option ? `(${option})` : "";
    const forms = isNew ? ["new "] : ["", "new "];
    const spelt = [...this.#spell(bare(this.syntax, callee))];
    return this.#first(spelt.flatMap((it) => forms.map((form) => `${form}${it}${suffix}`)));
  }

  /**
   * The declarations of what a name means, through any import.
   * @param {ts.Node} name
   */
  declarationsOf(name) {
    const { program, syntax } = this;
    const symbol = this.#symbolAt(name);
    const isAlias = symbol && symbol.flags & syntax.SymbolFlags.Alias;
    return this.#declared(isAlias ? program.checker.getAliasedSymbol(symbol) : symbol);
  }

  /** @param {Iterable<string>} spellings */
  #first(spellings) {
    for (const spelling of spellings) if (this.wanted.spellings.has(spelling)) return spelling;
    return undefined;
  }

  /**
   * Likeliest and cheapest first.
   * @param {ts.Node} node
   * @returns {Generator<string>}
   */
  *#spell(node) {
    const access = accessOf(this.syntax, node);
    if (access) {
      yield* this.#spellMember(access.receiver, access.name.text, this.#symbolAt(access.name));
    } else if (this.syntax.isIdentifier(node) && this.#isGlobal(node)) {
      yield node.text;
    }
  }

  /**
   * @param {ts.Node} receiver
   * @param {string} name
   * @param {ts.Symbol | undefined} symbol
   * @returns {Generator<string>}
   */
  *#spellMember(receiver, name, symbol) {
    const { syntax } = this;
    const declarations = this.#declared(symbol);
    const homes = declarations.flatMap((it) => holderOf(syntax, it) ?? []);
    const isDeclaredByCode = declarations.length > 0 && homes.length === 0;
    const isOfLibrary = declarations.some((it) =>
      ECMASCRIPT_LIBRARY.test(it.getSourceFile().fileName),
    );
    // A path comes first, since assigning to one installs a polyfill.
    if (!isOfLibrary || /\bprototype\b/.test(accessOf(syntax, receiver)?.name.text ?? "")) {
      const path = this.#pathOf(receiver, 0);
      if (path !== undefined) yield path ? `${path}.${name}` : name;
    } else if (this.wanted.spellings.has(`${writtenPath(syntax, receiver)}.${name}`)) {
      if (this.#pathOf(receiver, 0)) yield `${writtenPath(syntax, receiver)}.${name}`;
    }
    yield* homes.map((home) => home + name);
    if (isOfLibrary || (isDeclaredByCode && bare(syntax, receiver) === receiver)) return;
    // A mixin's member, one that the project's `lib` lacks, or one that a cast has made up.
    const type = this.#typeOf(receiver);
    if (!type || type.flags & syntax.TypeFlags.Any) yield `?#${name}`;
    else for (const owner of this.#lineage(type)) yield owner + name;
  }

  /**
   * Where an expression lies below the global object, which is itself "".
   * @param {ts.Node} expression
   * @param {number} steps
   * @returns {string | undefined}
   */
  #pathOf(expression, steps) {
    const { syntax } = this;
    const node = bare(syntax, expression);
    if (steps > MOST_STEPS) return undefined;
    if (syntax.isObjectBindingPattern(node)) {
      const source = syntax.isVariableDeclaration(node.parent) && node.parent.initializer;
      return source ? this.#pathOf(source, steps + 1) : undefined;
    }
    const access = accessOf(syntax, node);
    if (access) {
      const outer = this.#pathOf(access.receiver, steps + 1);
      return outer === undefined ? undefined : `${outer}${outer && "."}${access.name.text}`;
    }
    if (!syntax.isIdentifier(node)) return undefined;
    if (this.#isGlobal(node)) return GLOBAL_OBJECT.has(node.text) ? "" : node.text;
    const value = constantValue(syntax, this.#declared(this.#symbolAt(node))[0]);
    return value && this.#pathOf(value, steps + 1);
  }

  /**
   * Whether only the runtime can give a name its value: it is declared, if at all, but not defined.
   * @param {ts.Identifier} name
   */
  #isGlobal(name) {
    const { program, syntax } = this;
    const { Value, Alias } = syntax.SymbolFlags;
    const symbol = syntax.isShorthandPropertyAssignment(name.parent)
      ? program.resolveName(name.text, name, Value | Alias)
      : this.#symbolAt(name);
    if (symbol && symbol.flags & Alias) return false;
    const declarations = this.#declared(symbol);
    return declarations.length === 0 || declarations.some((it) => isAmbientValue(syntax, it));
  }

  /** @param {ts.Node} receiver */
  #typeOf(receiver) {
    const { checker } = this.program;
    const { syntax } = this;
    const source =
      syntax.isObjectBindingPattern(receiver) && syntax.isVariableDeclaration(receiver.parent)
        ? (receiver.parent.initializer ?? receiver)
        : receiver;
    for (const node of new Set([bare(syntax, source), source])) {
      const type = checker.getTypeAtLocation(node);
      if (type && !(type.flags & (syntax.TypeFlags.Any | syntax.TypeFlags.Unknown)))
        return checker.getApparentType(checker.getNonNullableType(type));
    }
    return undefined;
  }

  /**
   * The global interfaces that a type is or extends, nearest first, each as `Name#`.
   * @param {ts.Type} type
   */
  *#lineage(type) {
    const { program, syntax } = this;
    const isJoined = type.flags & (syntax.TypeFlags.Union | syntax.TypeFlags.Intersection);
    const parts = isJoined ? program.parts(type) : [type];
    if (parts.some((part) => program.checker.isTupleType(part))) yield "Array#";
    const queue = new Set(parts.flatMap((part) => this.#declared(part.getSymbol())));
    for (const declaration of queue) {
      if (!syntax.isInterfaceDeclaration(declaration) && !syntax.isClassDeclaration(declaration))
        continue;
      const scope = scopeOf(syntax, declaration, true);
      if (scope !== undefined && declaration.name) yield `${scope}${declaration.name.text}#`;
      const clauses = [...(declaration.heritageClauses ?? [])];
      for (const { token, types } of clauses) {
        if (token !== syntax.SyntaxKind.ExtendsKeyword) continue;
        for (const base of types) {
          const name = Reflect.get(base, "expression") ?? Reflect.get(base, "typeName");
          for (const each of this.declarationsOf(name)) queue.add(each);
        }
      }
    }
  }

  /** @param {ts.Node} node */
  #symbolAt(node) {
    if (!this.#symbols.has(node)) this.prepare([node]);
    return this.#symbols.get(node);
  }

  /** @param {ts.Symbol | undefined} symbol */
  #declared(symbol) {
    if (!symbol) return [];
    const found = this.#declarations.get(symbol) ?? this.program.declarations(symbol);
    this.#declarations.set(symbol, found);
    return found;
  }
}

/**
 * `a.b` and `a["b"]` in their parts.
 * @param {Syntax} syntax
 * @param {ts.Node} node
 * @returns {{receiver: ts.Expression, name: ts.Node & {text: string}} | undefined}
 */
export function accessOf(syntax, node) {
  if (syntax.isPropertyAccessExpression(node))
    return { receiver: node.expression, name: node.name };
  if (syntax.isElementAccessExpression(node) && syntax.isStringLiteral(node.argumentExpression))
    return { receiver: node.expression, name: node.argumentExpression };
  return undefined;
}

/**
 * Whether a node only wraps its `expression`, in parentheses or for the type checker.
 * @param {Syntax} syntax
 * @param {ts.Node} node
 */
export function isWrapping({ SyntaxKind }, { kind }) {
  return (
    kind === SyntaxKind.ParenthesizedExpression ||
    kind === SyntaxKind.AsExpression ||
    kind === SyntaxKind.NonNullExpression ||
    kind === SyntaxKind.SatisfiesExpression ||
    kind === SyntaxKind.TypeAssertionExpression
  );
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} node
 */
export function bare(syntax, node) {
  while (isWrapping(syntax, node)) node = /** @type {ts.AsExpression} */ (node).expression;
  return node;
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node | undefined} declaration
 */
export function constantValue(syntax, declaration) {
  const isConstant =
    declaration &&
    syntax.isVariableDeclaration(declaration) &&
    declaration.parent.flags & syntax.NodeFlags.Const;
  return isConstant ? declaration.initializer : undefined;
}

/**
 * Whether a node is a declaration file, or is marked `declare`.
 * @param {Syntax} syntax
 * @param {ts.Node} node
 */
export function declaresOnly(syntax, node) {
  if (syntax.isSourceFile(node)) return DECLARATIONS.test(node.fileName);
  const { modifiers } = /** @type {ts.FunctionDeclaration} */ (node);
  return Boolean(modifiers?.some(({ kind }) => kind === syntax.SyntaxKind.DeclareKeyword));
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} declaration
 */
function isAmbientValue(syntax, declaration) {
  if (syntax.isInterfaceDeclaration(declaration) || syntax.isTypeAliasDeclaration(declaration))
    return false;
  for (let node = declaration; node; node = node.parent)
    if (declaresOnly(syntax, node)) return true;
  return false;
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} expression
 * @returns {string}
 */
function writtenPath(syntax, expression) {
  const node = bare(syntax, expression);
  const access = accessOf(syntax, node);
  if (access) return `${writtenPath(syntax, access.receiver)}.${access.name.text}`;
  return syntax.isIdentifier(node) ? node.text : "?";
}

/**
 * What comes before a member's name in its spelling, if it belongs to the runtime.
 * @param {Syntax} syntax
 * @param {ts.Node} declaration
 */
function holderOf(syntax, declaration) {
  const holder = declaration.parent;
  if (!holder) return undefined;
  if (syntax.isInterfaceDeclaration(holder) || syntax.isClassDeclaration(holder)) {
    const { modifiers } = /** @type {ts.MethodDeclaration} */ (declaration);
    const isStatic = modifiers?.some(({ kind }) => kind === syntax.SyntaxKind.StaticKeyword);
    const scope = scopeOf(syntax, holder, true);
    return scope === undefined ? undefined : `${scope}${holder.name?.text}${isStatic ? "." : "#"}`;
  }
  if (syntax.isTypeLiteralNode(holder) && syntax.isVariableDeclaration(holder.parent)) {
    const { name } = holder.parent;
    const scope = scopeOf(syntax, holder.parent, false);
    return scope === undefined || !syntax.isIdentifier(name) ? undefined : `${scope}${name.text}.`;
  }
  const isTopmost =
    syntax.isVariableDeclaration(declaration) || syntax.isFunctionDeclaration(declaration);
  return isTopmost ? scopeOf(syntax, declaration, false) : undefined;
}

/**
 * The namespaces around a global declaration, each with a dot. Undefined for any other.
 * @param {Syntax} syntax
 * @param {ts.Node} declaration
 * @param {boolean} isType
 */
function scopeOf(syntax, declaration, isType) {
  const tree = declaration.getSourceFile();
  if (isType && RUNTIME_TYPES.test(tree.fileName)) return "";
  if (!syntax.isInterfaceDeclaration(declaration) && !isAmbientValue(syntax, declaration))
    return undefined;
  let scope = "";
  for (let node = declaration.parent; node; node = node.parent) {
    if (syntax.isBlock(node)) return undefined;
    if (!syntax.isModuleDeclaration(node)) continue;
    if (!syntax.isIdentifier(node.name)) return undefined;
    if (node.name.text === "global") return scope;
    scope = `${node.name.text}.${scope}`;
  }
  return Reflect.get(tree, "externalModuleIndicator") ? undefined : scope;
}
