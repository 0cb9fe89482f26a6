// A fresh realm, in which scripts and modules can be evaluated.

import vm from "node:vm";
import { Modules } from "./modules.mjs";

export class Realm {
  /**
   * @param {string} file what `import()` in evaluated text is relative to
   * @param {(cause: string) => Error} unsupported
   */
  constructor(file, unsupported) {
    // Without this constant, which came in Node 20.18, the global object is not an ordinary one.
    this.context = vm.createContext(vm.constants?.DONT_CONTEXTIFY ?? {}, {
      importModuleDynamically: (specifier, _, attributes) =>
        this.modules.import(specifier, file, attributes),
    });
    /** @type {any} */
    this.global = vm.runInContext("globalThis", this.context);
    /** @type {Modules} */
    this.modules = new Modules(this, unsupported);
  }

  /**
   * @param {string} source
   * @param {string} filename
   * @returns {vm.Script}
   */
  parse(source, filename, lineOffset = 0) {
    return new vm.Script(source, { ...this.optionsFor(filename), lineOffset });
  }

  /**
   * Node's decoration of errors is off, since it reads and writes what a test has thrown.
   * @param {vm.Script} script
   */
  run(script) {
    return script.runInContext(this.context, { displayErrors: false });
  }

  /**
   * Unlike `parse`, it throws this realm's own SyntaxError.
   * @param {string} source
   * @param {string} filename
   */
  evaluate(source, filename) {
    const options = { ...this.optionsFor(filename), displayErrors: false };
    return vm.runInContext(source, this.context, options);
  }

  /**
   * @param {string} filename
   * @returns {{filename: string, importModuleDynamically: vm.DynamicModuleLoader<unknown>}}
   */
  optionsFor(filename) {
    return {
      filename,
      importModuleDynamically: (specifier, _, attributes) =>
        this.modules.import(specifier, filename, attributes),
    };
  }
}
