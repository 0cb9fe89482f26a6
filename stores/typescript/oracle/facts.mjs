// The facts of one file, in the shape of `FileFacts` in ../facts.py.
//
// One extractor serves every compiler, so it uses only what their trees share: node kinds by
// name, child fields, positions and `forEachChild`.

import { citationsIn, commentsIn, directiveIn, leadOf, scopeIn } from "./facts-comments.mjs";
import { envAccess, envBinding, envImport } from "./facts-environment.mjs";
import { childrenOf, Walk } from "./facts-walk.mjs";

/** @import { Comment } from "./facts-comments.mjs" */
/** @import { Node, Tree, Visitor } from "./facts-walk.mjs" */

const DISCRIMINANTS = new Set(["kind", "tag", "_tag"]);
const POWER_OF_TWO = /(?<![\w.])(?:1\s*<<|2\s*\*\*)|Math\.pow\s*\(\s*2\b/;

/**
 * What each kind of node contributes.
 *
 * @type {Record<string, Visitor>}
 */
const VISITORS = {
  AnyKeyword: (walk, node) => walk.escape("any_type", node),
  NonNullExpression: (walk, node) => walk.escape("non_null", node),
  AsExpression: assertion,
  TypeAssertionExpression: assertion,
  PropertyDeclaration: definiteAssignment,
  VariableDeclaration: (walk, node) => {
    definiteAssignment(walk, node);
    envBinding(walk, node.name, node.initializer);
  },
  Parameter: (walk, node) => envBinding(walk, node.name, node.initializer),
  BinaryExpression: (walk, node) => envBinding(walk, node.left, node.right),

  ImportDeclaration: (walk, node) => {
    walk.imported(node.moduleSpecifier, node);
    envImport(walk, node);
  },
  ImportType: (walk, node) => walk.imported(node.argument?.literal, node),
  ExternalModuleReference: (walk, node) => walk.imported(node.expression, node),
  CallExpression: (walk, node) => {
    const callee = node.expression;
    if (walk.is(callee, "ImportKeyword") || walk.identifier(callee) === "require") {
      walk.imported(node.arguments?.[0], node);
    }
  },
  ExportDeclaration: (walk, node) => {
    if (node.moduleSpecifier) return walk.imported(node.moduleSpecifier, node);
    const locals = node.exportClause?.elements?.map((each) => each.propertyName ?? each.name);
    walk.exported(node, locals ?? []);
  },
  ExportAssignment: (walk, node) => {
    if (walk.identifier(node.expression)) walk.exported(node, [node.expression]);
    else walk.declare("const", node, undefined);
  },

  PropertyAccessExpression: envAccess,
  ElementAccessExpression: envAccess,
  ForStatement: sweep,

  FunctionDeclaration: (walk, node) => walk.declare("function", node, node.name),
  ClassDeclaration: (walk, node) => walk.declare("class", node, node.name),
  InterfaceDeclaration: (walk, node) => walk.declare("interface", node, node.name),
  EnumDeclaration: (walk, node) => walk.declare("enum", node, node.name),
  ModuleDeclaration: (walk, node) => walk.declare("module", node, node.name),
  TypeAliasDeclaration: (walk, node) => {
    walk.declare("type", node, node.name);
    errorUnion(walk, node);
    brand(walk, node);
  },
  VariableStatement: (walk, node) => {
    const names = node.declarationList?.declarations?.flatMap(boundNames) ?? [];
    names.forEach((name, index) => walk.declare("const", node, name, index ? name : node));
  },

  StringLiteral: literal,
  RegularExpressionLiteral: literal,
  NoSubstitutionTemplateLiteral: literal,
  TemplateHead: literal,
  TemplateMiddle: literal,
  TemplateTail: literal,
  JsxText: (walk, node) => void walk.literals.push([node.pos, node.end]),
};

/**
 * @param {{SyntaxKind: Record<string, string | number>}} syntax
 * @param {{tree: Tree, errors: readonly {line: number, message: string}[]}} parsed
 */
export function extractFacts({ SyntaxKind }, { tree: file, errors: [fault] }) {
  const walk = new Walk(SyntaxKind, file);
  walk.run(VISITORS);
  const comments = commentsIn(
    file.text,
    walk.literals.sort(([a], [b]) => a - b),
  );
  const firstToken = walk.firstToken ?? Infinity;
  for (const comment of comments) {
    const directive = directiveIn(comment, comment.start < firstToken);
    if (directive) walk.escapes.push({ ...directive, line: walk.lineAt(comment.start) });
  }
  const docs = new Map(comments.filter((each) => each.documents).map((doc) => [doc.next, doc]));
  const listed = new Set([...walk.exportLists.values()].flat());
  return {
    lines: file.text === "" ? 0 : file.text.split("\n").length,
    syntax_fault: fault ? { line: fault.line, message: fault.message } : null,
    escapes: walk.escapes,
    imports: walk.imports,
    items: walk.declared.map(({ kind, symbol, start, statement, isExported, isTopLevel }) => ({
      kind,
      symbol,
      line: walk.lineAt(start),
      is_exported: isExported || (isTopLevel && listed.has(symbol)),
      has_doc_example: /```|@example/.test((docs.get(start) ?? docs.get(statement))?.text ?? ""),
    })),
    markers: markersOf(walk, comments),
    env_reads: walk.envReads,
    error_unions: walk.errorUnions.map(({ symbol, start, quotesSpec }) => ({
      symbol,
      line: walk.lineAt(start),
      cites_spec: quotesSpec || citesRequirement(docs.get(start)),
    })),
    sweeps: walk.sweeps,
    comments: comments.map((comment) => [walk.lineAt(comment.start), leadOf(comment)]),
    brands: walk.brands.flatMap(({ symbol, isExported }) =>
      isExported || listed.has(symbol) ? [symbol] : [],
    ),
  };
}

/**
 * @param {Walk} walk
 * @param {Comment[]} comments
 */
function markersOf(walk, comments) {
  const owners = new Map(walk.declared.map(({ start, symbol }) => [start, symbol]));
  const attached = comments
    .filter((comment) => comment.documents)
    .flatMap((comment) => {
      const covers = walk.exportLists.get(comment.next) ?? [];
      const symbol = covers.length > 0 ? null : (owners.get(comment.next) ?? null);
      return citationsIn(comment).map(({ start, ...citation }) => {
        return { ...citation, symbol, line: walk.lineAt(start), covers };
      });
    });
  // Committed indexes record a scope at its comment's first line as well as at its tag's.
  const scopes = comments.flatMap((comment) => {
    const uri = scopeIn(comment);
    const line = walk.lineAt(comment.start);
    return uri ? [{ tag: "scope", uri, reason: null, symbol: null, line, covers: [] }] : [];
  });
  const seen = new Set();
  return [...attached, ...scopes].filter(({ tag, uri, line, symbol }) => {
    const key = `${tag} ${uri} ${line} ${tag === "scope" ? "" : symbol}`;
    return !seen.has(key) && seen.add(key);
  });
}

/** @param {Comment | undefined} doc */
function citesRequirement(doc) {
  return (doc ? citationsIn(doc) : []).some(
    ({ tag, uri }) => (tag === "implements" || tag === "documents") && uri.includes("spec://"),
  );
}

/**
 * @param {Node} binding
 * @returns {Node[]}
 */
function boundNames({ name }) {
  return name?.elements?.flatMap(boundNames) ?? (name ? [name] : []);
}

/** @type {Visitor} */
function literal(walk, node) {
  walk.literals.push([node.getStart(walk.file), node.end]);
}

/** @type {Visitor} */
function assertion(walk, node) {
  if (node.type && walk.source(node.type) !== "const") walk.escape("as_cross", node);
}

/** @type {Visitor} */
function definiteAssignment(walk, node) {
  if (walk.is(node.exclamationToken ?? node.postfixToken, "ExclamationToken")) {
    walk.escape("non_null", node.name ?? node);
  }
}

/** @type {Visitor} */
function sweep(walk, node) {
  while ((walk.loops.at(-1) ?? Infinity) <= node.pos) walk.loops.pop();
  const [line, depth] = [walk.line(node), walk.loops.push(node.end)];
  const header = [node.initializer, node.condition, node.incrementor];
  const mask = header
    .flatMap((part) => (part ? [walk.source(part)] : []))
    .find((part) => POWER_OF_TWO.test(part));
  if (mask) walk.sweeps.push({ kind: "bitmask", line, detail: mask });
  if (depth >= 3) walk.sweeps.push({ kind: "nested-loops", line, detail: String(depth) });
}

/** @type {(walk: Walk, type: Node, test: (name: string) => boolean) => boolean} */
function isObjectWith(walk, type, test) {
  const members = walk.is(type, "TypeLiteral") ? type.members : undefined;
  return members?.some((member) => test(member.name?.text ?? "")) ?? false;
}

/** @type {(walk: Walk, node: Node) => boolean} */
function quotesSpec(walk, node) {
  const isCitation = walk.string(node)?.includes("spec://");
  return isCitation ?? childrenOf(node).some((child) => quotesSpec(walk, child));
}

/** @type {Visitor} */
function errorUnion(walk, alias) {
  const [symbol, union] = [alias.name?.text ?? "", alias.type];
  if (!union || !walk.is(union, "UnionType") || !/^E$|Error$/.test(symbol)) return;
  if (union.types?.every((type) => isObjectWith(walk, type, (name) => DISCRIMINANTS.has(name)))) {
    const start = alias.getStart(walk.file);
    walk.errorUnions.push({ symbol, start, quotesSpec: quotesSpec(walk, union) });
  }
}

/** @type {Visitor} */
function brand(walk, alias) {
  if (!alias.type || !walk.is(alias.type, "IntersectionType")) return;
  const isBrand = (/** @type {Node} */ member) =>
    member.name !== undefined && walk.source(member.name).includes("__brand");
  if (
    alias.type.types?.some((type) => walk.is(type, "TypeLiteral") && type.members?.some(isBrand))
  ) {
    const isExported = walk.hasModifier(alias, "ExportKeyword");
    walk.brands.push({ symbol: alias.name?.text ?? "", isExported });
  }
}
