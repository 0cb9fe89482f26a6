/** What one file can mean to the others: what it imports, whether it is global, and its outline. */
import { createHash } from "node:crypto";

/**
 * @import * as ts from "typescript"
 * @import { Program, Syntax } from "./adapter.js"
 *
 * @typedef {object} Links
 * @property {string[]} imports the files that its imports resolve to
 * @property {boolean} dangling whether an import resolves to no file of the program
 * @property {boolean} global whether it can affect a file that does not import it
 */

const TYPESCRIPT = /\.[cm]?tsx?$/;
/** Modules that the compiler imports by itself, for JSX and `importHelpers`. */
const IMPORTED_UNASKED = /\/(jsx-runtime|jsx-dev-runtime|tslib)[./]/;
const ELIDED = /\/\*elided\*\/|\.\.\.(?![\w[{(])/;

/**
 * @param {Program} program
 * @param {string} path
 * @returns {Links}
 */
export function linksOf(program, path) {
  const tree = program.isDefaultLibrary(path) ? undefined : program.tree(path);
  if (!tree) return { imports: [], dangling: false, global: true };
  const { syntax, checker } = program;
  /** @type {ts.Node[]} */
  const augmented = Reflect.get(tree, "moduleAugmentations") ?? [];
  /** @type {ts.Node[]} */
  const specifiers = [...(Reflect.get(tree, "imports") ?? []), ...augmented];
  const targets = specifiers
    .filter((specifier) => specifier.pos >= 0 && !syntax.isIdentifier(specifier))
    .map((specifier) => checker.getSymbolAtLocation(specifier))
    .map((module) => (module ? program.declarations(module) : []));
  const isModule =
    Reflect.get(tree, "externalModuleIndicator") || Reflect.get(tree, "commonJsModuleIndicator");
  return {
    imports: targets.flat().map((declaration) => declaration.getSourceFile().fileName),
    dangling: targets.some((declarations) => declarations.length === 0),
    global:
      (!isModule && !path.endsWith(".json")) ||
      augmented.length > 0 ||
      Reflect.get(tree, "jsGlobalAugmentations") !== undefined ||
      tree.statements.some(syntax.isNamespaceExportDeclaration) ||
      IMPORTED_UNASKED.test(path),
  };
}

/**
 * A digest that stays the same under edits that no other file can notice.
 *
 * It is of the file's text with each function body replaced by the signature that is inferred from
 * it. `tsc --incremental` compares declaration output instead, which costs more and misses what
 * that output leaves out: private members' types, and all that `stripInternal` strips.
 *
 * Declaration files have no bodies, and in JavaScript a body can declare members and types, so
 * these have no outline and any edit to them counts.
 * @param {Program} program
 * @param {string} path
 */
export function outlineOf(program, path) {
  const tree = TYPESCRIPT.test(path) && !path.includes(".d.") ? program.tree(path) : undefined;
  if (!tree) return undefined;
  const hash = createHash("sha1");
  let copied = 0;
  /** @param {ts.Node} node */
  const visit = (node) => {
    const { body } = /** @type {ts.FunctionLikeDeclaration} */ (node);
    const summary = body && summarize(program, /** @type {ts.FunctionLikeDeclaration} */ (node));
    if (body && summary !== undefined) {
      hash.update(`${tree.text.slice(copied, body.pos)}\0${summary}\0`);
      copied = body.end;
    } else if (!body || program.syntax.isModuleDeclaration(node)) {
      node.forEachChild(visit);
    }
  };
  tree.forEachChild(visit);
  return hash.update(tree.text.slice(copied)).digest("base64");
}

/**
 * All that a function's body shows to its callers, or undefined if that cannot be put in words.
 * @param {Program} program
 * @param {ts.FunctionLikeDeclaration} node
 */
function summarize({ syntax, checker }, node) {
  const { SyntaxKind, TypeFormatFlags } = syntax;
  const { kind } = /** @type {ts.Node} */ (node);
  if (kind === SyntaxKind.ModuleDeclaration || kind === SyntaxKind.ClassStaticBlockDeclaration) {
    return undefined;
  }
  if (syntax.isConstructorDeclaration(node)) {
    // A bare property takes its type from what the constructor assigns to it.
    const isBare = (/** @type {ts.Node} */ member) =>
      syntax.isPropertyDeclaration(member) && !member.type && !member.initializer;
    return node.parent.members.some(isBare) ? undefined : "";
  }
  if (node.type || kind === SyntaxKind.SetAccessor) return "";
  // A type that is declared inside can leave by the return type, which prints only its name.
  if (declaresType(syntax, node)) return undefined;
  const signature = checker.getSignatureFromDeclaration(node);
  const flags = TypeFormatFlags.NoTruncation | TypeFormatFlags.UseFullyQualifiedType;
  const printed = signature && checker.signatureToString(signature, undefined, flags);
  return printed && !ELIDED.test(printed) ? printed : undefined;
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} node
 * @returns {boolean | undefined}
 */
function declaresType(syntax, node) {
  const { SyntaxKind } = syntax;
  switch (node.kind) {
    case SyntaxKind.ClassDeclaration:
    case SyntaxKind.ClassExpression:
    case SyntaxKind.InterfaceDeclaration:
    case SyntaxKind.TypeAliasDeclaration:
    case SyntaxKind.EnumDeclaration:
      return true;
    default:
      return node.forEachChild((child) => declaresType(syntax, child));
  }
}
