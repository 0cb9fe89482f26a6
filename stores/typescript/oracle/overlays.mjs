/** The unsaved texts of one request. A text of null stands for a file that is deleted. */
import { basename, dirname } from "node:path";

import { INSTALLED_PACKAGE } from "./paths.mjs";

export class Overlays {
  /** @type {Map<string, {files: Set<string>, directories: Set<string>}>} what they add to each folder */
  #folders = new Map();
  /** @type {Set<string>} the last names of files and folders, which spare most paths a look at their links */
  #names = new Set();

  /**
   * @param {Map<string, string | null>} texts
   * @param {(path: string) => string} realPath
   */
  constructor(texts, realPath) {
    this.texts = texts;
    this.realPath = realPath;
    for (const [path, text] of texts) {
      this.#names.add(basename(path));
      if (text === null) continue;
      for (let at = path; at !== dirname(at); at = dirname(at)) {
        const held = this.#folders.get(dirname(at)) ?? { files: new Set(), directories: new Set() };
        this.#folders.set(dirname(at), held);
        (at === path ? held.files : held.directories).add(basename(at));
        this.#names.add(basename(at));
      }
    }
  }

  /**
   * The path under which a file or a folder would be held here: its own, or past a package's link.
   * @param {string} path
   */
  key(path) {
    if (!this.#names.has(basename(path)) || this.texts.has(path)) return path;
    const link = INSTALLED_PACKAGE.exec(path)?.[0];
    return link ? this.realPath(link) + path.slice(link.length) : path;
  }

  /**
   * Undefined where they say nothing of a file.
   * @param {string} path
   */
  text(path) {
    return this.texts.size === 0 ? undefined : this.texts.get(this.key(path));
  }

  /**
   * The unsaved files in a folder and the folders that lead to others, if there are any.
   * @param {string} folder
   */
  within(folder) {
    if (this.texts.size === 0) return undefined;
    return this.#folders.get(this.key(folder.replace(/(?<=.)\/$/, "")));
  }
}
