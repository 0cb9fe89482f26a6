/** A compiler's host in which each component's generated code stands under the component's path. */
import { UNPARSED } from "./unparsed.mjs";
import { embeddedPath, origins, writtenFile } from "./written.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Syntax } from "../adapter.js"
 * @import { Disk } from "../disk.mjs"
 * @import { Checker } from "./checkers.mjs"
 * @import { Code, Translation } from "./dialect.js"
 *
 * @typedef {{text: string, unsaved: boolean, version: string, translation?: Translation}} Translated
 * @typedef {Map<string, Translated>} Translations by the written file's path
 */

/** What the compiler looks for first when `./X.vue` is imported. */
const DECLARATION = /\.d(\.\w+)\.ts$/;
const JAVASCRIPT = /^\.m?jsx?$/;

/** Projects share their trees by path and version, so no two translations have the same one. */
let versions = 0;

export class ComponentHost {
  /** The generation in which an edit last changed what an import resolves to. */
  reshaped = 0;
  #resolved = 0;

  /**
   * @param {Syntax} syntax
   * @param {Disk} disk
   * @param {Checker[]} checkers
   * @param {Translations} translations
   */
  constructor(syntax, disk, checkers, translations) {
    this.syntax = syntax;
    this.disk = disk;
    this.checkers = checkers;
    this.dialects = checkers.map(({ dialect }) => dialect);
    this.translations = translations;
  }

  /**
   * The checker that reads a component, or that at least has its types.
   * @param {string} path
   */
  checkerOf(path) {
    const fits = (/** @type {string} */ extension) => path.endsWith(extension);
    return (
      this.checkers.find(({ dialect }) => dialect.extensions.some(fits)) ??
      this.checkers.find(({ dialect }) => dialect.imports?.some(fits))
    );
  }

  /**
   * @param {ts.LanguageServiceHost} host
   * @returns {ts.LanguageServiceHost}
   */
  over(host) {
    const { syntax, dialects } = this;
    const options = Object.defineProperties(
      {},
      Object.getOwnPropertyDescriptors(host.getCompilationSettings()),
    );
    Object.assign(options, { allowNonTsExtensions: true }, ...dialects.map((it) => it.options));
    const globals = dialects.flatMap((dialect) => dialect.globals ?? []);
    const supplied = (/** @type {string} */ path) =>
      dialects.find((dialect) => dialect.supplied?.has(path))?.supplied?.get(path);
    const isSupplied = (/** @type {string} */ folder) =>
      dialects.some((it) => [...(it.supplied?.keys() ?? [])].some((f) => f.startsWith(folder)));
    /** @type {ts.LanguageServiceHost} */
    const files = {
      ...host,
      fileExists: (path) => supplied(path) !== undefined || host.fileExists(path),
      directoryExists: (path) => isSupplied(`${path}/`) || Boolean(host.directoryExists?.(path)),
    };
    const extras = { hasInvalidatedResolutions: () => this.#resolved < this.reshaped };
    return {
      ...files,
      ...extras,
      getCompilationSettings: () => options,
      getScriptFileNames: () => [...host.getScriptFileNames(), ...globals],
      getScriptVersion: (path) => {
        const file = this.#translated(writtenFile(path));
        return file?.translation ? file.version : host.getScriptVersion(path);
      },
      getScriptSnapshot: (path) => {
        const text = supplied(path) ?? this.#code(path)?.text;
        if (text === undefined) return host.getScriptSnapshot(path);
        return syntax.ScriptSnapshot.fromString(text);
      },
      getScriptKind: (path) => this.#kindOf(this.#code(path)),
      getParsedCommandLine: (/** @type {string} */ config) =>
        this.#withoutLoops(Reflect.get(host, "getParsedCommandLine")?.(config)),
      resolveModuleNameLiterals: this.#resolver(files, options),
    };
  }

  /** Translate what was edited, before the compiler decides which resolutions to keep. */
  refresh() {
    for (const path of this.translations.keys()) this.#translated(path);
  }

  /**
   * Tie the trees of a new program to the files that they were generated from.
   * @param {ts.Program} program
   */
  adopt(program) {
    const { syntax } = this;
    this.#resolved = this.reshaped;
    for (const [path, { text, translation }] of this.translations) {
      const main = translation && program.getSourceFile(path);
      if (!main) continue;
      const parts = translation.codes.flatMap((code, index) => {
        const tree = program.getSourceFile(pathOf(path, code, index));
        return tree ? [{ code, tree }] : [];
      });
      const trees = parts.map(({ tree }) => tree);
      const file = syntax.createSourceFile(path, "", syntax.ScriptTarget.Latest);
      file.text = text;
      const component = this.checkerOf(path) && { tree: main, offset: this.#exported(main) };
      for (const { code, tree } of parts) origins.set(tree, { code, file, trees, component });
    }
  }

  /**
   * Where a module names its default export.
   * @param {ts.SourceFile} tree
   */
  #exported(tree) {
    const { syntax } = this;
    for (const statement of tree.statements) {
      if (syntax.isExportAssignment(statement) && syntax.isIdentifier(statement.expression))
        return statement.expression.getStart(tree);
      const keyword = statement
        .getChildren(tree)
        .flatMap((child) => [child, ...child.getChildren(tree).slice(0, 2)])
        .find(({ kind }) => kind === syntax.SyntaxKind.DefaultKeyword);
      if (keyword) return keyword.getStart(tree);
    }
    return 0;
  }

  /** @param {string} path */
  #translated(path) {
    const text = this.disk.text(path);
    const held = this.translations.get(path);
    if (text === undefined) this.translations.delete(path);
    const unsaved = this.disk.isUnsaved(path);
    if (text === undefined || (held?.text === text && held.unsaved === unsaved))
      return this.translations.get(path);
    const translation = this.#translate(path, text);
    const shape = (/** @type {Translation | undefined} */ of) =>
      String(of?.codes.map(({ extension }) => extension));
    if (held && shape(held.translation) !== shape(translation))
      this.reshaped = this.disk.generation;
    const file = { text, unsaved, translation, version: `translation ${(versions += 1)}` };
    this.translations.set(path, file);
    return file;
  }

