/**
 * A symbol in one line, in the form of an editor's hover.
 *
 * The native API has no hover, and the classic service makes its text for a completion only by
 * computing every completion again.
 */
import { exported, kindOf, nameOf, resolveAlias, typeOf } from "./symbols.mjs";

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
  const symbol = syntax.isSourceFile(node) ? undefined : checker.getSymbolAtLocation(node);
  if (!symbol) return undefined;
  /** @type {unknown} */
  const comment = resolveAlias(program, symbol).getDocumentationComment(checker);
  const call = callOf(syntax, node);
  const made = call && syntax.isNewExpression(call) && checker.getResolvedSignature(call);
  const construction = made ? `\n${checker.signatureToString(made, node)}` : "";
  return { display: display(program, symbol, node) + construction, documentation: String(comment) };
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
  const kind = kindOf(program, symbol);
  if (kind === "alias") {
    const target = resolveAlias(program, symbol);
    const meaning = target === symbol ? "" : `(alias) ${display(program, target, location)}\n`;
    return `${meaning}import ${symbol.name}`;
  }
  const { WriteTypeParametersOrArguments, UseOnlyExternalAliasing, AllowAnyNodeKind } =
    syntax.SymbolFormatFlags;
  const { UseAliasDefinedOutsideCurrentScope: aliases, InTypeAlias } = syntax.TypeFormatFlags;
  const isMember = symbol.flags & (syntax.SymbolFlags.ClassMember | syntax.SymbolFlags.EnumMember);
  const name = isMember
    ? checker.symbolToString(
        symbol,
        location,
        undefined,
        WriteTypeParametersOrArguments | UseOnlyExternalAliasing | AllowAnyNodeKind,
      )
    : nameOf(program, symbol);
  const optional = symbol.flags & syntax.SymbolFlags.Optional ? "?" : "";
  const head = `${KEYWORDS.has(kind) ? kind : `(${kind})`} ${name}${optional}`;
  const type = typeOf(program, symbol, location);

  switch (kind) {
    case "module":
      return `${name.startsWith('"') ? "module" : "namespace"} ${name}`;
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
    case "function":
    case "method": {
      const signatures = checker.getSignaturesOfType(
        optional ? checker.getNonNullableType(type) : type,
        syntax.SignatureKind.Call,
      );
      if (signatures.length === 0) break;
      const signature = calledSignature(program, symbol, location) ?? signatures[0];
      const others = signatures.length - 1;
      const overloads = others === 0 ? "" : ` (+${others} overload${others === 1 ? "" : "s"})`;
      const flags = aliases | syntax.TypeFormatFlags.WriteTypeArgumentsOfSignature;
      return head + checker.signatureToString(signature, location, flags) + overloads;
    }
  }
  return `${head}: ${checker.typeToString(type, location, aliases)}`;
}

/**
 * The overload that a call picks, if the location is this symbol's name in a call.
 * @param {Program} program
 * @param {ts.Symbol} symbol
 * @param {ts.Node} location
 */
function calledSignature({ syntax, checker }, symbol, location) {
  const call =
    syntax.isIdentifier(location) && location.text === symbol.name && callOf(syntax, location);
  return call ? checker.getResolvedSignature(call) : undefined;
}

/**
 * The call or `new` expression whose callee ends in this name.
 * @param {Syntax} syntax
 * @param {ts.Node} name
 */
function callOf(syntax, name) {
  const callee =
    syntax.isPropertyAccessExpression(name.parent) && name.parent.name === name
      ? name.parent
      : name;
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
