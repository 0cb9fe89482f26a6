/** The files that a compiler takes in and does not check, which must never pass for clean. */
import { DECLARATIONS, JAVASCRIPT } from "./paths.mjs";

/** @import { Program } from "./adapter.js" */

/**
 * Why the compiler passes over the types of a file that is in its program, if it does.
 * @param {Program} program
 * @param {string} path
 * @param {string} text
 */
export function whyUnchecked(program, path, text) {
  const { syntax, options } = program;
  const caveat = program.components?.caveat(path);
  if (caveat) return caveat;
  const directive = (syntax.getLeadingCommentRanges(text, 0) ?? [])
    .map(({ pos, end }) => /^\/\/\/?\s*@ts-(no)?check(?![\w-])/i.exec(text.slice(pos, end)))
    .findLast(Boolean);
  if (options.noCheck) return "its tsconfig sets noCheck";
  if (directive?.[1]) return "it has @ts-nocheck";
  if (options.skipLibCheck && DECLARATIONS.test(path))
    return "skipLibCheck skips declaration files";
  if (JAVASCRIPT.test(path) && !options.checkJs && !directive) {
    return "it is JavaScript, with neither checkJs nor @ts-check";
  }
  return undefined;
}
