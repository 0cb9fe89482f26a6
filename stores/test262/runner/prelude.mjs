// The project's file that is evaluated in every realm before the harness, such as a polyfill.

import { isModule, read } from "./modules.mjs";
import { Realm } from "./realm.mjs";

const NEEDS_COMMONJS = /^ReferenceError: (require|module|exports) is not defined/;

export class Prelude {
  /** @type {"script" | "commonjs" | "module"} */
  kind = "script";
  /** @type {import("node:vm").Script | undefined} */
  #script;

  /** @param {string} file */
  constructor(file) {
    this.file = file;
  }

  /**
   * Load it once, and throw what it throws. Where it can be a script it is one, since a bundle that
   * finds `module` exports its work instead of installing it.
   */
  async findKind() {
    const fresh = () => new Realm(this.file, (cause) => new Error(cause));
    if (isModule(this.file)) this.kind = "module";
    else if (this.file.endsWith(".cjs")) this.kind = "commonjs";
    try {
      await this.load(fresh());
    } catch (error) {
      if (this.kind !== "script" || !NEEDS_COMMONJS.test(String(error))) throw error;
      this.kind = "commonjs";
      await this.load(fresh());
    }
  }

  /**
   * Only a module gives a promise.
   * @param {Realm} realm
   */
  load(realm) {
    if (this.kind === "module") return this.#import(realm);
    if (this.kind === "commonjs") realm.modules.require(this.file, this.file);
    else realm.run((this.#script ??= realm.parse(read(this.file), this.file)));
  }

  /** @param {Realm} realm */
  async #import(realm) {
    realm.modules.likeNode = true;
    await realm.modules.import(this.file, this.file);
    realm.modules.likeNode = false;
  }
}
