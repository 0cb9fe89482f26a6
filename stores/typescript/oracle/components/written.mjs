/**
 * Between the code that the compiler reads and the file that was written.
 *
 * A component's tree is that of generated code, and so are the offsets of its nodes. Each place
 * passes through here on its way to a caller or from one. Any other file's places pass unchanged.
 */
import { basename, extname } from "node:path";

import { Refusal } from "../refusal.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Span } from "../adapter.js"
 * @import { Code, Purpose } from "./dialect.js"
 *
 * @typedef {object} Origin
 * @property {Code} code
 * @property {ts.SourceFile} file the written text, in a tree with no statements
 * @property {ts.SourceFile[]} trees all that were generated from it, the importable one first
 * @property {Span} [component] where the component itself is declared
 */

const EMBEDDED = /\.__embedded\d+\.\w+$/;
const SCRIPT_END = /\s*<\/script|\s+^---/gm;
const QUALIFIERS = /(?:[\w$]+[?!]?\.)*$/;
const LONGEST_PATH = 200;

/** @type {WeakMap<ts.SourceFile, Origin>} */
export const origins = new WeakMap();

/**
 * The path of a further module in a component, such as a `<script>` of an Astro page.
 * @param {string} path
 * @param {number} index
 * @param {string} extension
 */
export function embeddedPath(path, index, extension) {
  return `${path}.__embedded${index}${extension}`;
}

/** @param {string} path */
export function writtenFile(path) {
  return path.replace(EMBEDDED, "");
}

/** @param {ts.SourceFile} tree */
export function writtenTree(tree) {
  return origins.get(tree)?.file ?? tree;
}

/**
 * Whether a tree is the importable one of a component.
 * @param {ts.SourceFile} tree
 */
export function isComponent(tree) {
  return origins.get(tree)?.component?.tree === tree;
}

/** @param {ts.SourceFile} tree */
export function treesOf(tree) {
  return origins.get(tree)?.trees ?? [tree];
}

/**
 * What was made up, such as the declaration of the component itself, is at the top of the file.
 * @param {Span} at
 * @returns {Span}
 */
export function written(at) {
  const origin = origins.get(at.tree);
  return origin ? { tree: origin.file, offset: origin.code.toWritten(at.offset) ?? 0 } : at;
}

/** @param {Span} at */
export function isWritten({ tree, offset }) {
  const origin = origins.get(tree);
  return !origin || origin.code.toWritten(offset) !== undefined;
}

/**
 * Whether a node is spelled in the file as it is in the tree, which is no second copy.
 * @param {ts.Node} node
 */
export function isVerbatim(node) {
  const tree = node.getSourceFile();
  if (!origins.has(tree)) return true;
  if (origins.get(tree)?.code.isCopy) return false;
  const at = { tree, offset: node.getStart(tree) };
  const { tree: file, offset } = written(at);
  return isWritten(at) && file.text.startsWith(node.getText(tree), offset);
}

/**
 * Whether a node is a function that a checker has put around a script.
 * @param {ts.Node} node
 */
export function isWrapper(node) {
  const { name, parent } = /** @type {ts.NamedDeclaration} */ (node);
  return name !== undefined && parent === node.getSourceFile() && !isVerbatim(name);
}

/**
 * The names that lead to a member in a component, where generated code has others between them.
 * @param {ts.Node} name
 */
export function dottedPath(name) {
  const tree = name.getSourceFile();
  if (!origins.get(tree)?.component || !isVerbatim(name)) return undefined;
  const { tree: file, offset } = written({ tree, offset: name.getStart(tree) });
  const [before = ""] =
    QUALIFIERS.exec(file.text.slice(Math.max(0, offset - LONGEST_PATH), offset)) ?? [];
  const path = `${before}${name.getText(tree)}`.split(/[?!]?\./);
  return /(?<!\.)\.\s*$/.test(file.text.slice(0, offset - before.length).slice(-LONGEST_PATH))
    ? ["(…)", ...path]
    : path;
}

/**
 * A component goes by the name of its file, and as `default`.
 * @param {ts.SourceFile} tree
 * @param {string} name
 */
export function componentNamed(tree, name) {
  const names = ["default", basename(tree.fileName, extname(tree.fileName))];
  return names.includes(name) ? origins.get(tree)?.component : undefined;
}

/**
 * The places in generated code that stand for a written offset, likeliest first.
 * @param {ts.SourceFile} tree any of the file's trees
 * @param {number} offset
 * @param {Purpose} purpose
 * @returns {Span[]}
 */
export function generated(tree, offset, purpose = "navigation") {
  return treesOf(tree).flatMap((part) => {
    const offsets = origins.get(part)?.code.toGenerated(offset, purpose) ?? [offset];
    return offsets.map((found) => ({ tree: part, offset: found }));
  });
}

/**
 * The places in generated code that stand for the same written one as this does.
 * @param {Span} at
 * @param {Purpose} purpose
 */
export function counterparts(at, purpose) {
  if (!origins.has(at.tree) || !isWritten(at)) return [];
  return generated(at.tree, written(at).offset, purpose);
}

/**
 * The place that a caller means by a written offset. The top of a component is the component.
 * @param {ts.SourceFile} tree
 * @param {number} offset
 * @returns {Span}
 */
export function entered(tree, offset) {
  const component = offset === 0 ? origins.get(tree)?.component : undefined;
  const at = component ?? generated(tree, offset)[0] ?? generated(tree, offset, "completion")[0];
  if (at) return at;
  throw new Refusal(
    "bad_position",
    "There is no code at that place. Point at a name in a script or in an expression of the " +
      "template, or at a component's tag or prop. If it is one, see whether tcg_validate can parse it.",
  );
}

/**
 * The place from which all of a file's own names are in scope.
 * @param {ts.SourceFile} tree
 * @returns {Span}
 */
export function endOfCode(tree) {
  const ends = origins.get(tree)?.component ? writtenTree(tree).text.matchAll(SCRIPT_END) : [];
  const places = [...ends].flatMap(({ index }) => generated(tree, index - 1, "completion"));
  const last = places.findLast((at) => at.tree === tree);
  return { tree, offset: last ? last.offset + 1 : tree.text.length };
}

/**
 * The written text of a range. If its ends were made up, that is the line of `name`.
 * @param {Span} name
 * @param {number} start
 * @param {number} end
 */
export function writtenText(name, start, end) {
  const origin = origins.get(name.tree);
  if (!origin) return name.tree.text.slice(start, end);
  if (!isWritten(name)) return "";
  const { code, file } = origin;
  const [from, last] = [code.toWritten(start), code.toWritten(end - 1)];
  if (from !== undefined && last !== undefined && from <= last)
    return file.text.slice(from, last + 1);
  const { offset } = written(name);
  const lineStart = offset - file.getLineAndCharacterOfPosition(offset).character;
  return file.text.slice(lineStart, file.getLineEndOfPosition(offset)).trim();
}
