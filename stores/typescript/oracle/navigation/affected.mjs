/** The modules that import some files however indirectly, and what that leaves out. */
import { basename, dirname, join } from "node:path";

import { Gaps } from "../gaps.mjs";
import { ancestors, DECLARATIONS, isWithin, TEST_FILE } from "../paths.mjs";
import { ImportTargets } from "./import-targets.mjs";
import { isSource, readSources, sourcePaths } from "./source-index.mjs";

/**
 * @import { Workspace } from "../workspace.mjs"
 * @import { Targets } from "./import-targets.mjs"
 * @import { Source } from "./source-index.mjs"
 * @typedef {Targets & {from: string}} Edge
 */

const SETTINGS =
  /(^|\/)(package\.json|[jt]sconfig.*\.json|.*[.-]lock\.\w+|\w+\.lockb?|\.env.*|\.babelrc|\.swcrc)$/;
const TEST_SETTINGS =
  /^(vite|vitest|jest|playwright|babel)\.(.*\.)?(config|workspace)\.|^\.mocharc/;
const STARTS_PROGRAMS =
  /^((node:)?(child_process|worker_threads)|execa|tinyexec|zx|@playwright\/test|playwright|puppeteer)$/;
const JSX_PRAGMA = /@jsxImportSource\s+([^\s*]+)/;

const CONFIGURES = "it can change how any test runs; run them all";
const UNIMPORTED = "no code imports it; run all tests if one may read it";
const GLOBAL = "it declares globals, which need no import; tcg_references finds their uses";
const COMPUTED = "it imports a computed path";
const NAMES = "it has the path of an affected file in a string";
const SETS_UP = "this test config names an affected file; run all tests if that sets them up";
const STARTS = "it starts a program or a browser, which may run affected code";
const GUESSED = "counted for an import that does not resolve but may fit; mend `paths`, or install";
const UNKNOWN = "an import does not resolve; mend `paths`, or install";
const BUILT = "its dependants may load its build; build it before testing them";

/**
 * @param {Workspace} workspace
 * @param {{files: string[]}} request folders too, and files that have been deleted
 */
export async function affected(workspace, { files }) {
  const { disk } = workspace;
  const gaps = new Gaps();
  const paths = await sourcePaths(workspace);
  const given = files.map((file) => workspace.absolute(file));
  const changed = new Set(given.filter((path) => !disk.isFolder(path)));
  const all = [...new Set([...paths, ...changed])];
  const targets = new ImportTargets(workspace, await workspace.builds(), all);

  /** @type {Map<string, Edge[]>} by the file that is imported */
  const importers = new Map();
  /** @type {Source[]} */
  const sources = [];
  const unresolved = new Set();
  const queued = new Set(paths);
  // Ignored files are read where an import leads to them.
  for (let batch = paths; batch.length > 0;) {
    for (const source of await readSources(workspace, batch, gaps)) {
      sources.push(source);
      for (const edge of edgesOf(targets, source)) {
        if (edge.doubt === "unknown") unresolved.add(source.path);
        for (const path of edge.paths) {
          if (!importers.has(path)) importers.set(path, []);
          importers.get(path)?.push(edge);
        }
      }
    }
    batch = [...importers.keys()].filter((path) => isSource(path) && !queued.has(path));
    for (const path of batch) queued.add(path);
  }

  for (const folder of given.filter((path) => disk.isFolder(path)))
    for (const path of [...paths, ...importers.keys()])
      if (isWithin(folder, path)) changed.add(path);

  /** @type {Map<string, {depth: number, imports?: string}>} */
  const reached = new Map([...changed].map((path) => [path, { depth: 0 }]));
  // All that is sure is reached first, so that a guess is named only where it adds something.
  for (const guesses of [false, true]) {
    for (const [path, { depth }] of reached) {
      for (const { from, doubt, built } of importers.get(path) ?? []) {
        if (reached.has(from) || (doubt && !guesses)) continue;
        reached.set(from, { depth: depth + 1, imports: path });
        if (doubt) gaps.add("file", GUESSED, from);
        if (built) gaps.add("package", BUILT, built);
      }
    }
  }

  for (const path of changed) {
    if (SETTINGS.test(basename(path))) gaps.add("file", CONFIGURES, path);
    else if (!isSource(path) && !importers.has(path)) gaps.add("file", UNIMPORTED, path);
  }
  for (const source of reached.size > 0 ? sources : []) {
    const cause = blindSpotOf(workspace, source, reached);
    if (cause) gaps.add("file", cause, source.path);
    else if (unresolved.has(source.path) && !reached.has(source.path))
      gaps.add("file", UNKNOWN, source.path);
  }
  const modules = [...reached].map(([path, { depth, imports }]) => ({
    file: workspace.shown(path),
    depth,
    imports: imports && workspace.shown(imports),
  }));
  return { modules, gaps: gaps.shown(workspace) };
}

