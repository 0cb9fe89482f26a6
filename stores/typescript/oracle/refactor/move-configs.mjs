/** The paths in a tsconfig that must follow a move for the project to stay the same. */
import { dirname, relative, resolve } from "node:path";

import { stemOf } from "../paths.mjs";
import { isRelative, moved, relativeSpecifier } from "./specifiers.mjs";

/**
 * @import { Splice } from "./changes.mjs"
 * @import { Move } from "./specifiers.mjs"
 */

const TOKEN = /"(?:[^"\\\n]|\\.)*"|\/\/.*|\/\*[^]*?\*\/|[{}:]/g;
const HOLDS_PATHS =
  /^(files|include|exclude|extends|references\.path|compilerOptions\.(baseUrl|rootDirs?|typeRoots|paths\..*))$/s;

/**
 * @param {Move} move
 * @param {string} config
 * @param {string} text
 * @returns {Splice[]}
 */
export function movedInConfig(move, config, text) {
  const values = stringsIn(text).filter(({ key }) => HOLDS_PATHS.test(key));
  const baseUrl = values.find(({ key }) => key === "compilerOptions.baseUrl")?.value;
  const files = [move.from, ...(move.built?.keys() ?? [])];
  return values.flatMap(({ key, value, start }) => {
    if (value.includes("${") || (key === "extends" && !isRelative(value))) return [];
    const isAlias = key.startsWith("compilerOptions.paths.");
    const base = resolve(dirname(config), (isAlias && baseUrl) || ".");
    const [pattern] = /(^|\/)[^/]*[*?].*$|\/$|$/s.exec(value) ?? [""];
    const path = resolve(base, value.slice(0, value.length - pattern.length));
    const file = isAlias && !pattern && files.find((it) => stemOf(it) === path);
    const destination = file ? stemOf(moved(move, file)) : moved(move, path);
    const home = moved(move, base);
    if (relative(home, destination) === relative(base, path)) return [];
    const spelt = (isRelative(value) ? relativeSpecifier : relative)(home, destination) || ".";
    const whole = spelt + (/^[^/]/.test(pattern) ? "/" : "") + pattern;
    return [{ start, end: start + value.length, text: JSON.stringify(whole).slice(1, -1) }];
  });
}

/**
 * The string values of some JSON with comments, each with the keys that lead to it.
 * @param {string} text
 */
function stringsIn(text) {
  const tokens = [...text.matchAll(TOKEN)].filter(([token]) => !token.startsWith("/"));
  /** @type {string[]} */
  const keys = [];
  return tokens.flatMap(({ 0: token, index }, at) => {
    if (token === "{") keys.push("");
    if (token === "}") keys.pop();
    if (!token.startsWith('"')) return [];
    const value = token.slice(1, -1);
    if (tokens[at + 1]?.[0] !== ":") return [{ key: keys.join("."), value, start: index + 1 }];
    keys.splice(-1, 1, value);
    return [];
  });
}
