/** A folder's modules in a few rows, each with the exports that the workspace imports most. */
import { dirname, join, relative } from "node:path";

import { grouped } from "../builds.mjs";
import { Gaps } from "../gaps.mjs";
import { commonFolder, isWithin, stemOf, TEST_FILE } from "../paths.mjs";
import { readSources, sourcePaths } from "./source-index.mjs";

/**
 * @import { Workspace } from "../workspace.mjs"
 * @import { Source } from "./source-index.mjs"
 * @typedef {{path: string, sources: Source[], size: number}} Row one file, or all of a folder
 */

const MOST_EXPORTS = 5;
const FEW = 20;
/** Among more than a few modules, a folder is opened only if it holds this much of their text. */
const LEAST_SHARE = 0.15;
const TYPES = ["type", "interface"];

/**
 * The largest folders are opened first, for as long as the rows stay within the limit. Among
 * many modules, another package stays one row.
 * @param {Workspace} workspace
 * @param {{folder: string, limit: number}} request
 */
export async function moduleMap(workspace, { folder, limit }) {
  const top = workspace.absolute(folder);
  const gaps = new Gaps();
  const all = (await sourcePaths(workspace)).filter((path) => isWithin(top, path));
  // What git ignores is mapped only where it is asked for.
  const own = all.filter((path) => workspace.inventory.files.has(path));
  const paths = own.length > 0 ? own : all;
  const sources = await readSources(workspace, paths, gaps);
  const others = sources.filter(({ path }) => !TEST_FILE.test(path.slice(top.length)));
  const modules = others.length > 0 ? others : sources;
  const rows = modules.length > 0 ? rowsIn(rowOf(modules)) : [];
  const least = modules.length > FEW ? sizeOf(modules) * LEAST_SHARE : 0;
  const { packages } = await workspace.builds();
  const isMember = (/** @type {Row} */ { path }) =>
    least > 0 && packages.of(path) !== packages.of(top);
  for (;;) {
    const [largest] = rows
      .filter((row) => row.sources.length > 1 && row.size >= least && !isMember(row))
      .filter((row) => rows.length - 1 + rowsIn(row).length <= limit)
      .sort((a, b) => b.size - a.size);
    if (!largest) break;
    rows.splice(rows.indexOf(largest), 1, ...rowsIn(largest));
  }
  const imports = grouped(
    sources.flatMap(({ path, loads }) =>
      loads.names.map(({ name, from }) => ({
        name,
        stem: from.startsWith(".") ? stemOf(join(path, "..", from)) : undefined,
      })),
    ),
    ({ name }) => name,
  );
  return {
    modules: rows.map((row) => {
      const exports = exportsOf(row, imports);
      return {
        path: relative(workspace.root, row.path) + (row.sources.length > 1 ? "/" : ""),
        files: row.sources.length,
        exports: exports.slice(0, MOST_EXPORTS),
        more_exports: Math.max(0, exports.length - MOST_EXPORTS),
      };
    }),
    files: modules.length,
    tests: sources.length - modules.length,
    gaps: gaps.shown(workspace),
  };
}

/**
 * @param {Source[]} sources
 * @returns {Row}
 */
function rowOf(sources) {
  const paths = sources.map(({ path }) => path);
  return {
    path: paths.length > 1 ? commonFolder(paths) : paths[0],
    sources,
    size: sizeOf(sources),
  };
}

/** @param {Source[]} sources */
function sizeOf(sources) {
  return sources.reduce((sum, { text }) => sum + text.length, 0);
}

/**
 * A folder's files, and then its folders.
 * @param {Row} row
 */
function rowsIn({ path, sources }) {
  const byChild = grouped(sources, (source) => source.path.slice(path.length + 1).split("/")[0]);
  const isBelow = (/** @type {Row} */ row) =>
    Number(row.sources[0].path.includes("/", path.length + 1));
  return [...byChild.values()].map(rowOf).sort((a, b) => isBelow(a) - isBelow(b));
}

/**
 * A value counts for more than a type, and what a barrel passes on for less than either.
 * @param {Row} row
 * @param {Map<string, {stem?: string}[]>} imports by name, each with where a relative one leads
 */
function exportsOf({ path: top, sources }, imports) {
  /** @type {Map<string, number>} */
  const weights = new Map();
  const weigh = (/** @type {string} */ name, /** @type {number} */ weight) =>
    weights.set(name, Math.max(weights.get(name) ?? 0, weight));
  const index = sources.find(({ path }) => stemOf(path) === `${top}/index`);
  const passedOn = index?.loads.reexports.map(({ name }) => name) ?? [];
  for (const { path, entries, loads } of sources) {
    const ways = [stemOf(path), path, dirname(path), `${dirname(path)}/index`];
    for (const { name, kind, exported, parent, deprecated } of entries) {
      // The path of a component says its name.
      const isObvious = name === "default" || (kind === "component" && sources.length === 1);
      if (!exported || parent || isObvious) continue;
      const uses = imports.get(name) ?? [];
      const sure = uses.filter(({ stem }) => stem && ways.includes(stem));
      const isPublic = path === index?.path || passedOn.includes(name);
      const weight = (isPublic ? 3 : 1) + sure.length + uses.filter(({ stem }) => !stem).length / 4;
      weigh(name, deprecated ? 0 : TYPES.includes(kind) ? weight / 3 : weight);
    }
    if (sources.length > 1) continue;
    const whole = loads.reexports.filter(({ name }) => name === "*").map(({ from }) => from);
    const all = `* from ${whole.length > 1 ? `${whole.length} modules` : whole[0]}`;
    for (const { name } of loads.reexports)
      weigh(name === "*" ? all : name, (1 + (imports.get(name)?.length ?? 0)) / 100);
  }
  return [...weights].sort(([, a], [, b]) => b - a).map(([name]) => name);
}
