/**
 * One project's scans, each kept until an edit can change what a name in its file means: an edit of
 * that file, or one that its importers can notice in a file that it imports, however indirectly.
 */
import { basename } from "node:path";

import { writtenFile } from "../components/written.mjs";
import { Importers, LIBRARY, linksOf, mayRelink } from "../links.mjs";
import { keptOutline, outlineOf } from "../outline.mjs";
import { isInstalled, stemOf } from "../paths.mjs";

/**
 * @import { Program } from "../adapter.js"
 * @import { Links } from "../links.mjs"
 * @import { Outline } from "../outline.mjs"
 * @import { Workspace } from "../workspace.mjs"
 * @import { Scan } from "./scan.mjs"
 *
 * @typedef {Links & {text: string | undefined, outline?: Outline}} Entry
 */

export class KeptScans {
  /** @type {Map<string, Scan>} */
  scans = new Map();
  /** @type {Map<string, Entry>} */
  #entries = new Map();
  #generation = -1;
  /** @type {Set<string>} all the workspace's files, as they were */
  #inventory = new Set();

  get isNew() {
    return this.#generation < 0;
  }

  /**
   * What has changed that bears on the project, found without opening it. With "others", that is
   * only the text of files that it imports and does not list.
   * @param {Workspace} workspace
   * @param {Set<string>} roots
   * @returns {"nothing" | "others" | "own"}
   */
  changed({ disk, inventory, top }, roots) {
    if (this.#generation === disk.generation) return "nothing";
    if (disk.reconfigured > this.#generation) return "own";
    const entries = [...this.#entries];
    if (disk.reshaped > this.#generation) {
      // Something was installed, or a new file may be what an import names.
      if (inventory.files === this.#inventory) return "own";
      const added = [...inventory.files].filter((path) => !this.#inventory.has(path));
      const names = added.map((path) => basename(stemOf(path).replace(/\/index$/, "")));
      const texts = entries.flatMap(([path, { text }]) =>
        isInstalled(top, path) ? [] : (text ?? []),
      );
      const isNamed = (/** @type {string} */ name) => texts.some((it) => it.includes(`/${name}`));
      if (added.some((path) => roots.has(path)) || names.some(isNamed)) return "own";
    }
    const edited = entries.filter(([path, { text }]) => text !== disk.text(writtenFile(path)));
    if (edited.length > 0) return edited.some(([path]) => roots.has(path)) ? "own" : "others";
    [this.#generation, this.#inventory] = [disk.generation, inventory.files];
    return "nothing";
  }

  /**
   * Forget the scans that the changes since the last call can affect.
   * @param {Workspace} workspace
   * @param {Program} program
   */
  catchUp({ disk, inventory, top }, program) {
    const before = disk.reconfigured > this.#generation ? new Map() : this.#entries;
    const textOf = (/** @type {string} */ path) => disk.text(writtenFile(path));
    const files = program.files();
    const edited = new Set(files.filter((path) => before.get(path)?.text !== textOf(path)));
    const reshaped = mayRelink(disk, program, before, this.#generation);
    const own = files.filter((path) => !isInstalled(top, path) && !program.isDefaultLibrary(path));
    const links = linksOf(program, reshaped ? own : own.filter((path) => edited.has(path)));

    /** @type {Map<string, Entry>} */
    const entries = new Map();
    /** @type {Set<string>} */
    const noticed = new Set();
    for (const path of files) {
      /** @type {Entry | undefined} */
      const old = before.get(path);
      const entry = { ...LIBRARY, ...old, ...links.get(path), text: textOf(path) };
      entries.set(path, entry);
      if (String(old?.imports) !== String(entry.imports)) noticed.add(path);
      if (!old || !edited.has(path)) continue;
      // An outline is dear, so a file gets one only once it is being worked on.
      const kept = old.outline && keptOutline(program, path, old.outline);
      entry.outline = kept ?? (links.has(path) ? outlineOf(program, path) : undefined);
      if (!kept) noticed.add(path);
    }

    const affected = new Importers(entries).downstream(noticed);
    const isGlobal = (/** @type {string} */ path) =>
      (entries.get(path) ?? before.get(path))?.global;
    const gone = [...before.keys()].filter((path) => !entries.has(path));
    if ([...affected, ...gone].some(isGlobal)) this.scans.clear();
    for (const path of [...affected, ...edited, ...gone]) this.scans.delete(writtenFile(path));
    for (const [path, { consulted }] of this.scans)
      if (consulted.some((other) => edited.has(other))) this.scans.delete(path);
    this.#entries = entries;
    [this.#generation, this.#inventory] = [disk.generation, inventory.files];
  }
}
