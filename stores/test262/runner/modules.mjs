// The modules of one realm: those of a test, and those of a prelude, which may be CommonJS.

import { readFileSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { dirname, resolve } from "node:path";
import vm from "node:vm";

/** @typedef {import("node:module").ImportAttributes} Attributes */

const COMMONJS_NAMES = ["exports", "require", "module", "__filename", "__dirname"];

export class Modules {
  /** @type {Map<string, vm.Module>} */
  #records = new Map();
  /** @type {Map<string, {exports: any}>} */
  #required = new Map();
  /** Node cannot link two graphs at once where they share a module. */
  #linking = Promise.resolve();
  #realm;
  #unsupported;
  #parseJson;
  /** While a prelude loads, a specifier may name a package, and a file may be CommonJS. */
  likeNode = false;

  /**
   * @param {import("./realm.mjs").Realm} realm
   * @param {(cause: string) => Error} unsupported
   */
  constructor(realm, unsupported) {
    this.#realm = realm;
    this.#unsupported = unsupported;
    this.#parseJson = realm.global.JSON.parse;
  }

  /**
   * @param {string} file
   * @param {string} source
   */
  parse(file, source) {
    const module = new vm.SourceTextModule(source, {
      context: this.#realm.context,
      identifier: file,
      importModuleDynamically: this.#realm.optionsFor(file).importModuleDynamically,
    });
    this.#records.set(file, module);
    return module;
  }

  /** @param {vm.Module} module */
  link(module) {
    const linked = this.#linking.then(async () => {
      if (module.status !== "unlinked") return;
      await module.link((specifier, referrer, { attributes }) =>
        this.#load(specifier, referrer.identifier, attributes),
      );
    });
    this.#linking = linked.catch(() => {});
    return linked.catch((error) => {
      throw error?.code === "ERR_VM_MODULE_LINK_FAILURE" ? error.cause : error;
    });
  }

  /**
   * @param {string} specifier
   * @param {string} referrer
   * @param {Attributes} [attributes]
   */
  async import(specifier, referrer, attributes) {
    const module = this.#load(specifier, referrer, attributes);
    await this.link(module);
    await module.evaluate();
    return module;
  }

  /**
   * A CommonJS module's exports. Only Node's own modules come from outside the realm.
   * @param {string} specifier
   * @param {string} referrer
   * @returns {any}
   */
  require(specifier, referrer) {
    const outside = createRequire(referrer);
    if (isBuiltin(specifier)) return outside(specifier);
    const file = outside.resolve(specifier);
    const known = this.#required.get(file);
    if (known) return known.exports;
    const module = { exports: new this.#realm.global.Object() };
    this.#required.set(file, module);
    if (file.endsWith(".json")) return (module.exports = this.#parseJson(read(file)));
    const body = vm.compileFunction(read(file), COMMONJS_NAMES, {
      filename: file,
      parsingContext: this.#realm.context,
    });
    const require = (/** @type {string} */ name) => this.require(name, file);
    body.call(module.exports, module.exports, require, module, file, dirname(file));
    return module.exports;
  }

  /**
   * @param {string} specifier
   * @param {string} referrer
   * @param {Attributes} [attributes]
   * @returns {vm.Module}
   */
  #load(specifier, referrer, { type } = {}) {
    const file = this.likeNode
      ? createRequire(referrer).resolve(specifier)
      : resolve(dirname(referrer), specifier);
    const key = type ? `${type}:${file}` : file;
    const module = this.#records.get(key) ?? this.#create(file, type, referrer);
    this.#records.set(key, module);
    return module;
  }

  /**
   * @param {string} file
   * @param {string | undefined} type
   * @param {string} referrer
   */
  #create(file, type, referrer) {
    if (type === "json") return this.#holding({ default: this.#parseJson(read(file)) });
    if (type === "text") return this.#holding({ default: read(file) });
    if (type) throw this.#unsupported(`Node has no modules of type "${type}"`);
    if (this.likeNode && (isBuiltin(file) || !isModule(file))) {
      const exports = this.require(file, referrer);
      return this.#holding({ ...exports, default: exports });
    }
    return this.parse(file, read(file));
  }

  /** @param {Record<string, unknown>} values */
  #holding(values) {
    const module = new vm.SyntheticModule(
      Object.keys(values),
      () => Object.entries(values).forEach(([name, value]) => module.setExport(name, value)),
      { context: this.#realm.context },
    );
    return module;
  }
}

/**
 * Whether a file of the project is an ES module, by its extension or else by its syntax.
 * @param {string} file
 */
export function isModule(file) {
  if (/\.[cm]js$/.test(file)) return file.endsWith(".mjs");
  try {
    vm.compileFunction(read(file));
    return false;
  } catch {
    return true;
  }
}

/** @param {string} file */
export function read(file) {
  return new TextDecoder().decode(readFileSync(file));
}
