/** Whether a name can be known outside its own file. */
import { JAVASCRIPT, TYPESCRIPT } from "./paths.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program, Syntax } from "./adapter.js"
 */

/**
 * Whether all the places that a search finds from a name lie in that name's file. From a word that
 * is both a key and a variable, it finds the key's uses too.
 * @param {Program} program
 * @param {ts.Node} node
 * @param {ts.Symbol | undefined} symbol
 */
export function isSoughtInItsFile(program, node, symbol) {
  const { syntax } = program;
  if (program.components) return false;
  if (syntax.isPrivateIdentifier(node)) return true;
  if (!symbol || !syntax.isIdentifier(node) || isShorthand(syntax, node)) return false;
  const { Alias, ClassMember, EnumMember } = syntax.SymbolFlags;
  const declarations =
    symbol.flags & (Alias | ClassMember | EnumMember) ? [] : program.declarations(symbol);
  const isPlain = (/** @type {ts.NamedDeclaration} */ declaration) =>
    declaration.getSourceFile() === node.getSourceFile() &&
    declaration.name !== undefined &&
    !isShorthand(syntax, declaration.name) &&
    !isParameterProperty(syntax, declaration) &&
    isFileLocal(syntax, declaration, node.text);
  return declarations.length > 0 && declarations.every(isPlain);
}

/**
 * Whether a declaration lies inside a function, or in a module that does not export it.
 * @param {Syntax} syntax
 * @param {ts.Declaration} declaration
 * @param {string} name
 * @returns {boolean}
 */
export function isFileLocal(syntax, declaration, name) {
  const { SyntaxKind } = syntax;
  const { kind, parent } = declaration;
  // Another file can add to a class or an interface, and then shares its type parameters.
  const isMerged =
    parent && (syntax.isInterfaceDeclaration(parent) || syntax.isClassDeclaration(parent));
  if (kind === SyntaxKind.TypeParameter)
    return !isMerged || isFileLocal(syntax, parent, parent.name?.text ?? "default");
  const tree = declaration.getSourceFile();
  // CommonJS can export from inside a function.
  const exporting = JAVASCRIPT.test(tree.fileName) ? tree.text.match(/\bexports\b[^;]*/g) : null;
  if (exporting?.some((text) => text.includes(name))) return false;
  /** @type {ts.Node} */
  let statement = declaration;
  for (; statement.parent !== tree; statement = statement.parent) {
    if (!statement.parent) return false;
    if (statement.kind === SyntaxKind.Parameter) return true;
    // A `var` in any other block of a script is a global.
    if (syntax.isBlock(statement) && Reflect.get(statement.parent, "parameters")) return true;
  }
  const isModule = Reflect.get(tree, "externalModuleIndicator") && TYPESCRIPT.test(tree.fileName);
  if (!isModule || tree.isDeclarationFile || syntax.isModuleDeclaration(statement)) return false;
  const exportsIt = (/** @type {ts.Node} */ it) =>
    (syntax.isExportDeclaration(it) ||
      syntax.isExportAssignment(it) ||
      syntax.isImportEqualsDeclaration(it)) &&
    it.getText().includes(name);
  const { modifiers } = /** @type {ts.FunctionDeclaration} */ (statement);
  const isExported = modifiers?.some((it) => it.kind === SyntaxKind.ExportKeyword);
  return !isExported && !tree.statements.some(exportsIt);
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} node
 */
export function isShorthand(syntax, node) {
  const { parent } = node;
  if (syntax.isShorthandPropertyAssignment(parent)) return parent.name === node;
  return (
    syntax.isBindingElement(parent) &&
    parent.name === node &&
    !parent.propertyName &&
    !parent.dotDotDotToken &&
    syntax.isObjectBindingPattern(parent.parent)
  );
}

/**
 * @param {Syntax} syntax
 * @param {ts.Node} node
 */
export function isParameterProperty({ SyntaxKind }, node) {
  const { modifiers } = /** @type {ts.ParameterDeclaration} */ (node);
  const isModifier = (/** @type {ts.Node} */ { kind }) => kind !== SyntaxKind.Decorator;
  return node.kind === SyntaxKind.Parameter && Boolean(modifiers?.some(isModifier));
}
