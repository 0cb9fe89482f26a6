/**
 * The adapter for TypeScript 7. The compiler is a native process below this one, which reads every
 * file through our disk and holds all projects in one snapshot. A session hides what differs
 * between the APIs of 7.0 and 7.1.
 */
import { totalmem } from "node:os";
import { basename, join } from "node:path";

import { describeNode } from "./display.mjs";
import { ServedDisk } from "./native-disk.mjs";
import { convert } from "./native-diagnostics.mjs";
import { nodeAt } from "./places.mjs";

/**
 * @import * as ts from "typescript"
 * @import * as native from "typescript/sync"
 * @import { Compiler, Parsed, Program, Span, Syntax } from "./adapter.js"
 * @import { Disk } from "./disk.mjs"
 * @import { FileChanges } from "./native-disk.mjs"
 *
 * @typedef {object} Session
 * @property {typeof native} sync
 * @property {Syntax} syntax
 * @property {(config: string) => {fileNames: readonly string[], references: string[]}} readConfig
 * @property {(config: string) => native.Project | undefined} project if it is open and up to date
 * @property {(config: string, changes: FileChanges | undefined) => void} update takes in the
 *   changes, or starts afresh without them, and opens the project
 * @property {<T>(texts: Map<string, string>, options: object,
 *   use: (program: native.Program, names: string[]) => T) => T} withProgram makes a program of
 *   these texts alone, in which they have the given names
 */

const PARSE_ONLY = { noLib: true, noResolve: true, allowJs: true, types: [] };

/**
 * Pass a tree, a checker or a symbol between its native and its classic type: see adapter.d.ts.
 * @template T
 * @param {unknown} value
 */
export const alike = (value) => /** @type {T} */ (value);

/** @implements {Compiler} */
export class NativeCompiler {
  rationsSuggestions = false;
  /** @type {WeakMap<native.Project, NativeProgram>} */
  #programs = new WeakMap();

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
    const { fileNames, references } = this.session.readConfig(config);
    return {
      roots: new Set(fileNames),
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
    const program = this.#programs.get(project) ?? new NativeProgram(session, project, served.disk);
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

/** @implements {Program} */
class NativeProgram {
  /** @type {readonly string[] | undefined} */
  #files;

  /**
   * @param {Session} session
   * @param {native.Project} project
   * @param {Disk} disk
   */
  constructor({ sync, syntax }, project, disk) {
    this.disk = disk;
    this.sync = sync;
    this.syntax = syntax;
    this.project = project;
    this.program = project.program;
    /** @type {ts.CompilerOptions} */
    this.options = alike(project.program.getCompilerOptions());
    /** @type {ts.TypeChecker} */
    this.checker = alike(project.checker);
  }

  files() {
    return (this.#files ??= this.program.getSourceFileNames());
  }

  /**
   * @param {string} path
   * @returns {ts.SourceFile | undefined}
   */
  tree(path) {
    return alike(this.program.getSourceFile(path));
  }

  /** @param {string} path */
  isDefaultLibrary(path) {
    // Asking costs a round trip. A library is lib.*.d.ts, or a package that replaces one.
    if (!basename(path).startsWith("lib.") && !path.includes("/node_modules/")) return false;
    return this.program.getSourceFileMetadata(path)?.isDefaultLibrary ?? false;
  }

  configErrors() {
    return this.#convert(this.program.getConfigFileParsingDiagnostics());
  }

  optionErrors() {
    return this.#convert(this.program.getProgramDiagnostics());
  }

  globalErrors() {
    return this.#convert(this.program.getGlobalDiagnostics());
  }

  /** @param {string} [path] */
  syntaxErrors(path) {
    return this.#convert(this.program.getSyntacticDiagnostics(path));
  }

  /** @param {string} path */
  typeErrors(path) {
    return this.#convert(this.program.getSemanticDiagnostics(path));
  }

  /** @param {string} path */
  declarationErrors(path) {
    return this.#convert(this.program.getDeclarationDiagnostics(path));
  }

  /** @param {Span} at */
  describe(at) {
    return describeNode(this, nodeAt(at));
  }

  /** @param {Span} at */
  completions({ tree, offset }) {
    const { languageService } = this.project;
    const found = languageService.getCompletionsAtPosition(tree.fileName, offset, {
      includeSymbol: true,
    });
    return (found?.entries ?? []).map(({ name, kind, sortText, symbol }) => ({
      // The label of an optional member ends in a question mark, which is no part of its name.
      name: symbol && name === `${symbol.name}?` ? symbol.name : name,
      kind: kind === this.sync.CompletionItemKind.Keyword ? "keyword" : "string",
      sortText: sortText ?? "",
      symbol: /** @type {ts.Symbol | undefined} */ (alike(symbol)),
    }));
  }

  /** @param {Span} at */
  references(at) {
    const found = this.project.languageService.getReferencedSymbolsForNode(
      alike(nodeAt(at)),
      at.offset,
    );
    return this.#resolve(found.flatMap((entry) => entry.references)).map((node) => {
      const tree = node.getSourceFile();
      return { tree, offset: node.getStart(tree) };
    });
  }

  /**
   * @param {string} name
   * @param {ts.Node | undefined} location
   * @param {number} meaning
   * @returns {ts.Symbol | undefined}
   */
  resolveName(name, location, meaning) {
    return alike(this.project.checker.resolveName(name, meaning, alike(location)));
  }

  /**
   * @param {ts.Symbol} symbol
   * @returns {ts.Declaration[]}
   */
  declarations(symbol) {
    return alike(this.#resolve(alike(symbol.declarations)));
  }

  /**
   * @param {ts.Type} classic
   * @returns {readonly ts.Type[]}
   */
  parts(classic) {
    /** @type {native.Type} */
    const type = alike(classic);
    if (type.isUnionType() || type.isIntersectionType()) return alike(type.getTypes());
    if (type.isTypeReference()) return alike(this.project.checker.getTypeArguments(type));
    return alike(type.getAliasTypeArguments());
  }

  /**
   * @param {ts.Type} type
   * @returns {{key: ts.Type, value: ts.Type}[]}
   */
  indexes(type) {
    const infos = this.project.checker.getIndexInfosOfType(alike(type));
    return alike(infos.map(({ keyType, valueType }) => ({ key: keyType, value: valueType })));
  }

  /** @param {readonly native.Diagnostic[]} diagnostics */
  #convert(diagnostics) {
    return convert(this.syntax, diagnostics, (path) => this.disk.text(path) ?? "");
  }

  /**
   * @param {readonly native.NodeHandle[]} handles
   * @returns {ts.Node[]}
   */
  #resolve(handles) {
    return alike(handles.flatMap((handle) => handle.resolve(this.project) ?? []));
  }
}
