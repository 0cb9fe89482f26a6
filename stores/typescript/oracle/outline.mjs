/** What one file can mean to the others: what it imports, whether it is global, and its outline. */
import { createHash } from "node:crypto";

import { surfaceOf } from "./components/surface.mjs";
import { isComponent } from "./components/written.mjs";
import { assignmentsTo, hidesBody, isInline } from "./flow.mjs";
import { importsOf } from "./importers.mjs";
import { TYPESCRIPT } from "./paths.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program, Syntax } from "./adapter.js"
 * @import { Disk } from "./disk.mjs"
 *
 * @typedef {object} Links
 * @property {string[]} imports the files that its imports resolve to
 * @property {boolean} dangling whether an import resolves to no file of the program
 * @property {boolean} global whether it can affect a file that does not import it
 *
 * @typedef {object} Outline
 * @property {string} frame a digest of its imports, and of its text without the function bodies
 * @property {{digest: string, shown: string}[]} bodies each one's text, and what callers see of it
 */

/** Modules that the compiler imports by itself, for JSX and `importHelpers`. */
export const IMPORTED_UNASKED = /\/(jsx-runtime|jsx-dev-runtime|tslib)[./]/;
const QUOTED = /"(?:[^"\\]|\\.)*"/g;
/** A word that is no keyword, no key and no part of a qualified name. */
const BARE_NAME =
  /(?<![\w$.])(?!(any|unknown|never|void|null|undefined|object|string|number|bigint|boolean|symbol|true|false|import|typeof|keyof|readonly|new|this)\b)[A-Za-z_$][\w$]*(?![\w$]|\??[:(])/g;
const ELIDED = /\/\*elided\*\/|\.\.\.(?![\w[{(])/;

/**
 * @param {Program} program
 * @param {readonly string[]} paths
 * @returns {Map<string, Links>}
 */
export function linksOf(program, paths) {
  /** @type {Map<string, Links>} */
  const links = new Map();
  /** @type {Map<string, ts.SourceFile>} */
  const trees = new Map();
  for (const path of paths) {
    const tree = program.isDefaultLibrary(path) ? undefined : program.tree(path);
    if (tree) trees.set(path, tree);
    else links.set(path, { imports: [], dangling: false, global: true });
  }
  const imports = importsOf(program, [...trees.values()]);
  [...trees].forEach(([path, tree], index) => {
    const targets = imports[index].map((each) => each.targets);
    links.set(path, {
      imports: targets.flat().map((declaration) => declaration.getSourceFile().fileName),
      dangling: targets.some((declarations) => declarations.length === 0),
      global: isGlobal(program.syntax, path, tree),
    });
  });
  return links;
}

/**
 * Whether an import of a file that was not edited may lead elsewhere than it did: files have come or
 * gone, or a script, such as an empty file, may have become a module.
 * @param {Disk} disk
 * @param {Program} program
 * @param {ReadonlyMap<string, Links>} known
 * @param {number} generation that of `known`
 */
export function mayRelink(disk, program, known, generation) {
  return (
    Math.max(disk.reshaped, program.components?.reshaped ?? 0) > generation ||
    disk.editedSince(generation).some((path) => known.get(path)?.global)
  );
}

/**
 * @param {Syntax} syntax
 * @param {string} path
 * @param {ts.SourceFile} tree
 */
function isGlobal(syntax, path, tree) {
  const isModule =
    Reflect.get(tree, "externalModuleIndicator") || Reflect.get(tree, "commonJsModuleIndicator");
  return (
    (!isModule && !path.endsWith(".json")) ||
    Reflect.get(tree, "moduleAugmentations")?.length > 0 ||
    Reflect.get(tree, "jsGlobalAugmentations") !== undefined ||
    tree.statements.some(syntax.isNamespaceExportDeclaration) ||
    IMPORTED_UNASKED.test(path)
  );
}

/**
 * What other files can notice of this one: all but the insides of its functions.
 *
 * `tsc --incremental` compares declaration output instead, which costs more and misses what that
 * output leaves out: private members' types, and all that `stripInternal` strips.
 *
 * Declaration files have no bodies, and in JavaScript a body can declare members and types, so
 * these have no outline and any edit to them counts.
 * @param {Program} program
 * @param {string} path
 * @returns {Outline | undefined}
 */
export function outlineOf(program, path) {
  const parts = takeApart(program, path);
  if (!parts) return undefined;
  const bodies = parts.bodies.map(({ node, digest }) => ({
    digest,
    shown: summarize(program, node) ?? digest,
  }));
  return { frame: parts.frame, bodies };
}

/**
 * The outline of an edited file if it is as good as the old one, and otherwise undefined.
 * @param {Program} program
 * @param {string} path
 * @param {Outline} old
 * @returns {Outline | undefined}
 */
export function keptOutline(program, path, old) {
  const parts = takeApart(program, path);
  if (parts?.frame !== old.frame) return undefined;
  // A body that was not edited can show something new only if one that was edited does.
  const kept = parts.bodies.every(
    ({ node, digest }, index) =>
      digest === old.bodies[index].digest ||
      (summarize(program, node) === old.bodies[index].shown && !isAmbiguous(program, node)),
  );
  const bodies = parts.bodies.map(({ digest }, index) => ({ ...old.bodies[index], digest }));
  return kept ? { frame: old.frame, bodies } : undefined;
}

/**
 * @param {Program} program
 * @param {string} path
 */
function takeApart(program, path) {
  const isSource = TYPESCRIPT.test(path) && !/\.d\.[^/]*$/.test(path);
  const tree = isSource || program.components ? program.tree(path) : undefined;
  if (!tree || !(isSource || isComponent(tree))) return undefined;
  /** @type {ts.StringLiteral[]} */
  const imports = Reflect.get(tree, "imports") ?? [];
  const frame = imports.map(({ text }) => text);
  if (isComponent(tree))
    return { frame: digestOf(JSON.stringify([...frame, surfaceOf(program, tree)])), bodies: [] };
  /** @type {{node: ts.FunctionLikeDeclaration, digest: string}[]} */
  const bodies = [];
  let copied = 0;
  /** @param {ts.Node} child */
  const visit = (child) => {
    const node = /** @type {ts.FunctionLikeDeclaration} */ (child);
    if (!node.body || program.syntax.isModuleDeclaration(child))
      return void child.forEachChild(visit);
    frame.push(tree.text.slice(copied, node.body.pos));
    bodies.push({ node, digest: digestOf(tree.text.slice(node.body.pos, node.body.end)) });
    copied = node.body.end;
  };
  tree.forEachChild(visit);
  for (const statement of tree.statements)
    frame.push(assignmentsTo(program.syntax, tree, statement));
  return { frame: digestOf(JSON.stringify([...frame, tree.text.slice(copied)])), bodies };
}

/** @param {string} text */
function digestOf(text) {
  return createHash("sha1").update(text).digest("base64");
}

/**
 * All that a function's body shows to its callers, or undefined if that cannot be put in words.
 * @param {Program} program
 * @param {ts.FunctionLikeDeclaration} node
 */
function summarize({ syntax, checker }, node) {
  if (hidesBody(syntax, node)) return "";
  if (isInline(syntax, node) || syntax.isConstructorDeclaration(node)) return undefined;
  // A type that is declared inside can leave by the return type, which prints only its name.
  if (declaresType(syntax, node)) return undefined;
  const signature = checker.getSignatureFromDeclaration(node);
  const printed = signature && checker.signatureToString(signature, undefined, inFull(syntax));
  return printed && !ELIDED.test(printed) ? printed : undefined;
}

/**
 * Whether a function's inferred result could be another and yet be printed the same. A type that
 * its module does not export prints as its bare name, and a circular one as `any`.
 * @param {Program} program
 * @param {ts.FunctionLikeDeclaration} node
 */
function isAmbiguous(program, node) {
  const { syntax, checker } = program;
  const signature = !hidesBody(syntax, node) && checker.getSignatureFromDeclaration(node);
  if (!signature) return false;
  const result = checker.getReturnTypeOfSignature(signature);
  if (result.flags & syntax.TypeFlags.Any) return true;
  const { Type, Value, Namespace, TypeParameter } = syntax.SymbolFlags;
  const names = checker.typeToString(result, undefined, inFull(syntax)).replace(QUOTED, "");
  return [...new Set(names.match(BARE_NAME))].some(
    (name) =>
      !program.resolveName(name, undefined, Type | Value | Namespace) &&
      !program.resolveName(name, node.body, TypeParameter),
  );
}

/** @param {Syntax} syntax */
function inFull({ TypeFormatFlags }) {
  return TypeFormatFlags.NoTruncation | TypeFormatFlags.UseFullyQualifiedType;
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
