/** Where a project may use a declaration without the compiler linking the two. */
import { dirname, relative } from "node:path";

import { isInstalled, isWithin, stemOf } from "./paths.mjs";
import { WORD } from "./words.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program } from "./adapter.js"
 * @import { Builds } from "./builds.mjs"
 * @import { Gaps } from "./gaps.mjs"
 * @import { Project, Workspace } from "./workspace.mjs"
 *
 * @typedef {object} Sought
 * @property {string} name
 * @property {boolean} isNameless whether an importer can give it any name
 * @property {string[]} declaring the files that declare it
 * @property {Set<string>} foundIn the files in which other projects have found it
 *
 * @typedef {object} Routes How an import that leads to it may be written.
 * @property {string[]} packages the start of its path
 * @property {string[]} modules the end, where it leads straight there
 * @property {string[]} folders the end, where it leads through an index
 *
 * @typedef {object} Survey
 * @property {Builds} builds
 * @property {{path: string, text: string, exportsAll: boolean, unresolved?: ts.StringLiteral[]}[]} sources
 * @property {string[]} untraced
 * @property {string[]} others
 */

const EXPORTS_ALL = /\bexport\s*(type\s*)?\*/;
const IS_CALL = /\b(require|import)\s*\(\s*$/;
const MEMBERS = ["property", "method", "getter", "setter", "enum member"];
const ANGULAR_BINDINGS =
  /\btemplate\s*:\s*(?:`[^`]*`|"[^"]*"|'[^']*')|\bhost\s*:\s*\{(?:[^{}]|\{[^{}]*\})*/g;

const BOUND =
  "it is named in an Angular template, which the compiler cannot read; look there by text";
const UNRESOLVED = "an import that may bring it in does not resolve; install it, or mend `paths`";
const UNTRACED =
  "this build could not be traced; name its source in a `source` condition of `exports`";

/** @type {WeakMap<ts.TypeChecker, Survey>} */
const surveys = new WeakMap();

/**
 * @param {Workspace} workspace
 * @param {Builds} builds
 * @param {Project} project
 * @param {Sought} sought
 * @param {Gaps} gaps
 */
export function findBlindSpots(workspace, builds, project, sought, gaps) {
  const { inventory, top } = workspace;
  const program = project.compiler.open(project.config);
  const own = sought.declaring.filter((path) => isWithin(top, path) && !isInstalled(top, path));
  const owners = new Set(own.map((path) => builds.packages.of(path)));
  const routes = {
    packages: [...owners].filter(({ manifest }) => manifest.name).map((owner) => owner.name),
    modules: own.map(lastName),
    folders: own.flatMap((path) => relative(top, dirname(path)).split("/")).filter(Boolean),
  };
  const telling = [sought.name, ...(sought.isNameless ? routes.modules : [])];
  const copies = routes.packages.map((it) => `/node_modules/${it}/`);
  const user = builds.packages.of(project.config);
  for (const [path, cause] of program.components?.partial() ?? [])
    if (inventory.files.has(path)) gaps.add("file", cause, path);
  const { sources, untraced, others } = surveyOf(workspace, builds, program);
  const usual = inventory.defaultConfig(dirname(project.config)) ?? project.config;
  const leftToUsual = usual === project.config ? undefined : builds.configs.get(usual)?.roots;
  for (const source of sources) {
    const { path, text, exportsAll } = source;
    // A file that is only imported here may resolve its own imports in the project that lists it.
    if (sought.foundIn.has(path) && !project.roots.has(path)) continue;
    // A variant may be meant for a tool that resolves nothing.
    if (leftToUsual?.has(path) || source.unresolved?.length === 0) continue;
    if (!exportsAll && !telling.some((word) => text.includes(word))) continue;
    source.unresolved ??= unresolvedIn(program, path);
    if (source.unresolved.some((specifier) => mayBring(specifier, sought, routes)))
      gaps.add("file", UNRESOLVED, path);
  }
  for (const path of untraced)
    if (owners.has(builds.packages.of(path))) gaps.add("file", UNTRACED, path);
  if (!owners.has(user) && others.some((path) => copies.some((copy) => path.includes(copy)))) {
    gaps.add(
      "package",
      `it has an installed copy of ${routes.packages.join(", ")}, not a link to the workspace's`,
      `${user.folder}/package.json`,
    );
  }
}

