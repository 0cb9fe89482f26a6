/**
 * What a rename writes at each of the places that the language service has found.
 *
 * It starts from the search for references, which alone crosses packages, CommonJS and components
 * and knows what it missed. Where one word is both a key and a variable, as in `{ total }`, the two
 * are parted and only one changes.
 */
import { boundByLoading, exportedKey } from "../commonjs.mjs";
import { isRegistration } from "../components/references.mjs";
import { counterparts, writtenTree } from "../components/written.mjs";
import { Gaps } from "../gaps.mjs";
import { isParameterProperty, isShorthand } from "../locality.mjs";
import { mentionsFrom } from "../mentions.mjs";
import { qualifierOf } from "../names.mjs";
import { kindOfUse } from "../navigation/use-kinds.mjs";
import { JAVASCRIPT, SCRIPT } from "../paths.mjs";
import { locate, nameAt, positionOf, startOf } from "../places.mjs";
import { declarationsAt } from "../symbols.mjs";
import { Changes } from "./changes.mjs";
import { conflictsOf, overridesToBe } from "./conflicts.mjs";
import { unseenPartner, unseenUser } from "./conventions.mjs";
import { isHarmlessIn, mayBeHarmless } from "./harmless.mjs";
import { leftoversIn } from "./leftovers.mjs";
import { inMarkup } from "./markup.mjs";
import {
  aliasChain,
  declaredOutside,
  isOwn,
  isSignature,
  placeOf,
  targetAt,
} from "./rename-target.mjs";
import { byProgram } from "./rounds.mjs";
import { isTakenWhole } from "./whole-modules.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program } from "../adapter.js"
 * @import { UseKind } from "../navigation/use-kinds.mjs"
 * @import { Place, Position } from "../places.mjs"
 * @import { Workspace } from "../workspace.mjs"
 * @import { Target } from "./rename-target.mjs"
 *
 * @typedef {{program: Program, path: string, node: ts.Node, offset: number}} Use at a written offset
 * @typedef {"whole" | "key" | "value"} Part which part of a word is renamed
 */

/**
 * `uses` is needless for a name that no other file can have.
 * @param {Workspace} workspace
 * @param {{place: Place, to: string, uses?: Record<string, Position[]>}} request
 */
export async function rename(workspace, { place, to, uses }) {
  const target = await targetAt(workspace, place);
  const { disk, inventory } = workspace;
  const builds = await workspace.builds();
  const found = new Map(
    Object.entries(uses ?? {}).map(([file, positions]) => [workspace.absolute(file), positions]),
  );
  if (!uses) found.set(target.home, usesInItsFile(target));
  const outside = [...found.keys()].find((path) => !isOwn(workspace, path));
  if (outside && target.isMember && !target.isMixed)
    throw declaredOutside(workspace, target.name, outside);
  const matters = (text = "") =>
    text.includes(target.name) ||
    (target.isInClass && text.includes(to) && text.includes("extends"));
  const spelt = uses ? inventory.sources.filter((path) => matters(disk.text(path))) : [];
  const files = [...found.keys(), ...spelt].filter(
    (path) => isOwn(workspace, path) && !builds.isOutput(path),
  );

  const changes = new Changes((path) => disk.text(path));
  const conflicts = [];
  const overrides = [];
  const renamedAt = new Set();
  const mentions = new Map();
  /** @type {Set<UseKind>} */
  const kinds = new Set();
  let isHarmless = mayBeHarmless(workspace, target, to);
  for await (const { program, paths } of byProgram(workspace, target.project, files)) {
    for (const path of paths) {
      const file = workspace.shown(path);
      const positions = found.get(path) ?? [];
      const renamed = program
        ? renameIn(program, path, positions, { target, to, changes, isShared: found.size > 1 })
        : [];
      conflicts.push(...conflictsOf(workspace, target, to, renamed));
      for (const { node } of renamed) renamedAt.add(placeOf(node));
      for (const use of target.signedIn ? renamed : [])
        if (!isSignature(use.program.syntax, use.node.parent)) kinds.add(kindOf(use));
      for (const { line, kind, text, isInert } of leftoversIn(program, path, target, changes)) {
        isHarmless &&= isInert;
        if (kind !== "name" && kind !== "specifier")
          mentions.set(`${line} ${path}`, { file, line, kind, text });
      }
    }
    if (program && target.isInClass)
      overrides.push(...overridesToBe(workspace, program, paths, { name: target.name, to }));
    if (program && paths.some((path) => found.has(path)))
      isHarmless &&= isHarmlessIn(workspace, target, to, program);
  }
  for (const { at, ifRenamed } of overrides)
    if (ifRenamed.some((place) => renamedAt.has(place))) conflicts.push(at);
  if (isHarmless && !target.isPrivate)
    isHarmless = !(await isTakenWhole(workspace, target, changes.paths));
  const gaps = new Gaps();
  const partner = unseenPartner(kinds);
  if (partner && target.signedIn) gaps.add("file", partner, target.signedIn);
  for (const path of target.isPrivate || target.isMember ? [] : changes.paths) {
    const cause = unseenUser(path.slice(workspace.top.length), target.name);
    if (cause && /\bexport\b/.test(disk.text(path) ?? "")) gaps.add("file", cause, path);
  }
  return {
    gaps: gaps.shown(workspace),
    changes: changes.shown(workspace),
    conflicts,
    mentions: [...mentions.values()],
    is_harmless: isHarmless,
  };
}

