// What one test is given by its host: realms, each with `print` and `$262`.

import { Agents } from "./agents.mjs";
import { Realm } from "./realm.mjs";

export class Host {
  /** @type {string[]} */
  printed = [];
  /** @type {string | undefined} Why the test cannot be run here, whatever it went on to do. */
  unsupported;
  #agents = new Agents();
  #prelude;

  /** @param {import("./prelude.mjs").Prelude} [prelude] */
  constructor(prelude) {
    this.#prelude = prelude;
  }

  /** @param {string} file */
  async firstRealm(file) {
    const realm = new Realm(file, this.#cannot);
    await this.#prelude?.load(realm);
    this.#furnish(realm, file);
    return realm;
  }

  close() {
    return this.#agents.end();
  }

  /** @param {string} cause */
  #cannot = (cause) => new Error((this.unsupported ??= cause));

  /** @param {string} file */
  #anotherRealm(file) {
    if (this.#prelude?.kind === "module") {
      throw this.#cannot("a prelude that is an ES module cannot be loaded into a second realm");
    }
    const realm = new Realm(file, this.#cannot);
    void this.#prelude?.load(realm);
    return this.#furnish(realm, file);
  }

  /**
   * @param {Realm} realm
   * @param {string} file
   */
  #furnish(realm, file) {
    const { global } = realm;
    const moduleSource = global.WebAssembly && Object.getPrototypeOf(global.WebAssembly.Module);
    const $262 = Object.assign(new global.Object(), {
      AbstractModuleSource: moduleSource === global.Function.prototype ? undefined : moduleSource,
      agent: this.#agents.api(),
      createRealm: () => this.#anotherRealm(file),
      detachArrayBuffer,
      evalScript: (/** @type {string} */ source) => realm.evaluate(source, `${file}#evalScript`),
      gc: () => globalThis.gc?.(),
      global,
    });
    const print = (/** @type {unknown} */ value) => void this.printed.push(String(value));
    for (const [name, value] of Object.entries({ $262, print })) {
      Object.defineProperty(global, name, { value, writable: true, configurable: true });
    }
    return $262;
  }
}

/** @param {ArrayBuffer} buffer */
function detachArrayBuffer(buffer) {
  try {
    structuredClone(undefined, { transfer: [buffer] });
  } catch (error) {
    // Node refuses to transfer one that is detached already, which the operation allows.
    if (buffer.byteLength) throw error;
  }
  return null;
}
