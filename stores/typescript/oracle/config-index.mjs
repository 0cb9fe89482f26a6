/**
 * What each config of the workspace lists and where it writes, without opening its project.
 *
 * One compiler reads them all, so no package's own is started for a question about another. A config
 * is read again when any config changes, or a source comes or goes where it has looked.
 */
import { SIMULATED } from "./builds.mjs";
import { commonFolder, isWithin } from "./paths.mjs";

/**
 * @import { Compiler, Config } from "./adapter.js"
 * @import { Inventory } from "./inventory.mjs"
 */

export class ConfigIndex {
  /** @type {Map<string, Config & {reach: string}>} */
  #read = new Map();
  /** @type {Set<string>} */
  #files = new Set();
  #reconfigured = 0;

  /** @param {Inventory} inventory */
  constructor(inventory) {
    this.inventory = inventory;
  }

  /** Whether what was read still holds. */
  get isCurrent() {
    const { files, disk } = this.inventory;
    return this.#files === files && this.#reconfigured === disk.reconfigured;
  }

  /**
   * @param {Compiler} compiler
   * @returns {ReadonlyMap<string, Config>} by the config's path
   */
  read(compiler) {
    const { files, configFiles, disk } = this.inventory;
    const known = this.#reconfigured === disk.reconfigured ? this.#read : undefined;
    const cameOrWent = [
      ...[...files].filter((path) => !this.#files.has(path)),
      ...[...this.#files].filter((path) => !files.has(path)),
    ];
    this.#read = new Map();
    const queue = new Set(configFiles);
    for (const config of queue) {
      if (config.includes(SIMULATED) || disk.text(config) === undefined) continue;
      let read = known?.get(config);
      if (!read || cameOrWent.some(isWithin.bind(undefined, read.reach))) {
        const fresh = compiler.readConfig(config);
        read = { ...fresh, reach: commonFolder([config, ...fresh.roots]) };
      }
      this.#read.set(config, read);
      for (const reference of read.references) queue.add(reference);
    }
    this.#files = files;
    this.#reconfigured = disk.reconfigured;
    return this.#read;
  }
}
