/**
 * The types that `svelte-kit sync` writes for each route, which go stale as the route is edited.
 *
 * They reach a `load` function that has a type annotation through a copy of its module without
 * one. That copy is made afresh here, by SvelteKit's own code. Whatever else is out of date is
 * named, since only the command can write it.
 */
import { createRequire } from "node:module";
import { basename, dirname, extname, join, relative } from "node:path";

import { findPackage } from "./packages.mjs";
import { runModule } from "./svelte-bundle.mjs";
import { embeddedPath } from "./written.mjs";

/**
 * @import { Code, Setting } from "./dialect.js"
 * @typedef {{generateDecodedMap(options: object): {mappings: number[][][]}}} MagicString
 * @typedef {{modified: boolean, code: string, exports: string[], edits: MagicString}} Tweaked
 * @typedef {(text: string, isServer: boolean) => Tweaked | null} Tweak
 */

const ROUTE_FILE = /^\+(page|layout|server)\b/;
const LOADER = /^\+(page|layout)(\.server)?\.[jt]s$/;
const LOADER_USE = /\/((?:proxy)?\+(?:page|layout)(?:\.server)?)\.[jt]s'\)\.(load|actions)/g;

export class SvelteKit {
  /** @type {Map<string, string[]>} how its types should refer to each module's exports */
  #uses = new Map();
  /** @type {Tweak | undefined} */
  #tweak;

  /** @param {Setting} setting */
  static of(setting) {
    const home = findPackage(setting.disk, dirname(setting.config), "@sveltejs/kit");
    const { rootDirs = [] } = setting.parsed.options;
    const types = rootDirs.find((folder) => basename(folder) === "types");
    const root = rootDirs.find((folder) => folder !== types);
    return home && types && root ? new SvelteKit(setting, home, root, types) : undefined;
  }

  /**
   * @param {Setting} setting
   * @param {string} home
   * @param {string} root
   * @param {string} types the folder that mirrors the root
   */
  constructor({ syntax, disk }, home, root, types) {
    this.disk = disk;
    this.root = root;
    this.types = types;
    this.#tweak = loadTweak(syntax, disk, home);
  }

  /**
   * A route's module without its annotations, if it has any.
   * @param {string} path
   * @param {string} text
   * @returns {Code | undefined}
   */
  copyOf(path, text) {
    if (!LOADER.test(basename(path))) return undefined;
    const name = basename(path, extname(path));
    const tweaked = this.#tweak?.(text, name.endsWith(".server"));
    const used = name === "+page.server" ? ["load", "actions"] : ["load"];
    this.#uses.set(
      path,
      used
        .filter((it) => tweaked?.exports.includes(it))
        .map((it) => `${tweaked?.modified ? "proxy" : ""}${name} ${it}`),
    );
    if (!tweaked?.modified) return undefined;
    const pairs = offsetPairs(tweaked.edits, text, tweaked.code);
    const written = new Map(pairs.map(([generated, source]) => [generated, source]));
    const generated = new Map(pairs.map(([generated, source]) => [source, [generated]]));
    return {
      text: tweaked.code,
      extension: extname(path),
      isCopy: true,
      toWritten: (offset) => written.get(offset),
      toGenerated: (offset) => generated.get(offset) ?? [],
      report: () => [],
    };
  }

  /**
   * The fresh copy, in place of the one that was written.
   * @param {string} path
   */
  redirect(path) {
    if (!path.startsWith(`${this.types}/`) || !basename(path).startsWith("proxy+"))
      return undefined;
    const folder = join(this.root, relative(this.types, dirname(path)));
    return embeddedPath(join(folder, basename(path).slice("proxy".length)), 1, extname(path));
  }

  /** @param {string} path */
  caveat(path) {
    const { disk } = this;
    const folder = dirname(path);
    if (!ROUTE_FILE.test(basename(path))) return undefined;
    if (!this.#tweak)
      return "this SvelteKit's `./$types` may be out of date: run `npx svelte-kit sync`";
    const types = disk.text(join(this.types, relative(this.root, folder), "$types.d.ts"));
    const had = [...(types ?? "").matchAll(LOADER_USE)].map(([, name, it]) => `${name} ${it}`);
    const due = disk.list(folder).files.flatMap((name) => this.#uses.get(join(folder, name)) ?? []);
    const isCurrent = String([...new Set(had)].sort()) === String(due.sort());
    if (types !== undefined && isCurrent) return undefined;
    return "its route's `./$types` is out of date: run `npx svelte-kit sync`";
  }
}

/**
 * SvelteKit's function that makes the copy, if this version has it where others do. Its module
 * awaits imports of which the function needs only the compiler, so those are left out.
 * @param {Setting["syntax"]} syntax
 * @param {Setting["disk"]} disk
 * @param {string} home
 * @returns {Tweak | undefined}
 */
function loadTweak(syntax, disk, home) {
  const path = join(home, "src/core/sync/write_types/index.js");
  const source = disk.text(path);
  if (!source?.includes("export function tweak_types(")) return undefined;
  const strings = createRequire(path)("magic-string");
  /** @type {MagicString} */
  let edits;
  /** @param {string} text */
  function Recorded(text) {
    return (edits = new (strings.default ?? strings)(text));
  }
  const substitute = (/** @type {string} */ name) => {
    if (name === "magic-string") return { __esModule: true, default: Recorded };
    return name.startsWith(".") ? { ts: syntax } : undefined;
  };
  const options = {
    module: syntax.ModuleKind.CommonJS,
    target: syntax.ScriptTarget.ES2022,
    esModuleInterop: true,
  };
  const exports = /** @type {{tweak_types: Tweak}} */ ({});
  runModule(path, syntax.transpile(source, options), exports, substitute);
  return (text, isServer) => {
    const tweaked = exports.tweak_types(text, isServer);
    return tweaked && { ...tweaked, edits };
  };
}

/**
 * Each generated offset that was copied, with the written one that it came from.
 * @param {MagicString} edits
 * @param {string} source
 * @param {string} generated
 */
function offsetPairs(edits, source, generated) {
  const [from, to] = [source, generated].map((text) => [
    0,
    ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1),
  ]);
  return edits
    .generateDecodedMap({ hires: true })
    .mappings.flatMap((segments, line) =>
      segments.map(([column, , sourceLine, sourceColumn]) => [
        to[line] + column,
        from[sourceLine] + sourceColumn,
      ]),
    );
}
