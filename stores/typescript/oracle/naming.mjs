/**
 * Whether a change may leave a declaration file with no way to name a type.
 *
 * The compiler names a type by any module of the program that exports it, even one that the file
 * does not import, and by any link to a package that an import has shown it.
 */
import { TYPESCRIPT } from "./paths.mjs";
import { WORD } from "./words.mjs";

/**
 * @import { Entries, Entry } from "./invalidation.mjs"
 * @typedef {(path: string) => boolean} IsOwn whether a file can be named by a relative path
 */

const PASSED_ON =
  /\bexport\s*(?:type\s*)?(\{[^}]*\}|\*[^"']*?(?=from\b))(?:\s*from\s*["']([^"'\n]*))?|\bexport\s+(?:default|import)\s+([\w$]+)/g;

/**
 * Whether the project's own files have all ceased to import one of another package's.
 * @param {Entries} before
 * @param {Entries} after
 * @param {IsOwn} isOwn
 */
export function losesImport(before, after, isOwn) {
  const importedIn = (/** @type {Entries} */ entries) =>
    new Set([...entries].flatMap(([path, { imports }]) => (isOwn(path) ? imports : [])));
  const imported = importedIn(after);
  return [...importedIn(before)].some((path) => !imported.has(path) && !isOwn(path));
}

/**
 * @param {Entries} before
 * @param {Entries} after
 * @param {Map<string, string>} moves
 * @param {IsOwn} isOwn
 */
export function losesExport(before, after, moves, isOwn) {
  return [...before].some(([path, entry]) => {
    const now = after.get(path);
    if (!now) return moves.has(path) ? !isOwn(path) : declaresAnything(path, entry);
    if (now.text === entry.text) return false;
    const ways = new Set(waysIn(now, isOwn(path)));
    return waysIn(entry, isOwn(path)).some((way) => !ways.has(way));
  });
}

/**
 * A test that exports nothing has an empty declaration file.
 * @param {string} path
 * @param {Entry} entry
 */
export function declaresAnything(path, { global, text }) {
  return global || !TYPESCRIPT.test(path) || /\bexport\b/.test(text ?? "");
}

/**
 * The names that a module exports apart from their declarations. Whatever uses a declaration that
 * goes is checked again in any case.
 * @param {Entry} entry
 * @param {boolean} isOwn
 */
function waysIn({ text = "" }, isOwn) {
  return [...text.matchAll(PASSED_ON)].flatMap(([, list, from = "", single]) =>
    isOwn && from.startsWith(".") && !from.includes("node_modules")
      ? []
      : (single?.match(WORD) ?? list.match(WORD) ?? ["*"]).map((name) => `${name} ${from}`),
  );
}