/**
 * What holds of a program's files whatever is sought, and so is worked out once.
 * @param {Workspace} workspace
 * @param {Builds} builds
 * @param {Program} program
 */
function surveyOf({ disk, inventory }, builds, program) {
  let survey = surveys.get(program.checker);
  if (survey?.builds === builds) return survey;
  survey = { builds, sources: [], untraced: [], others: [] };
  for (const path of program.files()) {
    if (inventory.files.has(path) && !builds.isOutput(path)) {
      const text = disk.text(path) ?? "";
      survey.sources.push({ path, text, exportsAll: EXPORTS_ALL.test(text) });
    } else (builds.isUntraced(path) ? survey.untraced : survey.others).push(path);
  }
  surveys.set(program.checker, survey);
  return survey;
}

/**
 * The templates that Angular components hold as strings. The daemon reads those that are files.
 * @param {Workspace} workspace
 * @param {{name: string, kind: string}} sought
 * @param {Gaps} gaps
 */
export function findInlineTemplates({ disk, inventory }, { name, kind }, gaps) {
  const isAngular = (/** @type {string} */ path) => disk.text(path)?.includes("@angular/core");
  if (!MEMBERS.includes(kind) || !inventory.manifests.some(isAngular)) return;
  for (const path of inventory.sources.filter((it) => it.endsWith(".ts") && isAngular(it))) {
    /** @type {string[]} */
    const words = disk.text(path)?.match(ANGULAR_BINDINGS)?.join(" ").match(WORD) ?? [];
    if (words.includes(name)) gaps.add("file", BOUND, path);
  }
}

/**
 * @param {Program} program
 * @param {string} path
 */
function unresolvedIn(program, path) {
  /** @type {ts.StringLiteral[]} */
  const imports = Reflect.get(program.tree(path) ?? {}, "imports") ?? [];
  const specifiers = imports.filter(({ pos }) => pos >= 0);
  const modules = program.symbolsAt(specifiers);
  return specifiers.filter((specifier, at) => !modules[at] && !isTypedRequire(program, specifier));
}

/**
 * Whether a file may take it, or pass it on, by an import.
 * @param {ts.StringLiteral} specifier
 * @param {Sought} sought
 * @param {Routes} routes
 */
function mayBring(specifier, { name, isNameless }, { packages, modules, folders }) {
  const tree = specifier.getSourceFile();
  const statement = tree.statements.find(({ end }) => end >= specifier.end);
  const start = Math.max(statement?.getStart(tree) ?? 0, specifier.pos - 2000);
  const before = tree.text.slice(start, specifier.pos);
  /** @type {string[]} */
  const words = before.match(WORD) ?? [];
  const end = lastName(specifier.text);
  const leadsThere =
    packages.some((it) => `${specifier.text}/`.startsWith(`${it}/`)) ||
    [...modules, ...folders].includes(end);
  const takesAll = EXPORTS_ALL.test(before) || (IS_CALL.test(before) && tree.text.includes(name));
  return (
    (leadsThere && takesAll) ||
    (isNameless && modules.includes(end)) ||
    words.includes(name) ||
    words.slice(-3).some((word) => tree.text.includes(`${word}.${name}`))
  );
}

/**
 * TypeScript 7 gives the path in a `require` a symbol only where the call initialises a variable.
 * @param {Program} program
 * @param {ts.StringLiteral} specifier
 */
function isTypedRequire({ checker, syntax }, specifier) {
  const call = specifier.parent;
  if (!syntax.isCallExpression(call) || !syntax.isIdentifier(call.expression)) return false;
  return !(checker.getTypeAtLocation(call).flags & syntax.TypeFlags.Any);
}

/**
 * What an import of a module ends in, by any alias.
 * @param {string} path
 */
function lastName(path) {
  const module = stemOf(path).replace(/\/index$/, "");
  return module.slice(module.lastIndexOf("/") + 1);
}
