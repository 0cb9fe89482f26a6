/**
 * The adapter for TypeScript 7.1 and later. The compiler is a native process below this one, which
 * reads every file through our disk and holds all projects in one snapshot.
 */
import { totalmem } from "node:os";
import { join } from "node:path";

import { describeNode } from "./display.mjs";
import { nodeAt, SOURCE_KEPT } from "./places.mjs";

/**
 * @import * as ts from "typescript"
 * @import * as native from "typescript/sync"
 * @import { Compiler, Diagnostic, Parsed, Program, Span, Syntax } from "./adapter.js"
 * @import { Disk } from "./disk.mjs"
 * @typedef {{sync: typeof native, ast: typeof import("typescript/ast"),
 *   fs: typeof import("typescript/fs")}} Modules
 */

/** Complaints about output, which `tsc --noEmit` does not make. The API cannot set that flag. */
const ABOUT_OUTPUT = new Set([5011, 5055, 5056, 5096]);

/** As the classic service has it by default: complete only what can be written as it is. */
const PREFERENCES = {
  includeAutomaticOptionalChainCompletions: false,
  includeCompletionsForImportStatements: false,
  includeCompletionsForModuleExports: false,
};

/**
 * Pass a tree, a checker or a symbol between its native and its classic type: see adapter.d.ts.
 * @template T
 * @param {unknown} value
 */
const alike = (value) => /** @type {T} */ (value);

/** @implements {Compiler} */
export class NativeCompiler {
  rationsSuggestions = false;
  /** @type {{snapshot: native.Snapshot, generation: number} | undefined} */
  #held;

  /**
   * @param {Modules} modules
   * @param {string} version
   * @param {Disk} disk
   * @param {string} root
   */
  constructor({ sync, ast, fs }, version, disk, root) {
    this.sync = sync;
    this.version = version;
    this.disk = disk;
    this.createFileSystem = fs.createFileSystem;
    /** @type {Syntax} */
    this.syntax = alike({ ...sync, ...ast });
    // Each edit makes a new checker, and by default Go spends half its time collecting the old one.
    process.env.GOGC ??= "300";
    process.env.GOMEMLIMIT ??= String(Math.round(totalmem() / 4));
    this.api = new sync.API({
      cwd: root,
      fs: {
        readFile: (path) => disk.text(path),
        fileExists: (path) => disk.isFile(path),
        directoryExists: (path) => disk.isFolder(path),
        getAccessibleEntries: (path) => disk.list(path),
        realpath: (path) => disk.real(path),
        stat: fs.serverFS.fakeStat,
        writeFile: fs.serverFS.error,
        removeFile: fs.serverFS.error,
      },
    });
  }

  /** @param {string} config */
  readConfig(config) {
    const { fileNames, projectReferences } = this.api.parseConfigFile(config);
    return {
      roots: new Set(fileNames),
      references: (projectReferences ?? []).map(({ path }) =>
        path.endsWith(".json") ? path : join(path, "tsconfig.json"),
      ),
    };
  }

  /** @param {string} config */
  open(config) {
    const held = this.#held;
    const { generation, reshaped } = this.disk;
    let snapshot = held?.snapshot;
    if (!held || held.generation < reshaped) {
      // A new snapshot resolves every module afresh, and shares the old one's trees while it lives.
      snapshot = this.api.createSnapshot({ openProjects: [config], userPreferences: PREFERENCES });
    } else if (held.generation < generation || !held.snapshot.getConfiguredProject(config)) {
      snapshot = held.snapshot.update({
        openProjects: held.snapshot.getConfiguredProject(config) ? [] : [config],
        fileNotifications: { changed: this.disk.editedSince(held.generation) },
        ensurePrograms: true,
      });
    }
    if (snapshot && snapshot !== held?.snapshot) {
      held?.snapshot.dispose();
      this.#held = { snapshot, generation };
    }
    const project = snapshot?.getConfiguredProject(config);
    if (!project) throw new Error(`the compiler did not open ${config}`);
    return new NativeProgram(this, project);
  }

  /**
   * Only a program reports parse errors, so the texts become one that reads nothing else.
   * @template T
   * @param {Map<string, string>} texts
   * @param {(parsed: Parsed) => T} use
   */
  parse(texts, use) {
    const compilerOptions = { noLib: true, noResolve: true, allowJs: true, types: [] };
    const snapshot = this.api.createSnapshot({
      fileSystem: this.createFileSystem([...texts]),
      createPrograms: [{ rootFiles: [...texts.keys()], compilerOptions }],
    });
    try {
      const [program] = snapshot.operation.createdPrograms;
      const errors = convert(this.sync, program.getSyntacticDiagnostics());
      return [...texts.keys()].map((path) => {
        /** @type {ts.SourceFile} */
        const tree = alike(program.getSourceFile(path));
        return use({ tree, errors: errors.filter(({ file }) => file === path) });
      });
    } finally {
      snapshot.dispose();
    }
  }
}

/** @implements {Program} */
class NativeProgram {
  /** @type {readonly string[] | undefined} */
  #files;

  /**
   * @param {NativeCompiler} compiler
   * @param {native.Project} project
   */
  constructor({ sync, syntax }, project) {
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
    return this.program.getSourceFileMetadata(path)?.isDefaultLibrary ?? false;
  }

  configErrors() {
    return convert(this.sync, this.program.getConfigFileParsingDiagnostics());
  }

  optionErrors() {
    return convert(this.sync, this.program.getProgramDiagnostics());
  }

  globalErrors() {
    return convert(this.sync, this.program.getGlobalDiagnostics());
  }

  /** @param {string} [path] */
  syntaxErrors(path) {
    return convert(this.sync, this.program.getSyntacticDiagnostics(path));
  }

  /** @param {string} path */
  typeErrors(path) {
    return convert(this.sync, this.program.getSemanticDiagnostics(path));
  }

  /** @param {string} path */
  declarationErrors(path) {
    return convert(this.sync, this.program.getDeclarationDiagnostics(path));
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
   * @param {readonly native.NodeHandle[]} handles
   * @returns {ts.Node[]}
   */
  #resolve(handles) {
    return alike(handles.flatMap((handle) => handle.resolve(this.project) ?? []));
  }
}

/**
 * @param {typeof native} sync
 * @param {readonly native.Diagnostic[]} diagnostics
 * @returns {Diagnostic[]}
 */
function convert(sync, diagnostics) {
  return diagnostics
    .filter(({ code }) => !ABOUT_OUTPUT.has(code))
    .map((diagnostic) => ({
      file: diagnostic.fileName,
      code: diagnostic.code,
      category: sync.DiagnosticCategory[diagnostic.category].toLowerCase(),
      message: sync.flattenDiagnosticMessage(diagnostic, "\n"),
      line: diagnostic.startPosition ? diagnostic.startPosition.line + 1 : 0,
      character: diagnostic.startPosition?.character ?? 0,
      source: diagnostic.sourceLines?.[0]?.text.slice(0, SOURCE_KEPT),
    }));
}
