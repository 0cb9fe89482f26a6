/** Quick fixes and the ordering of imports, from the language service of TypeScript 5 or 6. */
import { SIMULATED } from "../builds.mjs";
import { generated, origins, treesOf, writtenFile } from "../components/written.mjs";
import { formatOf } from "../paths.mjs";
import { Refusal } from "../refusal.mjs";
import { styleOf } from "./style.mjs";

/**
 * @import * as ts from "typescript"
 * @import { ClassicCompiler } from "../classic.mjs"
 * @import { Splice } from "./changes.mjs"
 * @import { Editor, Fix } from "./editor.js"
 */

/** @type {ts.UserPreferences} */
const PREFERENCES = { quotePreference: "auto", includePackageJsonAutoImports: "on" };
/** @type {Record<string, Fix["kind"] | undefined>} */
const KINDS = { import: "import", fixMissingFunctionDeclaration: "stub", fixMissingMember: "stub" };
const SUPPRESSES = "disableJsDiagnostics";
const UNKNOWN_NAME = [2304, 2503, 2552, 2582, 2593, 2686, 18004];
const UNKNOWN_MEMBER = [2339, 2551];
const SCRIPT_START = /<script\b(?:"[^"]*"|'[^']*'|[^>])*>\r?\n?|^\s*---\r?\n/g;

/** @implements {Editor} */
export class ClassicEditor {
  /** @type {ts.LanguageService | undefined} one that also holds the dependencies not yet imported */
  #wider;

  /**
   * @param {ClassicCompiler} compiler
   * @param {string} config
   * @param {string} path
   * @param {object} manifest that of the file's package
   * @param {<T>(text: string, ask: () => T) => T} supposing asks as if the file had another text
   */
  constructor(compiler, config, path, manifest, supposing) {
    this.supposing = supposing;
    this.compiler = compiler;
    this.config = config;
    this.path = path;
    this.dependencies = Object.entries(manifest)
      .filter(([field]) => /^(d|devD|peerD|optionalD)ependencies$/.test(field))
      .flatMap(([, names]) => Object.keys(names ?? {}));
    const text = compiler.disk.text(path) ?? "";
    this.format = { ...compiler.syntax.getDefaultFormatCodeSettings("\n"), ...styleOf(text) };
  }

  async problems() {
    const { syntax } = this.compiler;
    const program = /** @type {ts.Program} */ (this.#service().getProgram());
    const tree = /** @type {ts.SourceFile} */ (program.getSourceFile(this.path));
    return program
      .getSemanticDiagnostics(tree)
      .flatMap(({ file, start, length, code, messageText }) => {
        if (!file || start === undefined) return [];
        const message = syntax.flattenDiagnosticMessageText(messageText, "\n");
        const line = file.getLineAndCharacterOfPosition(start).line + 1;
        const [name] = /^[\p{ID_Continue}$]*/u.exec(file.text.slice(start, start + 200)) ?? [""];
        const isInTemplate = UNKNOWN_MEMBER.includes(code) && this.path.endsWith(".vue");
        const fixes = async () => [
          ...(isInTemplate && file.text[start - 1] !== "."
            ? this.#importsFor(file.text, name)
            : []),
          ...this.#fixes(start, length ?? name.length, code),
        ];
        return [{ code, message, line, fixes }];
      });
  }

  async organizeImports() {
    const service = this.#service();
    const main = /** @type {ts.SourceFile} */ (service.getProgram()?.getSourceFile(this.path));
    const edits = treesOf(main)
      .filter((tree) => !origins.get(tree)?.code.isCopy)
      .flatMap(({ fileName }) =>
        service.organizeImports({ type: "file", fileName }, this.format, PREFERENCES),
      );
    const splices = this.#written(service, edits);
    if (splices) return splices.get(this.path) ?? [];
    const message =
      "The component's checker rewrites its imports, so the compiler cannot order them.";
    throw new Refusal("cannot_refactor", message);
  }

  edited() {}

  async close() {
    this.#wider?.dispose();
  }

  #service() {
    return this.compiler.serviceOf(this.config);
  }

  /**
   * @param {number} start
   * @param {number} length
   * @param {number} code
   * @returns {Fix[]}
   */
  #fixes(start, length, code) {
    const service = UNKNOWN_NAME.includes(code) ? this.#widerService() : this.#service();
    const main = /** @type {ts.SourceFile} */ (service.getProgram()?.getSourceFile(this.path));
    const places = origins.has(main)
      ? [...generated(main, start), ...generated(main, start, "semantic")]
      : [{ tree: main, offset: start }];
    const actions = places.flatMap(({ tree, offset }) =>
      service.getCodeFixesAtPosition(
        tree.fileName,
        offset,
        offset + length,
        [code],
        this.format,
        PREFERENCES,
      ),
    );
    const fixes = actions.flatMap(({ fixName, description, changes, commands }) => {
      const isEdit = fixName !== SUPPRESSES && !commands?.length;
      const splices = isEdit ? this.#written(service, changes, fixName === "import") : undefined;
      return splices ? [{ title: description, kind: KINDS[fixName] ?? "other", splices }] : [];
    });
    const declared = fixes.filter((it) => it.kind === "import" && !this.#isStray(it.title));
    return declared.length > 0 ? declared : fixes;
  }

