/** The functions of the checker that TypeScript 7.0's API lacks, made from those that it has. */
import { alike } from "./native-program.mjs";
import { nodeAt } from "./places.mjs";

/**
 * @import * as ts from "typescript"
 * @import * as early from "typescript/unstable/sync"
 * @import { Syntax } from "./adapter.js"
 */

export const WRITE_ARROW_STYLE_SIGNATURE = 1 << 18;
/** The language service's ranks for completions. */
const [LOCAL, GLOBAL] = ["11", "15"];

/**
 * @param {Syntax} syntax
 * @param {early.Project} project
 */
export function completeChecker(syntax, project) {
  return Object.assign(Object.create(project.checker), {
    getCompletionsAtPosition: completions.bind(undefined, syntax, project),
    getExportSymbolOfSymbol: (/** @type {early.Symbol} */ symbol) => symbol.getExportSymbol(),
    getSymbolsInScope: symbolsInScope.bind(undefined, syntax, project),
    signatureToString: signatureToString.bind(undefined, syntax, project),
    symbolToString: memberToString.bind(undefined, syntax, project),
  });
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} node
 * @returns {ts.Node | undefined}
 */
export function nameOfDeclaration(syntax, node) {
  // In JavaScript, `exports.tax = …` declares.
  const target = syntax.isBinaryExpression(node) ? node.left : node;
  if (syntax.isElementAccessExpression(target)) return target.argumentExpression;
  if (syntax.isExportAssignment(node))
    return syntax.isIdentifier(node.expression) ? node.expression : undefined;
  const { name } = /** @type {ts.NamedDeclaration} */ (target);
  const isAssignable =
    syntax.isArrowFunction(node) ||
    syntax.isFunctionExpression(node) ||
    syntax.isClassExpression(node);
  if (name || !isAssignable) return name;
  const { parent } = node;
  const isAssigned =
    syntax.isVariableDeclaration(parent) ||
    syntax.isPropertyAssignment(parent) ||
    (syntax.isBinaryExpression(parent) && parent.right === node);
  return isAssigned ? nameOfDeclaration(syntax, parent) : undefined;
}

/**
 * Anywhere but after a dot or in an object, the process insists on offering imports, which its API
 * cannot prepare. There the names in scope are offered, without the keywords.
 * @param {Syntax} syntax
 * @param {early.Project} project
 * @param {string} path
 * @param {number} offset
 * @param {early.CompletionOptions} options
 */
function completions(syntax, project, path, offset, options) {
  try {
    return project.checker.getCompletionsAtPosition(path, offset, options);
  } catch (error) {
    if (!String(error).includes("needs auto imports")) throw error;
  }
  /** @type {ts.SourceFile} */
  const tree = alike(project.program.getSourceFile(path));
  const location = nodeAt({ tree, offset });
  const { Value, Type, Namespace, Alias } = syntax.SymbolFlags;
  const holder = syntax.isIdentifier(location) ? location.parent : location;
  const isType = syntax.isTypeNode(holder) && !syntax.isTypeQueryNode(holder);
  const symbols = symbolsInScope(
    syntax,
    project,
    location,
    isType ? Type | Namespace | Alias : Value | Alias,
  );
  const entries = symbols
    .filter(({ name }) => !name.startsWith('"'))
    .map((symbol) => {
      const isLocal =
        symbol.name === "arguments" ||
        symbol.declarations.some((handle) => handle.path === Reflect.get(tree, "path"));
      return { name: symbol.name, sortText: isLocal ? LOCAL : GLOBAL, symbol };
    });
  return { entries };
}

/**
 * Each name that is declared around the location is put to the checker, and the globals follow.
 * @param {Syntax} syntax
 * @param {early.Project} project
 * @param {ts.Node} location
 * @param {number} meaning
 */
function symbolsInScope(syntax, { checker }, location, meaning) {
  const names = new Set(["arguments"]);
  /** @param {ts.Node} node */
  const visit = (node) => {
    const { name, body, members } = /** @type {ts.FunctionDeclaration & {members?: unknown}} */ (
      node
    );
    if (name && syntax.isIdentifier(name) && !syntax.isPropertyAccessExpression(node))
      names.add(name.text);
    const isAround = node.pos <= location.pos && location.end <= node.end;
    if (isAround && name && (syntax.isModuleDeclaration(node) || syntax.isEnumDeclaration(node))) {
      // Its other declarations may be in other files.
      const exports = checker.getSymbolAtLocation(alike(name))?.getExports().values();
      for (const symbol of exports ?? []) names.add(symbol.name);
    }
    if (isAround || !(body || members)) node.forEachChild(visit);
  };
  visit(location.getSourceFile());

  const global = checker.resolveName("globalThis", syntax.SymbolFlags.Namespace.valueOf());
  const globals = [...(global?.getExports().values() ?? [])];
  const inScope = new Map(globals.filter((it) => it.flags & meaning).map((it) => [it.name, it]));
  for (const name of names) {
    const symbol = checker.resolveName(name, meaning, alike(location));
    if (symbol) inScope.set(name, symbol);
  }
  return [...inScope.values()];
}

/**
 * @param {Syntax} syntax
 * @param {early.Project} project
 * @param {early.Signature} signature
 * @param {ts.Node} [location]
 */
function signatureToString(syntax, { checker, emitter }, signature, location, flags = 0) {
  const { CallSignature, FunctionType } = syntax.SyntaxKind;
  const node = checker.signatureToSignatureDeclaration(
    signature,
    alike(flags & WRITE_ARROW_STYLE_SIGNATURE ? FunctionType : CallSignature),
    alike(location),
    (flags & ~WRITE_ARROW_STYLE_SIGNATURE) | syntax.NodeBuilderFlags.IgnoreErrors,
  );
  // The printer sets out object types and tuples over several lines.
  return (node ? emitter.printNode(node, { neverAsciiEscape: true }) : "")
    .replace(/(?<=\[)\r?\n\s*|\r?\n\s*(?=\])|;\s*$/g, "")
    .replace(/\r?\n\s*/g, " ");
}

/**
 * A member after the name of its owner, such as `Array<number>.push`.
 * @param {Syntax} syntax
 * @param {early.Project} project
 * @param {early.Symbol} member
 * @param {ts.Node} location
 */
function memberToString(syntax, { checker }, member, location) {
  /** @type {ts.NamedDeclaration | undefined} */
  const declaration = alike(member.declarations[0]?.resolve());
  const name = member.escapedName.startsWith("__") ? declaration?.name?.getText() : member.name;
  const holder = declaration?.parent;
  const owner = /** @type {ts.ClassDeclaration | undefined} */ (
    holder && syntax.isConstructorDeclaration(holder) ? holder.parent : holder
  );
  if (!owner?.name || !owner.members) return name ?? member.name;
  let parameters = owner.typeParameters?.map((parameter) => parameter.name.text) ?? [];
  if (parameters.length > 0) {
    const receiver = syntax.isPropertyAccessExpression(location.parent ?? location)
      ? /** @type {ts.PropertyAccessExpression} */ (location.parent).expression
      : location;
    const written = checker.getTypeAtLocation(alike(receiver));
    const type = written && checker.getNonNullableType(written);
    if (type?.isTypeReference() && type.getSymbol()?.name === owner.name.text) {
      const given = checker.getTypeArguments(type).slice(0, parameters.length);
      parameters = given.map((argument) => checker.typeToString(argument, alike(location)));
    }
  }
  const generic = parameters.length > 0 ? `<${parameters.join(", ")}>` : "";
  return `${owner.name.text}${generic}${name?.startsWith("[") ? "" : "."}${name}`;
}
