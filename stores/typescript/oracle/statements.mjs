/** A module's top-level statements: what each declares and exports, and the names that it rests on. */
import { outerFunctions, piecesAround } from "./bodies.mjs";
import { assignmentsTo, bearsOnFlow, hidesBody, variablesOf } from "./flow.mjs";
import { DECLARATIONS, TYPESCRIPT } from "./paths.mjs";
import { WORD } from "./words.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Syntax } from "./adapter.js"
 *
 * @typedef {object} Statement Each name in the list of an import or an export counts as one.
 * @property {ts.Node} node
 * @property {"declaration" | "import" | "export" | "star" | "augmentation" | "imperative"} kind
 *   An imperative one can narrow, or add members to, anything in its file.
 * @property {string} text without the bodies of which no caller sees anything
 * @property {string[]} declares
 * @property {string[]} exports
 * @property {string} [takes] the one export that it names of another module
 * @property {string} [from] that module, as it is written
 * @property {Set<string> | "any"} mentions
 */

/** JSX names its factory without spelling it, and an escape can spell any name. */
const UNSPELT = /\/>|<\/|\\u/;
const PRAGMA = /@jsx\w*\s+\S+|\/\/\/\s*<.*/gi;

/**
 * Undefined for a file in which names do not tell what rests on what: a script, JavaScript, or a
 * module that is also a global or that has `export =`.
 * @param {Syntax} syntax
 * @param {ts.SourceFile} tree
 * @returns {Statement[] | undefined}
 */
export function statementsOf(syntax, tree) {
  const isModule = TYPESCRIPT.test(tree.fileName) && Reflect.get(tree, "externalModuleIndicator");
  const isWhole = (/** @type {ts.Node} */ it) =>
    syntax.isNamespaceExportDeclaration(it) || (syntax.isExportAssignment(it) && it.isExportEquals);
  if (!isModule || tree.statements.some(isWhole)) return undefined;
  // Without a list or a default, a declaration file exports all that it declares.
  const isListed = (/** @type {ts.Node} */ it) =>
    syntax.isExportDeclaration(it) || syntax.isExportAssignment(it);
  const exportsAll = DECLARATIONS.test(tree.fileName) && !tree.statements.some(isListed);
  const text = String([exportsAll, tree.text.match(PRAGMA)]);
  return [
    { node: tree, kind: "imperative", text, declares: [], exports: [], mentions: new Set() },
    ...[...tree.statements].flatMap((node) => {
      if (syntax.isImportDeclaration(node)) return importsIn(syntax, tree, node);
      if (syntax.isExportDeclaration(node)) return exportsIn(syntax, tree, node);
      return declarationOf(syntax, tree, node);
    }),
  ];
}

/**
 * @param {Syntax} syntax
 * @param {ts.SourceFile} tree
 * @param {ts.ImportDeclaration} node
 * @returns {Statement[]}
 */
function importsIn(syntax, tree, node) {
  const { name, namedBindings: list } = node.importClause ?? {};
  const named = list && syntax.isNamedImports(list) ? [...list.elements] : [];
  const whole = [name, list && !syntax.isNamedImports(list) ? list.name : undefined];
  /** @type {Statement} */
  const base = {
    ...listed(tree, node, named.length > 0 ? list : undefined),
    kind: "import",
    declares: whole.flatMap((it) => it?.text ?? []),
    exports: [],
  };
  const each = named.map((it) => ({
    ...base,
    text: base.text + it.getText(),
    declares: [it.name.text],
    takes: (it.propertyName ?? it.name).text,
  }));
  return each.length > 0 && !name ? each : [base, ...each];
}

/**
 * @param {Syntax} syntax
 * @param {ts.SourceFile} tree
 * @param {ts.ExportDeclaration} node
 * @returns {Statement[]}
 */
function exportsIn(syntax, tree, node) {
  const list = node.exportClause;
  if (!list) return [{ ...listed(tree, node), kind: "star", declares: [], exports: [] }];
  if (!syntax.isNamedExports(list))
    return [{ ...listed(tree, node), kind: "export", declares: [], exports: [list.name.text] }];
  const base = listed(tree, node, list);
  return [...list.elements].map((it) => {
    const { text: name } = it.propertyName ?? it.name;
    return {
      ...base,
      kind: "export",
      text: base.text + it.getText(),
      declares: [],
      exports: [it.name.text],
      ...(base.from === undefined ? { mentions: new Set([name]) } : { takes: name }),
    };
  });
}

/**
 * What the names in one import or export have in common.
 * @param {ts.SourceFile} tree
 * @param {ts.ImportDeclaration | ts.ExportDeclaration} node
 * @param {ts.Node} [list]
 */
function listed(tree, node, list) {
  const [start, end] = list ? [list.pos, list.end] : [node.end, node.end];
  return {
    node,
    text: tree.text.slice(node.getStart(tree), start) + tree.text.slice(end, node.end),
    from: /** @type {ts.StringLiteral | undefined} */ (node.moduleSpecifier)?.text,
    mentions: /** @type {Set<string>} */ (new Set()),
  };
}

/**
 * @param {Syntax} syntax
 * @param {ts.SourceFile} tree
 * @param {ts.Statement} node
 * @returns {Statement}
 */
function declarationOf(syntax, tree, node) {
  const { SyntaxKind } = syntax;
  const { name, modifiers } = /** @type {ts.ModuleDeclaration} */ (node);
  const has = (/** @type {ts.SyntaxKind} */ kind) => modifiers?.some((it) => it.kind === kind);
  const declares = syntax.isVariableStatement(node)
    ? variablesOf(syntax, node)
    : [name?.text ?? []].flat();
  const isDefault = has(SyntaxKind.DefaultKeyword) || syntax.isExportAssignment(node);
  const isExported = has(SyntaxKind.ExportKeyword) || DECLARATIONS.test(tree.fileName);
  const { text, hasEffects } = outsideOf(syntax, tree, node);
  /** @type {Statement["kind"]} */
  let kind = hasEffects || (declares.length === 0 && !isDefault) ? "imperative" : "declaration";
  const isAlias = syntax.isExportAssignment(node)
    ? /^[\w$.]+$/.test(node.expression.getText())
    : syntax.isImportEqualsDeclaration(node) && isExported;
  if (isAlias) kind = "export";
  if (syntax.isModuleDeclaration(node) && (!syntax.isIdentifier(name) || name.text === "global"))
    kind = "augmentation";
  return {
    node,
    kind,
    // Its comments count too: `@internal` keeps it out of a declaration file.
    text:
      tree.text.slice(node.pos, node.getStart(tree)).trim() +
      text +
      assignmentsTo(syntax, tree, node),
    declares: kind === "augmentation" ? [] : declares,
    exports: isDefault ? ["default"] : isExported && kind !== "augmentation" ? declares : [],
    mentions: UNSPELT.test(text) ? "any" : new Set(text.match(WORD)),
  };
}

/**
 * A statement's text less its hidden bodies, and whether running it bears on the flow of types.
 * @param {Syntax} syntax
 * @param {ts.SourceFile} tree
 * @param {ts.Statement} statement
 */
function outsideOf(syntax, tree, statement) {
  let hasEffects = false;
  const hidden = outerFunctions(syntax, statement, (node) => {
    hasEffects ||= bearsOnFlow(syntax, tree, node);
  }).flatMap((node) => (hidesBody(syntax, node) ? node.body : []));
  const within = { pos: statement.getStart(tree), end: statement.end };
  return { text: piecesAround(tree.text, hidden, within).join(""), hasEffects };
}
