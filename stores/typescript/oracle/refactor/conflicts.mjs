/** Where a new name would meet one that is there already, perhaps with no error to show for it. */
import { isVerbatim } from "../components/written.mjs";
import { namesIn, qualifierOf } from "../names.mjs";
import { descentsIn } from "../overrides.mjs";
import { startOf } from "../places.mjs";
import { locationOf } from "../queries.mjs";
import { placeOf } from "./rename-target.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program, Syntax } from "../adapter.js"
 * @import { Workspace } from "../workspace.mjs"
 * @import { Use } from "./rename.mjs"
 * @import { Target } from "./rename-target.mjs"
 */

/**
 * The names of one file that would come to mean something else.
 * @param {Workspace} workspace
 * @param {Target} target
 * @param {string} to
 * @param {Use[]} renamed
 */
export function conflictsOf(workspace, target, to, renamed) {
  if (renamed.length === 0) return [];
  const names = target.isMember
    ? renamed.filter((use) => isTakenMember(use, to)).map(({ node }) => node)
    : captured(target, to, renamed);
  return names.map((name) => locationOf(workspace, startOf(name)));
}

/**
 * The members of the subclasses in some files that would come to override another. Each is a conflict
 * if a name at one of the places `ifRenamed` is, which may be known only in another project.
 * @param {Workspace} workspace
 * @param {Program} program
 * @param {string[]} paths
 * @param {{name: string, to: string}} renaming
 */
export function overridesToBe(workspace, program, paths, { name, to }) {
  /** @type {(names: ts.Node[], renamed: ts.Node[]) => {at: object, ifRenamed: string[]}[]} */
  const each = (names, renamed) =>
    names.map((it) => ({
      at: locationOf(workspace, startOf(it)),
      ifRenamed: renamed.map(placeOf),
    }));
  return [
    ...descentsIn(program, paths, to).flatMap(({ own, inherited }) =>
      each(own(to), inherited(name)),
    ),
    ...descentsIn(program, paths, name).flatMap(({ isStatic, own, inherited }) =>
      isStatic && inherited(to).length > 0 ? each(own(name), own(name)) : [],
    ),
  ];
}

/**
 * Whether a use declares a member of something that has, or inherits, one of the new name.
 * @param {Use} use
 * @param {string} to
 */
function isTakenMember({ program: { syntax, checker }, node }, to) {
  const member = /** @type {ts.NamedDeclaration | undefined} */ (node.parent);
  const holder = member?.name === node ? member.parent : undefined;
  const hasMembers =
    holder &&
    (syntax.isClassDeclaration(holder) ||
      syntax.isInterfaceDeclaration(holder) ||
      syntax.isObjectLiteralExpression(holder));
  if (!hasMembers) return false;
  const { modifiers } = /** @type {ts.MethodDeclaration} */ (member);
  if (modifiers?.some(({ kind }) => kind === syntax.SyntaxKind.StaticKeyword)) return false;
  return checker.getPropertyOfType(checker.getTypeAtLocation(holder), to) !== undefined;
}

/**
 * The uses that a nearer `to` would take over, and the uses of a farther one that
 * the renamed declaration would.
 * @param {Target} target
 * @param {string} to
 * @param {Use[]} uses
 */
function captured({ name, flags, isAlias }, to, uses) {
  const [{ program, node: first }] = uses;
  const { syntax } = program;
  const tree = first.getSourceFile();
  if (!tree.text.includes(to)) return [];
  const { Value, Type, Namespace, Alias } = syntax.SymbolFlags;
  const meaning = [Value, Type, Namespace].reduce(
    (sum, kind) => sum | (isAlias || flags & kind & ~(kind === Type ? Value : 0) ? kind : 0),
    Alias,
  );
  const declared = (/** @type {string} */ word, /** @type {ts.Node} */ at) => {
    const symbol = program.resolveName(word, at, meaning);
    return symbol && program.declarations(symbol).at(0);
  };
  const width = (/** @type {ts.Node} */ it) => scopeWidth(syntax, it, tree);
  const nodes = new Set(uses.map(({ node }) => node));
  const isRenamed = (/** @type {ts.Declaration | undefined} */ it) =>
    it !== undefined && nodes.has(syntax.getNameOfDeclaration(it) ?? it);
  const candidates = [...nodes, ...namesIn(syntax, tree).filter((it) => it.getText() === to)];
  return candidates.filter((node) => {
    if (!isLookedUp(syntax, node) || !isVerbatim(node)) return false;
    const [ours, theirs] = [declared(name, node), declared(to, node)];
    if (!ours || !theirs || !isRenamed(ours)) return false;
    return nodes.has(node) ? width(theirs) <= width(ours) : width(ours) < width(theirs);
  });
}

/**
 * Whether a name is one of a scope, and not of an object or another module.
 * @param {Syntax} syntax
 * @param {ts.Node} node
 */
function isLookedUp(syntax, node) {
  if (!syntax.isIdentifier(node) || qualifierOf(syntax, node)) return false;
  const { parent } = node;
  const { name, propertyName } = /** @type {ts.BindingElement} */ (parent);
  if (syntax.isExportSpecifier(parent))
    return !parent.parent.parent.moduleSpecifier && (propertyName ?? name) === node;
  if (propertyName === node) return false;
  if (name !== node || syntax.isShorthandPropertyAssignment(parent)) return true;
  const { SyntaxKind: kinds } = syntax;
  const isMember = [
    ...[kinds.PropertyAssignment, kinds.PropertySignature, kinds.PropertyDeclaration],
    ...[kinds.MethodSignature, kinds.MethodDeclaration, kinds.GetAccessor, kinds.SetAccessor],
    ...[kinds.JsxAttribute, kinds.EnumMember, kinds.NamedTupleMember],
  ].includes(parent.kind);
  return !isMember;
}

/**
 * Of two declarations that are both in scope at a place, the nearer has the narrower scope.
 * @param {Syntax} syntax
 * @param {ts.Node} declaration
 * @param {ts.SourceFile} tree
 */
function scopeWidth(syntax, declaration, tree) {
  if (declaration.getSourceFile().fileName !== tree.fileName) return Infinity;
  const { SyntaxKind: kinds } = syntax;
  const passed = [
    ...[kinds.BindingElement, kinds.ObjectBindingPattern, kinds.ArrayBindingPattern],
    ...[kinds.VariableDeclaration, kinds.VariableDeclarationList, kinds.VariableStatement],
    ...[kinds.Parameter, kinds.NamedImports, kinds.ImportClause, kinds.ImportDeclaration],
  ];
  let scope = declaration.parent;
  while (scope.parent && passed.includes(scope.kind)) scope = scope.parent;
  return scope.end - scope.pos + Number(!scope.parent);
}
