/** What the symbols of generated code stand for in the component that was written. */
import { basename, extname } from "node:path";

import { FRAMEWORKS } from "./frameworks.mjs";
import { counterparts, isVerbatim, isWritten, origins } from "./written.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program, Span, Syntax } from "../adapter.js"
 */

/**
 * The written name that a made-up symbol passes on. Vue's templates reach a script's names through
 * a context or through variables of the same names, and Svelte's `$count` reads the store `count`.
 * @param {Program} program
 * @param {ts.Symbol} symbol
 * @returns {ts.Node | undefined}
 */
export function passedOn(program, symbol) {
  const [declaration] = program.components ? program.declarations(symbol) : [];
  const at = declaration && startOf(program.syntax, declaration);
  if (!at || isWritten(at)) return undefined;
  const { syntax } = program;
  if (syntax.isBindingElement(declaration)) {
    const outside = syntax.findAncestor(declaration, syntax.isFunctionLike)?.parent;
    const outer = outside && program.resolveName(symbol.name, outside, syntax.SymbolFlags.Value);
    const original = outer && program.declarations(outer).at(0);
    if (original?.getSourceFile() === at.tree) return syntax.getNameOfDeclaration(original);
  }
  const [offset] = origins.get(at.tree)?.code.linked?.(at.offset) ?? [];
  if (offset === undefined) return undefined;
  const name = tokenAt(syntax, { tree: at.tree, offset });
  // A link can also lead back to its own name, as in `{ price: price }` where the two are one.
  return program.checker.getSymbolAtLocation(name) === symbol ? undefined : name;
}

/**
 * The node that has a name's type. In a Vue template that is another, with any ref unwrapped.
 * @param {Syntax} syntax
 * @param {ts.Node} name
 */
export function typedNode(syntax, name) {
  const tree = name.getSourceFile();
  const [typed] = counterparts({ tree, offset: name.getStart(tree) }, "semantic");
  if (!typed) return name;
  const node = tokenAt(syntax, typed);
  const { parent } = node;
  const isUnwrapped =
    syntax.isPropertyAccessExpression(parent) &&
    parent.expression === node &&
    parent.name.text === "value" &&
    !isVerbatim(parent.name);
  return isUnwrapped ? parent : node;
}

/**
 * Whether a name in scope is one that a checker declares for its own code.
 * @param {Program} program
 * @param {string} name
 */
export function isMadeUp(program, name) {
  return program.components !== undefined && FRAMEWORKS.some(({ madeUp }) => madeUp.test(name));
}

/**
 * The name of the component that a symbol is, which is that of its file.
 * @param {Program} program
 * @param {ts.Symbol} symbol
 */
export function componentName(program, symbol) {
  const { syntax, checker } = program;
  const tree = program.components && program.declarations(symbol).at(0)?.getSourceFile();
  const module = tree && origins.get(tree)?.component && checker.getSymbolAtLocation(tree);
  const exported = module && checker.tryGetMemberInModuleExports("default", module);
  if (!tree || !exported) return undefined;
  const isAlias = exported.flags & syntax.SymbolFlags.Alias;
  const component = isAlias ? checker.getAliasedSymbol(exported) : exported;
  return component === symbol ? basename(tree.fileName, extname(tree.fileName)) : undefined;
}

/**
 * A symbol's declarations, without those that a checker made up. A component has one.
 * @param {Program} program
 * @param {ts.Symbol} symbol
 */
export function writtenDeclarations(program, symbol) {
  const declarations = program.declarations(symbol);
  if (!program.components) return declarations;
  if (componentName(program, symbol)) return declarations.slice(0, 1);
  const { syntax } = program;
  return declarations.filter((it) => syntax.isSourceFile(it) || isWritten(startOf(syntax, it)));
}

/**
 * @param {Syntax} syntax
 * @param {ts.Declaration} declaration
 * @returns {Span}
 */
function startOf(syntax, declaration) {
  const name = syntax.getNameOfDeclaration(declaration) ?? declaration;
  const tree = declaration.getSourceFile();
  return { tree, offset: name.getStart(tree) + Number(syntax.isStringLiteral(name)) };
}

/**
 * @param {Syntax} syntax
 * @param {Span} at
 * @returns {ts.Node}
 */
function tokenAt(syntax, { tree, offset }) {
  return Reflect.get(syntax, "getTouchingPropertyName")(tree, offset);
}
