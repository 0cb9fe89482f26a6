/** The store of syntax trees that the language services of one compiler share. */
import { DECLARATIONS } from "./paths.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Syntax } from "./adapter.js"
 */

/**
 * The compiler's own registry shares a tree only between projects with the same options and the
 * same folder for `paths`, so each project of a monorepo would parse the libraries again, at some
 * 150 MB. No option but the target bears on how a declaration file is parsed and bound, and this
 * one keeps a single tree of each that is installed.
 * @param {Syntax} syntax
 * @param {boolean} isCaseSensitive
 * @param {string} root
 * @returns {ts.DocumentRegistry}
 */
export function sharedTrees(syntax, isCaseSensitive, root) {
  const registry = syntax.createDocumentRegistry(isCaseSensitive, root);
  // Before 5.3 a tree also holds where its imports lead.
  if (/^5\.[0-2]\./.test(syntax.version)) return registry;
  /** @type {(options: ts.CompilerOptions) => ts.ScriptTarget} exported, but not declared */
  const targetOf = Reflect.get(syntax, "getEmitScriptTarget");
  /** @type {(path: string, key: string) => ts.DocumentRegistryBucketKey} */
  const keyOf = (path, key) => {
    const isShared = path.includes("/node_modules/") && DECLARATIONS.test(path);
    return /** @type {ts.DocumentRegistryBucketKey} */ (isShared ? key.split("\0")[0] : key);
  };
  return {
    ...registry,
    getKeyForCompilationSettings(options) {
      const alphabet = targetOf(options) >= syntax.ScriptTarget.ES2015 ? "unicode" : "es5";
      return keyOf("", `${alphabet}\0${registry.getKeyForCompilationSettings(options)}`);
    },
    acquireDocumentWithKey: (name, path, host, key, ...rest) =>
      registry.acquireDocumentWithKey(name, path, host, keyOf(path, key), ...rest),
    updateDocumentWithKey: (name, path, host, key, ...rest) =>
      registry.updateDocumentWithKey(name, path, host, keyOf(path, key), ...rest),
    /** @type {(path: ts.Path, key: string, kind?: ts.ScriptKind, format?: ts.ResolutionMode) => void} */
    releaseDocumentWithKey: (path, key, kind = syntax.ScriptKind.TS, format) =>
      registry.releaseDocumentWithKey(path, keyOf(path, key), kind, format),
  };
}
