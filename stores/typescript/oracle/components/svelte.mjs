/** Svelte, through the code of the project's svelte-check. */
import { createRequire } from "node:module";
import { dirname, extname, join } from "node:path";
import { pathToFileURL } from "node:url";

import { findPackage } from "./packages.mjs";
import { loadBundle } from "./svelte-bundle.mjs";
import { componentCode, insertedCode } from "./svelte-code.mjs";
import { SvelteConfigs, TYPING_OPTIONS } from "./svelte-config.mjs";
import { SvelteKit } from "./svelte-kit.mjs";
import { UNPARSED, unreported } from "./unparsed.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Syntax } from "../adapter.js"
 * @import { Dialect, Problem, Setting, Translation } from "./dialect.js"
 * @import { Document } from "./svelte-bundle.mjs"
 * @import { SvelteConfig } from "./svelte-config.mjs"
 * @typedef {{VERSION: string, parse: unknown, compile(text: string, options: object): unknown}} Svelte
 */

/**
 * @param {Setting} setting
 * @returns {Dialect}
 */
export function loadSvelte(setting) {
  const { syntax, disk, home, config, parsed } = setting;
  const svelteHome = findPackage(disk, dirname(config), "svelte");
  if (!svelteHome) throw new Error("svelte is not installed");
  /** @type {Svelte} */
  const svelte = createRequire(join(svelteHome, "package.json"))("svelte/compiler");
  const folder = join(home, "dist/src");
  const bundle = loadBundle(syntax, folder);
  const configs = new SvelteConfigs(syntax, disk);
  const kit = SvelteKit.of(setting);
  const globals = bundle.globalTypes(
    syntax.sys,
    parseInt(svelte.VERSION) === 3,
    svelteHome,
    folder,
  );

  /**
   * @param {string} path
   * @param {string} text
   * @returns {Translation}
   */
  const component = (path, text) => {
    const own = configs.of(path);
    bundle.configs.getConfig = () => own;
    bundle.configs.awaitConfig = async () => own;
    const document = new bundle.Document(pathToFileURL(path).href, text);
    const translate = (/** @type {boolean} */ transformOnTemplateError) =>
      bundle.snapshots.fromDocument(document, {
        parse: svelte.parse,
        version: svelte.VERSION,
        transformOnTemplateError,
        typingsNamespace: parsed.raw?.svelteOptions?.namespace ?? "svelteHTML",
      });
    let snapshot = translate(false);
    const { parserError } = snapshot;
    // Text that is still being written, such as `{loaf.}`, is read as far as it can be.
    if (parserError && disk.isUnsaved(path)) snapshot = translate(true);
    const extension = snapshot.scriptKind === syntax.ScriptKind.TS ? ".ts" : ".js";
    const codes = [componentCode(bundle, document, snapshot, text, extension)];
    if (parserError) {
      const start = document.offsetAt(parserError.range.start);
      return {
        codes: [{ ...codes[0], report: () => [] }],
        partial: UNPARSED,
        problems: () => [{ start, messageText: parserError.message, code: 0 }],
      };
    }
    const language = document.getLanguageAttribute("template");
    if (language) return { codes, partial: `svelte-check does not read a template in ${language}` };
    /** @type {Problem[] | undefined} */
    let rejected;
    return {
      codes,
      problems(service) {
        rejected ??= compile(svelte, path, text, document, own);
        return rejected.length > 0 ? rejected : unreported(codes[0], service, path);
      },
    };
  };

  return {
    extensions: [".svelte"],
    options: overrides(syntax, parsed.options),
    globals,
    ignores: (path) =>
      globals.includes(path) || /(?<!\/src)\/node_modules\/.*\.(svelte|[cm]?js)$/.test(path),
    redirect: (path) => kit?.redirect(path),
    caveat(path) {
      const unknown = path.endsWith(".svelte") ? configs.of(path).unknown : undefined;
      const option = TYPING_OPTIONS.find((name) => unknown?.has(name));
      if (!option) return kit?.caveat(path);
      return `its config computes Svelte's \`${option}\`, so the default was used: write it as a literal`;
    },
    translate(path, text) {
      if (path.endsWith(".svelte")) return component(path, text);
      // svelte-check types the exports of SvelteKit's modules, and hides Svelte's own `*.svelte`.
      const snapshot = bundle.snapshots.fromNonSvelteFilePath(path, { readFile: () => text });
      const copy = kit?.copyOf(path, text);
      if (snapshot.getFullText() === text && !copy) return undefined;
      return { codes: [insertedCode(snapshot, extname(path)), ...(copy ? [copy] : [])] };
    },
  };
}

/**
 * svelte-check takes no module system and no target that is too old for Svelte.
 * @param {Syntax} syntax
 * @param {ts.CompilerOptions} options
 * @returns {ts.CompilerOptions}
 */
function overrides({ ModuleKind, ModuleResolutionKind, ScriptTarget }, options) {
  const { module = ModuleKind.None, moduleResolution = 0, target } = options;
  return {
    module: module > ModuleKind.ES2015 ? module : ModuleKind.ESNext,
    moduleResolution: Math.max(moduleResolution, ModuleResolutionKind.Node10),
    target: target ? Math.max(target, ScriptTarget.ES2015) : ScriptTarget.Latest,
  };
}

/**
 * The error of Svelte's own compiler, such as a misused rune. Preprocessors are not run, so what
 * needs one is left out: their styles, and all of Svelte 4, which reads no TypeScript.
 * @param {Svelte} svelte
 * @param {string} filename
 * @param {string} text
 * @param {Document} document
 * @param {SvelteConfig} config
 * @returns {Problem[]}
 */
function compile(svelte, filename, text, document, { compilerOptions, unknown, preprocessed }) {
  if (parseInt(svelte.VERSION) < 5 || unknown.has("experimental")) return [];
  const style = document.styleInfo;
  const source =
    style && (preprocessed || style.attributes.lang)
      ? text.slice(0, style.start).padEnd(style.end) + text.slice(style.end)
      : text;
  try {
    svelte.compile(source, { ...compilerOptions, filename, generate: false });
    return [];
  } catch (error) {
    const { code, message, position } =
      /** @type {{code?: string, message: string, position?: number[]}} */ (error);
    const isForPreprocessor = preprocessed
      ? code === "typescript_invalid_feature"
      : message.includes("expected") && document.hasLanguageAttribute();
    if (isForPreprocessor) return [];
    return [{ start: position?.[0] ?? 0, messageText: message, code: 0 }];
  }
}
