/** The generated code of Volar, on which the checkers of Vue and Astro are both built. */

/**
 * @import * as ts from "typescript"
 * @import { Code, Purpose } from "./dialect.js"
 *
 * @typedef {Partial<Record<Purpose | "verification", unknown>>} Features
 * @typedef {{sourceOffsets: number[], generatedOffsets: number[], lengths: number[],
 *   generatedLengths?: number[], data: Features}} Mapping
 *
 * @typedef {object} VirtualCode
 * @property {string} [text] since Volar 2.5
 * @property {ts.IScriptSnapshot} snapshot
 * @property {Mapping[]} mappings
 * @property {Mapping[]} [linkedCodeMappings]
 *
 * @typedef {(data: Features) => unknown} Filter
 * @typedef {object} SourceMap
 * @property {(offset: number, filter: Filter) => Iterable<[number, Mapping]>} toSourceLocation
 * @property {(offset: number, filter: Filter) => Iterable<[number, Mapping]>} toGeneratedLocation
 * @property {(start: number, end: number, loosely: true, filter: Filter) => Iterable<[number]>}
 *   toSourceRange
 *
 * @typedef {object} Volar the package `language-core`
 * @property {new (mappings: Mapping[]) => SourceMap} SourceMap
 * @property {(data: Features, source: string, code: string) => boolean} shouldReportDiagnostics
 */

/**
 * @param {Volar} volar
 * @param {{code: VirtualCode, extension: string}} script
 * @returns {Code}
 */
export function volarCode(volar, { code, extension }) {
  const map = new volar.SourceMap(code.mappings);
  const links = (code.linkedCodeMappings ?? []).map(({ sourceOffsets, generatedOffsets }) => [
    sourceOffsets[0],
    generatedOffsets[0],
  ]);
  return {
    text: code.text ?? code.snapshot.getText(0, code.snapshot.getLength()),
    extension,
    toWritten(offset) {
      const [found] = map.toSourceLocation(offset, (data) => data.navigation);
      return found?.[0];
    },
    toGenerated(offset, purpose) {
      const found = [...map.toGeneratedLocation(offset, (data) => data[purpose])];
      // A place at the end of one stretch is also at the start of the next, which is meant.
      const isAtEnd = (/** @type {Mapping} */ { sourceOffsets, lengths }) =>
        sourceOffsets.every((start, index) => offset < start || offset >= start + lengths[index]);
      return found.sort(([, a], [, b]) => +isAtEnd(a) - +isAtEnd(b)).map(([at]) => at);
    },
    linked: (offset) =>
      links.filter((pair) => pair.includes(offset)).map(([a, b]) => (a === offset ? b : a)),
    report(error) {
      const { start = 0, length = 0, source, code } = error;
      const [found] = map.toSourceRange(start, start + length, true, (data) =>
        volar.shouldReportDiagnostics(data, String(source), String(code)),
      );
      return found ? [{ ...error, start: found[0] }] : [];
    },
  };
}
