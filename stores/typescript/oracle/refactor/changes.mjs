/** The changes that a refactoring would make to saved texts. Nothing here writes a file. */
import { createHash } from "node:crypto";

/**
 * @import { Workspace } from "../workspace.mjs"
 * @typedef {{start: number, end: number, text: string}} Splice Text in place of a range.
 */

export class Changes {
  /** @type {Map<string, {saved: string, splices: Splice[]}>} splices are in order, and apart */
  #files = new Map();

  /** @param {(path: string) => string | undefined} read */
  constructor(read) {
    this.read = read;
  }

  get paths() {
    return [...this.#files.keys()];
  }

  /**
   * Replace a range of the saved text, unless that has been done.
   * @param {string} path
   * @param {Splice} splice
   */
  add(path, splice) {
    const { splices } = this.#of(path);
    const at = splices.findLastIndex(({ start }) => start <= splice.start);
    if (splices[at]?.start !== splice.start) splices.splice(at + 1, 0, splice);
  }

  /**
   * Replace a range of the text as the changes so far have left it.
   * @param {string} path
   * @param {Splice} splice
   */
  addOnTop(path, { start, end, text }) {
    const current = this.text(path);
    const file = this.#of(path);
    let [first, met, from, to] = [0, 0, start, end];
    let [grownBefore, grown] = [0, 0];
    for (const made of file.splices) {
      const [begins, ends] = [made.start + grown, made.start + grown + made.text.length];
      if (begins > end) break;
      grown += made.text.length - (made.end - made.start);
      if (ends < start) [first, grownBefore] = [first + 1, grown];
      else [met, from, to] = [met + 1, Math.min(from, begins), Math.max(to, ends)];
    }
    const merged = current.slice(from, start) + text + current.slice(end, to);
    file.splices.splice(first, met, { start: from - grownBefore, end: to - grown, text: merged });
  }

  /**
   * Whether the saved character at an offset is replaced.
   * @param {string} path
   * @param {number} offset
   */
  covers(path, offset) {
    const splices = this.#files.get(path)?.splices ?? [];
    return splices.some(({ start, end }) => start <= offset && offset < end);
  }

  /** @param {string} path */
  text(path) {
    const { saved, splices } = this.#files.get(path) ?? { saved: this.read(path) ?? "" };
    let [text, copied] = ["", 0];
    for (const splice of splices ?? []) {
      text += saved.slice(copied, splice.start) + splice.text;
      copied = splice.end;
    }
    return text + saved.slice(copied);
  }

  texts() {
    return new Map(this.paths.map((path) => [path, this.text(path)]));
  }

  /** @param {Workspace} workspace */
  shown(workspace) {
    return [...this.#files]
      .filter(([path, { saved }]) => this.text(path) !== saved)
      .map(([path, { saved, splices }]) => ({
        file: workspace.shown(path),
        digest: digestOf(saved),
        splices,
      }));
  }

  /** @param {string} path */
  #of(path) {
    const file = this.#files.get(path) ?? { saved: this.read(path) ?? "", splices: [] };
    this.#files.set(path, file);
    return file;
  }
}

/**
 * By this the daemon knows that the bytes that it changes are those that the compiler read.
 * @param {string} text
 */
function digestOf(text) {
  return createHash("sha256").update(text).digest("hex");
}
