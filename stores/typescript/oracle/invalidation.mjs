/**
 * Which of a project's kept errors a change makes void.
 *
 * An edit that keeps a file's outline costs that file, and a move costs the files that name the
 * moved one. influence.mjs says what any other change costs.
 */
import { writtenFile } from "./components/written.mjs";
import { Influence } from "./influence.mjs";
import { areAlike, Importers, linksOf, mayRelink } from "./links.mjs";
import { isRespelt, movesIn } from "./moves.mjs";
import { declaresAnything, losesExport, losesImport, losesModule } from "./naming.mjs";
import { keptOutline } from "./outline.mjs";

/**
 * @import { Diagnostic, Program } from "./adapter.js"
 * @import { Builds } from "./builds.mjs"
 * @import { Links } from "./links.mjs"
 * @import { Outline } from "./outline.mjs"
 * @import { Project } from "./workspace.mjs"
 *
 * @typedef {Readonly<Links & {text: string | undefined, listed: boolean, outline?: Outline,
 *   types?: Diagnostic[], declarations?: Diagnostic[]}>} Entry
 * @typedef {ReadonlyMap<string, Entry>} Entries
 *
 * @typedef {object} Known What a check knew of a program's files, and when.
 * @property {Entries} entries
 * @property {number} generation
 * @property {Builds | undefined} builds
 *
 * @typedef {object} Comparison
 * @property {Map<string, Entry>} entries those of the files that differ have no errors yet
 * @property {Map<string, string | undefined>} changed the files whose importers may see something
 *   new, each with its text as it was if nothing but that text has changed
 * @property {Set<string | undefined>} edited those that have come or gone too
 * @property {boolean} isReshaped whether files may have come or gone, in the program or outside it
 * @property {boolean} isRelinked whether a file of the program has come or gone, or an import leads
 *   elsewhere
 */

const TELLS_OF_OTHERS = /'"|import\(|Did you mean|\b(file|module|path)( for| name)? '/i;
/** The codes of imports that find nothing, for which `Links.failures` answers. */
const FAILED_IMPORT = new Set([2307, 2792]);
/** It does not answer for the imports that the compiler makes by itself. */
const OF_UNASKED_IMPORT = /jsx(-dev)?-runtime'|'tslib'/;

/**
 * The entries of a program as it is now, with the errors that still hold.
 * @param {Project} project
 * @param {Program} program
 * @param {Builds} builds
 * @param {Known} known
 */
export function caughtUp(project, program, builds, known) {
  const isVoid = builds.inventory.disk.reconfigured > known.generation;
  if (isVoid) known = { ...known, entries: new Map() };
  const moves = movesIn(program, builds, known);
  const before = carried(known.entries, moves);
  const comparison = compare(project, program, builds, known, before);
  const { entries, changed, edited, isReshaped, isRelinked } = comparison;
  if (before.size === 0) return { entries, isRelinked: false };

  const importers = new Importers(entries);
  const influence = new Influence(project, program, entries);
  const hasOtherGlobals = haveGlobalsShifted(before, entries);
  if (!hasOtherGlobals) influence.spread(changed, importers);
  if (hasOtherGlobals || influence.isGlobal)
    return { entries: allUnchecked(entries), isRelinked: false };

  const downstream = importers.downstream(changed.keys());
  const home = builds.packages.of(project.config).folder;
  const isNear = (/** @type {string} */ path) =>
    Boolean((entries.get(path) ?? known.entries.get(path))?.listed) &&
    builds.packages.of(path).folder === home;
  const rewritten = [...changed.keys()].filter((path) => edited.has(path));
  const mayLackNames =
    [...entries.values()].some(({ declarations }) => declarations) &&
    (losesExport(before, rewritten, influence.narrowed) ||
      (isRelinked && losesModule(known.entries, entries, moves, isNear)) ||
      (isRelinked && losesImport(known.entries, entries, isNear)));

  for (const [path, entry] of entries) {
    const { types = [], declarations = [] } = entry;
    const isRetold =
      (declarations.length > 0 && (isRelinked || changed.size > 0)) ||
      (isReshaped && types.some(({ message }) => OF_UNASKED_IMPORT.test(message))) ||
      ((isRelinked || downstream.has(path)) && types.some(tellsOfOthers));
    const isDisplaced = [...types, ...declarations].some(({ related }) =>
      related?.some(({ file }) => edited.has(file)),
    );
    if (isRetold || isDisplaced || influence.reached.has(path)) entries.set(path, unchecked(entry));
    else if (mayLackNames && entry.declarations && declaresAnything(path, entry))
      entries.set(path, { ...entry, declarations: undefined });
  }
  return { entries, isRelinked };
}

/**
 * The entries under the paths that these moves give. A moved file and its importers have no errors.
 * @param {Entries} entries
 * @param {Map<string, string>} moves
 * @returns {Entries}
 */
