/**
 * A symbol in one line, in the form of an editor's hover.
 *
 * The native API has no hover, and the classic service makes its text for a completion only by
 * computing every completion again.
 */
import { jsDocOf } from "./jsdoc.mjs";
import { qualifierOf } from "./names.mjs";
import {
  expectedProperty,
  exported,
  kindOf,
  meaningOf,
  meansType,
  nameOf,
  resolveAlias,
  typeOf,
} from "./symbols.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Description, Program, Syntax } from "./adapter.js"
 */

/** Kinds that are written as the keyword that declares them. Others stand in parentheses. */
const KEYWORDS = new Set([
  "const",
  "let",
  "var",
  "using",
  "function",
  "class",
  "interface",
  "type",
  "enum",
]);

/**
 * @param {Program} program
 * @param {ts.Node} node
 * @returns {Description | undefined}
 */
export function describeNode(program, node) {
  const { syntax, checker } = program;
  if (node.kind === syntax.SyntaxKind.ThisKeyword) {
    return {
      display: `this: ${checker.typeToString(checker.getTypeAtLocation(node))}`,
      documentation: "",
    };
  }
  const expected = expectedProperty(program, node);
  const meaning = expected ?? meaningOf(program, node);
  if (!meaning) return undefined;
  const symbol = expected ?? checker.getSymbolAtLocation(node) ?? meaning;
  const { signatures, shown } = signaturesAt(program, meaning, node);
  const signed = shown && program.declarationOf(shown);
  const own = signed && jsDocOf(syntax, signed)?.documentation;
  const isOwn = own && (signatures.length > 1 || constructs(syntax, node));
  /** @type {unknown} */
  const comment = isOwn ? own : meaning.getDocumentationComment(checker);
  return { display: display(program, symbol, node), documentation: String(comment) || (own ?? "") };
}

/**
 * @param {Program} program
 * @param {ts.Node} node
 * @returns {Description | undefined}
 */
export function describeExpression(program, node) {
  const { syntax, checker } = program;
  if (!syntax.isExpression(node) && !syntax.isTypeNode(node)) return undefined;
  const call = callOf(syntax, node);
  const signature = call && !syntax.isIdentifier(node) && checker.getResolvedSignature(call);
  const display = signature
    ? signatureText(program, signature, node)
    : checker.typeToString(checker.getTypeAtLocation(node), node);
  return { display, documentation: "" };
}

/**
 * @param {Program} program
 * @param {ts.Symbol} local
 * @param {ts.Node} location
 * @returns {string}
 */
export function display(program, local, location) {
  const { syntax, checker } = program;
  const symbol = exported(program, local);
  const isType = meansType(program, symbol, location);
  const ofType = symbol.flags & syntax.SymbolFlags.TypeAlias ? "type" : "interface";
  const kind =
    isType && !(symbol.flags & syntax.SymbolFlags.Alias) ? ofType : kindOf(program, symbol);
  if (kind === "alias") {
    const target = resolveAlias(program, symbol);
    const meaning = target === symbol ? "" : `(alias) ${display(program, target, location)}\n`;
    return `${meaning}import ${symbol.name}`;
  }
  const { UseAliasDefinedOutsideCurrentScope: aliases, InTypeAlias } = syntax.TypeFormatFlags;
  const isMember = symbol.flags & (syntax.SymbolFlags.ClassMember | syntax.SymbolFlags.EnumMember);
  const name = isMember ? memberName(program, symbol, location) : nameOf(program, symbol);
  const optional = symbol.flags & syntax.SymbolFlags.Optional ? "?" : "";
  const head = `${KEYWORDS.has(kind) ? kind : `(${kind})`} ${name}${optional}`;
  const type = isType ? checker.getDeclaredTypeOfSymbol(symbol) : typeOf(program, symbol, location);
  const isCalled =
    isNameOf(program, symbol, location) &&
    (callOf(syntax, location) || constructs(syntax, location));
  if (isCalled || kind === "function" || kind === "method") {
    const { signatures, shown } = signaturesAt(program, symbol, location);
    const others = signatures.length - 1;
    const overloads = others < 1 ? "" : ` (+${others} overload${others === 1 ? "" : "s"})`;
    const { WriteTypeArgumentsOfSignature, WriteArrowStyleSignature } = syntax.TypeFormatFlags;
    const print = (/** @type {ts.Signature} */ signature, flags = 0) =>
      signatureText(program, signature, location, WriteTypeArgumentsOfSignature | flags) +
      overloads;
    if (shown && kind === "class") return `constructor ${name}${print(shown)}`;
    if (shown && (kind === "function" || kind === "method")) return head + print(shown);
    if (shown)
      return `${head}: ${constructs(syntax, location) ? "new " : ""}${print(shown, WriteArrowStyleSignature)}`;
  }

  switch (kind) {
    case "module":
      return `${name.startsWith('"') ? "module" : "namespace"} ${name}`;
    case "function":
      // `import * as` takes the members of a function that is a namespace too, and cannot call it.
      if (symbol.flags & syntax.SymbolFlags.Module) return `namespace ${name}`;
      break;
    case "enum":
    case "type parameter":
      return head;
    case "class":
    case "interface":
      return head + typeParameters(program, symbol);
    case "type":
      return `${head}${typeParameters(program, symbol)} = ${checker.typeToString(type, location, aliases | InTypeAlias)}`;
    case "enum member": {
      const [member] = /** @type {ts.EnumMember[]} */ (program.declarations(symbol));
      const value = checker.getConstantValue(member);
      return value === undefined ? head : `${head} = ${JSON.stringify(value)}`;
    }
  }
  return `${head}: ${checker.typeToString(type, location, aliases)}`;
}

