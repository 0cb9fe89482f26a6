/** Finds the project's own `typescript` package and picks the adapter for its version. */
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";

import { ClassicCompiler } from "./classic.mjs";
import { NativeCompiler } from "./native.mjs";
import { Session70 } from "./native-7-0.mjs";
import { Session71 } from "./native-7-1.mjs";
import { ancestors } from "./paths.mjs";
import { Refusal } from "./refusal.mjs";

/**
 * @import { Compiler } from "./adapter.js"
 * @import { Disk } from "./disk.mjs"
 * @typedef {{manifest: string, text: string | undefined}} Installation
 */

export class Compilers {
  /** @type {Map<string, Compiler>} by the real path of the package's manifest */
  #loaded = new Map();
  /** @type {Map<string, Installation>} what each folder was given */
  #given = new Map();
  #confirmed = 0;

  /**
   * @param {Disk} disk
   * @param {string} root
   */
  constructor(disk, root) {
    this.disk = disk;
    this.root = root;
  }

  get versions() {
    return [...new Set([...this.#loaded.values()].map((compiler) => compiler.version))];
  }

  /** Node cannot unload a module, so only a new process can follow an upgrade. */
  confirm() {
    if (this.#confirmed === this.disk.reshaped) return;
    for (const [folder, given] of this.#given) {
      const found = this.find(folder);
      if (found?.manifest !== given.manifest || found.text !== given.text) {
        throw new Refusal("compiler_changed", "The project's TypeScript was replaced.");
      }
    }
    this.#confirmed = this.disk.reshaped;
  }

  /**
   * The nearest installation, as Node finds it but never a global one.
   * @param {string} folder
   * @returns {Installation | undefined}
   */
  find(folder) {
    for (const parent of ancestors(folder)) {
      const home = join(parent, "node_modules/typescript");
      if (!this.disk.isFolder(dirname(home)) || !this.disk.isFolder(home)) continue;
      const manifest = join(this.disk.real(home), "package.json");
      if (this.disk.isFile(manifest)) return { manifest, text: this.disk.text(manifest) };
    }
    return undefined;
  }

  /** @param {string} folder */
  async at(folder) {
    const found = this.#given.get(folder) ?? this.find(folder);
    if (!found && ancestors(folder).some((each) => this.disk.isFile(join(each, ".pnp.cjs")))) {
      throw new Refusal(
        "no_typescript",
        "Yarn Plug'n'Play keeps packages where groundwire cannot read them. " +
          "Run `yarn config set nodeLinker node-modules`, then `yarn install`.",
      );
    }
    if (!found) {
      throw new Refusal(
        "no_typescript",
        `TypeScript is not installed in ${folder}. Run \`npm install\` there, or ` +
          "`npm install --save-dev typescript` if the project does not depend on it yet.",
      );
    }
    const compiler = this.#loaded.get(found.manifest) ?? (await this.#load(found));
    this.#loaded.set(found.manifest, compiler);
    this.#given.set(folder, found);
    return compiler;
  }

  /**
   * @param {Installation} installation
   * @returns {Promise<Compiler>}
   */
  async #load({ manifest, text }) {
    const require = createRequire(manifest);
    try {
      /** @type {{name: string, version: string}} */
      const { name, version } = JSON.parse(text ?? "");
      const [major, minor] = version.split(".").map(Number);
      if (major === 5 || major === 6)
        return new ClassicCompiler(require("./"), this.disk, this.root);
      if (major < 5) throw unsupported(version);
      const isEarly = major === 7 && minor === 0;
      const [sync, ast, fs] = await Promise.all(
        ["sync", "ast", "fs"]
          .map((entry) => require.resolve(`${name}/${isEarly ? "unstable/" : ""}${entry}`))
          .map((path) => import(pathToFileURL(path).href)),
      );
      const Session = isEarly ? Session70 : Session71;
      return new NativeCompiler(
        (served) => new Session({ sync, ast, fs }, served, this.root),
        version,
        this.disk,
      );
    } catch (error) {
      if (error instanceof Refusal) throw error;
      const [cause] = String(error).split("\n");
      throw new Refusal(
        "broken_typescript",
        `The TypeScript in ${dirname(manifest)} does not load on Node ${process.versions.node} ` +
          `(${cause}). Reinstall it with \`npm install\`.`,
      );
    }
  }
}

/** @param {string} version */
function unsupported(version) {
  return new Refusal(
    "unsupported_typescript",
    `TypeScript ${version} lacks the API that groundwire needs; 5 and later have it. ` +
      "Upgrade with `npm install --save-dev typescript@5`.",
  );
}
