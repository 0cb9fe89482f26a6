/** What the checker says of a symbol: what it stands for, its kind, and whether `any` is in it. */
import { isWholeExport } from "./commonjs.mjs";
import { componentName, passedOn, writtenDeclarations } from "./components/symbols.mjs";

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
 * One answer asks often what a name means, and on a native compiler each time is a round trip.
 * @type {WeakMap<Program, WeakMap<ts.Node, ts.Symbol | undefined>>}
 */
const meanings = new WeakMap();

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
 * @returns {ts.Symbol | undefined}
 */
export function meaningOf(program, name) {
  const known = meanings.get(program) ?? new WeakMap();
  meanings.set(program, known);
  if (!known.has(name)) known.set(name, findMeaning(program, name));
  return known.get(name);
}

/** @type {typeof meaningOf} */
function findMeaning(program, name) {
  const symbol = symbolOf(program, name);
  const target = symbol && resolveAlias(program, exported(program, symbol));
  const original = target && passedOn(program, target);
  if (original) return meaningOf(program, original);
  return target && (behindCommonJs(program, target) ?? target);
}

/**
 * What `module.exports = { tax }` exports is the function, not the property.
 * @param {Program} program
 * @param {ts.Symbol} symbol
 */
function behindCommonJs(program, symbol) {
  const { syntax, checker } = program;
  if (!(symbol.flags & syntax.SymbolFlags.Property)) return undefined;
  const member = program.declarations(symbol).at(0);
  if (!member?.parent || !isWholeExport(syntax, member.parent)) return undefined;
  if (syntax.isShorthandPropertyAssignment(member)) {
    const value = checker.getShorthandAssignmentValueSymbol(member);
    return value && resolveAlias(program, value);
  }
  if (!syntax.isPropertyAssignment(member) || !syntax.isIdentifier(member.initializer))
    return undefined;
  const value = checker.getSymbolAtLocation(member.initializer);
  return value && resolveAlias(program, value);
}

/**
 * A constructor goes by its class.
 * @param {Program} program
 * @param {ts.Node} name
 */
function symbolOf({ syntax, checker }, name) {
  if (syntax.isSourceFile(name)) return undefined;
  if (syntax.isConstructorDeclaration(name))
    return checker.getTypeAtLocation(name.parent).getSymbol();
  if (syntax.isShorthandPropertyAssignment(name.parent) && name.parent.name === name)
    return checker.getShorthandAssignmentValueSymbol(name.parent);
  if (!syntax.isExportAssignment(name)) return checker.getSymbolAtLocation(name);
  /** @type {ts.Node} */
  const holder = name.parent;
  const module = checker.getSymbolAtLocation(
    syntax.isModuleBlock(holder) ? holder.parent.name : holder,
  );
  return module && checker.getExportsOfModule(module).find((it) => it.name === "default");
}

/**
 * The property that a key of an object, or a JSX attribute, is written to fit.
 * @param {Program} program
 * @param {ts.Node} name
 */
export function expectedProperty(program, name) {
  const { syntax, checker } = program;
  const member = /** @type {ts.NamedDeclaration | undefined} */ (name.parent);
  const holder = member?.name === name ? member.parent : undefined;
  if (!holder || !(syntax.isObjectLiteralExpression(holder) || syntax.isJsxAttributes(holder)))
    return undefined;
  const { text } = /** @type {ts.Identifier} */ (name);
  const contextual = text === undefined ? undefined : checker.getContextualType(holder);
  if (!contextual) return undefined;
  const whole = checker.getNonNullableType(contextual);
  const types = whole.flags & syntax.TypeFlags.Union ? program.parts(whole) : [];
  const ofParts = types.flatMap((type) => checker.getPropertyOfType(type, text) ?? []);
  return ofParts.length === 1 ? ofParts[0] : checker.getPropertyOfType(whole, text);
}

/**
 * The declarations of what a name stands for.
 * @param {Program} program
 * @param {ts.Node} name
 * @returns {readonly ts.Declaration[]}
 */
export function declarationsAt(program, name) {
  const { isConstructorDeclaration } = program.syntax;
  if (isConstructorDeclaration(name)) return name.parent.members.filter(isConstructorDeclaration);
  const symbol = meaningOf(program, name);
  return symbol ? writtenDeclarations(program, symbol) : [];
}

/**
 * The imports and re-exports through which a name comes, nearest first.
 * @param {Program} program
 * @param {ts.Node} name
 */
export function aliasesOf(program, name) {
  const { syntax, checker } = program;
  /** @type {Set<ts.Symbol>} */
  const chain = new Set();
  let symbol = syntax.isIdentifier(name) ? checker.getSymbolAtLocation(name) : undefined;
  while (symbol && symbol.flags & syntax.SymbolFlags.Alias && !chain.has(symbol)) {
    chain.add(symbol);
    symbol = checker.getImmediateAliasedSymbol(symbol);
  }
  return [...chain].flatMap((alias) => program.declarations(alias));
}

/**
 * A default export goes by the name that it was declared with, if it has one.
 * @param {Program} program
 * @param {ts.Symbol} symbol
 */
export function nameOf(program, symbol) {
  const [declaration] = symbol.name === "default" ? program.declarations(symbol) : [];
  const name = declaration && program.syntax.getNameOfDeclaration(declaration);
  return componentName(program, symbol) ?? name?.getText() ?? symbol.name;
}

/**
 * @param {Program} program
 * @param {ts.Symbol} symbol
 */
export function kindOf(program, symbol) {
  const { syntax } = program;
  if (componentName(program, symbol)) return "component";
  const { flags } = exported(program, symbol);
  const kind = KINDS.find(([flag]) => flags & syntax.SymbolFlags[flag])?.[1] ?? "";
  if (kind !== "var") return kind;
  /** @type {ts.Node | undefined} */
  let node = program.declarations(symbol).find((it) => !syntax.isInterfaceDeclaration(it));
  while (node && syntax.isBindingElement(node)) node = node.parent.parent;
  if (!node?.parent) return kind;
  if (node.kind === syntax.SyntaxKind.Parameter) return "parameter";
  const { Const, Let, Using } = syntax.NodeFlags;
  if (node.parent.flags & Using) return "using";
  return node.parent.flags & Const ? "const" : node.parent.flags & Let ? "let" : kind;
}

/**
 * Whether a name stands for a type there. `Date` is also a value, and so is many a schema.
 * @param {Program} program
 * @param {ts.Symbol} symbol
 * @param {ts.Node} name
 */
export function meansType({ syntax }, { flags }, name) {
  const { TypeAlias, Interface, Class, Value } = syntax.SymbolFlags;
  if (!(flags & (TypeAlias | Interface)) || flags & Class) return false;
  if (!(flags & Value)) return true;
  const isQualified = name.parent && syntax.isQualifiedName(name.parent);
  const holder = isQualified ? name.parent.parent : name.parent;
  if (!holder) return false;
  if (holder.parent && syntax.isHeritageClause(holder.parent)) {
    const { token, parent } = holder.parent;
    return token === syntax.SyntaxKind.ImplementsKeyword || syntax.isInterfaceDeclaration(parent);
  }
  return (
    syntax.isTypeReferenceNode(holder) ||
    syntax.isInterfaceDeclaration(holder) ||
    syntax.isTypeAliasDeclaration(holder) ||
    (syntax.isImportTypeNode(holder) && !holder.isTypeOf)
  );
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
