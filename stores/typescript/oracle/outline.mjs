/** A file's outline, by which an edit inside its functions is known to matter to no other file. */
import { createHash } from "node:crypto";

import { outerFunctions, piecesAround } from "./bodies.mjs";
import { surfaceOf } from "./components/surface.mjs";
import { isComponent } from "./components/written.mjs";
import { assignmentsTo, hidesBody, isInline } from "./flow.mjs";
import { TYPESCRIPT } from "./paths.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program, Syntax } from "./adapter.js"
 *
 * @typedef {object} Outline
 * @property {string} frame a digest of its imports, and of its text without the function bodies
 * @property {{digest: string, shown: string}[]} bodies each one's text, and what callers see of it
 */

const QUOTED = /"(?:[^"\\]|\\.)*"/g;
/** A word that is no keyword, no key and no part of a qualified name. */
const BARE_NAME =
  /(?<![\w$.])(?!(any|unknown|never|void|null|undefined|object|string|number|bigint|boolean|symbol|true|false|import|typeof|keyof|readonly|new|this)\b)[A-Za-z_$][\w$]*(?![\w$]|\??[:(])/g;
const ELIDED = /\/\*elided\*\/|\.\.\.(?![\w[{(])/;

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
  const functions = outerFunctions(program.syntax, tree);
  const outside = piecesAround(
    tree.text,
    functions.map(({ body }) => body),
  );
  const assignments = [...tree.statements].map((it) => assignmentsTo(program.syntax, tree, it));
  return {
    frame: digestOf(JSON.stringify([frame, outside, assignments])),
    bodies: functions.map((node) => ({
      node,
      digest: digestOf(tree.text.slice(node.body.pos, node.body.end)),
    })),
  };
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
