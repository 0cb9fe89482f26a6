/**
 * A classic checker asks "Did you mean …?" of only the first ten unknown names that it meets, and
 * an error with that question has another code. So one file's errors depend on the files before
 * it, and to agree with `tsc` a new checker has to meet those ten again.
 */

/** @import { Diagnostic } from "./adapter.js" */

const RATION = 10;
const WITH_SUGGESTION = new Set([2552, 2570, 2833]);
const WITHOUT = new Set([
  2304, 2311, 2503, 2580, 2581, 2582, 2583, 2584, 2591, 2592, 2593, 2867, 2868, 18004,
]);

/** @param {Diagnostic[]} errors */
export function unknownNames(errors) {
  return errors.filter(({ code }) => WITH_SUGGESTION.has(code) || WITHOUT.has(code)).length;
}

/**
 * Whether a file that has not changed must be checked again.
 * @param {Diagnostic[]} errors what an earlier checker found in it
 * @param {number} met how many unknown names the files before it have
 */
export function touchesRation(errors, met) {
  return met < RATION
    ? unknownNames(errors) > 0
    : errors.some(({ code }) => WITH_SUGGESTION.has(code));
}
