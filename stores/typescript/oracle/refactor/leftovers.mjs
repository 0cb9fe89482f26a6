/** Where a renamed word still stands in the sources, and as what. */
import { generated, origins } from "../components/written.mjs";
import { qualifierOf } from "../names.mjs";
import { SCRIPT, TYPESCRIPT } from "../paths.mjs";
import { nameAt, nodeAt } from "../places.mjs";
import { wordPattern } from "../words.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program, Span } from "../adapter.js"
 * @import { Changes } from "./changes.mjs"
 * @import { Target } from "./rename-target.mjs"
 *
 * @typedef {"string" | "comment" | "untyped" | "text"} Kind
 * @typedef {{line: number, kind: Kind | "name" | "specifier", text: string, isInert: boolean}} Leftover
 *   An inert one means nothing to the compiler, whatever the types around it.
 */

const CONTEXT = 60;
/** What stands on the two sides of a word that is all of a string, or of a step in a dotted path. */
const KEY_BOUNDS = /^["'`.}]["'`.$]$/;
const TITLE = /\b(describe|suite|it|test)\(\s*["'`]$/;

/**
 * Those of one file. A `name` is the same word as the name of another thing.
 * @param {Program | undefined} program
 * @param {string} path
 * @param {Target} target
 * @param {Changes} changes
 * @returns {Leftover[]}
 */
export function leftoversIn(program, path, { name, isMember }, changes) {
  const text = changes.read(path) ?? "";
  const offsets = [...text.matchAll(wordPattern(name))].map(({ index }) => index);
  let [line, counted] = [1, 0];
  return offsets
    .filter((offset) => !changes.covers(path, offset))
    .map((offset) => {
      const tree = program?.tree(path);
      const kind = program && tree ? kindAt(program, { tree, offset }, isMember) : "text";
      for (; counted < offset; counted += 1) if (text[counted] === "\n") line += 1;
      const quote = kind === "name" ? "" : around(text, offset);
      const before = text.slice(Math.max(0, offset - CONTEXT), offset);
      const isKey =
        KEY_BOUNDS.test(before.at(-1) + text[offset + name.length]) && !TITLE.test(before);
      const isProse = kind === "comment" ? !quote.includes("@jsx") : kind === "string" && !isKey;
      return { line, kind, text: quote, isInert: isProse || kind === "specifier" };
    });
}

/**
 * Whether a file has a word outside its comments.
 * @param {Program} program
 * @param {string} path
 * @param {string} word
 */
export function isInCode(program, path, word) {
  const tree = program.tree(path);
  if (!tree) return true;
  const offsets = [...tree.text.matchAll(wordPattern(word))].map(({ index }) => index);
  return offsets.some((offset) => kindAt(program, { tree, offset }, false) !== "comment");
}

/**
 * @param {Program} program
 * @param {Span} written
 * @param {boolean} isMember
 * @returns {Kind | "name" | "specifier"}
 */
function kindAt(program, written, isMember) {
  const { syntax } = program;
  const at = origins.has(written.tree) ? generated(written.tree, written.offset).at(0) : written;
  if (!at) return "text";
  const node = nodeAt(at);
  if (node.kind === syntax.SyntaxKind.JsxText) return "string";
  if (node.getStart(at.tree) > at.offset || node.end <= at.offset) return inComment(syntax, at);
  if (syntax.isIdentifier(node) || syntax.isPrivateIdentifier(node)) {
    return isMember && isUntyped(program, node) ? "untyped" : "name";
  }
  if (Reflect.get(at.tree, "imports")?.includes(node)) return "specifier";
  if (typeof Reflect.get(node, "text") === "string" && node !== at.tree) return "string";
  // What is left is a keyword, or a comment between two tokens of the node.
  const line = at.tree.text.slice(at.tree.text.lastIndexOf("\n", at.offset) + 1, at.offset);
  return /\/[/*]|^\s*\*/.test(line) || node === at.tree ? inComment(syntax, at) : "name";
}

/**
 * Whether no type says what a member is of: it is read from `any`, or is the key of an argument for
 * a function that takes any keys, as a test's `toEqual` and `mount` do.
 * @param {Program} program
 * @param {ts.Identifier | ts.PrivateIdentifier} name
 */
function isUntyped(program, name) {
  const { syntax, checker } = program;
  if (qualifierOf(syntax, name)) return !checker.getSymbolAtLocation(name);
  const member = /** @type {ts.NamedDeclaration} */ (name.parent);
  const object = member.parent;
  if (member.name !== name || !syntax.isObjectLiteralExpression(object)) return false;
  const isLiteral = (/** @type {ts.Node} */ it) =>
    syntax.isObjectLiteralExpression(it) ||
    syntax.isArrayLiteralExpression(it) ||
    syntax.isPropertyAssignment(it);
  let holder = object.parent;
  while (isLiteral(holder)) holder = holder.parent;
  if (!syntax.isCallExpression(holder)) return false;
  const expected = checker.getContextualType(object);
  const types =
    expected && expected.flags & syntax.TypeFlags.Union ? program.parts(expected) : [expected];
  return !types.some((type) => {
    const property = type && checker.getPropertyOfType(type, name.text);
    return property && !program.declarations(property).includes(member);
  });
}

/**
 * In JavaScript, a name in JSDoc is code.
 * @param {Program["syntax"]} syntax
 * @param {Span} at
 */
function inComment(syntax, at) {
  if (TYPESCRIPT.test(at.tree.fileName) || !SCRIPT.test(at.tree.fileName)) return "comment";
  const name = nameAt(syntax, at);
  const isName = syntax.isIdentifier(name) && name.getStart(at.tree) === at.offset;
  return isName ? "name" : "comment";
}

/**
 * @param {string} text
 * @param {number} offset
 */
function around(text, offset) {
  const before = text.slice(Math.max(0, offset - CONTEXT), offset).replace(/^[^]*\n/, "");
  return (before + text.slice(offset, offset + CONTEXT).replace(/\r?\n[^]*$/, "")).trim();
}
