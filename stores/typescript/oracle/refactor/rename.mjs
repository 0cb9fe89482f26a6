/**
 * What a rename writes at each of the places that the language service has found.
 *
 * It starts from the search for references, which alone crosses packages, CommonJS and components
 * and knows what it missed. Where one word is both a key and a variable, as in `{ total }`, the two
 * are parted and only one changes.
 */
import { boundByLoading, exportedKey } from "../commonjs.mjs";
import { writtenTree } from "../components/written.mjs";
import { qualifierOf } from "../names.mjs";
import { JAVASCRIPT } from "../paths.mjs";
import { locate, nameAt } from "../places.mjs";
import { openFile } from "../queries.mjs";
import { declarationsAt } from "../symbols.mjs";
import { Changes } from "./changes.mjs";
import { conflictsOf } from "./conflicts.mjs";
import { isHarmless, leftovers } from "./leftovers.mjs";
import { inMarkup } from "./markup.mjs";
import {
  aliasChain,
  declaredOutside,
  isOwn,
  isParameterProperty,
  targetAt,
} from "./rename-target.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program, Syntax } from "../adapter.js"
 * @import { Place, Position } from "../places.mjs"
 * @import { Workspace } from "../workspace.mjs"
 * @import { Target } from "./rename-target.mjs"
 *
 * @typedef {{program: Program, path: string, node: ts.Node, offset: number}} Use at a written offset
 * @typedef {"whole" | "key" | "value"} Part which part of a word is renamed
 */

/**
 * @param {Workspace} workspace
 * @param {{place: Place, to: string, uses: Record<string, Position[]>}} request
 */
export async function rename(workspace, { place, to, uses: found }) {
  const target = await targetAt(workspace, place);
  const { name } = target;
  const builds = await workspace.builds();
  const changes = new Changes((path) => workspace.disk.text(path));
  /** @type {Use[]} */
  const renamed = [];
  const isShared = Object.keys(found).length > 1;
  for (const [file, positions] of Object.entries(found)) {
    const path = workspace.absolute(file);
    if (builds.sources.has(path)) continue;
    if (!isOwn(workspace, path)) {
      if (target.isMember && !isMixed(target)) throw declaredOutside(workspace, name, path);
      continue;
    }
    const { program, tree } = target.program.tree(path)
      ? { program: target.program, tree: /** @type {ts.SourceFile} */ (target.program.tree(path)) }
      : await openFile(workspace, file);
    const written = writtenTree(tree);
    for (const position of positions) {
      const node = nameAt(program.syntax, locate(program, tree, { file, position }));
      const offset = written.getLineStarts()[position.line - 1] + position.character;
      const use = { program, path, node, offset };
      const part = partOf(target, use, isShared);
      const splice =
        part &&
        (inMarkup(written.text, use, { name, to, part, isMember: target.isMember }) ??
          inScript(written.text, offset, name, spelling(part, name, to)));
      if (!splice) continue;
      changes.add(path, splice);
      renamed.push(use);
    }
  }
  const left = await leftovers(workspace, target, changes);
  return {
    changes: changes.shown(workspace),
    conflicts: conflictsOf(workspace, target, to, renamed),
    mentions: left.mentions,
    is_harmless: isHarmless(workspace, target, to, renamed, left),
  };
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
  if (target.isAlias) {
    const declarations = aliasChain(program, node).flatMap((it) => program.declarations(it));
    const isInTemplate =
      !path.match(/\.[cm]?[jt]sx?$/) &&
      path === target.node.getSourceFile().fileName &&
      !syntax.isImportSpecifier(node.parent);
    if (!isInTemplate && !declares(target, declarations)) return undefined;
    return isShort ? "value" : "whole";
  }
  if (isMixed(target) && !declares(target, declarationsAt(program, node))) return undefined;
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
  if (isMixed(target) && isOfVariable(target, program, node)) return undefined;
  if (isShorthand(syntax, node)) {
    const isValue = target.declarations.some((it) => isParameterProperty(syntax, it));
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
 * Whether a mention is only of the variable from which a shorthand makes the target.
 * @param {Target} target
 * @param {Program} program
 * @param {ts.Node} node
 */
function isOfVariable(target, program, node) {
  if (declares(target, [node.parent])) return false;
  const variables = target.declarations
    .filter(target.program.syntax.isShorthandPropertyAssignment)
    .flatMap(({ name }) => declarationsAt(target.program, name));
  return declares({ declarations: variables }, declarationsAt(program, node));
}

/**
 * Whether it is declared by a word that is both a key and a variable. A search there finds both.
 * @param {Target} target
 */
function isMixed({ program: { syntax }, declarations }) {
  return declarations.some((declaration) => {
    const { name } = /** @type {ts.NamedDeclaration} */ (declaration);
    return name !== undefined && isShorthand(syntax, name);
  });
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} node
 */
function isShorthand(syntax, node) {
  const { parent } = node;
  if (syntax.isShorthandPropertyAssignment(parent)) return parent.name === node;
  return (
    syntax.isBindingElement(parent) &&
    parent.name === node &&
    !parent.propertyName &&
    !parent.dotDotDotToken &&
    syntax.isObjectBindingPattern(parent.parent)
  );
}

/**
 * Each project has its own nodes, so they are compared by place.
 * @param {{declarations: readonly ts.Node[]}} target
 * @param {readonly ts.Node[]} nodes
 */
function declares({ declarations }, nodes) {
  return nodes.some((node) =>
    declarations.some(
      (it) =>
        it.pos === node.pos &&
        it.end === node.end &&
        it.getSourceFile().fileName === node.getSourceFile().fileName,
    ),
  );
}
