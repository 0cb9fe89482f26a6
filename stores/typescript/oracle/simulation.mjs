/**
 * Files that a compiler is shown in place of what the disk has, or lacks. They are how it comes to
 * read a package from its sources, and files that no tsconfig lists. No listing of a folder shows
 * them, so no `include` takes them in.
 */
import { basename, dirname } from "node:path";

import { INSTALLED_PACKAGE } from "./paths.mjs";

/**
 * @typedef {object} Simulated
 * @property {string} [from] the real file from which its text is made
 * @property {(text: string) => string} write makes its text from that of `from`
 */

export class Simulation {
  /** @type {Map<string, Simulated>} */
  #files = new Map();
  /** @type {Set<string>} */
  #folders = new Set();
  /** @type {Set<string>} the last names of both, which spare most paths a look at their links */
  #names = new Set();
  /** @type {Map<string, {file: Simulated, from: string, text: string}>} those that were read */
  #written = new Map();

  /**
   * @param {(path: string) => string | undefined} realText
   * @param {(path: string) => string} realPath
   */
  constructor(realText, realPath) {
    this.realText = realText;
    this.realPath = realPath;
  }

  /** @param {Map<string, Simulated>} files by their real paths */
  set(files) {
    for (const held of [this.#files, this.#folders, this.#names]) held.clear();
    for (const [path, file] of files) this.add(path, file);
  }

  /**
   * @param {string} path
   * @param {Simulated} file
   */
  add(path, file) {
    this.#files.set(path, file);
    this.#names.add(basename(path));
    for (let at = dirname(path); !this.#folders.has(at); at = dirname(at)) {
      this.#folders.add(at);
      this.#names.add(basename(at));
    }
  }

  /**
   * The real path of the simulated file or folder that a path names, perhaps by a package's link.
   * @param {string} path
   */
  find(path) {
    if (this.#files.size === 0 || !this.#names.has(basename(path))) return undefined;
    const link = INSTALLED_PACKAGE.exec(path)?.[0];
    const real = link ? this.realPath(link) + path.slice(link.length) : path;
    const file = this.#files.get(real);
    // One that only rewrites a real file goes when that does.
    if (file?.from === real && this.realText(real) === undefined) return undefined;
    return file || this.#folders.has(real) ? real : undefined;
  }

  /** @param {string} path */
  kind(path) {
    const real = this.find(path);
    if (!real) return undefined;
    return this.#files.has(real) ? "file" : "folder";
  }

  /** @param {string} path */
  text(path) {
    const file = this.#files.get(this.find(path) ?? "");
    if (!file) return undefined;
    const from = (file.from && this.realText(file.from)) ?? "";
    let written = this.#written.get(path);
    if (written?.file !== file || written.from !== from) {
      written = { file, from, text: file.write(from) };
      this.#written.set(path, written);
    }
    return written.text;
  }

  /** The files whose text is no longer what was last read. */
  rewritten() {
    const changed = [...this.#written].filter(([path, { text }]) => this.text(path) !== text);
    for (const [path] of changed) if (!this.kind(path)) this.#written.delete(path);
    return changed.map(([path]) => path);
  }
}
