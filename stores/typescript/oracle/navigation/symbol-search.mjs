/** The operations that find declarations by name anywhere in the workspace, or list a file's. */
import { Gaps } from "../gaps.mjs";
import { isWithin, TEST_FILE } from "../paths.mjs";
import { locate, nameAt, startOfDeclaration } from "../places.mjs";
import { locationOf, openFile } from "../queries.mjs";
import { Refusal } from "../refusal.mjs";
import { declarationsAt } from "../symbols.mjs";
import { isNameless, pathOf } from "./declarations.mjs";
import { onOneLine } from "./declared.mjs";
import { Query } from "./query.mjs";
import { isSource, lineCount, readSources, sourcePaths } from "./source-index.mjs";

/**
 * @import { Place } from "../places.mjs"
 * @import { Workspace } from "../workspace.mjs"
 * @import { Entry } from "./declarations.mjs"
 * @import { Source } from "./source-index.mjs"
 * @typedef {{source: Source, entry: Entry, rank: number}} Match
 */

const MOST_CANDIDATES = 20;
const LONGEST_SIGNATURE = 400;

/**
 * @param {Workspace} workspace
 * @param {{name: string, within?: string, start: number, limit: number}} request
 */
export async function findSymbols(workspace, { name, within, start, limit }) {
  const gaps = new Gaps();
  const query = new Query(name);
  const paths = within ? await pathsIn(workspace, within) : await sourcePaths(workspace);
  const sources = await readSources(workspace, paths, gaps, query.inText);
  const matches = matchesIn(workspace, sources, query);
  return {
    declarations: matches.slice(start, start + limit).map((match) => ({
      ...shown(workspace, match.source, match.entry),
      exact: match.rank === 0,
    })),
    total: matches.length,
    exact: matches.filter(({ rank }) => rank === 0).length,
    names: matches.length > 0 ? [] : namesIn(sources, query),
    imported_from: matches[0]?.rank === 0 ? undefined : importsOf(sources, name)[0]?.from,
    gaps: gaps.shown(workspace),
  };
}

/**
 * What a file declares and passes on, without the insides of its functions.
 * @param {Workspace} workspace
 * @param {{file: string}} request
 */
export async function outline(workspace, { file }) {
  const gaps = new Gaps();
  const [source] = await readSources(workspace, await pathsIn(workspace, file), gaps);
  /** @type {Map<Entry | undefined, number>} */
  const depths = new Map([[undefined, -1]]);
  const declarations = [];
  for (const entry of source?.entries ?? []) {
    const { kind, local, parameters, parent } = entry;
    const isHelper = (parameters || kind === "class") && parent?.kind !== "test";
    // A function in some data is listed, so the key that holds it need not be.
    const depth = depths.get(parent) ?? -1;
    const isListed = !local || isHelper || kind === "test";
    depths.set(entry, isListed ? depth + 1 : depth);
    if (isListed)
      declarations.push({ ...shown(workspace, source, entry), parameters, depth: depth + 1 });
  }
  return {
    lines: source ? lineCount(source.text) : 0,
    declarations,
    reexports: (source?.loads.reexports ?? []).map(({ from, ...rest }) => ({
      ...rest,
      module: from,
    })),
    gaps: gaps.shown(workspace),
  };
}

/**
 * The place of the one thing that a name means in the workspace. A local counts only where nothing
 * else has the name, and an import only where nothing is declared with it.
 * @param {Workspace} workspace
 * @param {{symbol: string, line?: number}} request
 * @returns {Promise<{place: Place, locals: number, gaps: ReturnType<Gaps["shown"]>}>}
 */
export async function placeOfSymbol(workspace, { symbol, line }) {
  const gaps = new Gaps();
  const query = new Query(symbol);
  const sources = await readSources(workspace, await sourcePaths(workspace), gaps, query.inText);
  const holders = sources.filter(({ names }) => names.includes(query.lower));
  const exact = matchesIn(workspace, holders, query).filter(
    ({ rank, entry }) => rank === 0 && (!line || entry.line === line),
  );
  const outer = exact.filter(({ entry }) => !entry.local);
  const imports = outer.length > 0 || line ? [] : importsOf(sources, symbol);
  const answer = (/** @type {Place} */ place, locals = exact.length) => ({
    place,
    locals,
    gaps: gaps.shown(workspace),
  });
  if (imports.length > 0 && imports.every(({ from }) => from === imports[0].from)) {
    const [{ source, line, character }] = imports;
    return answer({ file: workspace.shown(source.path), position: { line, character } });
  }
  const matches = outer.length > 0 ? outer : exact;
  // What one scope declares twice, as a type and a value or a getter and a setter, goes by one name.
  const keyOf = (/** @type {Match} */ { source, entry }) =>
    [source.path, pathOf(entry), entry.local && entry.line, /^static\b/.test(entry.head)].join();
  const distinct = [...new Map(matches.toReversed().map((it) => [keyOf(it), it])).values()];
  distinct.reverse();
  if (imports.length === 0 && distinct.length > 0 && (await areOne(workspace, distinct)))
    return answer(placeOf(workspace, distinct[0]), exact.length - matches.length);
  if (distinct.length + imports.length === 0) {
    if (query.parts.length === 1 || line) throw noSuchSymbol(symbol, namesIn(sources, query));
    // A member may be inherited, or be that of a variable's type.
    const owner = await placeOfSymbol(workspace, { symbol: query.parts.slice(0, -1).join(".") });
    return { ...owner, place: { file: owner.place.file, symbol } };
  }
  const candidates = [
    ...new Map(
      imports.map(({ source, from, line }) => [
        from,
        { symbol, kind: `import from ${from}`, file: workspace.shown(source.path), line },
      ]),
    ).values(),
    ...distinct.map(({ source, entry }) => ({
      ...{ symbol: pathOf(entry).join("."), kind: entry.kind },
      ...{ file: workspace.shown(source.path), line: entry.line },
    })),
  ];
  const more = candidates.length > MOST_CANDIDATES ? " tcg_find lists them all." : "";
  throw new Refusal(
    "ambiguous_symbol",
    `\`${symbol}\` names ${candidates.length} things. Pass the \`file\` and \`line\` of one.${more}`,
    { candidates: candidates.slice(0, MOST_CANDIDATES) },
  );
}

