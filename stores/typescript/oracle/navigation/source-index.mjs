/**
 * What each source declares and loads. Files are only parsed, so no project is opened, a file that
 * no tsconfig lists is read like any other, and an edit costs the parse of that file alone.
 */
import { basename, extname } from "node:path";

import { frameworkOf } from "../components/frameworks.mjs";
import { scriptsOf } from "../components/scripts.mjs";
import { isInstalled, isWithin, SCRIPT } from "../paths.mjs";
import { declarationsIn } from "./declarations.mjs";
import { loadsIn } from "./loads.mjs";

/**
 * @import { Compiler, Parsed } from "../adapter.js"
 * @import { Builds } from "../builds.mjs"
 * @import { Gaps } from "../gaps.mjs"
 * @import { Workspace } from "../workspace.mjs"
 * @import { Entry } from "./declarations.mjs"
 * @import { Loads } from "./loads.mjs"
 *
 * @typedef {object} Source
 * @property {string} path
 * @property {string} text
 * @property {Entry[]} entries
 * @property {string} names those of its entries, in lower case and each on a line
 * @property {Loads} loads
 * @property {string} [fault] why it may hold more than was found, with the remedy
 */

const MOST_BYTES = 8 * 1024 * 1024;
/** While more than this is unparsed, a search parses only the files that may match. */
const EAGER_BYTES = 4 * 1024 * 1024;
const BATCH = 200;

const OVERSIZED = "over 8 MB, which is more than is parsed; look there by text, or ignore it";
const UNREADABLE = "reading it is not permitted; allow it, or ignore it";
const UNPARSED = "a syntax error may hide some of its code; tcg_validate shows it";
const TOO_DEEP = "it nests too deeply to be read; look there by text, or ignore it";

/** @type {Map<string, Source>} */
const known = new Map();
/** @type {WeakMap<Builds, string[]>} */
const listed = new WeakMap();

/**
 * The workspace's sources, with the ignored ones that a config lists, but for compilers' output.
 * @param {Workspace} workspace
 */
export async function sourcePaths(workspace) {
  const { top, inventory } = workspace;
  const builds = await workspace.builds();
  let paths = listed.get(builds);
  if (!paths) {
    const roots = [...builds.configs.values()].flatMap((config) => [...config.roots]);
    const own = roots.filter((it) => isSource(it) && isWithin(top, it) && !isInstalled(top, it));
    const all = new Set([...inventory.sources, ...own]);
    paths = [...all].filter((path) => !builds.isOutput(path)).sort();
    listed.set(builds, paths);
    for (const path of known.keys()) if (!all.has(path)) known.delete(path);
  }
  return paths;
}

/** @param {string} path */
export function isSource(path) {
  return SCRIPT.test(path) || frameworkOf(path) !== undefined;
}

/**
 * These files as they are now. Each one that was not read in full, and may matter, is a gap.
 * @param {Workspace} workspace
 * @param {string[]} paths
 * @param {Gaps} gaps
 * @param {RegExp} [sought] what the text or the path of a file that matters holds
 * @returns {Promise<Source[]>}
 */
export async function readSources(workspace, paths, gaps, sought) {
  const { disk } = workspace;
  const matters = (/** @type {string} */ path, /** @type {string} */ text) =>
    !sought || sought.test(text) || sought.test(basename(path));
  /** @type {[string, string][]} */
  let stale = [];
  const readable = paths.filter((path) => {
    const isHuge = !known.has(path) && (disk.stats(path)?.size ?? 0) > MOST_BYTES;
    const text = isHuge ? undefined : disk.text(path);
    if (text !== undefined && text.length <= MOST_BYTES) {
      if (known.get(path)?.text !== text) stale.push([path, text]);
      return true;
    }
    if (disk.isFile(path)) gaps.add("file", isHuge || text ? OVERSIZED : UNREADABLE, path);
    return false;
  });
  for (const [path] of stale) known.delete(path);
  if (stale.reduce((sum, [, text]) => sum + text.length, 0) > EAGER_BYTES)
    stale = stale.filter(([path, text]) => matters(path, text));
  for (let at = 0; at < stale.length; at += BATCH)
    parse(await workspace.compiler(), stale.slice(at, at + BATCH));
  const sources = readable.map((path) => known.get(path)).filter((it) => it !== undefined);
  for (const { path, text, fault } of sources)
    if (fault && matters(path, text)) gaps.add("file", fault, path);
  return sources;
}

/**
 * @param {Compiler} compiler
 * @param {[path: string, text: string][]} files
 */
function parse(compiler, files) {
  const scripts = files.map(([path, text]) =>
    SCRIPT.test(path) ? { code: text, extension: "", sources: [] } : scriptsOf(path, text),
  );
  const texts = new Map(scripts.map((it, at) => [files[at][0] + it.extension, it.code]));
  compiler
    .parse(texts, (parsed) => read(compiler, parsed))
    .forEach(({ entries, loads, fault }, at) => {
      const [path, text] = files[at];
      if (!SCRIPT.test(path)) entries.unshift(componentOf(path, text));
      loads.specifiers.push(...scripts[at].sources);
      const names = entries.map(({ name }) => name.toLowerCase()).join("\n");
      known.set(path, { path, text, entries, names, loads, fault });
    });
}

/**
 * @param {Compiler} compiler
 * @param {Parsed} parsed
 * @returns {Pick<Source, "entries" | "loads" | "fault">}
 */
function read({ syntax }, { tree, errors }) {
  try {
    const fault = errors.length > 0 ? UNPARSED : undefined;
    return { entries: declarationsIn(syntax, tree), loads: loadsIn(syntax, tree), fault };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    const none = { specifiers: [], names: [], reexports: [], patterns: [], paths: [] };
    return { entries: [], loads: { ...none, isComputed: false, hasJsx: false }, fault: TOO_DEEP };
  }
}

/**
 * @param {string} path
 * @param {string} text
 * @returns {Entry}
 */
function componentOf(path, text) {
  const name = basename(path, extname(path));
  const place = { line: 1, character: 0, end_line: lineCount(text) };
  return { name, kind: "component", head: `component ${name}`, exported: true, ...place };
}

/** @param {string} text */
export function lineCount(text) {
  return text.replace(/(\r\n?|\n)$/, "").split(/\r\n?|\n/).length;
}
