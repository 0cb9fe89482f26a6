/**
 * Whether an export can be noticed by code that never spells its name. A module that is taken whole
 * is an object, and types can demand its keys or compute others from them.
 */
import { grouped } from "../builds.mjs";
import { ImportTargets } from "../navigation/import-targets.mjs";
import { sourcePaths } from "../navigation/source-index.mjs";
import { reach } from "../packages.mjs";
import { wordPattern } from "../words.mjs";

/**
 * @import { Workspace } from "../workspace.mjs"
 * @import { Target } from "./rename-target.mjs"
 *
 * @typedef {object} Takes
 * @property {Set<string>} whole the modules that are used as objects, or merged with a package
 * @property {Map<string, string[]>} barrels the files that `export *` from each module
 */

const EXPORT_LIST = /\bexport\s*(type\s*)?\{[^}]*/g;
const STAR = /\bexport\s*(?:type\s*)?\*\s*from\s*["']([^"'\n]+)/g;
const NAMESPACE =
  /\b(import|export)\b[^;"'*]{0,80}\*\s*as\s+([\p{ID_Continue}$]+)\s+from\s*["']([^"'\n]+)/gu;
const DEFAULT = /\bimport\s+[\p{ID_Continue}$]+\s*(?:,[^;"']*?)?\bfrom\s*["']([^"'\n]+)/gu;
const LOADED =
  /(\{[^{}.]*\}\s*=\s*(?:await\s+)?)?\b(?:import|require)\s*\((?:\s|\/\*[^*]*\*\/)*["'`]([^"'`\n]+).(\s*\)\.(?!then\b))?/g;

/** @type {{generation: number, takes: Takes} | undefined} */
let held;

/**
 * @param {Workspace} workspace
 * @param {Target} target
 * @param {string[]} users the files that spell it
 */
export async function isTakenWhole(workspace, { name, home }, users) {
  if (held?.generation !== workspace.disk.generation) {
    const takes = await takesIn(workspace);
    held = { generation: workspace.disk.generation, takes };
  }
  const { whole, barrels } = held.takes;
  const passesOn = (/** @type {string} */ path) =>
    workspace.disk
      .text(path)
      ?.match(EXPORT_LIST)
      ?.some((list) => list.includes(name));
  return reach([home, ...users.filter(passesOn)], barrels).some((path) => whole.has(path));
}

/**
 * @param {Workspace} workspace
 * @returns {Promise<Takes>}
 */
async function takesIn(workspace) {
  const paths = await sourcePaths(workspace);
  const targets = new ImportTargets(workspace, await workspace.builds(), paths);
  const whole = new Set();
  const stars = [];
  for (const path of paths) {
    const text = workspace.disk.text(path) ?? "";
    for (const specifier of objectsIn(text))
      for (const target of targets.of(path, specifier).paths) whole.add(target);
    // The default export of a CommonJS module is all of it.
    for (const [, specifier] of text.matchAll(DEFAULT))
      for (const target of targets.of(path, specifier).paths)
        if (!/\b(export|as)\s+default\b/.test(workspace.disk.text(target) ?? "")) whole.add(target);
    for (const [, specifier] of text.matchAll(STAR)) {
      const found = targets.of(path, specifier).paths;
      // What the package exports may be the new name.
      if (found.length === 0) whole.add(path);
      stars.push(...found.map((target) => ({ target, path })));
    }
  }
  const barrels = [...grouped(stars, ({ target }) => target)];
  return { whole, barrels: new Map(barrels.map(([it, all]) => [it, all.map(({ path }) => path)])) };
}

/**
 * The modules of which a text takes more than members by name.
 * @param {string} text
 */
function objectsIn(text) {
  const bareUses = (/** @type {string} */ name) =>
    [...text.matchAll(wordPattern(name))].filter(
      ({ index }) => !/[./"']/.test(text[index + name.length]),
    );
  return [
    ...[...text.matchAll(NAMESPACE)].flatMap(([, verb, name, specifier]) =>
      verb === "export" || bareUses(name).length > 1 ? specifier : [],
    ),
    ...[...text.matchAll(LOADED)].flatMap(([, pattern, specifier, member]) =>
      pattern || member ? [] : specifier,
    ),
  ];
}
