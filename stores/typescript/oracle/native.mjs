/**
 * The adapter for TypeScript 7. The compiler is a native process below this one, which reads every
 * file through our disk and holds all projects in one snapshot. A session hides what differs
 * between the APIs of 7.0 and 7.1.
 */
import { totalmem } from "node:os";
import { join } from "node:path";

import { ServedDisk } from "./native-disk.mjs";
import { convert } from "./native-diagnostics.mjs";
import { alike, NativeProgram } from "./native-program.mjs";

/**
 * @import * as ts from "typescript"
 * @import * as native from "typescript/sync"
 * @import { Compiler, Parsed, Syntax } from "./adapter.js"
 * @import { Disk } from "./disk.mjs"
 * @import { FileChanges } from "./native-disk.mjs"
 *
 * @typedef {object} Session
 * @property {typeof native} sync
 * @property {Syntax} syntax
 * @property {(config: string) => {fileNames: readonly string[], options: object,
 *   references: string[]}} readConfig
 * @property {(config: string) => native.Project | undefined} project if it is open and up to date
 * @property {(config: string, changes: FileChanges | undefined) => void} update takes in the
 *   changes, or starts afresh without them, and opens the project
 * @property {<T>(texts: Map<string, string>, options: object,
 *   use: (program: native.Program, names: string[]) => T) => T} withProgram makes a program of
 *   these texts alone, in which they have the given names
 */

const PARSE_ONLY = { noLib: true, noResolve: true, allowJs: true, types: [] };

/** @implements {Compiler} */
export class NativeCompiler {
  rationsSuggestions = false;
  /** @type {WeakMap<native.Project, NativeProgram>} */
  #programs = new WeakMap();
  /** @type {Map<string, boolean>} whether each config listed no file when it was last read */
  #isEmpty = new Map();

  /**
   * @param {(served: ServedDisk) => Session} connect
   * @param {string} version
   * @param {Disk} disk
   */
  constructor(connect, version, disk) {
    // Each edit makes a new checker, and by default Go spends half its time collecting the old one.
    process.env.GOGC ??= "300";
    process.env.GOMEMLIMIT ??= String(Math.round(totalmem() / 4));
    this.version = version;
    this.served = new ServedDisk(disk);
    this.session = connect(this.served);
    this.syntax = this.session.syntax;
  }

  /** @param {string} config */
  readConfig(config) {
    const { fileNames, options, references } = this.session.readConfig(config);
    // As files come and go, the compiler lists them again but keeps its verdict that there are none.
    const isEmpty = fileNames.length === 0;
    if (this.#isEmpty.get(config) === !isEmpty) this.served.forget();
    this.#isEmpty.set(config, isEmpty);
    return {
      roots: new Set(fileNames),
      options,
      references: references.map((path) =>
        path.endsWith(".json") ? path : join(path, "tsconfig.json"),
      ),
    };
  }

  /** @param {string} config */
  open(config) {
    const { session, served } = this;
    if (!served.isCurrent || !session.project(config)) session.update(config, served.takeChanges());
    const project = session.project(config);
    if (!project) throw new Error(`the compiler did not open ${config}`);
    const program = this.#programs.get(project) ?? new NativeProgram(session, project, served);
    this.#programs.set(project, program);
    return program;
  }

  /**
   * Only a program reports parse errors, so the texts become one that reads nothing else.
   * @template T
   * @param {Map<string, string>} texts
   * @param {(parsed: Parsed) => T} use
   */
  parse(texts, use) {
    return this.session.withProgram(texts, PARSE_ONLY, (program, names) => {
      const errors = program.getSyntacticDiagnostics();
      return names.map((name) => {
        /** @type {ts.SourceFile} */
        const tree = alike(program.getSourceFile(name));
        const own = errors.filter(({ fileName }) => fileName === name);
        return use({ tree, errors: convert(this.syntax, own, () => tree.text) });
      });
    });
  }
}
