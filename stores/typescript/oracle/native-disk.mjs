/**
 * The disk as a native compiler has been told it, and what to tell it has changed since.
 *
 * The process keeps every answer until it is notified. Sources that are edited, come or go can be
 * named to it one by one. For any other change it starts afresh, which in a large project costs a
 * round trip for each file.
 */
import { join } from "node:path";

/**
 * @import { Disk, Listing } from "./disk.mjs"
 * @typedef {{changed: string[], created: string[], deleted: string[]}} FileChanges
 */

const OWN_SOURCE = /^(?!.*\/node_modules\/).*\.[cm]?[jt]sx?$/s;

export class ServedDisk {
  /** @type {Map<string, string | undefined>} */
  #texts = new Map();
  /** @type {Map<string, boolean>} */
  #files = new Map();
  /** @type {Map<string, boolean>} */
  #folders = new Map();
  /** @type {Map<string, Listing>} */
  #listings = new Map();
  /** @type {Set<string> | undefined} the folders that it has been promised will stay */
  #pinned;
  #generation = -1;
  /** The last generation in which a file came that the compiler had looked for in vain, or may have. */
  rerouted = 0;

  /** @param {Disk} disk */
  constructor(disk) {
    this.disk = disk;
    this.callbacks = {
      readFile: noting(this.#texts, (path) => disk.text(path)),
      fileExists: noting(this.#files, (path) => disk.isFile(path)),
      directoryExists: noting(this.#folders, (path) => disk.isFolder(path)),
      getAccessibleEntries: noting(this.#listings, (path) => disk.list(path)),
      realpath: (/** @type {string} */ path) => disk.real(path),
    };
  }

  get isCurrent() {
    return this.#generation === this.disk.generation;
  }

  /** Have the compiler start afresh. */
  forget() {
    this.#generation = -1;
  }

  /**
   * What has changed since this was last called, or undefined if the compiler must start afresh.
   * @returns {FileChanges | undefined}
   */
  takeChanges() {
    const { disk } = this;
    const since = this.#generation;
    this.#generation = disk.generation;
    if (disk.reshaped <= since) {
      const changed = disk.editedSince(since).filter((path) => this.#texts.has(path));
      for (const path of changed) this.#texts.set(path, disk.text(path));
      return { changed, created: [], deleted: [] };
    }
    const changes = disk.reconfigured <= since ? this.#compare() : undefined;
    const paths = changes && Object.values(changes).flat();
    if (paths?.every((path) => OWN_SOURCE.test(path))) return changes;
    this.rerouted = disk.generation;
    this.#pinned = undefined;
    for (const told of [this.#texts, this.#files, this.#folders, this.#listings]) told.clear();
    return undefined;
  }

  /**
   * Answers that the compiler may keep until it next starts afresh, or undefined if it has them.
   *
   * In rebuilding a program it asks, for each file, whether its folder exists and has a manifest.
   * It does so for thousands at once, before the first answer is in its cache.
   */
  takePinned() {
    if (this.#pinned) return undefined;
    const folders = [...this.#folders]
      .filter(
        ([path, exists]) =>
          exists && !path.includes("/node_modules") && this.disk.real(path) === path,
      )
      .map(([path]) => path);
    this.#pinned = new Set(folders);
    const missing = [...this.#files]
      .filter(
        ([path, exists]) =>
          !exists && path.endsWith("/package.json") && !path.includes("/node_modules/"),
      )
      .map(([path]) => path);
    return { folders, missing };
  }

  /** @returns {FileChanges | undefined} */
  #compare() {
    const { disk } = this;
    for (const [path, existed] of this.#folders) {
      if (disk.isFolder(path) === existed) continue;
      // A lookup that stopped at a missing folder left no file to name. One that goes has its files.
      if (!existed || this.#pinned?.has(path)) return undefined;
      this.#folders.delete(path);
    }
    const changed = [];
    /** @type {Set<string>} */
    const cameOrWent = new Set();
    for (const [path, before, after] of renewed(this.#texts, (path) => disk.text(path))) {
      if (before === undefined || after === undefined) cameOrWent.add(path);
      else changed.push(path);
    }
    for (const [path, , exists] of renewed(this.#files, (path) => disk.isFile(path))) {
      cameOrWent.add(path);
      if (exists) this.rerouted = disk.generation;
    }
    for (const [folder, before, after] of renewed(this.#listings, (path) => disk.list(path))) {
      if (String(before.symlinks) !== String(after.symlinks)) return undefined;
      const files = [...without(before.files, after.files), ...without(after.files, before.files)];
      for (const name of files) cameOrWent.add(join(folder, name));
      for (const name of without(after.directories, before.directories)) {
        if (name === "node_modules" || name.startsWith(".")) return undefined;
        // The compiler lists a new folder only on hearing of a source in it, so it is noted here,
        // and compared with nothing in its turn.
        this.#listings.set(join(folder, name), { files: [], directories: [], symlinks: [] });
      }
    }
    const paths = [...cameOrWent];
    return {
      changed,
      created: paths.filter((path) => disk.isFile(path)),
      deleted: paths.filter((path) => !disk.isFile(path)),
    };
  }
}

/**
 * The first answer is the one kept: a later one may have gone to a request outside the snapshot.
 * @template T
 * @param {Map<string, T>} told
 * @param {(path: string) => T} ask
 * @returns {(path: string) => T}
 */
function noting(told, ask) {
  return (path) => {
    const answer = ask(path);
    if (!told.has(path)) told.set(path, answer);
    return answer;
  };
}

/**
 * Ask everything again, and give each path whose answer is not the same, with both answers.
 * @template T
 * @param {Map<string, T>} told
 * @param {(path: string) => T} ask
 * @returns {Generator<[string, T, T]>}
 */
function* renewed(told, ask) {
  for (const [path, before] of told) {
    const after = ask(path);
    if (after === before) continue;
    told.set(path, after);
    yield [path, before, after];
  }
}

/**
 * @param {string[]} names
 * @param {string[]} others
 */
function without(names, others) {
  const excluded = new Set(others);
  return names.filter((name) => !excluded.has(name));
}
