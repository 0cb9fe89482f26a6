/**
 * The parts of svelte-check that translate a component and filter its errors.
 *
 * svelte-check has no API: it is one bundle, which runs its command line when it is loaded, and it
 * installs no svelte2tsx beside it. So its files are loaded here with the edits below, in memory.
 * A version that they do not fit fails to load, which the answer reports.
 */
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { compileFunction } from "node:vm";

/**
 * @import * as ts from "typescript"
 * @import { Syntax } from "../adapter.js"
 * @typedef {ts.LineAndCharacter} Position
 *
 * @typedef {object} Document
 * @property {(position: Position) => number} offsetAt
 * @property {(offset: number) => Position} positionAt
 * @property {(tag: string) => string} getLanguageAttribute
 * @property {() => boolean} hasLanguageAttribute
 * @property {{start: number, end: number, attributes: Record<string, string>} | null} styleInfo
 *
 * @typedef {object} Snapshot
 * @property {() => string} getFullText
 * @property {ts.ScriptKind} scriptKind
 * @property {{message: string, range: {start: Position}} | null} parserError
 * @property {{generatedPos: number, originalPos: number, length: number}[]} addedCode
 * @property {(position: Position) => number} offsetAt
 * @property {(offset: number) => Position} positionAt
 * @property {(position: Position) => Position} getOriginalPosition
 * @property {(position: Position) => Position} getGeneratedPosition
 *
 * @typedef {{message: string, range: {start: Position}}} Reported
 *
 * @typedef {object} Bundle
 * @property {new (url: string, text: string) => Document} Document
 * @property {{fromDocument(document: Document, options: object): Snapshot,
 *   fromNonSvelteFilePath(path: string, system: object): Snapshot}} snapshots
 * @property {new () => {getLSAndTSDoc(): object, getDiagnostics(of: Document): Reported[]}} Provider
 * @property {{getConfig(path: string): object, awaitConfig(path: string): Promise<object>}} configs
 * @property {(system: ts.System, isSvelte3: boolean, svelte: string, shims: string) => string[]}
 *   globalTypes
 */

const PROVIDER = "class DiagnosticsProviderImpl {";

/** @type {[RegExp, (found: string) => string][]} */
const EDITS = [
  // The command line does not start.
  [/^parseOptions\(async /m, () => "void (async "],
  // The classes that are wanted hand themselves over as they are defined.
  [
    /class SvelteDocumentSnapshot \{/,
    (opening) => `${opening} static { Object.assign(__bundle, {
      Document: documents_1.Document,
      snapshots: exports.DocumentSnapshot,
      configs: configLoader_1.configLoader,
      globalTypes: svelte2tsx_1.internalHelpers.get_global_types,
    }); }`,
  ],
  // The provider awaits only its caller, so it can answer at once.
  [
    /class DiagnosticsProviderImpl \{[^]*?async getDiagnostics\([^]*?\n\t? {4}\}/,
    (opening) => `${opening.replace(/\b(async|await) /g, "")} static { __bundle.Provider = this; }`,
  ],
];

/** @type {Map<string, Bundle>} */
const loaded = new Map();

/**
 * @param {Syntax} syntax
 * @param {string} folder svelte-check's `dist/src`
 */
export function loadBundle(syntax, folder) {
  const bundle = loaded.get(folder) ?? load(syntax, folder);
  loaded.set(folder, bundle);
  return bundle;
}

/**
 * @param {Syntax} syntax
 * @param {string} folder
 */
function load(syntax, folder) {
  const sources = new Map(
    readdirSync(folder)
      .filter((name) => name.endsWith(".js"))
      .map((name) => [`./${name}`, readFileSync(join(folder, name), "utf8")]),
  );
  /** @type {Partial<Bundle>} */
  const bundle = {};
  /** @type {Map<string, unknown>} */
  const modules = new Map([["typescript", syntax]]);
  /** @param {string} name */
  const chunk = (name) => {
    const source = sources.get(name);
    if (source !== undefined && !modules.has(name)) {
      const edited = EDITS.reduce((text, [found, edit]) => text.replace(found, edit), source);
      // Unedited, the command line would read our arguments and end the process.
      if (/^parseOptions\(/m.test(edited)) throw new Error("its command line is laid out anew");
      modules.set(name, {});
      runModule(join(folder, name), edited, modules.get(name), chunk, bundle);
    }
    return modules.get(name);
  };
  const [entry] = [...sources].find(([, source]) => source.includes(PROVIDER)) ?? [];
  if (entry) chunk(entry);
  if (!bundle.Provider || !bundle.snapshots || !bundle.globalTypes)
    throw new Error("this version is laid out in a way that groundwire does not know");
  return /** @type {Bundle} */ (bundle);
}

/**
 * Run CommonJS code as if it were the file at `path`.
 * @param {string} path
 * @param {string} code
 * @param {unknown} exports
 * @param {(name: string) => unknown} substitute what to give it in place of a module, if anything
 * @param {object} [bundle]
 */
export function runModule(path, code, exports, substitute, bundle) {
  const own = createRequire(path);
  const require = Object.assign((/** @type {string} */ name) => substitute(name) ?? own(name), own);
  const scope = {
    exports,
    require,
    module: { exports },
    __filename: path,
    __dirname: dirname(path),
    __bundle: bundle,
  };
  compileFunction(code, Object.keys(scope), { filename: path })(...Object.values(scope));
}
