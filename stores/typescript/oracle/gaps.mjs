/** What an answer passed over, gathered by cause. */

/**
 * @import { Workspace } from "./workspace.mjs"
 * @typedef {"file" | "folder" | "project" | "package" | "skipped"} GapKind
 */

export class Gaps {
  /** @type {Map<string, {kind: GapKind, cause: string, paths: Set<string>}>} */
  #byCause = new Map();

  /**
   * @param {GapKind} kind
   * @param {string} cause with the remedy, worded to hold of one thing or of many
   * @param {string} path
   */
  add(kind, cause, path) {
    const gap = this.#byCause.get(kind + cause) ?? { kind, cause, paths: new Set() };
    this.#byCause.set(kind + cause, gap);
    gap.paths.add(path);
  }

  /** @param {string} path */
  has(path) {
    return [...this.#byCause.values()].some(({ paths }) => paths.has(path));
  }

  /**
   * @param {Workspace} workspace
   * @param {number} [most] how many to name for each cause; all are counted
   */
  shown(workspace, most) {
    return [...this.#byCause.values()].map(({ kind, cause, paths }) => ({
      kind,
      cause,
      names: [...paths].slice(0, most).map((path) => workspace.shown(path)),
      count: paths.size,
    }));
  }
}