/**
 * After the name of its owner, which a native checker gives as `default` if it is exported so.
 * @param {Program} program
 * @param {ts.Symbol} member
 * @param {ts.Node} location
 */
function memberName(program, member, location) {
  const { syntax, checker } = program;
  const { WriteTypeParametersOrArguments, UseOnlyExternalAliasing, AllowAnyNodeKind } =
    syntax.SymbolFormatFlags;
  const flags = WriteTypeParametersOrArguments | UseOnlyExternalAliasing | AllowAnyNodeKind;
  return checker
    .symbolToString(member, location, undefined, flags)
    .replace(/^default(?=[.<[])/, (word) => {
      /** @type {ts.Node | undefined} */
      let owner = program.declarations(member).at(0)?.parent;
      while (owner && !Reflect.get(owner, "members")) owner = owner.parent;
      return /** @type {ts.NamedDeclaration | undefined} */ (owner)?.name?.getText() ?? word;
    });
}

/**
 * Without `new`, which only some versions write.
 * @param {Program} program
 * @param {ts.Signature} signature
 * @param {ts.Node} location
 */
export function signatureText({ syntax, checker }, signature, location, flags = 0) {
  const { UseAliasDefinedOutsideCurrentScope: aliases } = syntax.TypeFormatFlags;
  return checker
    .signatureToString(signature, location, aliases | flags)
    .replace(/^(abstract )?new /, "");
}

/**
 * A symbol's signatures, and the one to show: that which a call picks or an overload declares, if
 * the location is its name there, and otherwise the first.
 * @param {Program} program
 * @param {ts.Symbol} symbol
 * @param {ts.Node} location
 */
export function signaturesAt(program, symbol, location) {
  const { syntax, checker } = program;
  const { Call, Construct } = syntax.SignatureKind;
  if (!(symbol.flags & syntax.SymbolFlags.Value) || meansType(program, symbol, location))
    return { signatures: [], isChosen: false };
  const isNamed = isNameOf(program, symbol, location);
  const isNew = isNamed && constructs(syntax, location);
  const type = isNew ? checker.getTypeOfSymbol(symbol) : typeOf(program, symbol, location);
  const signatures = checker.getSignaturesOfType(
    checker.getNonNullableType(type),
    isNew ? Construct : Call,
  );
  if (signatures.length === 0 || !isNamed)
    return { signatures, shown: signatures.at(0), isChosen: false };
  const call = callOf(syntax, location);
  const chosen = call
    ? checker.getResolvedSignature(call)
    : signatures.find((it) =>
        [location, location.parent].includes(program.declarationOf(it) ?? location.getSourceFile()),
      );
  return { signatures, shown: chosen ?? signatures[0], isChosen: chosen !== undefined };
}

/**
 * Whether a location names this symbol, as that of a completion need not.
 * @param {Program} program
 * @param {ts.Symbol} symbol
 * @param {ts.Node} location
 */
function isNameOf(program, symbol, location) {
  const { syntax } = program;
  const isSpelledSo = /** @type {ts.Identifier} */ (location).text === symbol.name;
  if (isSpelledSo && !syntax.isSourceFile(location)) return true;
  const isWorthAsking = callOf(syntax, location) || syntax.isConstructorDeclaration(location);
  return Boolean(isWorthAsking) && meaningOf(program, location) === symbol;
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} name
 */
function constructs(syntax, name) {
  const call = callOf(syntax, name);
  if (!call) return syntax.isConstructorDeclaration(name);
  return syntax.isNewExpression(call) || name.kind === syntax.SyntaxKind.SuperKeyword;
}

/**
 * The call or `new` expression whose callee ends in this name.
 * @param {Syntax} syntax
 * @param {ts.Node} name
 */
export function callOf(syntax, name) {
  const { parent } = name;
  if (!parent) return undefined;
  const callee = qualifierOf(syntax, name) ? parent : name;
  const call = callee.parent;
  return (syntax.isCallExpression(call) || syntax.isNewExpression(call)) &&
    call.expression === callee
    ? call
    : undefined;
}

/**
 * @param {Program} program
 * @param {ts.Symbol} symbol
 */
function typeParameters(program, symbol) {
  const declarations = /** @type {ts.InterfaceDeclaration[]} */ (program.declarations(symbol));
  const parameters = declarations.find((declaration) => declaration.typeParameters)?.typeParameters;
  return parameters ? `<${parameters.map((parameter) => parameter.getText()).join(", ")}>` : "";
}