/**
 * @param {ImportTargets} targets
 * @param {Source} source
 * @returns {Edge[]}
 */
function edgesOf(targets, { path: from, text, loads }) {
  /** @type {Edge[]} */
  const edges = [];
  for (const specifier of loads.specifiers) edges.push({ from, ...targets.of(from, specifier) });
  if (loads.hasJsx) {
    const usual = targets.configsOf(from).flatMap(({ options }) => options.jsxImportSource ?? []);
    for (const runtime of JSX_PRAGMA.exec(text)?.slice(1) ?? usual) {
      edges.push({ from, ...targets.of(from, `${runtime}/jsx-runtime`) });
      const inTests = targets.of(from, `${runtime}/jsx-dev-runtime`);
      if (!inTests.doubt) edges.push({ from, ...inTests });
    }
  }
  for (const pattern of loads.patterns.filter((it) => !it.startsWith("!"))) {
    const { folder } = targets.builds.packages.of(from);
    const globs = /^[./]/.test(pattern)
      ? [join(pattern.startsWith("/") ? folder : dirname(from), pattern)]
      : targets.aliased(from, pattern);
    const fitting = globs
      .map(asRegExp)
      .flatMap((glob) => targets.paths.filter((it) => glob.test(it)));
    edges.push({ from, paths: fitting, doubt: globs.length > 0 ? undefined : "unknown" });
  }
  return edges;
}

/**
 * It may fit more than the glob does: a script's extension stands for any.
 * @param {string} glob
 */
function asRegExp(glob) {
  const source = glob
    .replace(/\.[cm]?[jt]sx?(?=\**$)/, ".*")
    .replace(/(\*\*+\/?\*?)+|\{[^}]*\}|[@+!]\([^)]*\)|[*?]|[.^$+()[\]{}|\\]/g, (token) => {
      if (token.startsWith("**")) return ".*";
      return token.length > 1 || "*?".includes(token) ? "[^/]*" : `\\${token}`;
    });
  return new RegExp(`^${source}$`);
}

/**
 * How a file may reach the affected ones, or pass on their effect, without an import.
 * @param {Workspace} workspace
 * @param {Source} source
 * @param {Map<string, {depth: number}>} reached
 */
function blindSpotOf({ top, disk }, { path, text, entries, loads }, reached) {
  const isTestConfig = TEST_SETTINGS.test(basename(path));
  const depth = reached.get(path)?.depth;
  if (depth !== undefined) {
    if (isTestConfig) return CONFIGURES;
    const isScript = entries.length > 0 && !/\b(import|exports?|require)\b/.test(text);
    const isOwn = depth === 0 || DECLARATIONS.test(path);
    const augments = isOwn && /^\s*declare\s+(global|module)\b/m.test(text);
    const isShared =
      isScript && !TEST_FILE.test(path.slice(top.length)) && entries[0].kind !== "component";
    return augments || isShared ? GLOBAL : undefined;
  }
  const folders = ancestors(dirname(path)).filter(
    (it, at) => at === 0 || (isWithin(top, it) && disk.isFile(join(it, "package.json"))),
  );
  const namesOne = loads.paths.some((each) =>
    folders.some((folder) => reached.has(join(folder, each.replace(/^<rootDir>/, ".")))),
  );
  if (namesOne && isTestConfig) return SETS_UP;
  // Any other tool's config names what it builds or lints, and runs no test.
  if (namesOne && !basename(path).includes(".config.")) return NAMES;
  if (loads.isComputed) return COMPUTED;
  const isTest = TEST_FILE.test(path.slice(top.length));
  return isTest && loads.specifiers.some((it) => STARTS_PROGRAMS.test(it)) ? STARTS : undefined;
}
