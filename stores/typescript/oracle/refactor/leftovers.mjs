/** Where a renamed word still stands in the sources, and what follows if it stands nowhere. */
import { generated, origins } from "../components/written.mjs";
import { qualifierOf } from "../names.mjs";
import { SCRIPT } from "../paths.mjs";
import { nameAt, nodeAt } from "../places.mjs";
import { Refusal } from "../refusal.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program, Span } from "../adapter.js"
 * @import { Workspace } from "../workspace.mjs"
 * @import { Changes } from "./changes.mjs"
 * @import { Use } from "./rename.mjs"
 * @import { Target } from "./rename-target.mjs"
 *
 * @typedef {"string" | "comment" | "untyped" | "text"} Kind
 * @typedef {{file: string, line: number, kind: Kind, text: string}} Mention
 * @typedef {{mentions: Mention[], isInCode: boolean}} Leftovers
 */

/** The names that the compiler looks for by itself. */
const SOUGHT =
  /^(JSX|React|Fragment|createElement|jsxs?|jsxDEV|then|require|exports|module|__\w+)$/;
const CONTEXT = 60;

/**
 * The mentions that a reader should look at. The same word as the name of another thing is none.
 * @param {Workspace} workspace
 * @param {Target} target
 * @param {Changes} changes
 * @returns {Promise<Leftovers>}
 */
export async function leftovers(workspace, target, changes) {
  const { disk, inventory } = workspace;
  const builds = await workspace.builds();
  const word = wordPattern(target.name);
  /** @type {Map<string, Mention>} */
  const mentions = new Map();
  let isInCode = false;
  for (const path of target.isPrivate ? changes.paths : inventory.sources) {
    const text = disk.text(path) ?? "";
    if (!text.includes(target.name) || builds.isOutput(path)) continue;
    const offsets = [...text.matchAll(word)].map(({ index }) => index);
    const left = offsets.filter((offset) => !changes.covers(path, offset));
    if (left.length === 0) continue;
    const program = target.program.tree(path) ? target.program : await programOf(workspace, path);
    const tree = program?.tree(path);
    let [line, counted] = [1, 0];
    for (const offset of left) {
      const kind = program && tree ? kindAt(program, { tree, offset }, target.isMember) : "text";
      isInCode ||= kind !== "comment" && kind !== "specifier";
      if (kind === "name" || kind === "specifier") continue;
      for (; counted < offset; counted += 1) if (text[counted] === "\n") line += 1;
      const mention = { file: workspace.shown(path), line, kind, text: around(text, offset) };
      mentions.set(`${line} ${path}`, mention);
    }
  }
  return { mentions: [...mentions.values()], isInCode };
}

/**
 * Whether a rename only puts one word for another throughout. It then cannot change what compiles:
 * the old word is left in no code that could mean it, and the new one was in none.
 * @param {Workspace} workspace
 * @param {Target} target
 * @param {string} to
 * @param {Use[]} renamed
 * @param {Leftovers} left
 */
