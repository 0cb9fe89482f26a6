/**
 * One project's errors, file by file, and which files a change obliges us to check again.
 *
 * An edit that keeps a file's outline costs that file. influence.mjs says what any other costs.
 */
import { writtenFile } from "./components/written.mjs";
import { Influence, withImporters } from "./influence.mjs";
import { missingCoreTypes, missingLibraryTypes } from "./missing-globals.mjs";
import { keptOutline, linksOf, mayRelink, outlineOf } from "./outline.mjs";
import { reach } from "./packages.mjs";
import { DECLARATIONS, isInstalled, isWithin } from "./paths.mjs";
import { whyUnchecked } from "./skipped.mjs";
import { touchesRation, unknownNames } from "./did-you-mean.mjs";

/**
 * @import { Diagnostic, Program } from "./adapter.js"
 * @import { Builds } from "./builds.mjs"
 * @import { Disk } from "./disk.mjs"
 * @import { Links, Outline } from "./outline.mjs"
 * @import { Project } from "./workspace.mjs"
 *
 * @typedef {Readonly<Links & {text: string | undefined, listed: boolean, outline?: Outline,
 *   types?: Diagnostic[], declarations?: Diagnostic[]}>} Entry
 *
 * @typedef {object} Verdict
 * @property {Diagnostic[]} diagnostics
 * @property {"syntax" | "options"} [stoppedAt] the errors that keep `tsc` from checking types
 * @property {readonly string[]} files all that the program holds
 * @property {string[]} checked the sources that it answers for
 * @property {Map<string, string>} skipped the sources whose types it passes over, and why
 * @property {string[]} trusted the project's own declaration files, where it only reads them
 * @property {string[]} unresolved the sources of other packages that have an import it cannot find
 */

export class IncrementalCheck {
  /** @type {Map<string, Entry>} */
  #entries = new Map();
  #generation = -1;
  /** @type {Verdict | undefined} */
  #verdict;
  /** @type {Builds | undefined} those of the verdict, if only an edit to its files can change it */
  #settledBy;
  /** @type {Set<string>} the files checked since the last change */
  #rechecked = new Set();

  /** @param {Disk} disk */
  constructor(disk) {
    this.disk = disk;
  }

  /** A copy on which to try unsaved text. */
  fork() {
    const fork = new IncrementalCheck(this.disk);
    fork.#entries = new Map(this.#entries);
    fork.#generation = this.#generation;
    fork.#verdict = this.#verdict;
    fork.#settledBy = this.#settledBy;
    return fork;
  }

  get rechecked() {
    return this.#rechecked.size;
  }

