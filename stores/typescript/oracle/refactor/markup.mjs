/** The spellings that a component's markup has for a name, and a script has not. */
import { SCRIPT } from "../paths.mjs";

/**
 * @import { Splice } from "./changes.mjs"
 * @import { Use } from "./rename.mjs"
 * @typedef {{name: string, to: string, isMember: boolean}} Renaming
 */

const SCRIPTS = /<script\b[^]*?<\/script\s*>|^\s*---[^]*?^---/gm;
const ATTRIBUTE = String.raw`[^\s<>{}"'=]+(?:=(?:"[^"]*"|'[^']*'|[^\s<>{}"']+)?)?`;
const OPEN_TAG = new RegExp(String.raw`<[\w.:-]+(?:\s+(?:${ATTRIBUTE}))*\s+$`);
const LONGEST_TAG = 4000;

/**
 * Undefined where the name is written as in a script.
 * @param {string} written
 * @param {Use} use
 * @param {Renaming} renaming
 * @returns {Splice | undefined}
 */
export function inMarkup(written, { path, offset }, renaming) {
  if (SCRIPT.test(path) || path.endsWith(".json")) return undefined;
  const { name, to } = renaming;
  if (path.endsWith(".svelte") && written.startsWith(`$${name}`, offset))
    return { start: offset + 1, end: offset + 1 + name.length, text: to };
  const isInScript = [...written.matchAll(SCRIPTS)].some(
    ({ index, 0: script }) => index <= offset && offset < index + script.length,
  );
  if (isInScript) return undefined;
  const inDialect = /\.(svelte|astro)$/.test(path) ? betweenBraces : inVue;
  return inDialect(written, offset, renaming);
}

/**
 * `<my-tag my-prop>`, and `:total` for `:total="total"`.
 * @param {string} written
 * @param {number} start
 * @param {Renaming} renaming
 */
function inVue(written, start, { name, to, isMember }) {
  const [word] = /^[\p{ID_Continue}$-]*/u.exec(written.slice(start, start + 200)) ?? [""];
  if (word !== name && word !== hyphenated(name)) return undefined;
  const [before, end] = [written.slice(Math.max(0, start - 20), start), start + word.length];
  const respelt = word === name ? to : hyphenated(to);
  const isShort = /\s(v-bind)?:$/.test(before) && /[\s/>]/.test(written[end]);
  if (isShort) return { start, end, text: isMember ? `${respelt}="${name}"` : `${word}="${to}"` };
  return word === name ? undefined : { start, end, text: respelt };
}

/**
 * `{total}` for `total={total}`, and likewise Svelte's `bind:total`, `class:total` and others.
 * @param {string} written
 * @param {number} start
 * @param {Renaming} renaming
 */
function betweenBraces(written, start, { name, to, isMember }) {
  if (!written.startsWith(name, start)) return undefined;
  const [before, end] = [
    written.slice(Math.max(0, start - LONGEST_TAG), start),
    start + name.length,
  ];
  const text = isMember ? `${to}={${name}}` : `${name}={${to}}`;
  if (before.endsWith("{") && written[end] === "}" && isInTag(before.slice(0, -1)))
    return { start: start - 1, end: end + 1, text };
  if (/\s(bind|class|style):$/.test(before) && /[\s/>]/.test(written[end]))
    return { start, end, text };
  if (/\slet:$/.test(before) && /[\s/>]/.test(written[end])) return { start, end, text };
  return undefined;
}

/**
 * Whether an attribute can begin at the end of some markup.
 * @param {string} before
 */
function isInTag(before) {
  let [flat, depth] = ["", 0];
  for (let at = before.length - 1; at >= 0; at -= 1) {
    const character = before[at];
    if (character === "}") depth += 1;
    else if (character === "{" && depth > 0) flat = --depth === 0 ? `x${flat}` : flat;
    else if (depth === 0) flat = character + flat;
    if (depth === 0 && character === "<" && OPEN_TAG.test(flat)) return true;
  }
  return false;
}

/** @param {string} name */
function hyphenated(name) {
  return name.replace(/\B[A-Z]/g, "-$&").toLowerCase();
}
