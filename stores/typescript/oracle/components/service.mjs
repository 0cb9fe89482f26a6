/**
 * A language service over components. Its errors are the checker's, at the written places. Its
 * other answers keep the offsets of generated code, and leave out what the checker made up.
 */
import { referencesFrom } from "./references.mjs";
import { counterparts, origins, treesOf, written, writtenFile } from "./written.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Span, Syntax } from "../adapter.js"
 * @import { Components, Purpose } from "./dialect.js"
 * @import { ComponentHost } from "./host.mjs"
 */

/**
 * @param {Syntax} syntax
 * @param {ts.LanguageService} service
 * @param {ComponentHost} host
 * @returns {ts.LanguageService}
 */
export function componentService(syntax, service, host) {
  /** @type {{inner: ts.Program, outer: ts.Program, generation: number} | undefined} */
  let held;
  const getProgram = () => {
    const { generation } = host.disk;
    if (held?.generation === generation) return held.outer;
    host.refresh();
    const inner = /** @type {ts.Program} */ (service.getProgram());
    host.adopt(inner);
    held = { inner, outer: checkedProgram(syntax, inner, service, host), generation };
    return held.outer;
  };
  /** @type {(path: string, offset: number) => Span} */
  const spanAt = (path, offset) => ({
    tree: /** @type {ts.SourceFile} */ (getProgram().getSourceFile(path)),
    offset,
  });

  /**
   * The first answer at any of the places that stand for the same written one.
   * @template T
   * @param {Span} at
   * @param {Purpose} purpose
   * @param {(path: string, offset: number) => T | undefined} ask
   */
  const first = (at, purpose, ask) => {
    for (const { tree, offset } of [...counterparts(at, purpose), at]) {
      const answer = ask(tree.fileName, offset);
      if (answer) return answer;
    }
    return undefined;
  };

  const findReferences = (/** @type {string} */ path, /** @type {number} */ offset) =>
    referencesFrom(syntax, service, spanAt(path, offset), spanAt);

  return {
    ...service,
    getProgram,
    findReferences,
    getReferencesAtPosition: (path, offset) =>
      findReferences(path, offset).flatMap(({ references }) => references),
    getQuickInfoAtPosition: (path, offset, ...rest) =>
      first(spanAt(path, offset), "semantic", (...at) =>
        service.getQuickInfoAtPosition(...at, ...rest),
      ),
    getCompletionsAtPosition: (path, offset, options) =>
      first(spanAt(path, offset), "completion", (...at) =>
        service.getCompletionsAtPosition(...at, options),
      ),
  };
}

/**
 * @param {ts.Program} program
 * @returns {Components | undefined}
 */
export function componentsOf(program) {
  return Reflect.get(program, "components");
}

/**
 * @param {Syntax} syntax
 * @param {ts.Program} program
 * @param {ts.LanguageService} service
 * @param {ComponentHost} host
 * @returns {ts.Program}
 */
function checkedProgram(syntax, program, service, host) {
  const staged = host.checkers.every(({ framework }) => framework.staged);

  /**
   * @template {ts.DiagnosticRelatedInformation} T
   * @param {T} error
   */
  const related = (error) => {
    if (!error.file || error.start === undefined) return error;
    const { tree, offset } = written({ tree: error.file, offset: error.start });
    return { ...error, file: tree, start: offset };
  };

  /**
   * @param {ts.Diagnostic} error
   * @returns {ts.Diagnostic[]}
   */
  const report = (error) => {
    const origin = error.file && origins.get(error.file);
    const relatedInformation = error.relatedInformation?.map(related);
    return (origin ? origin.code.report(error, service) : [error]).map((reported) => ({
      ...reported,
      file: origin?.file ?? error.file,
      relatedInformation,
    }));
  };

  /**
   * A file's errors include those of the modules that are embedded in it.
   * @template {ts.Diagnostic} T
   * @param {(tree: ts.SourceFile) => readonly ts.Diagnostic[]} find
   * @param {(tree: ts.SourceFile) => ts.Diagnostic[]} more
   */
  const reporting =
    (find, more = () => []) =>
    (/** @type {ts.SourceFile | undefined} */ asked) => {
      const trees = (asked ? [asked] : program.getSourceFiles()).filter(
        ({ fileName }) =>
          writtenFile(fileName) === fileName &&
          !host.dialects.some((dialect) => dialect.ignores?.(fileName)),
      );
      return /** @type {T[]} */ (
        trees.flatMap((tree) => [...treesOf(tree).flatMap(find).flatMap(report), ...more(tree)])
      );
    };

  const problems = (/** @type {ts.SourceFile} */ tree) =>
    (host.translations.get(tree.fileName)?.translation?.problems?.(service) ?? []).map((it) => ({
      ...it,
      file: origins.get(tree)?.file,
      length: 0,
      category: syntax.DiagnosticCategory.Error,
    }));
  const parsing = (/** @type {ts.SourceFile} */ tree) => program.getSyntacticDiagnostics(tree);
  /** @type {Components} */
  const components = {
    reshaped: host.reshaped,
    partial: () =>
      [...host.translations].flatMap(([path, { translation }]) =>
        translation?.partial && program.getSourceFile(path) ? [[path, translation.partial]] : [],
      ),
    caveat: (path) =>
      host.translations.get(path)?.translation?.partial ??
      host.dialects.map((dialect) => dialect.caveat?.(path)).find(Boolean) ??
      whyUnchecked(syntax, program, path),
  };
  return {
    ...program,
    ...{ components },
    getOptionsDiagnostics: staged ? program.getOptionsDiagnostics : () => [],
    getSyntacticDiagnostics: staged ? reporting(parsing) : () => [],
    getSemanticDiagnostics: reporting(
      (tree) => [...(staged ? [] : parsing(tree)), ...program.getSemanticDiagnostics(tree)],
      problems,
    ),
    getDeclarationDiagnostics: reporting((tree) => program.getDeclarationDiagnostics(tree)),
  };
}

/**
 * A component's language and its `@ts-nocheck` show only in its generated code.
 * @param {Syntax} syntax
 * @param {ts.Program} program
 * @param {string} path
 */
function whyUnchecked(syntax, program, path) {
  const tree = program.getSourceFile(path);
  if (!tree || !origins.get(tree)?.component) return undefined;
  /** @type {{enabled: boolean} | undefined} */
  const directive = Reflect.get(tree, "checkJsDirective");
  if (directive) return directive.enabled ? undefined : "it has @ts-nocheck";
  const isJavaScript = tree.flags & syntax.NodeFlags.JavaScriptFile;
  if (!isJavaScript || program.getCompilerOptions().checkJs) return undefined;
  return 'it is JavaScript, with neither `lang="ts"`, checkJs nor @ts-check';
}
