/**
 * The errors that belong to no file: a global type that the compiler needs and `lib` leaves out.
 *
 * A checker finds most of them only on meeting the syntax that needs the type, so which it knows
 * depends on what it has checked, and the native compiler answers by checking everything. These
 * functions ask only where such an error is possible, which in a working project is nowhere.
 */

/**
 * @import { Program } from "./adapter.js"
 * @import { Disk } from "./disk.mjs"
 */

/**
 * The parts of the library that some syntax needs: the part, a type in it, and text that may be
 * that syntax.
 * @type {[string, string, RegExp][]}
 */
const NEEDS = [
  ["es2015.promise", "PromiseConstructor", /\basync\b|\bawait\b|\bimport\s*\(/],
  ["es2015.generator", "Generator", /\byield\b|\bfunction\s*\*|^\s*\*[\w[]/m],
  ["es2018.asyncgenerator", "AsyncGenerator", /\basync\s*(function\s*)?\*|\bfor\s+await\b/],
  ["esnext.disposable", "AsyncDisposable", /\busing\s+[\w$]+\s*(=|:|of\b)/],
];

/**
 * The errors of a program without even the ES5 library. They keep `tsc` from checking any file.
 * @param {Program} program
 */
export function missingCoreTypes(program) {
  return hasPart(program, "es5") || declares(program, "IArguments") ? [] : program.globalErrors([]);
}

/**
 * The types that these files need and the library lacks.
 * @param {Program} program
 * @param {Disk} disk
 * @param {readonly string[]} paths
 */
export function missingLibraryTypes(program, disk, paths) {
  const sources = paths.filter((path) => !path.endsWith(".d.ts"));
  const needy = NEEDS.filter(([part]) => !hasPart(program, part)).flatMap(([, type, need]) => {
    const users = sources.filter((path) => need.test(disk.text(path) ?? ""));
    return users.length > 0 && !declares(program, type) ? users : [];
  });
  return needy.length > 0 ? program.globalErrors(needy) : [];
}

/**
 * @param {Program} program
 * @param {string} part
 */
function hasPart(program, part) {
  const name = `/lib.${part}.d.ts`;
  return program.files().some((path) => path.endsWith(name));
}

/**
 * Dearer than `hasPart`, as it needs a checker, but it sees what other packages declare.
 * @param {Program} program
 * @param {string} name
 */
function declares(program, name) {
  return program.resolveName(name, undefined, program.syntax.SymbolFlags.Type) !== undefined;
}