export function isHarmless(workspace, target, to, renamed, left) {
  const { disk, inventory } = workspace;
  const { name, program, declarations } = target;
  const programs = [...new Set(renamed.map((use) => use.program))];
  const shape = (/** @type {string} */ word) => /^(_?)([a-z]?)/.exec(word)?.slice(1).map(Boolean);
  /** @type {(node: ts.Node | undefined) => boolean} */
  const isInNamespace = (node) =>
    node !== undefined && (program.syntax.isModuleDeclaration(node) || isInNamespace(node.parent));
  const factories = programs.flatMap(({ options }) => [
    options.jsxFactory,
    options.jsxFragmentFactory,
    options.reactNamespace,
  ]);
  const isSpecial =
    // Types can compute the names of members. JSX and the checks for unused names read first letters.
    target.isMember ||
    String(shape(name)) !== String(shape(to)) ||
    [name, to].some((word) => SOUGHT.test(word) || String(factories).includes(word)) ||
    declarations.some(isInNamespace) ||
    programs.some(({ components }) => components) ||
    left.mentions.some(({ text }) => text.includes("@jsx"));
  if (isSpecial || left.isInCode) return false;
  const spells = (/** @type {string} */ path, /** @type {string} */ word) => {
    const text = disk.text(path) ?? "";
    return text.includes(word) && text.search(wordPattern(word)) >= 0;
  };
  const everywhere = new Set([...inventory.sources, ...programs.flatMap((it) => it.files())]);
  if (target.isPrivate) {
    // Only the libraries spell the words of the language, such as `string`.
    const paths = [
      renamed[0].path,
      ...program.files().filter((it) => it.endsWith("/lib.es5.d.ts")),
    ];
    return !paths.some((path) => spells(path, to));
  }
  const isInCode = (/** @type {string} */ path) => {
    const holder = programs.find((it) => it.tree(path));
    const tree = holder?.tree(path);
    if (!holder || !tree) return true;
    const offsets = [...tree.text.matchAll(wordPattern(name))].map(({ index }) => index);
    return offsets.some((offset) => kindAt(holder, { tree, offset }, false) !== "comment");
  };
  return ![...everywhere].some(
    (path) =>
      spells(path, to) || (!inventory.files.has(path) && spells(path, name) && isInCode(path)),
  );
}

/**
 * @param {Program} program
 * @param {Span} written
 * @param {boolean} isMember
 * @returns {Kind | "name" | "specifier"}
 */
function kindAt({ syntax, checker }, written, isMember) {
  const at = origins.has(written.tree) ? generated(written.tree, written.offset).at(0) : written;
  if (!at) return "text";
  const node = nodeAt(at);
  if (node.kind === syntax.SyntaxKind.JsxText) return "string";
  if (node.getStart(at.tree) > at.offset || node.end <= at.offset) return inComment(syntax, at);
  if (syntax.isIdentifier(node) || syntax.isPrivateIdentifier(node)) {
    const isUntyped = isMember && qualifierOf(syntax, node) && !checker.getSymbolAtLocation(node);
    return isUntyped ? "untyped" : "name";
  }
  if (Reflect.get(at.tree, "imports")?.includes(node)) return "specifier";
  if (typeof Reflect.get(node, "text") === "string" && node !== at.tree) return "string";
  // What is left is a keyword, or a comment between two tokens of the node.
  const line = at.tree.text.slice(at.tree.text.lastIndexOf("\n", at.offset) + 1, at.offset);
  return /\/[/*]|^\s*\*/.test(line) || node === at.tree ? inComment(syntax, at) : "name";
}

/**
 * In JavaScript, a name in JSDoc is code.
 * @param {Program["syntax"]} syntax
 * @param {Span} at
 */
function inComment(syntax, at) {
  if (/\.[cm]?tsx?$/.test(at.tree.fileName) || !SCRIPT.test(at.tree.fileName)) return "comment";
  const name = nameAt(syntax, at);
  const isName = syntax.isIdentifier(name) && name.getStart(at.tree) === at.offset;
  return isName ? "name" : "comment";
}

/**
 * @param {Workspace} workspace
 * @param {string} path
 */
async function programOf(workspace, path) {
  try {
    const { compiler, config } = await workspace.ownerOf(path);
    return compiler.open(config);
  } catch (error) {
    if (error instanceof Refusal && error.reason !== "compiler_changed") return undefined;
    throw error;
  }
}

/** @param {string} word */
function wordPattern(word) {
  const literal = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  return new RegExp(`(?<![\\p{ID_Continue}$])${literal}(?![\\p{ID_Continue}$])`, "gu");
}

/**
 * @param {string} text
 * @param {number} offset
 */
function around(text, offset) {
  const before = text.slice(Math.max(0, offset - CONTEXT), offset).replace(/^[^]*\n/, "");
  return (before + text.slice(offset, offset + CONTEXT).replace(/\r?\n[^]*$/, "")).trim();
}
