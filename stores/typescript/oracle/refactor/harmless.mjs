/**
 * Whether a rename only puts one word for another throughout. It then cannot change what compiles:
 * the old word is left in no code that could mean it, and the new one was in none.
 */
import { wordPattern } from "../words.mjs";
import { isInCode } from "./leftovers.mjs";

/**
 * @import { Program } from "../adapter.js"
 * @import { Workspace } from "../workspace.mjs"
 * @import { Target } from "./rename-target.mjs"
 */

/** The names that the compiler looks for by itself. */
const SOUGHT =
  /^(JSX|React|Fragment|createElement|jsxs?|jsxDEV|then|require|exports|module|__\w+)$/;

/**
 * What the two words show. Types can compute the names of members, and JSX and the checks for
 * unused names read first letters.
 * @param {Workspace} workspace
 * @param {Target} target
 * @param {string} to
 */
export function mayBeHarmless(workspace, { name, isMember, isInNamespace, isPrivate, home }, to) {
  const shape = (/** @type {string} */ word) => /^(_?)([a-z]?)/.exec(word)?.slice(1).map(Boolean);
  if (isMember || isInNamespace || String(shape(name)) !== String(shape(to))) return false;
  if (SOUGHT.test(name) || SOUGHT.test(to)) return false;
  const paths = isPrivate ? [home] : workspace.inventory.sources;
  return !paths.some((path) => spells(workspace, path, to));
}

/**
 * What a program that has some of its uses shows, by its options and its libraries.
 * @param {Workspace} workspace
 * @param {Target} target
 * @param {string} to
 * @param {Program} program
 */
export function isHarmlessIn(workspace, { name, isPrivate }, to, program) {
  const { jsxFactory, jsxFragmentFactory, reactNamespace } = program.options;
  const factories = [jsxFactory, jsxFragmentFactory, reactNamespace].join().split(/[.,]/);
  if (program.components || factories.includes(name) || factories.includes(to)) return false;
  // The standard library also spells the words of the language, such as `string`.
  const libraries = program
    .files()
    .filter((it) =>
      isPrivate ? it.endsWith("/lib.es5.d.ts") : !workspace.inventory.files.has(it),
    );
  return !libraries.some(
    (path) =>
      spells(workspace, path, to) ||
      (!isPrivate && spells(workspace, path, name) && isInCode(program, path, name)),
  );
}

/**
 * @param {Workspace} workspace
 * @param {string} path
 * @param {string} word
 */
function spells({ disk }, path, word) {
  const text = disk.text(path) ?? "";
  return text.includes(word) && text.search(wordPattern(word)) >= 0;
}
