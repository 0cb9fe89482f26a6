/** What the checker says of a symbol: what it stands for, its kind, and whether `any` is in it. */

/**
 * @import * as ts from "typescript"
 * @import { Program } from "./adapter.js"
 */

/**
 * The language service's names for kinds. The first flag that a symbol has decides.
 * @type {[keyof typeof ts.SymbolFlags, string][]}
 */
const KINDS = [
  ["Alias", "alias"],
  ["Class", "class"],
  ["Variable", "var"],
  ["Function", "function"],
  ["GetAccessor", "getter"],
  ["SetAccessor", "setter"],
  ["Method", "method"],
  ["Constructor", "constructor"],
  ["Property", "property"],
  ["Enum", "enum"],
  ["EnumMember", "enum member"],
  ["TypeAlias", "type"],
  ["Interface", "interface"],
  ["TypeParameter", "type parameter"],
  ["Module", "module"],
];
const DEEPEST_ANY = 6;

/**
 * Inside its module an export is known by a stand-in. The test spares the native API a round trip.
 * @param {Program} program
 * @param {ts.Symbol} symbol
 */
export function exported({ syntax, checker }, symbol) {
  const { ExportValue } = syntax.SymbolFlags;
  return symbol.flags === 0 || symbol.flags & ExportValue
    ? checker.getExportSymbolOfSymbol(symbol)
    : symbol;
}

/**
 * @param {Program} program
 * @param {ts.Symbol} symbol
 */
export function resolveAlias(program, symbol) {
  if (!(symbol.flags & program.syntax.SymbolFlags.Alias)) return symbol;
  const target = program.checker.getAliasedSymbol(symbol);
  return program.checker.isUnknownSymbol(target) ? symbol : target;
}

/**
 * What a name stands for, past any import. In `{ total }` that is the variable, not the property.
 * @param {Program} program
 * @param {ts.Node} name
 */
export function meaningOf(program, name) {
  const { syntax, checker } = program;
  const symbol = syntax.isShorthandPropertyAssignment(name.parent)
    ? checker.getShorthandAssignmentValueSymbol(name.parent)
    : checker.getSymbolAtLocation(name);
  return symbol && resolveAlias(program, exported(program, symbol));
}

/**
 * A default export goes by the name that it was declared with, if it has one.
 * @param {Program} program
 * @param {ts.Symbol} symbol
 */
export function nameOf(program, symbol) {
  const [declaration] = symbol.name === "default" ? program.declarations(symbol) : [];
  const name = declaration && program.syntax.getNameOfDeclaration(declaration);
  return name?.getText() ?? symbol.name;
}

/**
 * @param {Program} program
 * @param {ts.Symbol} symbol
 */
export function kindOf(program, symbol) {
  const { syntax } = program;
  const { flags } = exported(program, symbol);
  const kind = KINDS.find(([flag]) => flags & syntax.SymbolFlags[flag])?.[1] ?? "";
  if (kind !== "var") return kind;
  /** @type {ts.Node | undefined} */
  let node = program.declarations(symbol).find((it) => !syntax.isInterfaceDeclaration(it));
  while (node && syntax.isBindingElement(node)) node = node.parent.parent;
  if (!node) return kind;
  if (node.kind === syntax.SyntaxKind.Parameter) return "parameter";
  const { Const, Let, Using } = syntax.NodeFlags;
  if (node.parent.flags & Using) return "using";
  return node.parent.flags & Const ? "const" : node.parent.flags & Let ? "let" : kind;
}

/**
 * The type of a value, or the type that a type's name declares.
 * @param {Program} program
 * @param {ts.Symbol} symbol
 * @param {ts.Node} location
 */
export function typeOf(program, symbol, location) {
  const { syntax, checker } = program;
  const target = exported(program, resolveAlias(program, symbol));
  return target.flags & (syntax.SymbolFlags.Value | syntax.SymbolFlags.Alias)
    ? checker.getTypeOfSymbolAtLocation(target, location)
    : checker.getDeclaredTypeOfSymbol(target);
}

/**
 * Whether `any` is in a type as it is written out: the members of a named type do not count.
 * @param {Program} program
 * @param {ts.Type} type
 * @returns {boolean}
 */
export function holdsAny(program, type, depth = DEEPEST_ANY) {
  const { syntax, checker } = program;
  if (type.flags & syntax.TypeFlags.Any) return true;
  if (depth === 0 || !(type.flags & syntax.TypeFlags.StructuredType)) return false;
  const holds = (/** @type {ts.Type} */ part) => holdsAny(program, part, depth - 1);
  if (program.parts(type).some(holds)) return true;
  if (!(/** @type {ts.ObjectType} */ (type).objectFlags & syntax.ObjectFlags.Anonymous))
    return false;
  const member = (/** @type {ts.Symbol} */ symbol) => holds(checker.getTypeOfSymbol(symbol));
  const { Call, Construct } = syntax.SignatureKind;
  return (
    [Call, Construct]
      .flatMap((kind) => checker.getSignaturesOfType(type, kind))
      .some(
        (it) => it.getParameters().some(member) || holds(checker.getReturnTypeOfSignature(it)),
      ) ||
    checker.getPropertiesOfType(type).some(member) ||
    program.indexes(type).some(({ value }) => holds(value))
  );
}
