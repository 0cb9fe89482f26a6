/** The operations that report errors: of one file, and of whole projects. */
import { dirname } from "node:path";

import { gapsOfCheck } from "./accounting.mjs";
import { grouped } from "./builds.mjs";
import { buildCaveats, checkCaveats, fileCaveats } from "./caveats.mjs";
import { withoutFalseErrors } from "./components/unread.mjs";
import { dependantsOf } from "./dependants.mjs";
import { Ungenerated } from "./generators.mjs";
import { missingLibraryTypes } from "./missing-globals.mjs";
import { emitsDeclarations, IncrementalCheck } from "./incremental.mjs";
import { Refusal } from "./refusal.mjs";
import { whyUnchecked } from "./skipped.mjs";
import { WORD } from "./words.mjs";

/**
 * @import { Diagnostic } from "./adapter.js"
 * @import { Verdict } from "./incremental.mjs"
 * @import { Project, Workspace } from "./workspace.mjs"
 */

/** A long check or search returns this often, so that other calls get their turn and it can be cancelled. */
export const SLICE_MS = 250;
const NAMED = 20;
const ANSWERS_KEPT = 32;

export class Checks {
  /** @type {Map<string, IncrementalCheck>} of the saved files, by config */
  #saved = new Map();
  /** @type {{id: number, checks: Map<string, IncrementalCheck>} | undefined} of the latest unsaved text */
  #trial;
  /** @type {Map<string, object>} the whole checks made since the disk last changed, by question */
  #answers = new Map();
  #answered = -1;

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
    const project = await workspace.checkerOf(path);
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
      config: workspace.label(project),
      caveats: await this.#caveats(project, path),
      diagnostics: this.#tidy(this.#genuine(project, diagnostics)).map((diagnostic) => ({
        ...diagnostic,
        file: undefined,
      })),
      config_errors: this.#tidy([...program.configErrors(), ...program.optionErrors()]),
      not_checked: whyUnchecked(program, path, workspace.disk.text(path) ?? ""),
    };
  }

  /**
   * A slice of the check of whole projects: their errors, or how far it has got.
   * `trial` is a digest of some unsaved text, whose check leaves no trace in later checks.
   * @param {{project?: string, dependants?: string[], trial?: number}} request
   */
  async check({ project: named, dependants, trial }) {
    const { workspace } = this;
    const { disk, root } = workspace;
    const deadline = performance.now() + SLICE_MS;
    // However long the programs take to build, a slice checks at least one file.
    let asked = 0;
    const outOfTime = () => asked++ > 0 && performance.now() > deadline;
    // Unsaved text that has come and gone leaves these true, and no program need be rebuilt.
    if (this.#answered !== disk.saved) this.#answers.clear();
    this.#answered = disk.saved;
    const question = JSON.stringify([root, named, dependants, trial]);
    if (this.#answers.has(question)) return this.#answers.get(question);
    const configs = named ? [workspace.namedConfig(named)] : await workspace.entryConfigs();
    const others = (dependants ?? []).map((config) => workspace.absolute(config));
    const whole = await workspace.withReferences([...configs, ...others]);
    const builds = await workspace.builds();
    /** @type {Map<Project, Verdict>} */
    const verdicts = new Map();
    const projects = [];
    for (const project of whole) {
      const check = this.#checkOf(project.config, trial);
      const verdict = check.check(project, builds, outOfTime);
      const config = workspace.label(project);
      if (!verdict) return { stage: "progress", config, ...check.progress };
      const { rechecked } = check;
      projects.push({
        config,
        files: project.roots.size,
        rechecked,
        stopped_at: verdict.stoppedAt,
      });
      verdicts.set(project, verdict);
    }
    const diagnostics = merged(
      [...verdicts].map(([project, verdict]) =>
        this.#genuine(project, verdict.diagnostics, verdict),
      ),
    );
    // An edit can break what lies outside its project, which a question about that project cannot.
    const folder = named && trial === undefined ? dirname(configs[0]) : root;
    const answer = {
      stage: "done",
      diagnostics: this.#tidy(diagnostics),
      projects,
      folder,
      gaps: (await gapsOfCheck(workspace, folder, verdicts)).shown(workspace, NAMED),
      caveats: await checkCaveats(workspace, verdicts),
    };
    if (this.#answers.size >= ANSWERS_KEPT) this.#answers.clear();
    this.#answers.set(question, answer);
    return answer;
  }

  /** The text that was last tried has been saved, so the next check starts from that work. */
  async keepTrial() {
    for (const [config, check] of this.#trial?.checks ?? []) this.#saved.set(config, check);
    this.#trial = undefined;
  }

  /**
   * Which check covers a file, and how well. `project` is absent where the whole project's does.
   * @param {{file: string, project?: string}} request
   */
  async coverage({ file, project: named }) {
    const { workspace } = this;
    const path = workspace.absolute(file);
    const configs = named ? [workspace.namedConfig(named)] : undefined;
    const whole = await workspace.withReferences(configs ?? (await workspace.entryConfigs()));
    const spelt = { file: workspace.shown(path) };
    if (whole.some(({ config }) => config === path)) return { ...spelt, project: named };
    if (!named && workspace.inventory.configs(workspace.root).includes(path))
      return { ...spelt, project: file };
    try {
      const owner = await workspace.checkerOf(path, configs);
      const program = owner.compiler.open(owner.config);
      const isCovered = whole.some(({ config }) => config === owner.config);
      return {
        ...spelt,
        owner: workspace.label(owner),
        project: isCovered ? named : workspace.shown(owner.config),
        dependants: named
          ? []
          : await dependantsOf(workspace, path, whole, isCovered ? whole : [owner]),
        not_checked: whyUnchecked(program, path, workspace.disk.text(path) ?? ""),
        caveats: await this.#caveats(owner, path),
      };
    } catch (error) {
      // A project reads manifests and the configs that it extends without taking them in.
      const isUnlisted = error instanceof Refusal && error.reason === "not_checked";
      if (isUnlisted && path.endsWith(".json") && workspace.disk.wasRead(path))
        return { ...spelt, project: named };
      throw error;
    }
  }

  /**
   * @param {Project} project
   * @param {string} path
   */
  async #caveats(project, path) {
    const { workspace } = this;
    const builds = await buildCaveats(
      workspace,
      [project],
      project.compiler.open(project.config).files(),
    );
    return [...(await fileCaveats(workspace, project, path)), ...builds];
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
   * Without the errors that come of an unread component, or of types that are yet to be generated.
   * @param {Project} project
   * @param {Diagnostic[]} diagnostics
   * @param {Verdict} [verdict]
   */
  #genuine(project, diagnostics, verdict) {
    const { disk } = this.workspace;
    const ungenerated = new Ungenerated(disk, project, verdict);
    return withoutFalseErrors(project, disk, diagnostics).filter((it) => !ungenerated.explains(it));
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
 * Projects that share a file each find its errors. Each checker prints a union in its own order, and
 * so cuts other members from a long one, which makes no second error.
 * @param {Diagnostic[][]} byProject
 */
function merged(byProject) {
  /** @type {Map<string, Diagnostic[]>} */
  const kept = new Map();
  const keyOf = (/** @type {Diagnostic} */ { file, line, character, code, message }) => {
    const [head] = message.split("\n");
    const words = head.includes(" | ") && head.includes("...") ? [] : head.match(WORD)?.sort();
    return String([code, line, character, file, words]);
  };
  for (const errors of byProject) {
    for (const [key, alike] of grouped(errors, keyOf))
      if (alike.length > (kept.get(key)?.length ?? 0)) kept.set(key, alike);
  }
  return [...kept.values()].flat();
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
