// A reporter for `node --test` that writes one line of JSON for each `TestResult` of ./results.py.
//
// Once one test of a file has failed, Node's own reporters say nothing of that file's crash, and
// they take an early `process.exit(0)` for success. Both are failures here, so that a known failure
// hides no other.

import { readFileSync } from "node:fs";

/** @import { TestEvent } from "node:test/reporters" */
/** @typedef {{name: string, nesting: number, file?: string, line?: number, column?: number}} Test */

const UNFINISHED = "Its process exited before it finished.";
const STRAY_ERROR = /^(?:Error|Warning): .* generated asynchronous activity after the test ended/s;

/** @param {AsyncIterable<TestEvent>} events */
export default async function* report(events) {
  /** @type {string[]} The names of the suites around the test being reported, then its own. */
  const path = [];
  /** @type {Map<string, Test[]>} */
  const unfinished = new Map();
  /** @type {Map<string, string>} By file. */
  const strayErrors = new Map();
  /** @type {Set<string | undefined>} The files that Node itself reported as failed. */
  const crashed = new Set();

  for await (const { type, data } of events) {
    if (type === "test:enqueue") {
      const namesakes = unfinished.get(keyOf(data)) ?? [];
      namesakes.push(data);
      unfinished.set(keyOf(data), namesakes);
      if (isWholeFile(data)) yield lineOf(data, "started", [], undefined);
    } else if (type === "test:complete") {
      unfinished.get(keyOf(data))?.pop();
    } else if (type === "test:start") {
      path.splice(data.nesting, Infinity, data.name);
    } else if (type === "test:diagnostic") {
      if (data.file && STRAY_ERROR.test(data.message)) strayErrors.set(data.file, data.message);
    } else if (type === "test:pass" || type === "test:fail") {
      /** @type {(Error & {failureType?: string}) | undefined} */
      const error = type === "test:fail" ? data.details.error : undefined;
      const failed = error?.failureType === "subtestsFailed" ? "failed-inside" : "failed";
      const holdsOthers = data.details.type === "suite" || (isWholeFile(data) && !asserts(data));
      const outcome = type === "test:fail" ? failed : holdsOthers ? "passed-inside" : "passed";
      // A reason may be the empty string.
      const isSkipped = [data.skip, data.todo].some((why) => why !== undefined && why !== false);
      const suites = path.slice(0, data.nesting);
      if (isWholeFile(data) && type === "test:fail") crashed.add(data.file);
      const test = { ...data, line: failingLine(data, error) };
      yield lineOf(test, isSkipped ? "skipped" : outcome, suites, error?.message);
    }
  }
  for (const test of [...unfinished.values()].flat()) {
    if (!crashed.has(test.file)) yield lineOf(test, "failed", [], UNFINISHED);
  }
  for (const [file, message] of strayErrors) {
    if (!crashed.has(file)) yield lineOf({ name: file, nesting: 0, file }, "failed", [], message);
  }
}

/** @param {Test} test */
function keyOf({ name, file, line, column }) {
  return JSON.stringify([name, file, line, column]);
}

/** @param {Test} test */
function isWholeFile({ name, nesting, file, line, column }) {
  return nesting === 0 && line === 1 && column === 1 && file?.endsWith(name.replace(/^\.\//, ""));
}

/**
 * Node passes a file that declares no test. It is a test only if something in it can fail.
 * @param {Test} test
 */
function asserts({ file }) {
  return file !== undefined && /\b(?:assert|expect|throw)\b/.test(readFileSync(file, "utf8"));
}

/** @type {(test: Test, error: Error | undefined) => number | undefined} */
function failingLine(test, error) {
  if (isWholeFile(test)) return undefined;
  const stack = /** @type {{stack?: unknown} | undefined} */ (error?.cause)?.stack;
  const frame = typeof stack === "string" ? stack.split(`${test.file}:`)[1] : undefined;
  return Number.parseInt(frame ?? "") || test.line;
}

/** @type {(test: Test, status: string, suites: string[], error: unknown) => string} */
function lineOf({ name, file, line }, status, suites, error) {
  const result = { name, status, suites, file, line, error: error ? String(error) : undefined };
  // A lone surrogate is legal in a test's name, and not in UTF-8.
  const text = JSON.stringify(result, (_, value) =>
    typeof value === "string" ? Buffer.from(value).toString() : value,
  );
  return `${text}\n`;
}
