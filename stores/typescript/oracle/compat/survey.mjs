/** The operations behind `tcg_compat`: which folders may declare targets, and who mentions what. */
import { dirname, join } from "node:path";

import { unreadComponents } from "../accounting.mjs";
import { grouped } from "../builds.mjs";
import { SLICE_MS } from "../checks.mjs";
import { Gaps } from "../gaps.mjs";
import { ancestors, DECLARATIONS, isWithin, TEST_FILE } from "../paths.mjs";
import { noteFailure, OVERSIZED } from "../search.mjs";
import { KeptScans } from "./kept-scans.mjs";
import { Wanted } from "./names.mjs";
import { scan, UNREAD } from "./scan.mjs";

/**
 * @import { Builds } from "../builds.mjs"
 * @import { Project, Workspace } from "../workspace.mjs"
 *
 * @typedef {object} Question
 * @property {Wanted} wanted
 * @property {Map<string, KeptScans>} projects by their configs
 * @property {Map<string, {text: string, mayMention: boolean}>} texts
 */

const DECLARING = ["package.json", ".browserslistrc", "browserslist"];
const QUESTIONS_KEPT = 3;
/** What a scan notes besides the wanted names: an import for its effect, and one of Node's. */
const IMPORTS = /\bimport\s*["'(]|\brequire\s*\(/;
const FOR_EFFECT =
  /\bimport\s*["'][^.]|\b(import|require)(?<![=:,(.]\s*(await\s+)?\w+)\s*\(\s*["'][^.]/;
const DEFINES = /\.(definePropert|assign\()/;
const ASSIGNED = /(?<![\w$])([\w$]+)(?:["']\])?(?:\s+as\s+\w+\))?\s*(?:\?\?|\|\|)?=(?![=>])/g;
const ONE_TEST = /\.(test|spec)\.\w+$/;
/** Of the projects that were opened only to be scanned once, so many stay open. */
const BORROWED_KEPT = 2;

/** @type {Map<string, Question>} */
const questions = new Map();
/** @type {Project[]} */
const borrowed = [];

/**
 * The folders from which targets must be looked for, for the files of a scope.
 * @param {Workspace} workspace
 * @param {{file?: string}} request
 */
export async function compatHomes(workspace, { file }) {
  const files = file ? [workspace.absolute(file)] : await sourcesIn(workspace, workspace.root);
  if (file) await workspace.ownerOf(files[0]);
  const folders = new Set([workspace.root, ...files.map(dirname)]);
  return [...new Set([...folders].map((folder) => homeOf(workspace, folder)))];
}

/**
 * The mentions in a file, or in a folder's files. If time runs out it gives only its progress, and
 * goes on from there when asked again.
 *
 * With `sparing`, a closed project is not opened again for an edit in another one that it imports.
 * With `providers`, only the files that may hold a polyfill for others are read.
 * @param {Workspace} workspace
 * @param {{file?: string, folder?: string, spellings: string[], sparing?: boolean,
 *   providers?: boolean}} request
 */
export async function compatScan(workspace, request) {
  const { file, folder = workspace.root, spellings, sparing, providers } = request;
  const deadline = performance.now() + SLICE_MS;
  const builds = await workspace.builds();
  const question = questionOf(spellings);
  const gaps = new Gaps();
  const sources = file ? [workspace.absolute(file)] : await sourcesIn(workspace, folder);
  const unread = file ? new Map() : await unreadComponents(workspace, sources);
  for (const [path, cause] of unread) gaps.add("file", cause, path);
  const readable = sources.filter((path) => !unread.has(path));
  const due = readable.filter((path) =>
    (providers ? mayProvide : mayMention)(workspace, question, path),
  );
  const owners = file
    ? new Map([[sources[0], (await workspace.ownerOf(sources[0])).config]])
    : ownersOf(workspace, builds);

  const checked = new Set(
    builds.withReferences(workspace.inventory.topmostConfigs(workspace.root)),
  );
  const files = [];
  const spared = [];
  let done = 0;
  for (const [config, paths] of grouped(due, (path) => owners.get(path))) {
    try {
      const kept = question.projects.get(config ?? "") ?? new KeptScans();
      if (config) {
        question.projects.set(config, kept);
        const project = await workspace.project(config);
        const changed = kept.changed(workspace, project.roots);
        const isClosed = project.compiler.isOpen?.(config) === false;
        const unscanned = () => paths.filter((path) => !kept.scans.has(path));
        if (sparing && isClosed && changed === "others" && unscanned().length === 0) {
          spared.push(workspace.label(project));
        } else if (changed !== "nothing" || unscanned().length > 0) {
          const program = project.compiler.open(config);
          const isWorkedOn = file || checked.has(config) || (changed === "own" && !kept.isNew);
          if (isClosed && !isWorkedOn) borrow(project);
          if (changed !== "nothing") kept.catchUp(workspace, program);
          for (const path of unscanned()) {
            kept.scans.set(path, scan(program, path, question.wanted));
            if (performance.now() > deadline) return { done, total: due.length };
          }
        }
      }
      for (const path of paths) {
        const { mentions = [], uses_node, unread } = kept.scans.get(path) ?? UNREAD;
        const isOversized = workspace.unlisted.oversized(config ?? "").includes(path);
        if (unread) gaps.add(unread.kind, isOversized ? OVERSIZED : unread.cause, path);
        if (mentions.length > 0) files.push({ ...about(workspace, path), mentions, uses_node });
      }
    } catch (error) {
      if (file) throw error;
      noteFailure(workspace, builds, config ?? "", error, gaps);
    }
    done += paths.length;
  }
  const homes = grouped(
    readable.filter((path) => !gaps.has(path)),
    (path) => homeOf(workspace, dirname(path)),
  );
  const read = [...homes].map(([home, paths]) => [home, paths.map((it) => workspace.shown(it))]);
  return {
    done: due.length,
    total: due.length,
    found: { files, read: Object.fromEntries(read), gaps: gaps.shown(workspace), spared },
  };
}

/**
 * @param {Workspace} workspace
 * @param {string} folder
 */
async function sourcesIn(workspace, folder) {
  const builds = await workspace.builds();
  return workspace.inventory.sources.filter(
    (path) => isWithin(folder, path) && !DECLARATIONS.test(path) && !builds.isOutput(path),
  );
}

/**
 * A monorepo's projects would take gigabytes if all stayed open. The last few lend the next one
 * their trees.
 * @param {Project} project
 */
function borrow(project) {
  borrowed.push(project);
  for (const { compiler, config } of borrowed.splice(0, borrowed.length - BORROWED_KEPT))
    if (config !== project.config) compiler.close?.(config);
}

/** @param {string[]} spellings */
function questionOf(spellings) {
  const key = spellings.join();
  const question = questions.get(key) ?? {
    wanted: new Wanted(spellings),
    projects: new Map(),
    texts: new Map(),
  };
  questions.delete(key);
  questions.set(key, question);
  for (const old of [...questions.keys()].slice(0, -QUESTIONS_KEPT)) questions.delete(old);
  return question;
}

/**
 * A project in which no file may mention a wanted name need not be opened.
 * @param {Workspace} workspace
 * @param {Question} question
 * @param {string} path
 */
function mayMention({ disk }, { texts, wanted }, path) {
  const text = disk.text(path);
  if (text === undefined) return true;
  if (texts.get(path)?.text !== text)
    texts.set(path, { text, mayMention: IMPORTS.test(text) || wanted.mayBeIn(text) });
  return texts.get(path)?.mayMention;
}

/**
 * @param {Workspace} workspace
 * @param {Question} question
 * @param {string} path
 */
function mayProvide({ disk }, { wanted }, path) {
  const text = ONE_TEST.test(path) ? "" : (disk.text(path) ?? "");
  if (FOR_EFFECT.test(text) || (DEFINES.test(text) && wanted.mayBeIn(text))) return true;
  return [...text.matchAll(ASSIGNED)].some(([, name]) => wanted.members.has(name));
}

/**
 * The config that reads each file: the nearest that lists it.
 * @param {Workspace} workspace
 * @param {Builds} builds
 */
function ownersOf({ unlisted }, builds) {
  /** @type {Map<string, string>} */
  const owners = new Map();
  const nearness = (/** @type {string} */ path, /** @type {string | undefined} */ config) =>
    config === undefined ? -1 : isWithin(dirname(config), path) ? dirname(config).length : 0;
  for (const config of builds.projects) {
    for (const path of builds.configs.get(config)?.roots ?? [])
      if (nearness(path, config) > nearness(path, owners.get(path))) owners.set(path, config);
  }
  for (const [config, { files }] of unlisted.of(builds))
    for (const path of files) owners.set(path, config);
  return owners;
}

/**
 * @param {Workspace} workspace
 * @param {string} path
 */
function about(workspace, path) {
  return {
    file: workspace.shown(path),
    home: homeOf(workspace, dirname(path)),
    package: homeOf(workspace, dirname(path), ["package.json"]),
    is_test: TEST_FILE.test(path.slice(workspace.root.length)),
  };
}

/**
 * The nearest folder with one of these files, or else the top.
 * @param {Workspace} workspace
 * @param {string} folder
 */
function homeOf({ disk, top }, folder, files = DECLARING) {
  const inside = ancestors(folder).filter((it) => isWithin(top, it));
  return inside.find((it) => files.some((name) => disk.isFile(join(it, name)))) ?? top;
}