  get progress() {
    const entries = [...this.#entries.values()];
    return { done: entries.filter((entry) => entry.types).length, total: entries.length };
  }

  /**
   * What `tsc --noEmit` reports, in its stages: each runs only if those before it found nothing.
   * Returns undefined if time ran out, and goes on from there when called again.
   * @param {Project} project
   * @param {Builds} builds
   * @param {() => boolean} outOfTime
   * @returns {Verdict | undefined}
   */
  check(project, builds, outOfTime) {
    this.#passOverOthersEdits(builds);
    if (this.#verdict && this.#generation === this.disk.generation) return this.#verdict;
    const program = project.compiler.open(project.config);
    const config = program.configErrors();
    const parsing = program.syntaxErrors();
    if (parsing.length > 0) return stopped("syntax", [...config, ...parsing], program);
    const options = [...program.optionErrors(), ...missingCoreTypes(program)].filter(
      (error) => !config.some((known) => known.message === error.message),
    );
    if (options.length > 0) return stopped("options", [...config, ...options], program);

    if (this.#generation !== this.disk.generation) this.#catchUp(project, program);
    const rationed = project.compiler.rationsSuggestions;
    const borrowed = this.#borrowed(project, builds);
    const isOwn = (/** @type {Diagnostic} */ { file }) => !borrowed.has(file ?? "");
    // An outline is dear, so another project's file gets one only once it is being worked on.
    const isOutlined = (/** @type {string} */ path) =>
      project.roots.has(path) || !builds.listed.has(path) || this.disk.version(path) > 0;
    let found = this.#checkTypes(program, rationed, isOutlined, outOfTime)?.filter(isOwn);
    found?.push(...missingLibraryTypes(program, this.disk, [...this.#entries.keys()]));
    if (found?.length === 0 && emitsDeclarations(program)) {
      found = this.#checkDeclarations(program, outOfTime)?.filter(isOwn);
    }
    if (!found) return undefined;
    /** @type {Verdict} */
    const verdict = {
      diagnostics: [...config, ...found],
      files: program.files(),
      checked: [],
      skipped: new Map(),
      trusted: [],
      unresolved: [],
    };
    const lenders = builds.borrowed.get(project.config) ?? [];
    for (const [path, { text, listed, dangling }] of this.#entries) {
      if (dangling && builds.isStub(path))
        verdict.unresolved.push(builds.sources.get(path) ?? path);
      const file = sourceAt(builds, writtenFile(path), listed);
      if (!file) continue;
      const isLent = lenders.some(({ roots }) => roots.has(path));
      if (borrowed.has(path) && dangling && !isLent) verdict.unresolved.push(file);
      if (borrowed.has(path) || isLent) continue;
      const cause = whyUnchecked(program, path, text ?? "");
      if (cause && !DECLARATIONS.test(path)) verdict.skipped.set(file, cause);
      else verdict.checked.push(file);
      if (cause && DECLARATIONS.test(path) && !builds.isOutput(file)) verdict.trusted.push(file);
    }
    this.#verdict = verdict;
    this.#settledBy = program.components ? undefined : builds;
    return verdict;
  }

  /**
   * A project that holds none of the files edited since its verdict need not even be opened.
   * @param {Builds} builds
   */
  #passOverOthersEdits(builds) {
    const { disk } = this;
    if (!this.#verdict || this.#settledBy !== builds || this.#generation === disk.generation)
      return;
    const isHeld = (/** @type {string} */ path) => this.#entries.has(path);
    if (disk.reshaped > this.#generation || disk.editedSince(this.#generation).some(isHeld)) return;
    this.#generation = disk.generation;
    this.#rechecked.clear();
  }

  /**
   * The files that are in the program only for a build's sake. `tsc` would not see them, and their
   * errors under this project's options are none of its own.
   * @param {Project} project
   * @param {Builds} builds
   */
  #borrowed({ roots }, builds) {
    const stubs = [...this.#entries.keys()].filter((path) => builds.isStub(path));
    if (stubs.length === 0) return new Set();
    const imports = (/** @type {string} */ path) => this.#entries.get(path)?.imports;
    const own = new Set(
      reach(roots, { get: (path) => (builds.isStub(path) ? [] : imports(path)) }),
    );
    return new Set([...stubs, ...reach(stubs, { get: imports }).filter((path) => !own.has(path))]);
  }

  /**
   * @param {Program} program
   * @param {boolean} rationed
   * @param {(path: string) => boolean} isOutlined
   * @param {() => boolean} outOfTime
   */
  #checkTypes(program, rationed, isOutlined, outOfTime) {
    const found = [];
    let met = 0;
    for (const [path, entry] of this.#entries) {
      let { types } = entry;
      if (!types || (rationed && !this.#rechecked.has(path) && touchesRation(types, met))) {
        if (outOfTime()) return undefined;
        types = program.typeErrors(path);
        this.#entries.set(path, {
          ...entry,
          types,
          outline: entry.outline ?? (isOutlined(path) ? outlineOf(program, path) : undefined),
        });
        this.#rechecked.add(path);
      }
      met += unknownNames(types);
      found.push(types);
    }
    return found.flat();
  }

  /**
   * @param {Program} program
   * @param {() => boolean} outOfTime
   */
  #checkDeclarations(program, outOfTime) {
    for (const [path, entry] of this.#entries) {
      if (entry.declarations || path.endsWith(".d.ts")) continue;
      if (outOfTime()) return undefined;
      this.#entries.set(path, { ...entry, declarations: program.declarationErrors(path) });
    }
    return [...this.#entries.values()].flatMap((entry) => entry.declarations ?? []);
  }

  /**
   * The files whose imports may lead elsewhere now that some files have come or gone.
   * @param {Program} program
   * @param {Map<string, Entry>} before
   */
  #unsettled(program, before) {
    const files = program.files();
    if ((program.rerouted ?? Infinity) > this.#generation) return files;
    const present = new Set(files);
    return files.filter((path) => {
      const old = before.get(path);
      return !old || old.dangling || !old.imports.every((target) => present.has(target));
    });
  }

  /**
   * Forget the errors of every file that the changes since the last check can affect.
   * @param {Project} project
   * @param {Program} program
   */
  #catchUp(project, program) {
    const { disk } = this;
    /** @type {Map<string, Entry>} */
    const before = disk.reconfigured > this.#generation ? new Map() : this.#entries;
    const reshaped = mayRelink(disk, program, before, this.#generation);
    /** @type {Map<string, Entry>} */
    const entries = new Map();
    /** @type {Map<string, string | undefined>} files whose importers may see something new */
    const changed = new Map();
    let relinked = reshaped;
    let everything = false;

    const relinks = linksOf(program, reshaped ? this.#unsettled(program, before) : []);
    /** @type {Set<string | undefined>} */
    const edits = new Set();

    for (const path of program.files()) {
      const old = before.get(path);
      const text = disk.text(writtenFile(path));
      const listed = project.roots.has(path);
      const edited = old?.text !== text;
      if (edited) edits.add(path);
      const outline = edited
        ? old?.outline && keptOutline(program, path, old.outline)
        : old?.outline;
      const alike = old && old.listed === listed && (!edited || outline);
      const links = /** @type {Links} */ (
        relinks.get(path) ?? (alike ? old : linksOf(program, [path]).get(path))
      );
      const sameLinks = old && String(old.imports) === String(links.imports);
      relinked ||= !sameLinks;
      if (!alike || !sameLinks) {
        entries.set(path, unchecked({ ...links, text, listed }));
        const isOnlyEdited = edited && old?.listed === listed && (sameLinks || !reshaped);
        changed.set(path, isOnlyEdited ? old.text : undefined);
        everything ||= old?.global === true && !links.global;
      } else if (edited || (reshaped && old.dangling)) {
        // Why an import fails is in its error, and can change while it goes on failing.
        entries.set(path, { ...unchecked(old), text, outline });
      } else {
        entries.set(path, old);
      }
    }
    for (const [path, old] of before) everything ||= old.global && !entries.has(path);

    const influence = new Influence(project, program, entries);
    if (!everything && before.size > 0) influence.spread(changed);
    everything ||= influence.isGlobal;
    const downstream = withImporters(entries, changed.keys());
    for (const [path, entry] of entries) {
      const errors = [...(entry.types ?? []), ...(entry.declarations ?? [])];
      // An error can tell of names that it does not rest on, and of the imports that lead to a file.
      const retold = errors.length > 0 && (relinked || downstream.has(path));
      const moved = errors.some(({ related }) => related?.some(({ file }) => edits.has(file)));
      if (everything || retold || moved || influence.reached.has(path))
        entries.set(path, unchecked(entry));
    }
    this.#entries = entries;
    this.#generation = disk.generation;
    this.#verdict = undefined;
    this.#rechecked.clear();
  }
}

/**
 * Its sources count as answered for: the verdict itself says that their types were not checked.
 * @param {Verdict["stoppedAt"]} stoppedAt
 * @param {Diagnostic[]} diagnostics
 * @param {Program} program
 * @returns {Verdict}
 */
function stopped(stoppedAt, diagnostics, program) {
  const files = program.files();
  const checked = files.map(writtenFile);
  return {
    diagnostics,
    stoppedAt,
    files,
    checked,
    skipped: new Map(),
    trusted: [],
    unresolved: [],
  };
}

/**
 * The project's source that a file of a program is, perhaps by a link, if it is one.
 * @param {Builds} builds
 * @param {string} path
 * @param {boolean} listed
 */
function sourceAt(builds, path, listed) {
  const { disk, files, top } = builds.inventory;
  if (path.endsWith(".json") || builds.isStub(path)) return undefined;
  if (files.has(path)) return path;
  if (isInstalled(top, path) || !isWithin(top, path)) return undefined;
  const real = disk.real(path);
  if (files.has(real)) return real;
  return listed && !DECLARATIONS.test(path) ? path : undefined;
}

/** @param {Program} program */
export function emitsDeclarations({ options }) {
  return Boolean(options.declaration || options.composite);
}

/**
 * @param {Entry} entry
 * @returns {Entry}
 */
function unchecked({ imports, dangling, global, text, listed }) {
  return { imports, dangling, global, text, listed };
}
