/**
 * The disk as the compiler has seen it, under one request's unsaved text.
 *
 * Every question that a compiler asks of the file system is answered here, once, and filed under
 * its witnesses: the paths whose `stat` must change if the answer does. A text's witness is its
 * file. That a file exists, or does not, is witnessed by its folder, so thousands of failed module
 * lookups cost a few folders. The daemon checks the witnesses as each call begins and names the
 * suspect ones; nothing here watches or polls.
 */
import fs from "node:fs";
import { basename, dirname, join } from "node:path";

/**
 * @typedef {{files: string[], directories: string[], symlinks: string[]}} Listing
 * @typedef {{text: string | undefined, kind: "file" | "folder" | undefined, real: string,
 *   listing: Listing}} Answers
 * @typedef {keyof Answers} Question
 */

const SOURCE = /\.([cm]?[jt]sx?|vue|svelte|astro)$/i;
const LISTED = /\.([cm]?[jt]sx?|vue|svelte|astro|json)$/i;

/** @type {{[Q in Question]: (path: string) => Answers[Q]}} */
const LOOK = {
  text: (path) =>
    kindOf(path) === "file" ? attempt(() => decode(fs.readFileSync(path))) : undefined,
  kind: kindOf,
  real: (path) => attempt(() => fs.realpathSync.native(path)) ?? path,
  listing: list,
};

export class Disk {
  /** Counts every change, saved or not. */
  generation = 0;
  /** The generation of the last change on the disk itself. */
  saved = 0;
  /** The generation of the last change that may alter which files make up a program. */
  reshaped = 0;
  /** The generation of the last change that may alter how any file is compiled. */
  reconfigured = 0;

  /** @type {{[Q in Question]: Map<string, Answers[Q]>}} */
  #answers = { text: new Map(), kind: new Map(), real: new Map(), listing: new Map() };
  /** @type {Map<string, Map<string, [Question, string]>>} */
  #witnessed = new Map();
  /** @type {Set<string>} */
  #examined = new Set();
  /** @type {Map<string, string>} */
  #overlays = new Map();
  /** @type {Map<string, number>} */
  #versions = new Map();
  /** @type {Set<string>} */
  #read = new Set();
  /** @type {Set<string>} */
  #settings = new Set();

  /** @param {string} path */
  text(path) {
    this.#read.add(path);
    return this.#overlays.get(path) ?? this.#ask("text", path);
  }

  /**
   * Whether there is a source that is also a config, as svelte.config.js is.
   * @param {string} path
   */
  hasSettings(path) {
    this.#settings.add(path);
    return this.isFile(path);
  }

  /** @param {string} path */
  wasRead(path) {
    return this.#read.has(path);
  }

  /** @param {string} path */
  isFile(path) {
    return this.#overlays.has(path) || this.#ask("kind", path) === "file";
  }

  /** @param {string} path */
  isFolder(path) {
    return this.#ask("kind", path) === "folder" || this.#overlaysUnder(path).length > 0;
  }

  /** @param {string} path */
  real(path) {
    return this.#ask("real", path);
  }

  /**
   * A folder's subfolders, and those of its files that a compiler could take.
   * @param {string} path
   * @returns {Listing}
   */
  list(path) {
    const listing = this.#ask("listing", path);
    const unsaved = this.#overlaysUnder(path);
    if (unsaved.length === 0) return listing;
    const [files, directories] = [new Set(listing.files), new Set(listing.directories)];
    for (const [name, ...deeper] of unsaved) (deeper.length > 0 ? directories : files).add(name);
    return { ...listing, files: [...files].sort(), directories: [...directories].sort() };
  }

  /**
   * The generation in which a file's text last changed.
   * @param {string} path
   */
  version(path) {
    return this.#versions.get(path) ?? 0;
  }

