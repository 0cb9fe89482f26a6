/** The adapter for TypeScript 5 and 6: one LanguageService for each config, in this process. */
import { dirname } from "node:path";

import { ClassicProgram, convert } from "./classic-program.mjs";
import { Checkers } from "./components/checkers.mjs";
import { Eviction } from "./eviction.mjs";
import { Refusal } from "./refusal.mjs";
import { sharedTrees } from "./trees.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Compiler, Parsed, Program, Syntax } from "./adapter.js"
 * @import { Disk } from "./disk.mjs"
 */

/** @implements {Compiler} */
export class ClassicCompiler {
  rationsSuggestions = true;
  /** @type {Map<string, {reshaped: number, parsed: ts.ParsedCommandLine | undefined}>} */
  #configs = new Map();
  /** @type {Map<string, {parsed: ts.ParsedCommandLine, service: ts.LanguageService}>} */
  #services = new Map();
  #eviction = new Eviction();

  /**
   * @param {Syntax} syntax
   * @param {Disk} disk
   * @param {string} root
   */
  constructor(syntax, disk, root) {
    this.syntax = syntax;
    this.version = syntax.version;
    this.disk = disk;
    this.system = systemOver(syntax, disk, root);
    this.registry = sharedTrees(syntax, this.system.useCaseSensitiveFileNames, root);
    this.checkers = new Checkers(syntax, disk, this.system);
  }

  /** @param {string} config */
  readConfig(config) {
    const parsed = this.#parseConfig(config);
    return {
      roots: new Set(parsed?.fileNames),
      references: (parsed?.projectReferences ?? []).map(this.syntax.resolveProjectReferencePath),
      options: parsed?.options ?? {},
    };
  }

  /**
   * @param {string} config
   * @returns {Program}
   */
  open(config) {
    const parsed = this.#parseConfig(config);
    if (!parsed) throw new Refusal("no_tsconfig", `${config} cannot be read.`);
    const spare = this.#eviction.turnTo(config);
    if (spare) this.close(spare);
    const held = this.#services.get(config);
    if (held?.parsed === parsed && !this.checkers.discover(config, parsed, held.service))
      return new ClassicProgram(this.syntax, held.service, parsed);
    // A service keeps its module resolutions, right or not. A new one makes them all afresh, and
    // takes the old one's trees from the registry as long as that is disposed of afterwards.
    const service = this.checkers.service(config, this.#host(config, parsed), (host) =>
      this.syntax.createLanguageService(host, this.registry),
    );
    service.getProgram();
    held?.service.dispose();
    this.#services.set(config, { parsed, service });
    return this.open(config);
  }

  /** @param {string} config */
  serviceOf(config) {
    return /** @type {ClassicProgram} */ (this.open(config)).service;
  }

  /**
   * A further service of a project, with one more file. The caller disposes of it.
   * @param {string} config
   * @param {string} path
   * @param {string} text
   */
  serviceWith(config, path, text) {
    const { parsed } = /** @type {ClassicProgram} */ (this.open(config));
    const host = this.#host(config, { ...parsed, fileNames: [...parsed.fileNames, path] });
    const snapshot = this.syntax.ScriptSnapshot.fromString(text);
    const getScriptSnapshot = (/** @type {string} */ it) =>
      it === path ? snapshot : host.getScriptSnapshot(it);
    return this.checkers.service(config, { ...host, getScriptSnapshot }, (whole) =>
      this.syntax.createLanguageService(whole, this.registry),
    );
  }

