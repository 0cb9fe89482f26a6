/** Astro, through the language server that the project's @astrojs/check runs on. */
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

import { findPackage } from "./packages.mjs";
import { UNPARSED } from "./unparsed.mjs";
import { volarCode } from "./volar.mjs";
import { embeddedPath } from "./written.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Code, Dialect, Problem, Setting } from "./dialect.js"
 * @import { VirtualCode } from "./volar.mjs"
 *
 * @typedef {{severity: number} & ({message: string, position: {start: number}} |
 *   {text: string, location: {line: number, column: number}})} CompilerMessage
 */

const ERROR = 1;
/** The components of other frameworks that a page can hold. */
const ISLANDS = [".svelte", ".vue"];
export const GENERATED_MODULE = /["']astro:(content|env\/\w+|actions|db)["']/g;
const CONTENT_CONFIG = /\/content[./]config\.m?[jt]s$/;
const CONFIGS = ["js", "mjs", "ts", "mts"].map((extension) => `astro.config.${extension}`);
const UNSYNCED = "the types that Astro generates are older than its config: run `npx astro sync`";

/**
 * @param {Setting} setting
 * @returns {Dialect}
 */
export function loadAstro({ syntax, disk, home, config, parsed }) {
  const server = findPackage(disk, home, "@astrojs/language-server");
  if (!server) throw new Error("@astrojs/language-server is missing");
  const load = createRequire(join(server, "dist/index.js"));
  const volar = load("@volar/language-core");
  const { addAstroTypes, getAstroLanguagePlugin } = load("./core/index.js");
  const filters = load("./plugins/typescript/diagnostics.js");
  const plugins = [
    getAstroLanguagePlugin(),
    load("./core/svelte.js").getSvelteLanguagePlugin(),
    load("./core/vue.js").getVueLanguagePlugin(),
  ];

  const directory = findPackage(disk, dirname(config), "astro");
  const manifest = directory && JSON.parse(disk.text(join(directory, "package.json")) ?? "");
  const [major, minor, patch] = manifest?.version.split(/[.-]/).map(Number) ?? [];
  const host = { getScriptFileNames: () => [], getCompilationSettings: () => parsed.options };
  addAstroTypes(directory && { directory, version: { major, minor, patch } }, syntax, host);
  const options = { ...host.getCompilationSettings(), noEmit: true };

  /**
   * @param {Code} code
   * @param {number | undefined} lastLine that of the page's body, after which errors do not count
   * @returns {Code}
   */
  const filtered = (code, lastLine) => ({
    ...code,
    report(error, service) {
      const start = error.file?.getLineAndCharacterOfPosition(error.start ?? 0);
      const message = syntax.flattenDiagnosticMessageText(error.messageText, "\n");
      const asked = [{ code: error.code, message, range: { start } }];
      const [kept] = filters.enhancedProvideSemanticDiagnostics(asked, lastLine);
      return kept ? code.report({ ...error, messageText: kept.message }, service) : [];
    },
  });

  /**
   * The imports by name of what is only a default export, which the compiler lets through.
   * @param {Code} code
   * @param {ts.LanguageService} service
   * @param {string} path
   * @returns {Problem[]}
   */
  const namedImports = (code, service, path) => {
    const document = { positionAt: (/** @type {number} */ character) => ({ line: 0, character }) };
    /** @type {{message: string, range: {start: ts.LineAndCharacter}}[]} */
    const found =
      filters.getNamedAstroComponentImportDiagnostics?.(syntax, service, path, document) ?? [];
    return found.map(({ message, range }) => ({
      start: code.toWritten(range.start.character) ?? 0,
      messageText: message,
      code: 0,
    }));
  };

  return {
    extensions: [".astro"],
    imports: ISLANDS,
    options,
    globals: host.getScriptFileNames(),
    ignores: (path) => path.includes("/node_modules/"),
    caveat: (path) => (needsSync(disk, dirname(config), path) ? UNSYNCED : undefined),
    translate(path, text) {
      const uri = { path, fsPath: path };
      const plugin = plugins.find((candidate) => candidate.getLanguageId(uri));
      if (!plugin) return undefined;
      const snapshot = syntax.ScriptSnapshot.fromString(text);
      const root = plugin.createVirtualCode(uri, plugin.getLanguageId(uri), snapshot);
      const page = volarCode(volar, plugin.typescript.getServiceScript(root));
      if (!root.astroMeta) return { codes: [page] };

      /** @type {{code: VirtualCode, extension: string}[]} */
      const scripts = plugin.typescript.getExtraServiceScripts(path, root);
      const imports = scripts.map(
        ({ extension }, index) =>
          `\nimport ${JSON.stringify(embeddedPath(path, index + 1, extension))};`,
      );
      const main = filtered(page, root.astroMeta.tsxRanges.body.end.line);
      if (root.hasCompilationErrors) main.report = () => [];
      /** @type {CompilerMessage[]} */
      const messages = root.compilerDiagnostics;
      const errors = messages.filter(({ severity }) => severity === ERROR);
      return {
        codes: [
          { ...main, text: main.text + imports.join("") },
          ...scripts.map((script) => filtered(volarCode(volar, script), undefined)),
        ],
        partial: errors.length > 0 ? UNPARSED : undefined,
        problems: (service) => [
          ...errors.map((error) => problemOf(error, text)),
          ...namedImports(page, service, path),
        ],
      };
    },
  };
}

/**
 * Whether a file rests on types that `astro check` would write anew. Those of content follow a
 * schema as it is edited, but not which collections there are.
 * @param {Setting["disk"]} disk
 * @param {string} root
 * @param {string} path
 */
function needsSync(disk, root, path) {
  const modules = [...(disk.text(path) ?? "").matchAll(GENERATED_MODULE)].map(([, name]) => name);
  if (modules.length === 0) return false;
  const types = disk.stats(join(root, ".astro/types.d.ts"));
  const sources = [
    ...(CONTENT_CONFIG.test(path) ? [path] : []),
    ...(modules.some((name) => name !== "content") ? CONFIGS.map((name) => join(root, name)) : []),
  ];
  return types && sources.some((source) => (disk.stats(source)?.modified ?? 0) > types.modified);
}

/**
 * Astro's compiler was rewritten, and the two place their messages differently.
 * @param {CompilerMessage} error
 * @param {string} text
 * @returns {Problem}
 */
function problemOf(error, text) {
  if ("position" in error)
    return { start: error.position.start, messageText: error.message, code: 0 };
  const { line, column } = error.location;
  const before = text.split(/(?<=\n)/, line - 1).join("");
  return { start: before.length + column - 1, messageText: error.text, code: 0 };
}