  /**
   * @param {string} path
   * @param {string} text
   */
  #translate(path, text) {
    const own = this.checkerOf(path);
    if (!own) return this.dialects.map((dialect) => dialect.translate(path, text)).find(Boolean);
    try {
      return own.dialect.translate(path, text);
    } catch (error) {
      return failed(`${own.framework.checker} cannot read it (${String(error).split("\n")[0]}).`);
    }
  }

  /** @param {string} path */
  #code(path) {
    const file = writtenFile(path);
    const codes = this.#translated(file)?.translation?.codes;
    return codes?.find((code, index) => pathOf(file, code, index) === path);
  }

  /** @param {Code | undefined} code */
  #kindOf(code) {
    const { ScriptKind } = this.syntax;
    if (!code) return ScriptKind.Unknown;
    const name = code.extension.replace(/^\.m?/, "").toUpperCase();
    return ScriptKind[/** @type {"JS" | "JSX" | "TS" | "TSX"} */ (name)];
  }

  /**
   * The compiler takes a referenced project's component for its own output unless that goes to
   * another folder, and then redirects the file to itself for ever.
   * @param {ts.ParsedCommandLine | undefined} parsed
   */
  #withoutLoops(parsed) {
    if (!parsed || parsed.options.outDir || parsed.options.declarationDir) return parsed;
    const fileNames = parsed.fileNames.filter((path) => !this.checkerOf(path));
    return { ...parsed, fileNames };
  }

  /**
   * Resolves as the compiler does, on a disk where each component has a declaration file.
   * @param {ts.LanguageServiceHost} host
   * @param {ts.CompilerOptions} options
   * @returns {NonNullable<ts.LanguageServiceHost["resolveModuleNameLiterals"]>}
   */
  #resolver(host, options) {
    const { syntax, disk } = this;
    const componentFor = (/** @type {string} */ declaration) => {
      const path = declaration.replace(DECLARATION, "$1");
      const checker = path === declaration ? undefined : this.checkerOf(path);
      if (!checker || disk.isFile(declaration) || !disk.isFile(path)) return undefined;
      if (!disk.isFile(`${path}.d.ts`)) return path;
      const isUntyped = JAVASCRIPT.test(this.#code(path)?.extension ?? "");
      return checker.framework.prefersDeclarations || isUntyped ? undefined : path;
    };
    /** @type {ts.ModuleResolutionHost} */
    const view = {
      ...host,
      fileExists: (path) => host.fileExists(path) || componentFor(path) !== undefined,
      realpath(path) {
        const component = componentFor(path);
        return component ? disk.real(component).replace(/\.\w+$/, ".d$&.ts") : disk.real(path);
      },
    };
    const cache = syntax.createModuleResolutionCache(host.getCurrentDirectory(), String, options);
    const formatOf = (/** @type {string} */ path) =>
      syntax.getImpliedNodeFormatForFile(path, cache.getPackageJsonInfoCache(), view, options);
    return (literals, from, reference, _, tree) => {
      const impliedNodeFormat = this.checkerOf(from)?.framework.followsPackageType
        ? formatOf(`${from}.ts`)
        : tree.impliedNodeFormat;
      const importer = Object.assign(Object.create(tree), { impliedNodeFormat });
      return literals.map((literal) => {
        const name = literal.text;
        if (writtenFile(name) !== name) return { resolvedModule: this.#module(name) };
        const settings = reference?.commandLine.options ?? options;
        const mode = syntax.getModeForUsageLocation(importer, literal, settings);
        const found = syntax.resolveModuleName(name, from, options, view, cache, reference, mode);
        const path = found.resolvedModule?.resolvedFileName;
        const actual = path && (componentFor(path) ?? this.#redirect(path));
        if (!actual) return found;
        return { ...found, resolvedModule: { ...found.resolvedModule, ...this.#module(actual) } };
      });
    };
  }

  /** @param {string} path */
  #redirect(path) {
    const target = this.dialects.map((dialect) => dialect.redirect?.(path)).find(Boolean);
    return target && this.#code(target) ? target : undefined;
  }

  /** @param {string} path */
  #module(path) {
    return { resolvedFileName: path, extension: this.#code(path)?.extension ?? ".ts" };
  }
}

/**
 * @param {string} file
 * @param {Code} code
 * @param {number} index
 */
function pathOf(file, code, index) {
  return index === 0 ? file : embeddedPath(file, index, code.extension);
}

/**
 * A component that its checker throws on is an error of that file alone.
 * @param {string} messageText
 * @returns {Translation}
 */
function failed(messageText) {
  const code = {
    text: "export default null as any;",
    extension: ".ts",
    toWritten: () => undefined,
    toGenerated: () => [],
    report: () => [],
  };
  return { codes: [code], partial: UNPARSED, problems: () => [{ start: 0, messageText, code: 0 }] };
}
