/**
 * Whether a change may leave a declaration file with no way to name a type.
 *
 * The compiler names a type by any module of the program that exports it, even one that the file
 * does not import, and by any link to a package that an import has shown it.
 */
import { TYPESCRIPT } from "./paths.mjs";

/**
 * @import { Entries, Entry } from "./invalidation.mjs"
 * @typedef {(path: string) => boolean} IsNear whether a file can be named by a relative path
 */

const PASSES_ON = /\bexport\s*(type\s*)?[{*]|\bexport\s+(default|import)\b/;

/**
 * Whether the project's own files have all ceased to import one of another package's.
 * @param {Entries} before
 * @param {Entries} after
 * @param {IsNear} isNear
 */
export function losesImport(before, after, isNear) {
  const importedIn = (/** @type {Entries} */ entries) =>
    new Set([...entries].flatMap(([path, { imports }]) => (isNear(path) ? imports : [])));
  const imported = importedIn(after);
  return [...importedIn(before)].some((path) => !imported.has(path) && !isNear(path));
}

/**
 * Whether a module has left the program, or its path in another package.
 * @param {Entries} before
 * @param {Entries} after
 * @param {Map<string, string>} moves
 * @param {IsNear} isNear
 */
export function losesModule(before, after, moves, isNear) {
  return [...before].some(
    ([path, entry]) =>
      !after.has(path) && (moves.has(path) ? !isNear(path) : declaresAnything(path, entry)),
  );
}

/**
 * Whether an edited module may have stopped passing on a name.
 * @param {Entries} before
 * @param {string[]} edited
 * @param {ReadonlyMap<string, boolean>} narrowed for those whose statements could be compared
 */
export function losesExport(before, edited, narrowed) {
  return edited.some((path) => narrowed.get(path) ?? PASSES_ON.test(before.get(path)?.text ?? ""));
}

/**
 * A test that exports nothing has an empty declaration file.
 * @param {string} path
 * @param {Entry} entry
 */
export function declaresAnything(path, { global, text }) {
  return global || !TYPESCRIPT.test(path) || /\bexport\b/.test(text ?? "");
}
