/**
 * The disk as the compiler has seen it, under one request's unsaved text.
 *
 * Every question that a compiler asks of the file system is answered here, once, and filed under
 * its witnesses: the paths whose `stat` must change if the answer does. A text's witness is its
 * file. That a file exists, or does not, is witnessed by its folder, so thousands of failed module
 * lookups cost a few folders. The daemon checks the witnesses as each call begins and names the
 * suspect ones; nothing here watches or polls.
 */
import { basename, dirname, extname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";

import { isLink, LISTED, LOOK } from "./file-system.mjs";
import { Overlays } from "./overlays.mjs";
import { commonFolder } from "./paths.mjs";
import { Simulation } from "./simulation.mjs";

/**
 * @import { Answers, Question } from "./file-system.mjs"
 * @import { Simulated } from "./simulation.mjs"
 * @typedef {import("./file-system.mjs").Listing} Listing
 */

const SOURCE = /\.([cm]?[jt]sx?|vue|svelte|astro)$/i;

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
  #answers = {
    text: new Map(),
    kind: new Map(),
    real: new Map(),
    listing: new Map(),
    others: new Map(),
    stats: new Map(),
  };
  /** @type {Map<string, Map<string, [Question, string]>>} */
  #witnessed = new Map();
  /** @type {Set<string>} */
  #examined = new Set();
  #overlays = new Overlays(new Map(), (path) => path);
  /** @type {Map<string, number>} */
  #versions = new Map();
  /** @type {Map<string, Set<string>>} the paths whose text was asked for, by their folded form */
  #read = new Map();
  /** @type {Set<string>} */
  #settings = new Set();
  /** @type {Set<string>} */
  #moreExtensions = new Set();
  #simulation = new Simulation(
    (path) => this.#unsimulated(path),
    (path) => this.#ask("real", path),
  );

  /** @param {string} path */
  text(path) {
    const text = this.#simulation.text(path);
    if (text === undefined) return this.#unsimulated(path);
    this.#ask("kind", path);
    return text;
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
  isUnsaved(path) {
    return this.isEdited(path);
  }

  /** @param {string} path */
  wasRead(path) {
    return this.#read.has(folded(path));
  }

  /** @param {string} path */
  isFile(path) {
    const [isSaved, unsaved] = [this.isSaved(path), this.#overlays.text(path)];
    return (
      (unsaved === undefined ? isSaved : unsaved !== null) || this.#simulation.kind(path) === "file"
    );
  }

  /** @param {string} path */
  isSaved(path) {
    return this.#ask("kind", path) === "file";
  }

  /**
   * Whether unsaved text differs from a file's own.
   * @param {string} path
   */
  isEdited(path) {
    const text = this.#overlays.text(path);
    return text !== undefined && text !== this.#ask("text", path);
  }

  /**
   * Of the saved file.
   * @param {string} path
   */
  stats(path) {
    return this.#ask("stats", path);
  }

  /** @param {string} path */
  isFolder(path) {
    const kind = this.#ask("kind", path) ?? this.#simulation.kind(path);
    return kind === "folder" || this.#overlays.within(path) !== undefined;
  }

  /** @param {string} path */
  real(path) {
    const isUnsaved = typeof this.#overlays.text(path) === "string";
    const shown = isUnsaved ? this.#overlays.key(path) : this.#simulation.find(path);
    return shown && !this.#ask("kind", path) ? shown : this.#ask("real", path);
  }

  /**
   * A path in the letters that the disk has for it, which may be others where it ignores case.
   * @param {string} path
   * @param {string} above a folder whose own spelling is right
   * @returns {string}
   */
  spelt(path, above) {
    if (path.length <= above.length) return path;
    const [folder, name] = [this.spelt(dirname(path), above), basename(path)];
    const given = join(folder, name);
    if (!this.#ask("kind", given)) return given;
    const { files, directories } = this.#ask("listing", folder);
    if (files.includes(name) || directories.includes(name)) return given;
    return join(
      folder,
      [...files, ...directories].find((it) => folded(it) === folded(name)) ?? name,
    );
  }

  /**
   * A folder's subfolders, and those of its files that a compiler could take.
   * @param {string} path
   * @returns {Listing}
   */
  list(path) {
    const listing = this.#ask("listing", path);
    const unsaved = this.#overlays.within(path);
    const isGone = (/** @type {string} */ name) => this.#overlays.text(join(path, name)) === null;
    const others = this.#moreExtensions.size > 0 ? this.#ask("others", path).split("/") : [];
    const more = others.filter((name) => this.#moreExtensions.has(extname(name)));
    const hasGone = this.#overlays.texts.size > 0 && listing.files.some(isGone);
    if (!unsaved && !hasGone && more.length === 0) return listing;
    const files = new Set([...listing.files, ...more, ...(unsaved?.files ?? [])]);
    const directories = new Set([...listing.directories, ...(unsaved?.directories ?? [])]);
    return {
      ...listing,
      files: [...files].filter((name) => !isGone(name)).sort(),
      directories: [...directories].sort(),
    };
  }

  /**
   * List a further kind of component from now on, such as the Markdown pages of VitePress.
   * @param {string} extension
   */
  listToo(extension) {
    if (!LISTED.test(extension)) this.#moreExtensions.add(extension);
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
        if (isDeepStrictEqual(before, after)) continue;
        answers.set(path, after);
        this.#changed(question, path, before === undefined || after === undefined);
        this.#witness(question, path);
        this.saved = this.generation;
      }
    }
  }

  /**
   * Let these texts, and no others, stand in for their files.
   * @param {Map<string, string | null>} overlays null for a file that is deleted
   */
  overlay(overlays) {
    const previous = this.#overlays.texts;
    this.#overlays = new Overlays(overlays, (path) => this.#ask("real", path));
    for (const path of new Set([...previous.keys(), ...overlays.keys()])) {
      const saved = this.#ask("text", path);
      const [before, after] = [previous, overlays].map((texts) =>
        texts.has(path) ? (texts.get(path) ?? undefined) : saved,
      );
      if (before === after) continue;
      for (const spelling of new Set([path, ...(this.#read.get(folded(path)) ?? [])]))
        this.#changed("text", spelling, before === undefined || after === undefined);
    }
    this.#resimulate();
  }

  /**
   * Show these files, and no others, in place of the disk's.
   * @param {Map<string, Simulated>} files
   */
  simulate(files) {
    const asked = [...this.#answers.kind.keys(), ...this.#answers.text.keys()];
    const seen = (/** @type {string} */ path) =>
      this.#answers.kind.get(path) !== "folder" && this.#simulation.kind(path);
    const before = asked.map(seen);
    this.#simulation.set(files);
    for (const [at, path] of asked.entries())
      if (seen(path) !== before[at]) this.#resimulated(path, true);
    this.#resimulate();
  }

  /**
   * Add a simulated file that nothing has looked for, or replace one.
   * @param {string} path
   * @param {Simulated} file
   */
  simulateToo(path, file) {
    this.#simulation.add(path, file);
    this.#resimulate();
  }

  /**
   * Count a change that no answer of this disk shows.
   * @param {{saved: boolean}} change
   */
  advance({ saved }) {
    this.generation += 1;
    if (saved) this.saved = this.generation;
  }

  /** The witnesses that were relied on since this was last called. */
  takeExamined() {
    const examined = [...this.#examined];
    this.#examined.clear();
    return examined;
  }

  /** @param {string} path */
  #unsimulated(path) {
    const unsaved = this.#overlays.text(path);
    if (!this.#answers.text.has(path) || unsaved !== undefined) {
      const key = folded(path);
      this.#read.set(key, (this.#read.get(key) ?? new Set()).add(path));
    }
    if (unsaved !== undefined) return unsaved ?? undefined;
    for (const [overlaid, text] of this.#overlays.texts) {
      const isAlike = overlaid.length === path.length && folded(overlaid) === folded(path);
      if (isAlike && this.spelt(path, commonFolder([path, overlaid])) === overlaid)
        return text ?? undefined;
    }
    return this.#ask("text", path);
  }

  #resimulate() {
    for (const path of this.#simulation.rewritten()) this.#resimulated(path, !SOURCE.test(path));
  }

  /**
   * A simulated config follows from real files, whose own change says if anything is reconfigured.
   * @param {string} path
   * @param {boolean} reshapes
   */
  #resimulated(path, reshapes) {
    this.generation += 1;
    this.#versions.set(path, this.generation);
    if (reshapes) this.reshaped = this.generation;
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
    const isOwnWitness = question !== "kind" && question !== "real";
    const witnesses = [isOwnWitness ? path : dirname(path)];
    // What a link leads to can come and go without a change to the folder that holds the link.
    if (question === "listing") {
      witnesses.push(...this.#ask("listing", path).symlinks.map((name) => join(path, name)));
    } else if (!isOwnWitness && isLink(path)) {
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
    if (question === "stats") return;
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
}

/**
 * A name as a disk that ignores case compares it.
 * @param {string} name
 */
function folded(name) {
  return name.normalize().toLowerCase();
}
