/** A named type written out one level deep. */
import { signatureText } from "./display.mjs";
import { jsDocOf } from "./jsdoc.mjs";
import { exported, meansType, typeOf } from "./symbols.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program } from "./adapter.js"
 */

const MOST_MEMBERS = 60;
/** The type of a value is expanded only if that is short, since it was not asked for by name. */
const MOST_MEMBERS_OF_VALUE = 12;

/**
 * One level of what an alias, an interface or an enum stands for, or the type of a value does.
 * A class is expanded where it is declared.
 * @param {Program} program
 * @param {ts.Symbol} symbol
 * @param {ts.Node} name
 */
export function expansionOf(program, symbol, name) {
  const { syntax, checker } = program;
  const { TypeAlias, Interface, Enum, Class, Variable, Property, Accessor } = syntax.SymbolFlags;
  const { flags } = exported(program, symbol);
  const reference = syntax.isQualifiedName(name.parent) ? name.parent.parent : name.parent;
  if (flags & Enum) return membersOfEnum(program, symbol);
  if (flags & Class && syntax.isClassDeclaration(name.parent))
    return expand(program, checker.getDeclaredTypeOfSymbol(symbol), name, MOST_MEMBERS);
  if (meansType(program, exported(program, symbol), name)) {
    const type = syntax.isTypeReferenceNode(reference)
      ? checker.getTypeFromTypeNode(reference)
      : checker.getDeclaredTypeOfSymbol(symbol);
    return expand(program, type, name, MOST_MEMBERS);
  }
  if (!(flags & (Variable | Property | Accessor))) return undefined;
  const type = checker.getNonNullableType(typeOf(program, symbol, name));
  const named = program.nameOfType(type);
  if (!named || !(named.flags & (TypeAlias | Interface)) || named.flags & Class) return undefined;
  const isOwn = program
    .declarations(named)
    .every((it) => !program.isDefaultLibrary(it.getSourceFile().fileName));
  const isShort =
    type.flags & syntax.TypeFlags.Union ||
    checker.getPropertiesOfType(type).length <= MOST_MEMBERS_OF_VALUE;
  return isOwn && isShort ? expand(program, type, name, MOST_MEMBERS_OF_VALUE) : undefined;
}

/**
 * @param {Program} program
 * @param {ts.Symbol} symbol
 */
function membersOfEnum(program, symbol) {
  const members = program
    .declarations(symbol)
    .filter(program.syntax.isEnumDeclaration)
    .flatMap((declaration) => [...declaration.members]);
  return braced(members, MOST_MEMBERS, (member) => {
    const value = program.checker.getConstantValue(member);
    return `${member.name.getText()}${value === undefined ? "" : ` = ${JSON.stringify(value)}`},`;
  });
}

/**
 * @param {Program} program
 * @param {ts.Type} type
 * @param {ts.Node} location
 * @param {number} limit
 */
function expand(program, type, location, limit) {
  const { syntax, checker } = program;
  const {
    UseAliasDefinedOutsideCurrentScope: aliases,
    InTypeAlias,
    NoTruncation,
  } = syntax.TypeFormatFlags;
  const { Object: ObjectType, Intersection } = syntax.TypeFlags;
  const parts = type.flags & Intersection ? program.parts(type) : [type];
  const isRecord = parts.every((part) => part.flags & ObjectType && !checker.isArrayLikeType(part));
  const properties = isRecord
    ? checker.getPropertiesOfType(type).filter((it) => isPublic(program, it))
    : [];
  const isInterface =
    isRecord &&
    /** @type {ts.ObjectType} */ (type).objectFlags &
      (syntax.ObjectFlags.Interface | syntax.ObjectFlags.Reference);
  if (properties.length === 0 && !isInterface)
    return checker.typeToString(type, location, aliases | InTypeAlias | NoTruncation);

  const print = (/** @type {ts.Type} */ part) => checker.typeToString(part, location, aliases);
  const signatures = (/** @type {ts.SignatureKind} */ kind, prefix = "") =>
    checker
      .getSignaturesOfType(type, kind)
      .map((it) => () => `${prefix}${signatureText(program, it, location)};`);
  const members = [
    ...signatures(syntax.SignatureKind.Call),
    ...signatures(syntax.SignatureKind.Construct, "new "),
    ...program.indexes(type).map(
      ({ key, value }) =>
        () =>
          `[key: ${print(key)}]: ${print(value)};`,
    ),
    ...properties.map((property) => () => propertyText(program, property, print)),
  ];
  return braced(members, limit, (member) => member());
}

/**
 * @param {Program} program
 * @param {ts.Symbol} property
 */
function isPublic(program, property) {
  const { PrivateKeyword, ProtectedKeyword, PrivateIdentifier } = program.syntax.SyntaxKind;
  const [declaration] = /** @type {ts.PropertyDeclaration[]} */ (program.declarations(property));
  /** @type {(ts.SyntaxKind | undefined)[]} */
  const kinds = [...(declaration?.modifiers ?? []), declaration?.name].map((it) => it?.kind);
  return ![PrivateKeyword, ProtectedKeyword, PrivateIdentifier].some((it) => kinds.includes(it));
}

/**
 * @param {Program} program
 * @param {ts.Symbol} property
 * @param {(type: ts.Type) => string} print
 */
function propertyText(program, property, print) {
  const { syntax, checker } = program;
  const declarations = /** @type {ts.PropertySignature[]} */ (program.declarations(property));
  const [declaration] = declarations;
  let { name } = property;
  if (/^(__|\W)[@#]/.test(name)) name = declaration?.name?.getText() ?? name;
  else if (!/^(?:[\p{ID_Start}$_][\p{ID_Continue}$]*|\d+)$/u.test(name))
    name = JSON.stringify(name);
  const isDeprecated = (/** @type {ts.Node} */ node) =>
    jsDocOf(syntax, node)?.tags.some((tag) => tag.name === "deprecated");
  const note = declaration && declarations.every(isDeprecated) ? " // deprecated" : "";
  const type = checker.getTypeOfSymbol(property);
  const text = print(type);
  if (!(property.flags & syntax.SymbolFlags.Optional)) return `${name}: ${text};${note}`;
  // The question mark says that it may be undefined. A function is in parentheses only for that.
  const isPair = text.endsWith(") | undefined") && program.parts(type).length === 2;
  const present = isPair
    ? print(checker.getNonNullableType(type))
    : text.replace(/ \| undefined$/, "");
  return `${name}?: ${present};${note}`;
}

/**
 * @template T
 * @param {T[]} members
 * @param {number} limit
 * @param {(member: T) => string} print
 */
function braced(members, limit, print) {
  const lines = members.slice(0, limit).map(print);
  if (members.length > limit)
    lines.push(`// and ${members.length - limit} more, which tcg_complete lists`);
  return lines.length > 0 ? `{\n${lines.map((line) => `  ${line}\n`).join("")}}` : "{}";
}
