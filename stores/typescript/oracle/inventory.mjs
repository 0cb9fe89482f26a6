/**
 * All that there is: the sources, configs and manifests under the top of the workspace.
 *
 * The daemon lists them by the project's ignore rules, and sends the list when it changes. Files
 * that exist only as one request's unsaved text count too, and those that it deletes do not.
 */
import { basename, dirname, join } from "node:path";

import { isWithin } from "./paths.mjs";

/** @import { Disk } from "./disk.mjs" */

const DEFAULT_CONFIGS = ["tsconfig.json", "jsconfig.json"];
const CONFIG = /^[jt]sconfig.*\.json$/;
const NAMES_FILES = /"(files|include)"\s*:/;

export class Inventory {
  /** @type {Set<string>} */
  files = new Set();
  /** @type {string[]} */
  sources = [];
  /** @type {string[]} also those that are only there to be extended */
  configFiles = [];
  /** @type {string[]} */
  manifests = [];
  /** @type {string[]} the outermost paths, from the top, that the ignore rules left out */
  ignored = [];
  /** @type {Set<string>} */
  #saved = new Set();
  #unsaved = "[[],[]]";

  /**
   * @param {Disk} disk
   * @param {string} top
   */
  constructor(disk, top) {
    this.disk = disk;
    this.top = top;
  }

  /**
   * @param {string[] | undefined} listed paths from the top, if they have changed
   * @param {string[]} overlaid
   */
  update(listed, overlaid) {
    if (listed) this.#saved = new Set(listed.map((file) => join(this.top, file)));
    const gone = overlaid.filter((path) => !this.disk.isFile(path));
    const unsaved = overlaid.filter((path) => !this.disk.isSaved(path) && this.disk.isFile(path));
    if (!listed && JSON.stringify([unsaved, gone]) === this.#unsaved) return;
    this.#unsaved = JSON.stringify([unsaved, gone]);
    this.disk.advance({ saved: Boolean(listed) });
    this.files = new Set([...this.#saved, ...unsaved]);
    for (const path of gone) this.files.delete(path);
    const files = [...this.files];
    this.sources = files.filter((path) => !path.endsWith(".json"));
    this.configFiles = files.filter((path) => CONFIG.test(basename(path)));
    this.manifests = files.filter((path) => basename(path) === "package.json");
  }

  /**
   * The config that `tsc` would take in a folder, ignored or not.
   * @param {string} folder
   */
  defaultConfig(folder) {
    return DEFAULT_CONFIGS.map((name) => join(folder, name)).find((path) => this.disk.isFile(path));
  }

  /**
   * The configs of the projects in a folder and below it: from the top down, and in each folder the
   * default one first. A variant that names no files, as tsconfig.base.json often does, is left out.
   * @param {string} folder
   */
  configs(folder) {
    const order = (/** @type {string} */ path) =>
      `${dirname(path).replaceAll("/", "\x01")}\0${Number(!isDefault(path))}${basename(path)}`;
    return this.configFiles
      .filter((path) => isWithin(folder, path))
      .filter((path) =>
        isDefault(path)
          ? this.defaultConfig(dirname(path)) === path
          : NAMES_FILES.test(this.disk.text(path) ?? ""),
      )
      .sort((a, b) => (order(a) < order(b) ? -1 : 1));
  }

  /**
   * A folder's default config, or else the topmost one in each branch below it.
   * @param {string} folder
   */
  topmostConfigs(folder) {
    const own = this.defaultConfig(folder);
    if (own) return [own];
    /** @type {string[]} */
    const topmost = [];
    for (const config of this.configs(folder).filter(isDefault)) {
      const last = topmost.at(-1);
      if (!last || !isWithin(dirname(last), config)) topmost.push(config);
    }
    return topmost;
  }
}

/** @param {string} config */
function isDefault(config) {
  return DEFAULT_CONFIGS.includes(basename(config));
}
