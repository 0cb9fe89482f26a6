/** Finding names in text that has not been parsed. */

export const WORD = /[\p{ID_Continue}$]+/gu;

/** @param {string} word */
export function wordPattern(word) {
  const literal = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  return new RegExp(`(?<![\\p{ID_Continue}$])${literal}(?![\\p{ID_Continue}$])`, "gu");
}
