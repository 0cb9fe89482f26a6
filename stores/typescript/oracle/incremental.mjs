/** One project's errors, kept file by file for as long as invalidation.mjs lets them stand. */
import { writtenFile } from "./components/written.mjs";
import { allUnchecked, caughtUp } from "./invalidation.mjs";
import { missingCoreTypes, missingLibraryTypes } from "./missing-globals.mjs";
import { outlineOf } from "./outline.mjs";
import { reach } from "./packages.mjs";
import { DECLARATIONS, isInstalled, isWithin } from "./paths.mjs";
import { whyUnchecked } from "./skipped.mjs";
import { touchesRation, unknownNames } from "./did-you-mean.mjs";

/**
 * @import { Diagnostic, Program } from "./adapter.js"
 * @import { Builds } from "./builds.mjs"
 * @import { Disk } from "./disk.mjs"
 * @import { Entry } from "./invalidation.mjs"
 * @import { Project } from "./workspace.mjs"
 *
 * @typedef {object} Verdict
 * @property {Diagnostic[]} diagnostics
 * @property {"syntax" | "options"} [stoppedAt] the errors that keep `tsc` from checking types
 * @property {readonly string[]} files all that the program holds
 * @property {string[]} checked the sources that it answers for
 * @property {Map<string, string>} skipped the sources whose types it passes over, and why
 * @property {string[]} trusted the project's own declaration files, where it only reads them
 * @property {{file: string, specifier: string}[]} unresolved imports that it cannot find, in the sources
 *   that it reads in place of a build
 */

/**
 * The errors that the compiler puts on whichever import it meets first, of a file that the project
 * may not have or of a cycle. Where there is one, no file's errors survive a change to the imports.
 */
const WANDERING = new Set([1149, 1261, 2303, 6059, 6307]);

export class IncrementalCheck {
  /** @type {Map<string, Entry>} */
  #entries = new Map();
  #generation = -1;
  /** @type {Verdict | undefined} */
  #verdict;
  /** @type {Builds | undefined} those of the same time as the entries */
  #builds;
  /** Whether the verdict can change only by an edit to one of its files, while the builds stand. */
  #isSettled = false;
  /** Whether some errors were found before the last change to the imports. */
  #predatesLinks = false;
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
    fork.#builds = this.#builds;
    fork.#isSettled = this.#isSettled;
    fork.#predatesLinks = this.#predatesLinks;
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

    if (this.#generation !== this.disk.generation) this.#catchUp(project, program, builds);
    const rationed = project.compiler.rationsSuggestions;
    const borrowed = this.#borrowed(project, builds);
    const isOwn = (/** @type {Diagnostic} */ { file }) => !borrowed.has(file ?? "");
    // An outline is dear, so another project's file gets one only once it is being worked on.
    const isOutlined = (/** @type {string} */ path) =>
      project.roots.has(path) || !builds.listed.has(path) || this.disk.version(path) > 0;
    let found = this.#checkTypes(program, rationed, isOutlined, outOfTime)?.filter(isOwn);
    if (this.#predatesLinks && found?.some(wanders)) {
      this.#startAfresh();
      return this.check(project, builds, outOfTime);
    }
    if (found) this.#predatesLinks = false;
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
      const [specifier] = dangling;
      if (specifier && builds.isStub(path))
        verdict.unresolved.push({ file: builds.sources.get(path) ?? path, specifier });
      const file = sourceAt(builds, writtenFile(path), listed);
      if (!file) continue;
      const isLent = lenders.some(({ roots }) => roots.has(path));
      if (borrowed.has(path) && specifier && !isLent) verdict.unresolved.push({ file, specifier });
      if (borrowed.has(path) || isLent) continue;
      const cause = whyUnchecked(program, path, text ?? "");
      if (cause && !DECLARATIONS.test(path)) verdict.skipped.set(file, cause);
      else verdict.checked.push(file);
      if (cause && DECLARATIONS.test(path) && !builds.isOutput(file)) verdict.trusted.push(file);
    }
    this.#verdict = verdict;
    this.#isSettled = !program.components;
    return verdict;
  }

  /**
   * A project that holds none of the files edited since its verdict need not even be opened.
   * @param {Builds} builds
   */
  #passOverOthersEdits(builds) {
    const { disk } = this;
    if (!this.#verdict || !this.#isSettled || this.#builds !== builds) return;
    if (this.#generation === disk.generation) return;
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
   * @param {Project} project
   * @param {Program} program
   * @param {Builds} builds
   */
  #catchUp(project, program, builds) {
    const known = { entries: this.#entries, generation: this.#generation, builds: this.#builds };
    const { entries, isRelinked } = caughtUp(project, program, builds, known);
    this.#entries = entries;
    this.#predatesLinks ||= isRelinked;
    if (isRelinked && [...known.entries.values()].some(({ types }) => types?.some(wanders)))
      this.#startAfresh();
    this.#builds = builds;
    this.#generation = this.disk.generation;
    this.#verdict = undefined;
    this.#rechecked.clear();
  }

  #startAfresh() {
    this.#entries = allUnchecked(this.#entries);
    this.#predatesLinks = false;
  }
}

/** @param {Diagnostic} error */
function wanders({ code }) {
  return WANDERING.has(code);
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
