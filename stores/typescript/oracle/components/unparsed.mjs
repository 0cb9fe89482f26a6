/** Components that do not parse, which must never pass for clean. */

/**
 * @import * as ts from "typescript"
 * @import { Code, Problem } from "./dialect.js"
 */

export const UNPARSED = "it does not parse: tcg_validate says where";

/**
 * A checker is silent on a syntax error that shows only in the made-up code after it, as an unclosed
 * brace does. It goes at the last written place before that.
 * @param {Code} code
 * @param {ts.LanguageService} service
 * @param {string} path
 * @returns {Problem[]}
 */
export function unreported(code, service, path) {
  /** @type {ts.DiagnosticWithLocation[]} */
  const errors = Reflect.get(service.getProgram()?.getSourceFile(path) ?? {}, "parseDiagnostics");
  if (errors.length === 0 || errors.some((error) => code.report(error, service).length > 0))
    return [];
  let [{ start }] = errors;
  while (start > 0 && code.toWritten(start) === undefined) start -= 1;
  const [{ messageText, code: number }] = errors;
  return [{ start: code.toWritten(start) ?? 0, messageText: String(messageText), code: number }];
}