/**
 * Add one file's changes, and give the uses that they are of.
 * @param {Program} program
 * @param {string} path
 * @param {Position[]} positions
 * @param {{target: Target, to: string, changes: Changes, isShared: boolean}} renaming
 * @returns {Use[]}
 */
function renameIn(program, path, positions, { target, to, changes, isShared }) {
  const { name, isMember } = target;
  return positions.flatMap((position) => {
    const tree = /** @type {ts.SourceFile} */ (program.tree(path));
    const written = writtenTree(tree);
    const node = nameAt(program.syntax, locate(program, tree, { file: path, position }));
    const offset = written.getLineStarts()[position.line - 1] + position.character;
    const use = { program, path, node, offset };
    const part = partOf(target, use, isShared);
    const splice =
      part &&
      (inMarkup(written.text, use, { name, to, isMember }) ??
        inScript(written.text, offset, name, spelling(part, name, to)));
    if (splice) changes.add(path, splice);
    return splice ? [use] : [];
  });
}

/** @param {Use} use */
function kindOf({ program, node }) {
  const tree = node.getSourceFile();
  return kindOfUse(program.syntax, { tree, node, offset: node.getStart(tree) }, true);
}

/** @param {Target} target */
function usesInItsFile({ project, home, offset }) {
  const program = project.compiler.open(project.config);
  const tree = /** @type {ts.SourceFile} */ (program.tree(home));
  const all = mentionsFrom(program, [{ tree, offset }]);
  return all.filter((mention) => mention.tree.fileName === home).map(positionOf);
}

/**
 * @param {Part} part
 * @param {string} name
 * @param {string} to
 */
function spelling(part, name, to) {
  return { whole: to, key: `${to}: ${name}`, value: `${name}: ${to}` }[part];
}

/**
 * A use under another name, which an import gave it, stays.
 * @param {string} written
 * @param {number} start
 * @param {string} name
 * @param {string} text
 */
function inScript(written, start, name, text) {
  const end = start + name.length;
  const goesOn = /^[\p{ID_Continue}$]/u.test(written.slice(end, end + 2));
  return written.startsWith(name, start) && !goesOn ? { start, end, text } : undefined;
}

/**
 * Undefined for a mention that the search brought along, and that is not of the target.
 * @param {Target} target
 * @param {Use} use
 * @param {boolean} isShared whether it is mentioned in several files
 * @returns {Part | undefined}
 */
function partOf(target, use, isShared) {
  const { program, node, path } = use;
  const { syntax } = program;
  if (!node.parent) return "whole";
  const isShort = isShorthand(syntax, node);
  if (target.isMember) return partOfMember(target, use);
  if (isRegisteredTag(use)) return undefined;
  if (target.isAlias) {
    const declarations = aliasChain(program, node).flatMap((it) => program.declarations(it));
    const isInTemplate =
      !SCRIPT.test(path) && path === target.home && !syntax.isImportSpecifier(node.parent);
    if (!isInTemplate && !declares(target, declarations)) return undefined;
    return isShort ? "value" : "whole";
  }
  if (target.isMixed && !declares(target, declarationsAt(program, node))) return undefined;
  if (JAVASCRIPT.test(path) && exportedKey(syntax, node) === node) {
    // What nothing requires may be read by a tool, as a config's keys are.
    if (isShared || declares(target, [node.parent])) return "whole";
    return isShort ? "value" : undefined;
  }
  if (!isShort) return "whole";
  if (!syntax.isBindingElement(node.parent) || declares(target, [node.parent])) return "value";
  return boundByLoading(syntax, node) ? "whole" : "key";
}

/**
 * @param {Target} target
 * @param {Use} use
 * @returns {Part | undefined}
 */
function partOfMember(target, { program, node }) {
  const { syntax, checker } = program;
  const isParameter = () =>
    declarationsAt(program, node).some((it) => isParameterProperty(syntax, it));
  if (target.isMixed && isOfVariable(target, program, node)) return undefined;
  if (isShorthand(syntax, node)) {
    const isValue = target.isParameterProperty;
    return isValue && syntax.isShorthandPropertyAssignment(node.parent) && isParameter()
      ? "value"
      : "key";
  }
  if (!syntax.isIdentifier(node) || qualifierOf(syntax, node)) return "whole";
  if (/** @type {ts.BindingElement} */ (node.parent).propertyName === node) return "whole";
  const { Variable, Alias } = syntax.SymbolFlags;
  const isVariable = (checker.getSymbolAtLocation(node)?.flags ?? 0) & (Variable | Alias);
  return !isVariable || program.components || isParameter() ? "whole" : undefined;
}

/**
 * A global component's tag is the name that it was registered under, whatever its own is.
 * @param {Use} use
 */
function isRegisteredTag({ program, node }) {
  if (!program.components) return false;
  const { syntax } = program;
  const twins = counterparts(startOf(node), "navigation").map((at) => nameAt(syntax, at));
  return [node, ...twins].some((name) =>
    declarationsAt(program, name).some((it) => isRegistration(syntax, it)),
  );
}

/**
 * Whether a mention is only of the variable from which a shorthand makes the target.
 * @param {Target} target
 * @param {Program} program
 * @param {ts.Node} node
 */
function isOfVariable(target, program, node) {
  if (declares(target, [node.parent])) return false;
  return declares({ declarations: target.variables }, declarationsAt(program, node));
}

/**
 * @param {{declarations: string[]}} target
 * @param {readonly ts.Node[]} nodes
 */
function declares({ declarations }, nodes) {
  return nodes.some((node) => declarations.includes(placeOf(node)));
}
