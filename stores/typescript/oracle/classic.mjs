/** The adapter for TypeScript 5 and 6: one LanguageService for each config, in this process. */
import { dirname } from "node:path";

import { Checkers } from "./components/checkers.mjs";
import { componentsOf } from "./components/service.mjs";
import { Eviction } from "./eviction.mjs";
import { lineText, nameAt, SOURCE_KEPT, startOfName } from "./places.mjs";
import { Refusal } from "./refusal.mjs";
import { sharedTrees } from "./trees.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Compiler, Diagnostic, Parsed, Program, Span, Syntax } from "./adapter.js"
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

/** @implements {Program} */
class ClassicProgram {
  /**
   * @param {Syntax} syntax
   * @param {ts.LanguageService} service
   * @param {ts.ParsedCommandLine} parsed
   */
  constructor(syntax, service, parsed) {
    this.parsed = parsed;
    this.syntax = syntax;
    this.service = service;
    this.program = /** @type {ts.Program} */ (service.getProgram());
    this.options = this.program.getCompilerOptions();
    this.checker = rememberingModules(syntax, this.program.getTypeChecker());
    this.components = componentsOf(this.program);
  }

  files() {
    return this.program.getSourceFiles().map((tree) => tree.fileName);
  }

  /** @param {string} path */
  tree(path) {
    return this.program.getSourceFile(path);
  }

  /** @param {string} path */
  isDefaultLibrary(path) {
    const tree = this.tree(path);
    return tree !== undefined && this.program.isSourceFileDefaultLibrary(tree);
  }

  /** @param {ts.Node} specifier */
  failureOf(specifier) {
    const tree = specifier.getSourceFile();
    // Where imports need extensions, the error of one without says which file it may mean.
    const mayGuess =
      tree.impliedNodeFormat !== undefined && /^.\.\.?(\/|.$)/.test(specifier.getText(tree));
    if (mayGuess || this.components) return undefined;
    /** @type {{resolvedModule?: ts.ResolvedModuleFull, alternateResult?: string} | undefined} not declared, and not there before 5.3 */
    const found = Reflect.get(this.program, "getResolvedModuleFromModuleSpecifier")?.(
      specifier,
      tree,
    );
    return found && String([found.resolvedModule?.resolvedFileName, found.alternateResult]);
  }

  configErrors() {
    return convert(this.syntax, this.syntax.getConfigFileParsingDiagnostics(this.parsed));
  }

  optionErrors() {
    return convert(this.syntax, this.program.getOptionsDiagnostics());
  }

  /** @param {string[]} paths */
  globalErrors(paths) {
    for (const path of paths) this.typeErrors(path);
    return convert(this.syntax, this.program.getGlobalDiagnostics());
  }

  /** @param {string} [path] */
  syntaxErrors(path) {
    const tree = path === undefined ? undefined : this.tree(path);
    return convert(this.syntax, this.program.getSyntacticDiagnostics(tree));
  }

  /** @param {string} path */
  typeErrors(path) {
    const found = this.program.getSemanticDiagnostics(this.tree(path));
    return convert(this.syntax, found).filter(({ file }) => file !== undefined);
  }

  /** @param {string} path */
  declarationErrors(path) {
    return convert(this.syntax, this.program.getDeclarationDiagnostics(this.tree(path)));
  }

  /** @param {ts.Node} name */
  describe(name) {
    const { tree, offset } = startOfName(this.syntax, name);
    // Any other node begins with a token that is about something else.
    if (nameAt(this.syntax, { tree, offset }) !== name) return undefined;
    const info = this.service.getQuickInfoAtPosition(tree.fileName, offset);
    return (
      info && {
        display: this.syntax.displayPartsToString(info.displayParts),
        documentation: this.syntax.displayPartsToString(info.documentation),
      }
    );
  }

  /** @param {Span} at */
  completions({ tree, offset }) {
    const options = { includeSymbol: true };
    return this.service.getCompletionsAtPosition(tree.fileName, offset, options)?.entries ?? [];
  }

  /** @param {ts.Node} name */
  references(name) {
    const { tree, offset } = startOfName(this.syntax, name);
    const found = this.service.getReferencesAtPosition(tree.fileName, offset) ?? [];
    return found.flatMap(({ fileName, textSpan }) => {
      const user = this.tree(fileName);
      const at = user && { tree: user, offset: textSpan.start };
      return at ? [{ ...at, node: nameAt(this.syntax, at) }] : [];
    });
  }

  /**
   * @param {string} name
   * @param {ts.Node | undefined} location
   * @param {number} meaning
   * @returns {ts.Symbol | undefined}
   */
  resolveName(name, location, meaning) {
    return this.checker.resolveName(name, location, meaning, false);
  }

  /** @param {ts.Node[]} nodes */
  symbolsAt(nodes) {
    return nodes.map((node) => this.checker.getSymbolAtLocation(node));
  }

  /** @param {ts.Signature} signature */
  declarationOf(signature) {
    return signature.declaration;
  }

  /** @param {ts.Type} type */
  nameOfType(type) {
    return type.aliasSymbol ?? type.getSymbol();
  }

  /** @param {ts.Symbol} symbol */
  declarations(symbol) {
    return symbol.declarations ?? [];
  }

  /** @param {ts.Type} type */
  parts(type) {
    if (type.isUnionOrIntersection()) return type.types;
    const reference = /** @type {ts.TypeReference} */ (type);
    const isReference = reference.objectFlags & this.syntax.ObjectFlags.Reference;
    return isReference ? this.checker.getTypeArguments(reference) : (type.aliasTypeArguments ?? []);
  }

  /** @param {ts.Type} type */
  indexes(type) {
    return this.checker
      .getIndexInfosOfType(type)
      .map((it) => ({ key: it.keyType, value: it.type }));
  }
}

/** @type {WeakSet<ts.TypeChecker>} */
const remembering = new WeakSet();

/**
 * Each search for an export's references asks the checker where every import of the program leads,
 * which is most of its time. The answers cannot change while the checker lives.
 * @param {Syntax} syntax
 * @param {ts.TypeChecker} checker
 */
function rememberingModules(syntax, checker) {
  if (remembering.has(checker)) return checker;
  remembering.add(checker);
  const ask = checker.getSymbolAtLocation;
  /** @type {Map<ts.Node, ts.Symbol | undefined>} */
  const known = new Map();
  checker.getSymbolAtLocation = (node) => {
    if (!syntax.isStringLiteral(node)) return ask(node);
    if (!known.has(node)) known.set(node, ask(node));
    return known.get(node);
  };
  return checker;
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

/**
 * @param {Syntax} syntax
 * @param {readonly ts.Diagnostic[]} diagnostics
 * @returns {Diagnostic[]}
 */
function convert(syntax, diagnostics) {
  return diagnostics.map(({ file, start, code, category, messageText, relatedInformation }) => {
    const at = start === undefined ? undefined : file?.getLineAndCharacterOfPosition(start);
    return {
      file: file?.fileName,
      code,
      category: syntax.DiagnosticCategory[category].toLowerCase(),
      message: syntax.flattenDiagnosticMessageText(messageText, "\n"),
      line: at ? at.line + 1 : 0,
      character: at?.character ?? 0,
      source: file && at && lineText(file, at.line + 1).slice(0, SOURCE_KEPT),
      related:
        relatedInformation &&
        convert(syntax, relatedInformation).map(({ file, line, character, message }) => ({
          file,
          line,
          character,
          message,
        })),
    };
  });
}