  /**
   * @template T
   * @param {Map<string, string>} texts
   * @param {(parsed: Parsed) => T} use
   */
  parse(texts, use) {
    return [...texts].map(([path, text]) => use(this.#parsed(path, text)));
  }

  /** @param {string} config */
  isOpen(config) {
    return this.#services.has(config);
  }

  /** @param {string} config */
  close(config) {
    this.#services.get(config)?.service.dispose();
    this.#services.delete(config);
    this.#eviction.forget(config);
  }

  /**
   * @param {string} path
   * @param {string} text
   * @returns {Parsed}
   */
  #parsed(path, text) {
    try {
      const tree = this.syntax.createSourceFile(path, text, this.syntax.ScriptTarget.Latest, true);
      return { tree, errors: convert(this.syntax, Reflect.get(tree, "parseDiagnostics")) };
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      const message = "It is nested too deeply for the compiler.";
      const errors = [{ code: 0, category: "error", message, line: 1, character: 0 }];
      return { ...this.#parsed(path, ""), errors };
    }
  }

  /** @param {string} config */
  #parseConfig(config) {
    const { reshaped } = this.disk;
    const held = this.#configs.get(config);
    if (held?.reshaped === reshaped) return held.parsed;
    // An unreadable config has no parse; the project that names it reports that.
    const host = { ...this.system, onUnRecoverableConfigFileDiagnostic() {} };
    const { getParsedCommandLineOfConfigFile: parse } = this.syntax;
    const parsed = this.checkers.parse(config, (extensions) =>
      parse(config, undefined, host, undefined, undefined, extensions),
    );
    this.#configs.set(config, { reshaped, parsed });
    return parsed;
  }

  /**
   * @param {string} config
   * @param {ts.ParsedCommandLine} parsed
   */
  #host(config, parsed) {
    const { syntax, disk } = this;
    // As `tsc --noEmit`. The config's own tree, which places errors, is not enumerable.
    const options = Object.defineProperties({}, Object.getOwnPropertyDescriptors(parsed.options));
    Object.assign(options, { noEmit: true });
    return {
      ...this.system,
      useCaseSensitiveFileNames: () => this.system.useCaseSensitiveFileNames,
      getCurrentDirectory: () => dirname(config),
      getProjectVersion: () => String(disk.generation),
      getCompilationSettings: () => options,
      getScriptFileNames: () => parsed.fileNames,
      getProjectReferences: () => parsed.projectReferences,
      getDefaultLibFileName: syntax.getDefaultLibFilePath,
      getScriptVersion: (/** @type {string} */ path) => String(disk.version(path)),
      getScriptSnapshot(/** @type {string} */ path) {
        const text = disk.text(path);
        return text === undefined ? undefined : syntax.ScriptSnapshot.fromString(text);
      },
      getParsedCommandLine: (/** @type {string} */ path) => this.#parseConfig(path),
      // As in an editor, a referenced project is read from its sources, so none needs building.
      useSourceOfProjectReferenceRedirect: () => true,
    };
  }
}

/**
 * @param {Syntax} syntax
 * @param {Disk} disk
 * @param {string} root
 */
function systemOver(syntax, disk, root) {
  const { useCaseSensitiveFileNames } = syntax.sys;
  const list = disk.list.bind(disk);
  const realpath = disk.real.bind(disk);
  // The matcher behind `sys.readDirectory` is exported but not declared. It alone takes listings.
  const matchFiles = Reflect.get(syntax, "matchFiles");
  /** @type {ts.ParseConfigHost["readDirectory"]} */
  const readDirectory = (folder, extensions, excludes, includes, depth) =>
    matchFiles(
      folder,
      extensions,
      excludes,
      includes,
      useCaseSensitiveFileNames,
      root,
      depth,
      list,
      realpath,
    );
  return {
    useCaseSensitiveFileNames,
    getCurrentDirectory: () => root,
    readFile: disk.text.bind(disk),
    fileExists: disk.isFile.bind(disk),
    directoryExists: disk.isFolder.bind(disk),
    getDirectories: (/** @type {string} */ folder) => list(folder).directories,
    readDirectory: /** @type {NonNullable<ts.LanguageServiceHost["readDirectory"]>} */ (
      readDirectory
    ),
    realpath,
  };
}
