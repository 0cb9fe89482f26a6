/** What one file loads, and what it may reach in ways that no import shows, from its tree alone. */
import { JAVASCRIPT } from "../paths.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Syntax } from "../adapter.js"
 *
 * @typedef {object} Loads
 * @property {string[]} specifiers
 * @property {{name: string, from: string, line: number, character: number}[]} names those imported
 * @property {{name: string, from: string, line: number}[]} reexports `*` stands for all
 * @property {string[]} patterns globs of `import.meta.glob`, and of paths that are partly computed
 * @property {boolean} isComputed whether it loads a module by a path of which nothing is known
 * @property {string[]} paths other strings that read as the path of a file
 * @property {boolean} hasJsx
 */

const LOADER =
  /^(import|require(\.resolve)?|import\.meta\.resolve|(vi|jest)\.(\w*[mM]ock\w*|\w+Actual))$/;
const GLOBBER = /^(import\.meta\.glob\w*|Astro\.glob|require\.context)$/;
const FILE_PATH = /^[^\s:*]*[\w\]]\.[a-z]\w{0,5}$/;
const JSDOC = /\/\*\*[^]*?(?:\*\/|$)/g;
const JSDOC_IMPORT = /(?:@import\b[^@"']*|import\()["']([^"'\n]+)/g;
const LONGEST_CALLEE = 40;
const LONGEST_PATH = 300;

/**
 * @param {Syntax} syntax
 * @param {ts.SourceFile} tree
 * @returns {Loads}
 */
export function loadsIn(syntax, tree) {
  const { SyntaxKind } = syntax;
  /** @type {Loads} */
  const loads = {
    ...{ names: [], reexports: [], patterns: [], paths: [], isComputed: false, hasJsx: false },
    specifiers: [...tree.referencedFiles].map(({ fileName }) => `./${fileName}`),
  };
  const literal = (/** @type {ts.Node | undefined} */ node) =>
    node && (syntax.isStringLiteral(node) || syntax.isNoSubstitutionTemplateLiteral(node))
      ? node.text
      : undefined;
  const placeOf = (/** @type {ts.Node} */ node) => {
    const { line, character } = tree.getLineAndCharacterOfPosition(node.getStart(tree));
    return { line: line + 1, character };
  };

  /** @type {(node: ts.Node) => string} a computed path as a glob */
  const globOf = (node) => {
    if (syntax.isTemplateExpression(node))
      return [node.head, ...node.templateSpans.map((it) => it.literal)]
        .map((it) => it.text)
        .join("**");
    const isSum =
      syntax.isBinaryExpression(node) && node.operatorToken.kind === SyntaxKind.PlusToken;
    return isSum ? globOf(node.left) + globOf(node.right) : (literal(node) ?? "**");
  };

  /** @param {ts.CallExpression} call */
  const visitCall = ({ expression, arguments: [first] }) => {
    const start = expression.getStart(tree);
    if (!first || expression.end - start > LONGEST_CALLEE) return;
    const callee = tree.text.slice(start, expression.end);
    if (GLOBBER.test(callee)) {
      const globs = syntax.isArrayLiteralExpression(first) ? [...first.elements] : [first];
      loads.patterns.push(...globs.map((it) => globOf(it) + (/context/.test(callee) ? "/**" : "")));
    } else if (LOADER.test(callee) && !syntax.isCallExpression(first)) {
      const path = globOf(first);
      if (literal(first) !== undefined) loads.specifiers.push(path);
      else if (path.startsWith("**")) loads.isComputed = true;
      else loads.patterns.push(`${path}**`);
    } else if (callee === "import" || callee === "require") loads.isComputed = true;
  };

  /** @param {ts.Node} node */
  const visit = (node) => {
    if (syntax.isImportDeclaration(node) || syntax.isExportDeclaration(node)) {
      const from = literal(node.moduleSpecifier);
      if (from !== undefined) visitStatement(node, from);
      return;
    }
    const text = literal(node);
    if (text !== undefined) {
      const { parent } = node;
      const isSpecifier =
        syntax.isExternalModuleReference(parent) || syntax.isImportTypeNode(parent.parent);
      if (isSpecifier) loads.specifiers.push(text);
      else if (text.length < LONGEST_PATH && FILE_PATH.test(text)) loads.paths.push(text);
    } else if (syntax.isCallExpression(node)) visitCall(node);
    else if (node.kind === SyntaxKind.JsxAttributes || node.kind === SyntaxKind.JsxFragment)
      loads.hasJsx = true;
    node.forEachChild(visit);
  };

  /** @type {(node: ts.ImportDeclaration | ts.ExportDeclaration, from: string) => void} */
  const visitStatement = (node, from) => {
    loads.specifiers.push(from);
    if (syntax.isExportDeclaration(node)) {
      const clause = node.exportClause;
      const passed = clause && syntax.isNamedExports(clause) ? clause.elements : clause && [clause];
      const names = passed ? passed.map(({ name }) => name.text) : ["*"];
      loads.reexports.push(...names.map((name) => ({ name, from, line: placeOf(node).line })));
      return;
    }
    const { name, namedBindings } = node.importClause ?? {};
    const bound =
      namedBindings && syntax.isNamedImports(namedBindings)
        ? namedBindings.elements.map((it) => it.propertyName ?? it.name)
        : [namedBindings?.name];
    for (const each of [name, ...bound])
      if (each) loads.names.push({ name: each.text, from, ...placeOf(each) });
  };

  tree.forEachChild(visit);
  for (const [comment] of JAVASCRIPT.test(tree.fileName) ? tree.text.matchAll(JSDOC) : [])
    for (const [, path] of comment.matchAll(JSDOC_IMPORT)) loads.specifiers.push(path);
  const specifiers = new Set(loads.specifiers);
  const paths = [...new Set(loads.paths)].filter((path) => !specifiers.has(path));
  return { ...loads, specifiers: [...specifiers], paths };
}
