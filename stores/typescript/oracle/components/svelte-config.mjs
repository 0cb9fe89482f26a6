/**
 * The options of Svelte's compiler, from svelte.config.js or vite.config.ts.
 *
 * To run these files would start the bundler's plugins, which write to the project. So they are
 * parsed, and each option that matters is evaluated alone, with nothing in scope.
 */
import { dirname, join, resolve } from "node:path";
import { runInNewContext } from "node:vm";

/**
 * @import * as ts from "typescript"
 * @import { Syntax } from "../adapter.js"
 * @import { Disk } from "../disk.mjs"
 *
 * @typedef {object} SvelteConfig
 * @property {Record<string, unknown>} compilerOptions
 * @property {Set<string>} unknown the options that are computed from something else
 * @property {boolean} preprocessed
 */

/** Where both set an option, the later wins. */
const CONFIGS = ["svelte", "vite"].flatMap((tool) =>
  ["js", "cjs", "mjs", "ts", "cts", "mts"].map((extension) => `${tool}.config.${extension}`),
);
/** The options that change a component's types, and those that decide whether it compiles. */
export const TYPING_OPTIONS = ["accessors", "customElement", "namespace"];
const OPTIONS = [...TYPING_OPTIONS, "runes", "experimental"];
const EVALUATION_MS = 200;

export class SvelteConfigs {
  /** @type {Map<string, SvelteConfig>} by folder */
  #known = new Map();

  /**
   * @param {Syntax} syntax
   * @param {Disk} disk
   */
  constructor(syntax, disk) {
    this.syntax = syntax;
    this.disk = disk;
  }

  /**
   * The nearest config's options, with those that depend on the file worked out for this one.
   * @param {string} filename
   * @returns {SvelteConfig}
   */
  of(filename) {
    const config = this.#nearest(dirname(filename));
    const [compilerOptions, unknown] = [{ ...config.compilerOptions }, new Set(config.unknown)];
    for (const [name, value] of Object.entries(compilerOptions)) {
      if (typeof value !== "function") continue;
      try {
        compilerOptions[name] = value({ filename });
      } catch {
        delete compilerOptions[name];
        unknown.add(name);
      }
    }
    return { ...config, compilerOptions, unknown };
  }

  /**
   * @param {string} folder
   * @returns {SvelteConfig}
   */
  #nearest(folder) {
    let config = this.#known.get(folder);
    if (config) return config;
    const paths = CONFIGS.map((name) => join(folder, name)).filter((path) =>
      this.disk.hasSettings(path),
    );
    const isLast = paths.length > 0 || folder === dirname(folder);
    config = isLast ? this.#read(paths) : this.#nearest(dirname(folder));
    this.#known.set(folder, config);
    return config;
  }

  /**
   * @param {string[]} paths
   * @returns {SvelteConfig}
   */
  #read(paths) {
    const { syntax, disk } = this;
    /** @type {SvelteConfig} */
    const config = { compilerOptions: {}, unknown: new Set(), preprocessed: false };
    const seen = new Set();
    /** @param {string} path */
    const readFile = (path) => {
      if (seen.has(path) || !disk.hasSettings(path)) return;
      seen.add(path);
      const text = disk.text(path) ?? "";
      // A workspace often keeps one config, which each package imports.
      for (const { fileName } of syntax.preProcessFile(text, true, true).importedFiles) {
        if (/^\..*config.*\.[cm]?[jt]s$/.test(fileName)) readFile(resolve(dirname(path), fileName));
      }
      visit(syntax.createSourceFile(path, text, syntax.ScriptTarget.Latest, true));
    };
    /** @param {ts.Node} node */
    const visit = (node) => {
      const name = syntax.isObjectLiteralElementLike(node) && nameOf(node);
      if (name === "preprocess") config.preprocessed = true;
      else if (name === "compilerOptions") this.#readOptions(this.#valueOf(node), config);
      else node.forEachChild(visit);
    };
    paths.forEach(readFile);
    return config;
  }

  /**
   * @param {ts.Node | undefined} options
   * @param {SvelteConfig} config
   */
  #readOptions(options, { compilerOptions, unknown }) {
    const { syntax } = this;
    const isLiteral = options && syntax.isObjectLiteralExpression(options);
    const properties = isLiteral ? options.properties : [];
    if (!isLiteral || properties.some(syntax.isSpreadAssignment))
      OPTIONS.forEach((name) => unknown.add(name));
    for (const property of properties) {
      const name = nameOf(property);
      if (!name || !OPTIONS.includes(name)) continue;
      const value = this.#valueOf(property);
      const source = `({${value ? `${name}: ${value.getText()}` : property.getText()}})`;
      try {
        const code = syntax.transpile(source, { target: syntax.ScriptTarget.ES2022 });
        compilerOptions[name] = runInNewContext(code, {}, { timeout: EVALUATION_MS })[name];
      } catch {
        unknown.add(name);
      }
    }
  }

  /**
   * A property's value, or that of the file's variable that it names.
   * @param {ts.Node} property
   */
  #valueOf(property) {
    const { syntax } = this;
    const { name, initializer = name } = /** @type {ts.PropertyAssignment} */ (property);
    if (syntax.isMethodDeclaration(property)) return undefined;
    if (!syntax.isIdentifier(initializer)) return initializer;
    const variable = property
      .getSourceFile()
      .statements.filter(syntax.isVariableStatement)
      .flatMap(({ declarationList }) => declarationList.declarations)
      .find((declaration) => declaration.name.getText() === initializer.text);
    return variable?.initializer ?? initializer;
  }
}

/** @param {ts.ObjectLiteralElementLike} property */
function nameOf({ name }) {
  return name && "text" in name ? name.text : undefined;
}