  /**
   * A Vue template reads an unknown name as a member of its context, for which no import is
   * offered. So the name is tried at the end of the script, where it moves no import.
   * @param {string} text
   * @param {string} name
   */
  #importsFor(text, name) {
    const script = /<script\b[^>]*\bsetup\b[^]*?(?=<\/script)/.exec(text);
    if (!script || !name) return [];
    const end = script.index + script[0].length;
    const probe = `${text.slice(0, end)}\n;${name};${text.slice(end)}`;
    const fixes = this.supposing(probe, () => this.#fixes(end + 2, name.length, UNKNOWN_NAME[0]));
    return fixes.filter(({ kind }) => kind === "import");
  }

  /**
   * Whether an import is from a package that is installed only for another's sake.
   * @param {string} title
   */
  #isStray(title) {
    const { syntax, disk } = this.compiler;
    const specifier = /"(.*)"/.exec(title)?.[1] ?? ".";
    const name = /^(@[^/]+\/)?[^/]+/.exec(specifier)?.[0] ?? "";
    if (this.dependencies.includes(name) || this.dependencies.includes(`@types/${name}`))
      return false;
    const { options } = this.compiler.open(this.config);
    const found = syntax.resolveModuleName(specifier, this.path, options, this.compiler.system);
    const file = found.resolvedModule?.resolvedFileName;
    return file !== undefined && disk.real(file).includes("/node_modules/");
  }

  /** The service offers imports only from the files of its program. */
  #widerService() {
    if (this.#wider) return this.#wider;
    const { compiler, config, path } = this;
    const program = compiler.open(config);
    const mode = program.tree(path)?.impliedNodeFormat;
    const entries = this.dependencies.flatMap((name) => {
      const { resolvedModule: found } = compiler.syntax.resolveModuleName(
        name,
        path,
        program.options,
        compiler.system,
        undefined,
        undefined,
        mode,
      );
      const isNew =
        found && /\.[cm]?tsx?$/.test(found.extension) && !program.tree(found.resolvedFileName);
      return isNew && name !== "typescript" && !name.startsWith("@types/") ? [name] : [];
    });
    if (entries.length === 0) return this.#service();
    const imports = entries.map((name) => `import type {} from ${JSON.stringify(name)};`);
    const beside = `${path}${SIMULATED}.${formatOf(path)}ts`;
    this.#wider = compiler.serviceWith(config, beside, imports.join("\n"));
    return this.#wider;
  }

  /**
   * Undefined if an edit would make a file, or falls in code that a component's checker made up.
   * @param {ts.LanguageService} service
   * @param {readonly ts.FileTextChanges[]} edits
   * @param {boolean} isImport whether what is inserted may stand at the top of any script
   */
  #written(service, edits, isImport = false) {
    /** @type {Map<string, Splice[]>} */
    const splices = new Map();
    for (const { fileName, textChanges, isNewFile } of edits) {
      if (isNewFile) return undefined;
      const tree = service.getProgram()?.getSourceFile(fileName);
      const path = writtenFile(fileName);
      for (const { span, newText: text } of textChanges) {
        const plain = { start: span.start, end: span.start + span.length, text };
        const splice = tree && origins.has(tree) ? inComponent(tree, plain, isImport) : plain;
        if (!splice) return undefined;
        splices.set(path, [...(splices.get(path) ?? []), splice]);
      }
    }
    return splices;
  }
}

/**
 * @param {ts.SourceFile} tree
 * @param {Splice} splice of generated code
 * @param {boolean} isImport
 * @returns {Splice | undefined}
 */
function inComponent(tree, { start, end, text }, isImport) {
  const { code, file } = /** @type {import("../components/written.mjs").Origin} */ (
    origins.get(tree)
  );
  const replaced = tree.text.slice(start, end);
  const scripts = [...file.text.matchAll(SCRIPT_START)];
  if (isImport && start === end && /^\s*import\b/.test(text)) {
    const script =
      scripts.find(([tag]) => /\bsetup\b/.test(tag)) ??
      scripts.find(([tag]) => !/\bmodule\b/.test(tag));
    if (!script) return undefined;
    const at = script.index + script[0].length;
    const [indent] = /^[ \t]*/.exec(file.text.slice(at)) ?? [""];
    return {
      start: at,
      end: at,
      text: `${script[0].endsWith("\n") ? indent : "\n"}${text.trim()}\n`,
    };
  }
  const from = code.toWritten(start);
  if (from === undefined) return undefined;
  if (file.text.startsWith(replaced, from))
    return { start: from, end: from + replaced.length, text };
  // A checker that hoists an import gives it a line of its own.
  const core = replaced.trimEnd();
  if (!file.text.startsWith(core, from)) return undefined;
  const [lineEnd] = /^[ \t]*\r?\n/.exec(file.text.slice(from + core.length)) ?? [""];
  return { start: from, end: from + core.length + lineEnd.length, text };
}
