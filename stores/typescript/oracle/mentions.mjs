/**
 * Every mention of a name in one program.
 *
 * The language service finds them, but what it finds depends on where it is asked: from an import,
 * the other importers of an unnamed export; from inside a CommonJS module, nothing outside it. So
 * it is asked at each place that can show more, unless an earlier search has been there.
 */
import { boundByLoading, exportedKey, isModuleExports, isWholeExport } from "./commonjs.mjs";
import { mentionsOfFile } from "./importers.mjs";
import { namesIn } from "./names.mjs";
import { staticFamily } from "./overrides.mjs";
import { JAVASCRIPT } from "./paths.mjs";
import { nameAt, startOfName } from "./places.mjs";
import { declarationsAt, meaningOf } from "./symbols.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Mention, Program, Span, Syntax } from "./adapter.js"
 */

/**
 * @param {Program} program
 * @param {Span[]} starts the place that was asked about, and the names of its declarations
 * @returns {Mention[]}
 */
export function mentionsFrom(program, starts) {
  const { syntax } = program;
  /** @type {Map<string, Mention>} */
  const found = new Map();
  /** @type {Set<ts.Node>} */
  const searched = new Set();
  /** @type {Set<ts.Node>} */
  const reached = new Set();
  /** @type {Set<ts.Node>} under which it leaves a CommonJS module */
  const keys = new Set();

  /** @param {Mention} mention */
  const keep = (mention) => found.set(`${mention.offset} ${mention.tree.fileName}`, mention);

  /** @param {ts.Node} name */
  const search = (name) => {
    if (searched.has(name)) return;
    searched.add(name);
    const mentions = program.references(name);
    for (const mention of mentions) {
      keep(mention);
      reached.add(mention.node);
    }
    for (const { node } of mentions) {
      const bound = boundByLoading(syntax, node);
      if (bound) search(bound);
      const key = exportedKey(syntax, node);
      if (key && !keys.has(key)) {
        keys.add(key);
        search(key);
        searchImporters(key.getSourceFile(), key.getText(), declarationsAt(program, key));
      }
    }
  };

  /** @type {(module: ts.SourceFile, key: string, declarations: readonly ts.Node[]) => void} */
  const searchImporters = (module, key, declarations) => {
    for (const specifier of mentionsOfFile(program, module)) {
      if (key === "default" && isLoadedLazily(syntax, specifier.node)) keep(specifier);
      searchThoseMeaning(namesFor(syntax, specifier, key), declarations);
    }
  };

  /** @type {(candidates: ts.Node[], declarations: readonly ts.Node[]) => void} */
  const searchThoseMeaning = (candidates, declarations) => {
    for (const node of candidates) {
      if (reached.has(node)) continue;
      if (!declarationsAt(program, node).some((it) => declarations.includes(it))) continue;
      keep({ ...startOfName(syntax, node), node });
      search(node);
    }
  };

  const names = starts.map((start) => nameAt(syntax, start));
  for (const name of names) if (!reached.has(name)) search(name);
  for (const name of names.filter(syntax.isIdentifier))
    searchThoseMeaning(speltInRequirers(program, name.text), declarationsAt(program, name));
  for (const name of staticFamily(program, [...reached])) if (!reached.has(name)) search(name);
  // A native service passes over the `module` and `exports` of CommonJS.
  for (const node of names.filter((name) => syntax.isIdentifier(name) && !reached.has(name))) {
    keep({ ...startOfName(syntax, node), node });
    if (isModuleExports(syntax, node.parent)) search(node.parent.name);
  }
  const wrappers = [...reached].flatMap((name) => exportAround(syntax, name) ?? []);
  const exports = [...names, ...wrappers].flatMap((name) => wholeExport(program, name) ?? []);
  for (const declaration of new Set(exports))
    searchImporters(declaration.getSourceFile(), "default", [declaration]);
  return [...found.values()];
}

/**
 * Where a word stands in the scripts that call `require`, through which the service does not follow
 * an ES module's exports.
 * @param {Program} program
 * @param {string} word
 */
function speltInRequirers(program, word) {
  return program
    .files()
    .filter((path) => JAVASCRIPT.test(path) && !path.includes("/node_modules/"))
    .flatMap((path) => program.tree(path) ?? [])
    .filter(({ text }) => text.includes(word) && text.includes("require("))
    .flatMap((tree) => namesIn(program.syntax, tree).filter((name) => name.getText() === word));
}

/**
 * The mentions that declare a member. One that implements or fits an interface's member is searched
 * together with it, so another project may use that one without knowing the first. The same holds
 * for a global or an export that is destructured, as in `const { window } = globalThis`.
 * @param {Syntax} syntax
 * @param {Mention[]} mentions
 */
