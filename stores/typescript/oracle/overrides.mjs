/** Which members of classes override which. The language service knows it only of instances. */
import { namesIn } from "./names.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program, Syntax } from "./adapter.js"
 */

/**
 * Whether a name is that of a static member, in its declaration.
 * @param {Syntax} syntax
 * @param {ts.Node} name
 */
export function isStatic(syntax, name) {
  const member = /** @type {ts.MethodDeclaration | undefined} */ (name.parent);
  const { StaticKeyword } = syntax.SyntaxKind;
  return (
    member?.name === name && Boolean(member.modifiers?.some((it) => it.kind === StaticKeyword))
  );
}

/**
 * The names that declare a word in the base of a member's class, on the member's own side.
 * @param {Program} program
 * @param {ts.Node} name a member's
 * @param {string} word
 * @returns {ts.Node[]}
 */
export function inheritedAs(program, name, word) {
  const { syntax, checker } = program;
  const base = baseOf(syntax, name);
  if (!base) return [];
  const type = checker.getTypeAtLocation(isStatic(syntax, name) ? base.expression : base);
  const inherited = checker.getPropertyOfType(type, word);
  const declarations = inherited ? program.declarations(inherited) : [];
  return declarations.flatMap((it) => syntax.getNameOfDeclaration(it) ?? []);
}

/**
 * The names that declare a word as a member of a subclass, outside installed packages.
 * @param {Program} program
 * @param {string} word
 */
export function inSubclasses(program, word) {
  const { syntax } = program;
  return program
    .files()
    .filter((path) => !path.includes("/node_modules/") && !program.isDefaultLibrary(path))
    .flatMap((path) => program.tree(path) ?? [])
    .filter(({ text }) => text.includes(word) && /\bclass\b[^;]*?\bextends\b/.test(text))
    .flatMap((tree) => namesIn(syntax, tree))
    .filter((name) => baseOf(syntax, name) && name.getText() === word);
}

/**
 * The names of a static member and of all that override it or that it overrides, however indirectly.
 * A caller that holds the base class may reach any of them.
 * @param {Program} program
 * @param {ts.Node} name
 */
export function staticFamily(program, name) {
  const word = name.getText();
  const pairs = inSubclasses(program, word)
    .filter((it) => isStatic(program.syntax, it))
    .map((it) => [it, ...inheritedAs(program, it, word)]);
  const family = new Set([name]);
  for (const member of family)
    for (const kin of pairs.filter((pair) => pair.includes(member)).flat()) family.add(kin);
  return family;
}

/**
 * What the class extends, if a name declares one of a class's members.
 * @param {Syntax} syntax
 * @param {ts.Node} name
 */
function baseOf(syntax, name) {
  const member = /** @type {ts.NamedDeclaration | undefined} */ (name.parent);
  const holder = member?.name === name ? member.parent : undefined;
  if (!holder || !(syntax.isClassDeclaration(holder) || syntax.isClassExpression(holder)))
    return undefined;
  if (member?.kind === syntax.SyntaxKind.TypeParameter) return undefined;
  const { ExtendsKeyword } = syntax.SyntaxKind;
  return holder.heritageClauses?.find(({ token }) => token === ExtendsKeyword)?.types[0];
}
