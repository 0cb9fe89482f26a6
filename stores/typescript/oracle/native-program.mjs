/** One project in a native compiler's snapshot. Most of its methods are a round trip. */
import { basename } from "node:path";

import { describeNode } from "./display.mjs";
import { convert } from "./native-diagnostics.mjs";
import { undeclaredMentions } from "./native-undeclared.mjs";
import { startOfName } from "./places.mjs";

/**
 * @import * as ts from "typescript"
 * @import * as native from "typescript/sync"
 * @import { Mention, Program, Span } from "./adapter.js"
 * @import { ServedDisk } from "./native-disk.mjs"
 * @import { Session } from "./native.mjs"
 */

/**
 * Pass a tree, a checker or a symbol between its native and its classic type: see adapter.d.ts.
 * @template T
 * @param {unknown} value
 */
export const alike = (value) => /** @type {T} */ (value);

/** @implements {Program} */
export class NativeProgram {
  /** @type {readonly string[] | undefined} */
  #files;

  /**
   * @param {Session} session
   * @param {native.Project} project
   * @param {ServedDisk} served
   */
  constructor({ sync, syntax }, project, { disk, rerouted }) {
    this.disk = disk;
    this.rerouted = rerouted;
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

  /** @param {ts.Node} name */
  describe(name) {
    return describeNode(this, name);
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

  /**
   * @param {ts.Node} name
   * @returns {Mention[]}
   */
  references(name) {
    const { syntax, project } = this;
    const found = project.languageService.getReferencedSymbolsForNode(alike(name), name.getStart());
    // A keyword is no node, and has no handle. Each that can be found is that of a declaration.
    const nodes = found
      .flatMap(({ references }) => references)
      .flatMap((it) => (it.index ? this.#resolve([it]) : this.#declaredBy(it)));
    // A member of a union's other part has its uses listed, but not always its declaration.
    const members = found.flatMap(({ symbol }) =>
      symbol && symbol.flags & syntax.SymbolFlags.ClassMember ? symbol.declarations : [],
    );
    const declared = this.#resolve(members)
      .flatMap((member) => /** @type {ts.NamedDeclaration} */ (member).name ?? [])
      .filter((it) => it.getText() === name.getText());
    return [...new Set([...nodes, ...declared, ...undeclaredMentions(this, this.disk, name)])].map(
      (node) => ({
        ...startOfName(syntax, node),
        node,
      }),
    );
  }

  /** @param {native.NodeHandle} keyword */
  #declaredBy({ kind, path }) {
    const { SyntaxKind, isExportAssignment } = this.syntax;
    const isOfExport = [SyntaxKind.DefaultKeyword, SyntaxKind.ExportKeyword].includes(alike(kind));
    return isOfExport ? (this.tree(path)?.statements.filter(isExportAssignment) ?? []) : [];
  }

  /**
   * @param {ts.Node[]} nodes
   * @returns {(ts.Symbol | undefined)[]}
   */
  symbolsAt(nodes) {
    /** @type {native.Checker} */
    const checker = this.project.checker;
    return nodes.length > 0 ? alike(checker.getSymbolAtLocation(/** @type {[]} */ (nodes))) : [];
  }

  /**
   * @param {ts.Signature} classic
   * @returns {ts.Declaration | undefined}
   */
  declarationOf(classic) {
    /** @type {native.Signature} */
    const signature = alike(classic);
    return alike(signature.declaration?.resolve(this.project));
  }

  /**
   * @param {ts.Type} classic
   * @returns {ts.Symbol | undefined}
   */
  nameOfType(classic) {
    /** @type {native.Type} */
    const type = alike(classic);
    return alike(type.getAliasSymbol() ?? type.getSymbol());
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
