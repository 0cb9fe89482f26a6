/**
 * The imports to change when a file or a folder moves. The checker says where each one leads, in
 * the project that owns its file, so they are followed across packages and out of components.
 */
import { basename, dirname, extname, resolve } from "node:path";

import { grouped } from "../builds.mjs";
import { SLICE_MS } from "../checks.mjs";
import { isWritten, treesOf, written } from "../components/written.mjs";
import { LOOK } from "../file-system.mjs";
import { Gaps } from "../gaps.mjs";
import { importsOf } from "../importers.mjs";
import { outputsAt } from "../outputs.mjs";
import { commonFolder, DECLARATIONS, isWithin, stemOf } from "../paths.mjs";
import { Refusal } from "../refusal.mjs";
import { Changes } from "./changes.mjs";
import { movedInConfig } from "./move-configs.mjs";
import { isOwn } from "./rename-target.mjs";
import { isRelative, moved, relativeSpecifier, respelt } from "./specifiers.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program, Span } from "../adapter.js"
 * @import { Builds } from "../builds.mjs"
 * @import { Workspace } from "../workspace.mjs"
 * @import { Move } from "./specifiers.mjs"
 */

const QUOTED = /(?<=["'`])[^"'`\s]+(?=["'`])/g;
const LOADER =
  /^(require(\.resolve)?|import\.meta\.resolve|mock\.module|(vi|jest)\.((do|dont|un|doUn)?[mM]ock|(import|require)(Actual|Mock)|createMockFromModule|unstable_mockModule))$/;
const JSX_RUNTIME = /(@jsxImportSource\s+)(\.[^\s*]*)/g;
const MAY_LOAD = /\b(require|resolve|vi\s*\.|jest\s*\.|mock\.module)/;

/**
 * The changes in as many files as there is time for. The first slice finds the files to look at.
 * @param {Workspace} workspace
 * @param {{from: string, to: string, remaining?: string[]}} request
 */
export async function move(workspace, { from, to, remaining }) {
  const deadline = performance.now() + SLICE_MS;
  const { disk, inventory } = workspace;
  const builds = await workspace.builds();
  const ends = { from: workspace.absolute(from), to: resolve(workspace.root, to) };
  const move = { ...ends, built: builtMoves(builds, ends) };
  // The compiler is shown some configs with more than they say.
  const changes = new Changes((path) =>
    path.endsWith(".json") ? LOOK.text(path) : disk.text(path),
  );
  const gaps = new Gaps();
  for (const config of remaining ? [] : inventory.configFiles) {
    for (const splice of movedInConfig(move, config, changes.text(config)))
      changes.add(config, splice);
  }
  const queue = remaining ?? concerned(workspace, builds, move);
  while (queue.length > 0) {
    const path = /** @type {string} */ (queue.pop());
    try {
      const { compiler, config } = await workspace.ownerOf(path);
      follow(builds, compiler.open(config), path, move, changes);
    } catch (error) {
      if (!(error instanceof Refusal) || error.reason === "compiler_changed") throw error;
      gaps.add("file", error.message.replace(/^.*? was not checked: |\.$/g, ""), path);
    }
    if (performance.now() > deadline) break;
  }
  return {
    changes: changes.shown(workspace),
    gaps: gaps.shown(workspace),
    remaining: queue,
    built: remaining ? [] : [...move.built.keys()].map((path) => workspace.shown(path)),
  };
}

/**
 * What `tsc` will write elsewhere, and where. Without `rootDir`, one move can shift all its output.
 * @param {Builds} builds
 * @param {Move} move
 */
function builtMoves({ sources, mirrors }, move) {
  /** @type {Map<string, string>} */
  const moves = new Map();
  for (const [mirror, outputs] of grouped(sources, ([built]) => mirrors.get(built))) {
    if (!mirror) continue;
    const implying = mirror.implying?.map((path) => moved(move, path));
    const from = implying ? commonFolder(implying) : moved(move, mirror.from);
    for (const [built, source] of outputs) {
      const destination = moved(move, source);
      if (!isWithin(from, destination)) continue;
      const place = moved({ from, to: moved(move, mirror.to) }, destination);
      const { built: after } = outputsAt(place, destination)[DECLARATIONS.test(built) ? 0 : 1];
      if (after !== moved(move, built)) moves.set(built, after);
    }
  }
  return moves;
}

/**
 * The sources that move, and those with a string that may name what does. No project is opened for
 * any other.
 * @param {Workspace} workspace
 * @param {Builds} builds
 * @param {Move} move
 */
function concerned(workspace, builds, { from, built }) {
  const { disk, inventory } = workspace;
  const bare = (/** @type {string} */ path) => stemOf(path).replace(/\.json$/, "");
  const names = [bare(from), ...(basename(bare(from)) === "index" ? [dirname(from)] : [])];
  const outputs = new Set([...(built?.keys() ?? [])].map(bare));
  // The outputs of a folder that moves have its name in their paths.
  const shifted = [...outputs].map((path) => path.replace(/\/index$/, ""));
  const others = shifted.filter((path) => !path.includes(`/${basename(names[0])}/`));
  const words = [...new Set([...names, ...others].map((name) => basename(name)))];
  const mayName = (/** @type {string} */ path, /** @type {string} */ text) => {
    const [specifier] = text.split("?");
    if (!isRelative(specifier))
      return bare(specifier)
        .split("/")
        .some((part) => words.includes(part));
    const literal = resolve(dirname(path), specifier);
    const isBuilt = outputs.has(bare(literal)) || outputs.has(`${literal}/index`);
    return isBuilt || isWithin(from, literal) || names.includes(bare(literal));
  };
  const listed = builds.projects.flatMap((config) => [
    ...(builds.configs.get(config)?.roots ?? []),
  ]);
  return [...new Set([...inventory.sources, ...listed])].filter((path) => {
    if (extname(path) === ".json" || !isOwn(workspace, path) || builds.isOutput(path)) return false;
    if (isWithin(from, path)) return true;
    const text = disk.text(path) ?? "";
    const isBelow = names.length > 1 && isWithin(names[1], path);
    if (!isBelow && !words.some((word) => text.includes(word))) return false;
    return text.match(QUOTED)?.some((quoted) => mayName(path, quoted));
  });
}

/**
 * @param {Builds} builds
 * @param {Program} program
 * @param {string} path
 * @param {Move} move
 * @param {Changes} changes
 */
function follow(builds, program, path, move, changes) {
  const main = program.tree(path);
  if (!main) throw new Refusal("not_checked", "the compiler does not take it in");
  const saved = changes.read(path) ?? "";
  /** @type {(at: Span, old: string, text: string) => void} */
  const replace = (at, old, text) => {
    if (text === old) return;
    // Some checkers map a specifier by its quotes alone.
    const quote = { tree: at.tree, offset: at.offset - 1 };
    const start = isWritten(at) ? written(at).offset : written(quote).offset + 1;
    if (!saved.startsWith(old, start)) return;
    const escaped = text.replaceAll(saved[start - 1], `\\${saved[start - 1]}`);
    changes.add(path, { start, end: start + old.length, text: escaped });
  };
  const setting = { move, builds, options: program.options };
  const trees = treesOf(main);
  importsOf(program, trees).forEach((imports, index) => {
    const tree = trees[index];
    const loaded = loadedByCalls(program, tree).map((specifier) => ({ specifier, targets: [] }));
    for (const { specifier, targets } of [...imports, ...loaded]) {
      const { text } = /** @type {ts.StringLiteral} */ (specifier);
      const file = targets.find(program.syntax.isSourceFile)?.fileName;
      const source = file && !isRelative(text) ? (builds.sources.get(file) ?? file) : file;
      const at = { tree, offset: specifier.getStart(tree) + 1 };
      replace(at, text, respelt(setting, path, text, source));
    }
    const header = tree.text.slice(0, tree.statements[0]?.getStart(tree) ?? 0);
    const runtimes = [...header.matchAll(JSX_RUNTIME)].map(({ 1: pragma, 2: fileName, index }) => ({
      fileName,
      pos: index + pragma.length,
    }));
    for (const { fileName, pos } of [...tree.referencedFiles, ...runtimes]) {
      const [home, target] = [path, resolve(dirname(path), fileName)].map((it) => moved(move, it));
      if (resolve(dirname(home), fileName) === target) continue;
      replace({ tree, offset: pos }, fileName, relativeSpecifier(dirname(home), target));
    }
  });
}

/**
 * The specifiers that the compiler does not know as such: those of `vi.mock`, say.
 * @param {Program} program
 * @param {ts.SourceFile} tree
 */
function loadedByCalls({ syntax }, tree) {
  /** @type {ts.Node[]} */
  const specifiers = [];
  /** @param {ts.Node} node */
  const visit = (node) => {
    const first = syntax.isCallExpression(node) ? node.arguments.at(0) : undefined;
    if (first && syntax.isStringLiteral(first) && !Reflect.get(tree, "imports")?.includes(first)) {
      const { expression } = /** @type {ts.CallExpression} */ (node);
      if (LOADER.test(expression.getText(tree).replace(/\s/g, ""))) specifiers.push(first);
    }
    node.forEachChild(visit);
  };
  if (MAY_LOAD.test(tree.text)) visit(tree);
  return specifiers;
}
