/**
 * Recognising a move. A module means the same under another path, and an import means the same in
 * other words, so long as every import leads where it did.
 */
import { basename, dirname, join } from "node:path";

import { piecesAround } from "./bodies.mjs";
import { grouped } from "./builds.mjs";
import { importsOf } from "./importers.mjs";
import { ancestors, SCRIPT, stemOf } from "./paths.mjs";

/**
 * @import { Program } from "./adapter.js"
 * @import { Builds } from "./builds.mjs"
 * @import { Entries } from "./invalidation.mjs"
 */

const QUOTED = /(["'`]).*?\1/g;
/** No link shows where it leads. */
const RELATIVE_RUNTIME = /@jsxImportSource\s+\./;

/**
 * Where each file that has left a program has come back, with no edit but to its specifiers. Twins
 * may be paired crosswise, which shows when the links are compared.
 * @param {Program} program
 * @param {Builds} builds
 * @param {{entries: Entries, builds: Builds | undefined}} before
 * @returns {Map<string, string>}
 */
export function movesIn(program, builds, { entries, builds: earlier }) {
  const moves = new Map();
  const come = program.files().filter((path) => !entries.has(path));
  if (!earlier || come.length === 0) return moves;
  const present = new Set(program.files());
  const textOf = (/** @type {string} */ path) => entries.get(path)?.text ?? "";
  const gone = grouped(
    [...entries].flatMap(([path, { global }]) => (global || present.has(path) ? [] : path)),
    (path) => likeness(earlier, path, textOf(path)),
  );
  gone.delete(undefined);
  for (const path of gone.size > 0 ? come : []) {
    const origin = gone.get(likeness(builds, path, builds.inventory.disk.text(path)))?.shift();
    if (origin && isRespelt(program, path, textOf(origin))) moves.set(origin, path);
  }
  return moves;
}

/**
 * Whether a file differs from an earlier text in nothing but the specifiers that lead to files.
 * @param {Program} program
 * @param {string} path
 * @param {string} before
 */
export function isRespelt(program, path, before) {
  const tree = SCRIPT.test(path) ? program.tree(path) : undefined;
  if (!tree || tree.text.replace(QUOTED, "") !== before.replace(QUOTED, "")) return false;
  const holes = importsOf(program, [tree])[0]
    .filter(({ targets }) => targets.some(program.syntax.isSourceFile))
    .map(({ specifier }) => ({ pos: specifier.getStart(tree) + 1, end: specifier.end - 1 }))
    .sort((a, b) => a.pos - b.pos);
  let at = 0;
  for (const [index, piece] of piecesAround(tree.text, holes).entries()) {
    // Each piece but the first begins with the quote that ends a specifier.
    if (index > 0) at = before.indexOf(piece[0], at);
    if (at < 0 || !before.startsWith(piece, at)) return false;
    at += piece.length;
  }
  return at === before.length;
}

/**
 * What a move must keep: all that a path says of how its file is compiled, and the text but for its
 * strings. Undefined for a file that is no script, or that no config lists.
 * @param {Builds} builds
 * @param {string} path
 * @param {string} [text]
 */
function likeness({ projects, configs, inventory: { disk } }, path, text = "") {
  const listers = projects.filter((config) => configs.get(config)?.roots.has(path));
  if (!SCRIPT.test(path) || listers.length === 0 || RELATIVE_RUNTIME.test(text)) return undefined;
  const scope = ancestors(dirname(path)).find((it) => disk.isFile(join(it, "package.json")));
  const kind = [path.slice(stemOf(path).length), basename(path).includes(".d.")];
  return [kind, scope, listers, text.replace(QUOTED, "")].join("\0");
}
