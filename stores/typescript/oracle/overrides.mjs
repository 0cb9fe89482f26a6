/** Which members of classes override which. The language service knows it only of instances. */
import { reach } from "./packages.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program, Syntax } from "./adapter.js"
 *
 * @typedef {object} Descent One side of a subclass: its statics, or its instances.
 * @property {boolean} isStatic
 * @property {(word: string) => ts.Node[]} own the names that declare a word in the subclass
 * @property {(word: string) => ts.Node[]} inherited those that declare it in its base
 */

/** Every class has their members, without being derived from them. */
const IMPLICIT = ["Object", "Function", "CallableFunction", "NewableFunction"];

/**
 * Of the subclasses in those of these files that spell a word.
 * @param {Program} program
 * @param {readonly string[]} paths
 * @param {string} word
 * @returns {Descent[]}
 */
export function descentsIn(program, paths, word) {
  const { syntax, checker } = program;
  const trees = paths
    .flatMap((path) => program.tree(path) ?? [])
    .filter(({ text }) => text.includes(word) && text.includes("extends"));
  return trees
    .flatMap((tree) => basesIn(syntax, tree))
    .flatMap((base) => {
      const symbol = program.nameOfType(checker.getTypeAtLocation(base.parent.parent));
      if (!symbol) return [];
      return [
        descent(program, true, checker.getTypeOfSymbol(symbol), base.expression),
        descent(program, false, checker.getDeclaredTypeOfSymbol(symbol), base),
      ];
    });
}

/**
 * The names of a static member and of all that override it or that it overrides, however indirectly.
 * A caller that holds the base class may reach any of them.
 * @param {Program} program
 * @param {ts.Node[]} names the mentions of one thing, which may be no such member
 */
export function staticFamily(program, names) {
  const first = names.find((name) => mayBeStatic(program.syntax, name));
  if (!first) return [];
  const word = /** @type {ts.Identifier} */ (first).text;
  const paths = program
    .files()
    .filter((path) => !path.includes("/node_modules/") && !program.isDefaultLibrary(path));
  /** @type {Map<ts.Node, ts.Node[]>} */
  const kin = new Map();
  for (const { isStatic, own, inherited } of descentsIn(program, paths, word)) {
    const related = isStatic ? [...own(word), ...inherited(word)] : [];
    for (const name of related) if (!kin.get(name)?.push(...related)) kin.set(name, [...related]);
  }
  return reach([first], kin);
}

/**
 * Whether a name declares a static member, or one of a namespace, which may be merged with a class.
 * @param {Syntax} syntax
 * @param {ts.Node} name
 */
function mayBeStatic(syntax, name) {
  const member = /** @type {ts.MethodDeclaration | undefined} */ (name.parent);
  if (member?.name !== name) return false;
  const statement = syntax.isVariableDeclaration(name.parent) ? member.parent.parent : member;
  const { StaticKeyword, ModuleBlock } = syntax.SyntaxKind;
  return (
    statement.parent?.kind === ModuleBlock ||
    Boolean(member.modifiers?.some(({ kind }) => kind === StaticKeyword))
  );
}

/**
 * @param {Program} program
 * @param {boolean} isStatic
 * @param {ts.Type} type
 * @param {ts.Node} base
 * @returns {Descent}
 */
function descent(program, isStatic, type, base) {
  const inherited = (/** @type {string} */ word) =>
    namesOfMember(program, program.checker.getTypeAtLocation(base), word);
  const own = (/** @type {string} */ word) => {
    const all = namesOfMember(program, type, word);
    const others = all.length > 0 ? inherited(word) : [];
    return all.filter((name) => !others.includes(name));
  };
  return { isStatic, own, inherited };
}

/**
 * @param {Program} program
 * @param {ts.Type} type
 * @param {string} word
 */
function namesOfMember(program, type, word) {
  const { syntax, checker } = program;
  const member = checker.getPropertyOfType(type, word);
  return (member ? program.declarations(member) : [])
    .filter(
      ({ parent }) =>
        !(syntax.isInterfaceDeclaration(parent) && IMPLICIT.includes(parent.name.text)),
    )
    .flatMap((declaration) => syntax.getNameOfDeclaration(declaration) ?? []);
}

/**
 * What each class in a file extends.
 * @param {Syntax} syntax
 * @param {ts.SourceFile} tree
 */
function basesIn(syntax, tree) {
  /** @type {ts.ExpressionWithTypeArguments[]} */
  const bases = [];
  /** @param {ts.Node} node */
  const visit = (node) => {
    if (syntax.isClassDeclaration(node) || syntax.isClassExpression(node)) {
      const { ExtendsKeyword } = syntax.SyntaxKind;
      bases.push(
        ...(node.heritageClauses?.find(({ token }) => token === ExtendsKeyword)?.types ?? []),
      );
    }
    node.forEachChild(visit);
  };
  visit(tree);
  return bases;
}