function carried(entries, moves) {
  if (moves.size === 0) return entries;
  const moved = (/** @type {string} */ path) => moves.get(path) ?? path;
  return new Map(
    [...entries].map(([path, entry]) => {
      if ([path, ...entry.imports].some((it) => moves.has(it)))
        return [moved(path), { ...unchecked(entry), imports: entry.imports.map(moved) }];
      // An outline knows a type by its module's path, which another module may come to have.
      const hasPaths = entry.outline?.bodies.some(({ shown }) => shown.includes("import("));
      return [path, hasPaths ? { ...entry, outline: undefined } : entry];
    }),
  );
}

/**
 * @param {Project} project
 * @param {Program} program
 * @param {Builds} builds
 * @param {Known} known
 * @param {Entries} before those that are known, under the paths that their files have now
 * @returns {Comparison}
 */
function compare({ roots }, program, { inventory: { disk } }, known, before) {
  const isReshaped = mayRelink(disk, program, known.entries, known.generation);
  const relinks = linksOf(program, isReshaped ? unsettled(program, known) : []);
  /** @type {Comparison} */
  const found = {
    entries: new Map(),
    changed: new Map(),
    edited: new Set(),
    isReshaped,
    isRelinked: false,
  };

  for (const path of program.files()) {
    const old = before.get(path);
    const [text, listed] = [disk.text(writtenFile(path)), roots.has(path)];
    const isEdited = old?.text !== text;
    if (isEdited) found.edited.add(path);
    const outline = isEdited
      ? old?.outline && keptOutline(program, path, old.outline)
      : old?.outline;
    // A moved file is not in its place, and its relative imports may lead anywhere.
    const isInPlace = old?.listed === listed && known.entries.has(path);
    const isKept = isInPlace && (!isEdited || outline !== undefined);
    const links = /** @type {Links} */ (
      relinks.get(path) ?? (isKept ? old : linksOf(program, [path]).get(path))
    );
    const isLinkedAlike = old !== undefined && areAlike(old, links);
    found.isRelinked ||= !isLinkedAlike;
    const isAlike =
      isLinkedAlike &&
      (isKept || (old.listed === listed && isRespelt(program, path, old.text ?? "")));
    // Why an import fails is in its error, and can change while it goes on failing.
    const failsAlike =
      !isReshaped || (links.failures !== undefined && links.failures === old?.failures);
    if (isAlike && !isEdited && failsAlike) {
      found.entries.set(path, old);
    } else if (isAlike) {
      found.entries.set(path, { ...unchecked({ ...links, text, listed }), outline });
    } else {
      found.entries.set(path, unchecked({ ...links, text, listed }));
      const isOnlyEdited = isEdited && isInPlace && (isLinkedAlike || !isReshaped);
      found.changed.set(path, isOnlyEdited ? old.text : undefined);
    }
    // Another spelling can reach a file by a link, or cease to.
    found.isRelinked ||= isAlike && !isKept;
  }
  for (const path of known.entries.keys()) {
    if (found.entries.has(path)) continue;
    found.edited.add(path);
    found.isRelinked = true;
  }
  return found;
}

/**
 * The files whose imports may lead elsewhere now that some files have come or gone.
 * @param {Program} program
 * @param {Known} known
 */
function unsettled(program, { entries, generation }) {
  const files = program.files();
  if ((program.rerouted ?? Infinity) > generation) return files;
  const present = new Set(files);
  return files.filter((path) => {
    const old = entries.get(path);
    return !old || old.dangling.length > 0 || !old.imports.every((target) => present.has(target));
  });
}

/**
 * Whether a file has ceased to be global, or has changed places with another. The order of files is
 * the order of the overloads that they merge.
 * @param {Entries} before
 * @param {Entries} after
 */
function haveGlobalsShifted(before, after) {
  const were = [...before.keys()].filter((path) => before.get(path)?.global);
  const are = [...after.keys()].filter(
    (path) => after.get(path)?.global && before.get(path)?.global,
  );
  return were.some((path, at) => path !== are[at]);
}

/**
 * Whether an error tells of more than it rests on: of the other names that a module has, of where a
 * file is, or of the imports that lead to one.
 * @param {Diagnostic} error
 */
function tellsOfOthers({ code, message }) {
  return !FAILED_IMPORT.has(code) && TELLS_OF_OTHERS.test(message);
}

/** @param {Entries} entries */
export function allUnchecked(entries) {
  return new Map([...entries].map(([path, entry]) => [path, unchecked(entry)]));
}

/**
 * @param {Entry} entry
 * @returns {Entry}
 */
function unchecked({ imports, dangling, failures, global, text, listed }) {
  return { imports, dangling, failures, global, text, listed };
}