  /** @param {number} generation */
  editedSince(generation) {
    return [...this.#versions].filter(([, version]) => version > generation).map(([path]) => path);
  }

  /**
   * Ask again all that these witnesses vouched for.
   * @param {string[]} suspects
   */
  refresh(suspects) {
    for (const suspect of suspects) {
      for (const [question, path] of this.#witnessed.get(suspect)?.values() ?? []) {
        /** @type {Map<string, unknown>} */
        const answers = this.#answers[question];
        const [before, after] = [answers.get(path), LOOK[question](path)];
        this.#examined.add(suspect);
        if (question === "listing" ? sameListing(before, after) : before === after) continue;
        answers.set(path, after);
        this.#changed(question, path, before === undefined || after === undefined);
        this.#witness(question, path);
        this.saved = this.generation;
      }
    }
  }

  /**
   * Let these texts, and no others, stand in for their files.
   * @param {Map<string, string>} overlays
   */
  overlay(overlays) {
    const previous = this.#overlays;
    this.#overlays = overlays;
    for (const path of new Set([...previous.keys(), ...overlays.keys()])) {
      const saved = this.#ask("text", path);
      const [before, after] = [previous.get(path) ?? saved, overlays.get(path) ?? saved];
      if (before !== after)
        this.#changed("text", path, before === undefined || after === undefined);
    }
  }

  /** The witnesses that were relied on since this was last called. */
  takeExamined() {
    const examined = [...this.#examined];
    this.#examined.clear();
    return examined;
  }

  /**
   * @template {Question} Q
   * @param {Q} question
   * @param {string} path
   */
  #ask(question, path) {
    const answers = this.#answers[question];
    if (!answers.has(path)) {
      answers.set(path, LOOK[question](path));
      this.#witness(question, path);
    }
    return /** @type {Answers[Q]} */ (answers.get(path));
  }

  /**
   * @param {Question} question
   * @param {string} path
   */
  #witness(question, path) {
    const witnesses = [question === "text" || question === "listing" ? path : dirname(path)];
    // What a link leads to can come and go without a change to the folder that holds the link.
    if (question === "listing") {
      witnesses.push(...this.#ask("listing", path).symlinks.map((name) => join(path, name)));
    } else if (question !== "text" && isLink(path)) {
      witnesses.push(path);
    }
    for (const witness of witnesses) {
      const filed = this.#witnessed.get(witness) ?? new Map();
      this.#witnessed.set(witness, filed.set(question + path, [question, path]));
      this.#examined.add(witness);
    }
  }

  /**
   * @param {Question} question
   * @param {string} path
   * @param {boolean} cameOrWent
   */
  #changed(question, path, cameOrWent) {
    this.generation += 1;
    const isSource = SOURCE.test(path) && !this.#settings.has(path);
    if (question === "text") this.#versions.set(path, this.generation);
    if (question !== "text" || cameOrWent || !isSource) this.reshaped = this.generation;
    if (
      question === "real" ||
      (question === "text" && !isSource) ||
      this.#settings.has(path) ||
      basename(path) === "package.json"
    ) {
      this.reconfigured = this.generation;
    }
  }

  /**
   * The unsaved files below a folder, each as the names that lead to it.
   * @param {string} folder
   */
  #overlaysUnder(folder) {
    const prefix = folder.endsWith("/") ? folder : `${folder}/`;
    return [...this.#overlays.keys()]
      .filter((path) => path.startsWith(prefix))
      .map((path) => path.slice(prefix.length).split("/"));
  }
}

/** @param {string} path */
function kindOf(path) {
  const stats = attempt(() => fs.statSync(path, { throwIfNoEntry: false }));
  return stats?.isFile() ? "file" : stats?.isDirectory() ? "folder" : undefined;
}

/** @param {string} path */
function isLink(path) {
  return attempt(() => fs.lstatSync(path, { throwIfNoEntry: false }))?.isSymbolicLink();
}

/** @param {string} folder */
function list(folder) {
  /** @type {Listing} */
  const listing = { files: [], directories: [], symlinks: [] };
  for (const entry of attempt(() => fs.readdirSync(folder, { withFileTypes: true })) ?? []) {
    let kind = entry.isDirectory() ? "folder" : entry.isFile() ? "file" : undefined;
    if (entry.isSymbolicLink()) {
      kind = kindOf(join(folder, entry.name));
      listing.symlinks.push(entry.name);
    }
    if (kind === "folder") listing.directories.push(entry.name);
    else if (kind === "file" && LISTED.test(entry.name)) listing.files.push(entry.name);
  }
  for (const names of Object.values(listing)) names.sort();
  return listing;
}

/**
 * @param {unknown} before
 * @param {unknown} after
 */
function sameListing(before, after) {
  return JSON.stringify(before) === JSON.stringify(after);
}

/**
 * A file's text as `tsc` reads it: UTF-16 where a byte order mark says so, and without the mark.
 * @param {Buffer} bytes
 */
function decode(bytes) {
  const mark = bytes.length < 2 ? 0 : bytes.readUInt16BE();
  if (mark === 0xfeff) bytes.subarray(0, bytes.length & ~1).swap16();
  return withoutMark(bytes.toString(mark === 0xfeff || mark === 0xfffe ? "utf16le" : "utf8"));
}

/** @param {string} text */
export function withoutMark(text) {
  return text.startsWith("\ufeff") ? text.slice(1) : text;
}

/**
 * To a compiler, what the system will not show is not there.
 * @template T
 * @param {() => T} look
 */
function attempt(look) {
  try {
    return look();
  } catch (error) {
    if (error instanceof Error && "syscall" in error) return undefined;
    throw error;
  }
}