export function memberDeclarations(syntax, mentions) {
  return mentions.filter(({ node }) => {
    const { name, parent } = /** @type {ts.NamedDeclaration} */ (node.parent ?? {});
    if (name !== node) return false;
    const holder = syntax.isVariableDeclaration(node.parent) ? parent.parent?.parent : parent;
    const isDeclared =
      syntax.isVariableDeclaration(node.parent) || syntax.isFunctionDeclaration(node.parent);
    return (
      (isDeclared && syntax.isSourceFile(holder)) ||
      syntax.isInterfaceDeclaration(parent) ||
      syntax.isTypeLiteralNode(parent) ||
      syntax.isClassDeclaration(parent) ||
      syntax.isClassExpression(parent)
    );
  });
}

/**
 * The `export default memo(Button)` that wraps a name, and so gives it to other modules.
 * @param {Syntax} syntax
 * @param {ts.Node} name
 * @returns {ts.Node | undefined}
 */
function exportAround(syntax, name) {
  const { parent } = name;
  if (!parent) return undefined;
  if (syntax.isExportAssignment(parent)) return syntax.isIdentifier(name) ? undefined : parent;
  const isWrapped = syntax.isCallExpression(parent)
    ? parent.arguments[0] === name
    : syntax.isAsExpression(parent) || syntax.isParenthesizedExpression(parent);
  return isWrapped ? exportAround(syntax, parent) : undefined;
}

/**
 * The declaration behind a name, if it is a module's default export or its `export =`.
 * @param {Program} program
 * @param {ts.Node} name
 */
function wholeExport(program, name) {
  const { syntax } = program;
  const symbol = meaningOf(program, name);
  const [declaration] = symbol ? program.declarations(symbol) : [];
  if (!symbol || !declaration || syntax.isSourceFile(declaration)) return undefined;
  if (symbol.name === "default" || symbol.name === "export=") return declaration;
  if (isWholeExport(syntax, declaration)) return declaration;
  // Only what is declared at the top of a file can be exported by name.
  const tree = declaration.getSourceFile();
  const statement = syntax.isVariableDeclaration(declaration)
    ? declaration.parent.parent
    : declaration;
  if (statement.parent !== tree && !syntax.isExportAssignment(statement.parent)) return undefined;
  const isExported = tree.statements.some((each) => {
    const value = wholeValue(syntax, each);
    return (
      value === statement ||
      (value && syntax.isIdentifier(value) && meaningOf(program, value) === symbol)
    );
  });
  return isExported ? declaration : undefined;
}

/**
 * What a statement makes its module's default export, or the module itself.
 * @param {Syntax} syntax
 * @param {ts.Statement} statement
 * @returns {ts.Node | undefined}
 */
function wholeValue(syntax, statement) {
  if (syntax.isExportAssignment(statement)) return statement.expression;
  if (!syntax.isExpressionStatement(statement)) return undefined;
  const { right } = /** @type {ts.BinaryExpression} */ (statement.expression);
  return right && isWholeExport(syntax, right) ? right : undefined;
}

/**
 * The names by which an importer may know an export: those spelled as its key, and for a default
 * export the one that the import binds.
 * @param {Syntax} syntax
 * @param {Mention} specifier
 * @param {string} key
 */
function namesFor(syntax, { tree, node }, key) {
  if (node === tree) return [];
  const holder = syntax.isImportDeclaration(node.parent)
    ? node.parent.importClause
    : node.parent.parent;
  const { name: bound } = /** @type {ts.NamedDeclaration} */ (holder ?? {});
  // Nearly every file has the keyword, and walking a native tree is slow.
  const isSpelled =
    key === "default" ? /[.{,]\s*default\b/.test(tree.text) : tree.text.includes(key);
  const spelled = isSpelled ? namesIn(syntax, tree).filter((name) => name.getText() === key) : [];
  return key === "default" && bound && syntax.isIdentifier(bound) ? [bound, ...spelled] : spelled;
}

/**
 * Whether a specifier is that of `() => import("./Page")`. React, Next and Vue take the default
 * export from such a function, though no name says so.
 * @param {Syntax} syntax
 * @param {ts.Node} specifier
 */
function isLoadedLazily(syntax, { parent: call }) {
  return (
    call !== undefined &&
    syntax.isCallExpression(call) &&
    call.expression.kind === syntax.SyntaxKind.ImportKeyword &&
    (syntax.isArrowFunction(call.parent) || syntax.isReturnStatement(call.parent))
  );
}
