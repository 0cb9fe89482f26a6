/** The operations that report errors: of one file, and of whole projects. */
import { withoutFalseErrors } from "./components/unread.mjs";
import { missingLibraryTypes } from "./missing-globals.mjs";
import { emitsDeclarations, IncrementalCheck } from "./incremental.mjs";
import { Gaps } from "./gaps.mjs";
import { Refusal } from "./refusal.mjs";
import { whyUnchecked } from "./skipped.mjs";

/**
 * @import { Diagnostic } from "./adapter.js"
 * @import { Workspace } from "./workspace.mjs"
 */

/** A long check returns this often, so that other calls get their turn and it can be cancelled. */
const SLICE_MS = 250;

export class Checks {
  /** @type {Map<string, IncrementalCheck>} of the saved files, by config */
  #saved = new Map();
  /** @type {{id: number, checks: Map<string, IncrementalCheck>} | undefined} of the latest unsaved text */
  #trial;

  /** @param {Workspace} workspace */
  constructor(workspace) {
    this.workspace = workspace;
  }

  /**
   * One file's syntax errors, or if it has none, its type errors.
   * @param {{file: string}} request
   */
  async validate({ file }) {
    const { workspace } = this;
    const path = workspace.absolute(file);
    const project = await workspace.ownerOf(path);
    const program = project.compiler.open(project.config);
    let diagnostics = program.syntaxErrors(path);
    if (diagnostics.length === 0) {
      diagnostics = [
        ...program.typeErrors(path),
        ...missingLibraryTypes(program, workspace.disk, [path]),
      ];
    }
    if (diagnostics.length === 0 && emitsDeclarations(program)) {
      diagnostics = program.declarationErrors(path);
    }
    return {
      config: workspace.shown(project.config),
      diagnostics: this.#tidy(withoutFalseErrors(project, workspace.disk, diagnostics)).map(
        (diagnostic) => ({
          ...diagnostic,
          file: undefined,
        }),
      ),
      config_errors: this.#tidy([...program.configErrors(), ...program.optionErrors()]),
      not_checked: whyUnchecked(program, path, workspace.disk.text(path) ?? ""),
    };
  }

  /**
   * A slice of the check of whole projects: their errors, or how far it has got.
   * `trial` names the check of some unsaved text, which leaves no trace in later checks.
   * @param {{project?: string, trial?: number}} request
   */
  async check({ project: named, trial }) {
    const { workspace } = this;
    const deadline = performance.now() + SLICE_MS;
    // However long the programs take to build, a slice checks at least one file.
    let asked = 0;
    const outOfTime = () => asked++ > 0 && performance.now() > deadline;
    const configs = named ? [workspace.namedConfig(named)] : workspace.entryConfigs();
    const projects = [];
    const diagnostics = [];
    const gaps = new Gaps();
    const whole = await workspace.withReferences(configs);
    for (const project of whole) {
      const check = this.#checkOf(project.config, trial);
      const verdict = check.check(project, outOfTime);
      const config = workspace.shown(project.config);
      if (!verdict) return { stage: "progress", config, ...check.progress };
      const { rechecked } = check;
      projects.push({
        config,
        files: project.roots.size,
        rechecked,
        stopped_at: verdict.stoppedAt,
      });
      for (const [path, cause] of verdict.skipped ?? []) gaps.add("skipped", cause, path);
      diagnostics.push(withoutFalseErrors(project, workspace.disk, verdict.diagnostics));
    }
    for (const config of await workspace.configsBeyond(whole))
      gaps.add("project", "no part of this check; pass one as `project`", config);
    return {
      stage: "done",
      diagnostics: this.#tidy(diagnostics.flat()),
      projects,
      gaps: gaps.shown(workspace),
    };
  }

  /**
   * Which check covers a file, and how well. `project` is absent where the whole project's does.
   * @param {{file: string, project?: string}} request
   */
  async coverage({ file, project: named }) {
    const { workspace } = this;
    const path = workspace.absolute(file);
    const configs = named ? [workspace.namedConfig(named)] : undefined;
    const whole = await workspace.withReferences(configs ?? workspace.entryConfigs());
    if (whole.some(({ config }) => config === path)) return { project: named };
    if (!named && workspace.allConfigs().includes(path)) return { project: file };
    try {
      const owner = await workspace.ownerOf(path, configs && [configs]);
      const program = owner.compiler.open(owner.config);
      return {
        project: whole.includes(owner) ? named : workspace.shown(owner.config),
        not_checked: whyUnchecked(program, path, workspace.disk.text(path) ?? ""),
      };
    } catch (error) {
      // A project reads manifests and the configs that it extends without taking them in.
      const isUnlisted = error instanceof Refusal && error.reason === "not_checked";
      if (isUnlisted && path.endsWith(".json") && workspace.disk.wasRead(path))
        return { project: named };
      throw error;
    }
  }

  /**
   * @param {string} config
   * @param {number | undefined} trial
   * @returns {IncrementalCheck}
   */
  #checkOf(config, trial) {
    if (trial !== undefined && this.#trial?.id !== trial)
      this.#trial = { id: trial, checks: new Map() };
    const checks = trial !== undefined && this.#trial ? this.#trial.checks : this.#saved;
    const check =
      checks.get(config) ??
      this.#saved.get(config)?.fork() ??
      new IncrementalCheck(this.workspace.disk);
    checks.set(config, check);
    return check;
  }

  /**
   * Each once, in order of place, with paths as answers give them.
   * @param {Diagnostic[]} diagnostics
   */
  #tidy(diagnostics) {
    const distinct = new Map(
      diagnostics.map((diagnostic) => [JSON.stringify(diagnostic), diagnostic]),
    );
    return [...distinct.values()]
      .map((diagnostic) => ({
        ...diagnostic,
        file: diagnostic.file && this.workspace.shown(diagnostic.file),
        related: diagnostic.related?.map((note) => ({
          ...note,
          file: note.file && this.workspace.shown(note.file),
        })),
      }))
      .sort(byPlace);
  }
}

/**
 * @param {{file?: string, line: number, character: number}} a
 * @param {{file?: string, line: number, character: number}} b
 */
export function byPlace(a, b) {
  const [first, second] = [a.file ?? "", b.file ?? ""];
  return (
    Number(first > second) - Number(first < second) || a.line - b.line || a.character - b.character
  );
}
