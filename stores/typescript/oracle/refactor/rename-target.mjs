/** What a rename is of, and whether it can be renamed at all. */
import { isFileLocal, isParameterProperty, isShorthand } from "../locality.mjs";
import { isInstalled, isWithin } from "../paths.mjs";
import { locate, nameAt, startOfDeclaration, startOfName } from "../places.mjs";
import { locationOf, openFile, unresolved } from "../queries.mjs";
import { Refusal } from "../refusal.mjs";
import { declarationsAt, kindOf, meaningOf } from "../symbols.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program } from "../adapter.js"
 * @import { Place } from "../places.mjs"
 * @import { Project, Workspace } from "../workspace.mjs"
 *
 * @typedef {object} Target It holds no node, since a program is good only until another is opened.
 * @property {Project} project
 * @property {string} home the file in which to start the search
 * @property {number} offset
 * @property {{file: string, line: number, character: number}} at the same place, as answers give it
 * @property {string} name
 * @property {string} kind
 * @property {ts.SymbolFlags} flags
 * @property {string[]} declarations each as `placeOf` gives it
 * @property {string[]} variables the declarations of those from which a shorthand makes it
 * @property {boolean} isMixed whether a word that is both a key and a variable declares it
 * @property {boolean} isParameterProperty
 * @property {boolean} isInNamespace
 * @property {boolean} isInClass
 * @property {boolean} isAlias whether an import or an export gives the name to something else
 * @property {boolean} isMember
 * @property {string | undefined} signedIn its file, if it is a member that only types declare
 * @property {boolean} isPrivate whether only its own file can name it
 */

const IDENTIFIER = /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u;
const RESERVED = new Set(
  `arguments await break case catch class const continue debugger default delete do else enum eval
  export extends false finally for function if implements import in instanceof interface let new
  null package private protected public return static super switch this throw true try typeof
  undefined var void while with yield`.split(/\s+/),
);

/**
 * Where to search for the uses of what is to be renamed.
 * @param {Workspace} workspace
 * @param {{place: Place, to: string}} request
 */
