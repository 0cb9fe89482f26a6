/** A native compiler's diagnostics in our form. Those of 7.0 have offsets but no lines. */
import { SOURCE_KEPT } from "./places.mjs";

/**
 * @import * as native from "typescript/sync"
 * @import { Diagnostic, Syntax } from "./adapter.js"
 */

/** Complaints about output, which `tsc --noEmit` does not make. The API cannot set that flag. */
const ABOUT_OUTPUT = new Set([5011, 5055, 5056, 5096]);

/**
 * @param {Syntax} syntax
 * @param {readonly native.Diagnostic[]} diagnostics
 * @param {(path: string) => string} textOf
 * @returns {Diagnostic[]}
 */
export function convert(syntax, diagnostics, textOf) {
  /** @type {(text: string) => number[]} */
  const computeLineStarts = Reflect.get(syntax, "computeLineStarts");
  /** @type {Map<string, number[]>} */
  const lineStarts = new Map();

  /** @param {native.Diagnostic} diagnostic */
  const placeOf = ({ fileName: file, pos }) => {
    if (file === undefined || pos < 0) return { file, line: 0, character: 0 };
    const text = textOf(file);
    const starts = lineStarts.get(file) ?? computeLineStarts(text);
    lineStarts.set(file, starts);
    const line = countUpTo(starts, pos);
    const source = text.slice(starts[line - 1], starts[line]).slice(0, SOURCE_KEPT);
    return { file, line, character: pos - starts[line - 1], source: source.trimEnd() };
  };

  return diagnostics
    .filter(({ code }) => !ABOUT_OUTPUT.has(code))
    .map((diagnostic) => ({
      code: diagnostic.code,
      category: syntax.DiagnosticCategory[diagnostic.category].toLowerCase(),
      message: flatten(diagnostic),
      ...placeOf(diagnostic),
      related: diagnostic.relatedInformation?.map((note) => {
        const { file, line, character } = placeOf(note);
        return { file, line, character, message: flatten(note) };
      }),
    }));
}

/**
 * A message with its reasons below it, each indented further.
 * @param {native.Diagnostic} diagnostic
 * @returns {string}
 */
function flatten({ text, messageChain = [] }, indent = "") {
  return [indent + text, ...messageChain.map((next) => flatten(next, `${indent}  `))].join("\n");
}

/**
 * @param {number[]} sorted
 * @param {number} limit
 */
function countUpTo(sorted, limit) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
