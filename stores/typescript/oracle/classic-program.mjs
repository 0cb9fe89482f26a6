/** One project's program in TypeScript 5 or 6, with its diagnostics in our form. */
import { componentsOf } from "./components/service.mjs";
import { lineText, nameAt, SOURCE_KEPT, startOfName } from "./places.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Diagnostic, Program, Span, Syntax } from "./adapter.js"
 */

/** @implements {Program} */
export class ClassicProgram {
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
 * @param {readonly ts.Diagnostic[]} diagnostics
 * @returns {Diagnostic[]}
 */
export function convert(syntax, diagnostics) {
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