/**
 * @param {string} symbol
 * @param {string[]} names
 */
function noSuchSymbol(symbol, names) {
  return new Refusal(
    "no_such_symbol",
    `The project neither declares nor imports \`${symbol}\`. ` +
      "For a global or a parameter, pass a `file` that mentions it.",
    { wanted: symbol, names },
  );
}

/**
 * Interfaces and namespaces in several files may be parts of one, which only a checker can tell.
 * @param {Workspace} workspace
 * @param {Match[]} matches
 */
async function areOne(workspace, matches) {
  if (matches.length === 1) return true;
  if (!matches.every(({ entry }) => ["interface", "module", "class"].includes(entry.kind)))
    return false;
  const isShared = (/** @type {Match} */ { entry, source }) =>
    entry.parent?.kind === "module" || workspace.unlisted.isGlobal(source.path);
  if (matches.filter((match) => !isShared(match)).length > 1) return false;
  const homeOf = async (/** @type {Match} */ match) => {
    const place = placeOf(workspace, match);
    const { program, tree } = await openFile(workspace, place.file);
    const name = nameAt(program.syntax, locate(program, tree, place));
    return declarationsAt(program, name).map((it) =>
      JSON.stringify(locationOf(workspace, startOfDeclaration(program.syntax, it))),
    );
  };
  const first = await homeOf(matches[0]);
  for (const match of matches.slice(1))
    if (!(await homeOf(match)).some((home) => first.includes(home))) return false;
  return true;
}

/**
 * @param {Workspace} workspace
 * @param {Match} match
 */
function placeOf(workspace, { source, entry: { line, character } }) {
  return { file: workspace.shown(source.path), position: { line, character } };
}

/**
 * The best first: by how well the name fits, then what is exported, and what is not in a test.
 * @param {Workspace} workspace
 * @param {Source[]} sources
 * @param {Query} query
 * @returns {Match[]}
 */
function matchesIn({ root }, sources, query) {
  const matches = [];
  for (const source of sources) {
    if (!query.mayFit(source.names)) continue;
    const file = isWithin(root, source.path) ? source.path.slice(root.length) : "";
    const isAside = !file || TEST_FILE.test(file);
    for (const entry of source.entries) {
      const rank =
        entry.kind === "test" ? undefined : query.rank(entry.name, () => pathOf(entry), file);
      // Nobody looks for a local variable by a part of its name.
      if (rank === undefined || (rank > 0 && entry.local && !entry.parameters)) continue;
      const reach = entry.local ? 6 : entry.exported ? 0 : entry.parent ? 2 : 1;
      matches.push({ source, entry, rank, reach: reach + (isAside ? 3 : 0) });
    }
  }
  return matches.sort(
    (a, b) => a.rank - b.rank || a.reach - b.reach || a.entry.name.length - b.entry.name.length,
  );
}

/**
 * Where a name is imported.
 * @param {Source[]} sources
 * @param {string} name
 */
function importsOf(sources, name) {
  return sources.flatMap((source) =>
    source.loads.names.filter((it) => it.name === name).map((it) => ({ ...it, source })),
  );
}

/**
 * The names from which to suggest one for a query that found nothing.
 * @param {Source[]} sources
 * @param {Query} query
 */
function namesIn(sources, { parts }) {
  const entries = sources.flatMap((source) =>
    source.entries.filter((it) => !it.local && !isNameless(it)),
  );
  const names = new Set(entries.map((entry) => pathOf(entry).slice(-parts.length).join(".")));
  const { length } = parts.join(".");
  return [...names].filter((name) => Math.abs(name.length - length) <= 2 + length / 4);
}

/**
 * The sources in a folder, or the one file.
 * @param {Workspace} workspace
 * @param {string} given
 */
export async function pathsIn(workspace, given) {
  const path = workspace.absolute(given);
  if (workspace.disk.isFolder(path))
    return (await sourcePaths(workspace)).filter((each) => isWithin(path, each));
  if (!workspace.disk.isFile(path)) {
    const names = (await sourcePaths(workspace)).map((each) => workspace.shown(each));
    throw new Refusal("no_such_file", `There is no file or folder ${given}.`, {
      wanted: given,
      names,
    });
  }
  if (isSource(path)) return [path];
  throw new Refusal(
    "not_checked",
    `${given} is neither a script nor a component. Read it as text.`,
  );
}

/**
 * @param {Workspace} workspace
 * @param {Source} source
 * @param {Entry} entry
 */
function shown(workspace, source, entry) {
  const { kind, line, character, end_line, exported, deprecated, overloads, local } = entry;
  const head = onOneLine(entry.head);
  return {
    name: kind === "test" ? entry.name : pathOf(entry).join("."),
    ...{ kind, file: workspace.shown(source.path), line, character, end_line },
    signature: head.length > LONGEST_SIGNATURE ? `${head.slice(0, LONGEST_SIGNATURE)}…` : head,
    ...{ exported, deprecated, overloads, local },
  };
}
