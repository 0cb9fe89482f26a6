// What a test threw, and where. It may be any value, and reading it may throw again.

/**
 * @typedef {object} Failure
 * @property {string} message
 * @property {number} [line] in the test
 * @property {string} [thrown_at] the innermost place in the project's code
 */

const LONGEST_MESSAGE = 400;
// A frame ends in `file:line:column`. A syntax error's stack begins with `file:line`. Our own
// frames are URLs, and do not match.
const PLACE = /^(?: +at (?:.*? \()?)?(\/.*?):(\d+)(?::\d+\)?)?$/gm;

/** @type {WeakMap<object, Error>} */
const traces = new WeakMap();

/**
 * A Test262Error has no stack, so one is taken when its constructor sets its message.
 * @param {any} global
 */
export function traceAssertions(global) {
  if (!global.Test262Error) return;
  Object.defineProperty(global.Test262Error.prototype, "message", {
    configurable: true,
    set(value) {
      const plain = { value, writable: true, enumerable: true, configurable: true };
      Object.defineProperty(this, "message", plain);
      traces.set(this, new Error());
    },
  });
}

/**
 * @param {any} error
 * @param {string} suite
 * @param {string} [test]
 * @returns {Failure}
 */
export function describe(error, suite, test) {
  const stack = attempt(() => String((traces.get(error) ?? error).stack)) ?? "";
  const places = [...stack.matchAll(PLACE)];
  const inTest = places.find(([, file]) => file === test);
  const inProject = places.find(([, file]) => !file.startsWith(`${suite}/`));
  const text = attempt(() => String(error)) ?? `A thrown ${nameOf(error) ?? typeof error}`;
  return {
    message: text.length > LONGEST_MESSAGE ? `${text.slice(0, LONGEST_MESSAGE)}…` : text,
    line: inTest && Number(inTest[2]),
    thrown_at: inProject && `${inProject[1]}:${inProject[2]}`,
  };
}

/** @param {any} error */
export function nameOf(error) {
  return attempt(() => String(error.constructor.name));
}

/** @param {() => string} read */
function attempt(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}