export async function planRename(workspace, { place, to }) {
  const { at, name, kind, isMember, isPrivate } = await targetAt(workspace, place);
  const hash = name.startsWith("#") ? "#" : "";
  const word = hash ? to.replace(/^#/, "") : to;
  if (!IDENTIFIER.test(word) || (isMember ? word === "constructor" : RESERVED.has(word)))
    throw new Refusal("invalid_name", `${JSON.stringify(to)} cannot be the name of this ${kind}.`);
  if (hash + word === name) throw new Refusal("invalid_name", `It is called ${name} already.`);
  return { at, name, to: hash + word, kind, is_private: isPrivate };
}

/**
 * A name leads through every import that keeps it. One that an import or an export makes up, as in
 * `a as b`, is renamed by itself.
 * @param {Workspace} workspace
 * @param {Place} place
 * @returns {Promise<Target>}
 */
export async function targetAt(workspace, place) {
  const { project, program, tree } = await openFile(workspace, place.file);
  const { syntax } = program;
  const at = locate(program, tree, place);
  let node = nameAt(syntax, at);
  if (syntax.isConstructorDeclaration(node)) node = node.parent.name ?? node;
  const symbol = meaningOf(program, node);
  if (!symbol) throw unresolved(place, at);
  const isWord =
    syntax.isIdentifier(node) || syntax.isPrivateIdentifier(node) || syntax.isStringLiteral(node);
  const name = isWord ? /** @type {ts.Identifier} */ (node).text : "default";
  const isOutside = (/** @type {ts.Node} */ it) => !isOwn(workspace, it.getSourceFile().fileName);
  const alias = namingAlias(program, node, name, isOutside);
  const declarations = alias ? [alias] : declarationsAt(program, node);
  if (!isWord || name === "default" || declarations.some(syntax.isSourceFile)) {
    const message = "That has no name of its own. To rename its file, use the action `move`.";
    throw new Refusal("cannot_rename", message);
  }
  const outside = declarations.find(isOutside);
  if (outside) throw declaredOutside(workspace, name, outside.getSourceFile().fileName);
  if (declarations.length === 0 || (!alias && symbol.flags & syntax.SymbolFlags.Alias)) {
    const message = `No declaration of ${name} is known: its import does not resolve, or a type computes it.`;
    throw new Refusal("cannot_rename", message);
  }
  const { ClassMember, EnumMember } = syntax.SymbolFlags;
  const isProperty = declarations.some((it) => isParameterProperty(syntax, it));
  const isMember = !alias && (isProperty || Boolean(symbol.flags & (ClassMember | EnumMember)));
  const isPrivate = isMember
    ? name.startsWith("#")
    : !program.components && declarations.every((it) => isFileLocal(syntax, it, name));
  const start = alias ? startOfDeclaration(syntax, alias) : startOfName(syntax, node);
  const shorthands = declarations
    .flatMap((it) => /** @type {ts.NamedDeclaration} */ (it).name ?? [])
    .filter((it) => isShorthand(syntax, it));
  /** @type {(node: ts.Node | undefined) => boolean} */
  const isInNamespace = (it) =>
    it !== undefined && (syntax.isModuleDeclaration(it) || isInNamespace(it.parent));
  return {
    project,
    home: start.tree.fileName,
    offset: start.offset,
    at: locationOf(workspace, start),
    name,
    kind: alias ? "alias" : kindOf(program, symbol),
    flags: symbol.flags,
    declarations: declarations.map(placeOf),
    variables: isMember ? shorthands.flatMap((it) => declarationsAt(program, it)).map(placeOf) : [],
    isMixed: shorthands.length > 0,
    isParameterProperty: isProperty,
    isInNamespace: declarations.some(isInNamespace),
    isInClass:
      isMember &&
      (isProperty ||
        declarations.some(
          ({ parent }) => syntax.isClassDeclaration(parent) || syntax.isClassExpression(parent),
        )),
    isAlias: alias !== undefined,
    isMember,
    signedIn: declarations.every((it) => isSignature(syntax, it))
      ? declarations[0].getSourceFile().fileName
      : undefined,
    isPrivate,
  };
}

/**
 * Each project has its own nodes, so they are compared by place.
 * @param {ts.Node} node
 */
export function placeOf(node) {
  return `${node.pos} ${node.end} ${node.getSourceFile().fileName}`;
}

/**
 * @param {Program["syntax"]} syntax
 * @param {ts.Node | undefined} node
 */
export function isSignature({ SyntaxKind }, node) {
  return node?.kind === SyntaxKind.PropertySignature || node?.kind === SyntaxKind.MethodSignature;
}

/**
 * @param {Workspace} workspace
 * @param {string} path
 */
export function isOwn({ top }, path) {
  return isWithin(top, path) && !isInstalled(top, path);
}

/**
 * @param {Workspace} workspace
 * @param {string} name
 * @param {string} path
 */
export function declaredOutside(workspace, name, path) {
  const home = workspace.shown(path).replace(/^.*\/(?=node_modules\/)/s, "");
  return new Refusal(
    "cannot_rename",
    `The name ${name} is fixed by ${home}, which is no part of this project.`,
  );
}

/**
 * The symbol that a name stands for, then each that it is an alias of in turn.
 * @param {Program} program
 * @param {ts.Node} node
 */
export function aliasChain({ syntax, checker }, node) {
  /** @type {Set<ts.Symbol>} */
  const chain = new Set();
  let symbol = syntax.isShorthandPropertyAssignment(node.parent)
    ? checker.getShorthandAssignmentValueSymbol(node.parent)
    : checker.getSymbolAtLocation(node);
  while (symbol && !chain.has(symbol)) {
    chain.add(symbol);
    const isAlias = symbol.flags & syntax.SymbolFlags.Alias;
    symbol = isAlias ? checker.getImmediateAliasedSymbol(symbol) : undefined;
  }
  return [...chain];
}

/**
 * The import or export that chose a name, if the thing's own declaration did not.
 * @param {Program} program
 * @param {ts.Node} node
 * @param {string} name
 * @param {(node: ts.Node) => boolean} isOutside
 */
function namingAlias(program, node, name, isOutside) {
  const { syntax } = program;
  /** @type {ts.Declaration | undefined} */
  let last;
  for (const symbol of aliasChain(program, node)) {
    const declaration = program.declarations(symbol).at(0);
    const isAlias = symbol.flags & syntax.SymbolFlags.Alias;
    if (isAlias && ["default", "export="].includes(symbol.name)) continue;
    const declared = declaration && syntax.getNameOfDeclaration(declaration);
    if (!declaration || declared?.getText() !== name || isOutside(declaration)) break;
    if (!isAlias) return undefined;
    last = declaration;
  }
  const { propertyName } = /** @type {ts.ImportSpecifier} */ (last ?? {});
  const isSpecifier =
    last &&
    (syntax.isImportSpecifier(last) ||
      syntax.isExportSpecifier(last) ||
      syntax.isBindingElement(last));
  return isSpecifier && !propertyName ? undefined : last;
}
