/** One export of a package: its signatures, its documentation and its members. */
import { signatureText } from "../display.mjs";
import { jsDocOf } from "../jsdoc.mjs";
import { DECLARATIONS } from "../paths.mjs";
import { startOfDeclaration } from "../places.mjs";
import { locationOf } from "../queries.mjs";
import { kindOf, resolveAlias } from "../symbols.mjs";
import { headOf, modifierOf, onOneLine } from "./declared.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program } from "../adapter.js"
 * @import { Workspace } from "../workspace.mjs"
 * @typedef {{path: string[], symbol: ts.Symbol, alias: ts.Symbol}} Export
 */

const MOST_MEMBERS = 200;

/**
 * @param {Workspace} workspace
 * @param {Program} program
 * @param {Export} exported
 * @param {boolean} inFull with every overload and member, and not just the start of its comment
 * @returns {object}
 */
export function describeExport(workspace, program, exported, inFull) {
  const { syntax } = program;
  const { path, symbol, alias } = exported;
  const declarations = program.declarations(symbol);
  const [first] = declarations;
  const kind = kindOf(program, symbol);
  const isFunction = kind === "function" || kind === "method";
  const calls = isFunction || inFull ? signaturesOf(program, symbol, path.at(-1) ?? "") : [];
  const usual = calls.find(({ overload }) => overload.deprecated === undefined) ?? calls.at(0);
  const own = isFunction ? usual : undefined;
  const signature = own?.overload.signature ?? signatureOf(program, symbol, path.at(-1) ?? "");
  const passedOn = program.declarations(alias).filter(syntax.isExportSpecifier);
  const comments = [...passedOn, own?.declaration, ...declarations].flatMap(
    (it) => (it && jsDocOf(syntax, it)) ?? [],
  );
  const { documentation = "", tags = [] } =
    comments.find((it) => it.documentation) ?? comments[0] ?? {};
  const overloads = calls.map(({ overload }) => overload);
  const members = inFull ? membersOf(program, exported) : [];
  return {
    name: path.join("."),
    kind,
    ...(first && locationOf(workspace, startOfDeclaration(syntax, first))),
    signature,
    documentation: inFull ? documentation : firstSentence(documentation),
    tags: inFull ? tags.filter(({ name }) => name !== "deprecated") : [],
    deprecated: deprecationOfExport(program, exported),
    overloads:
      overloads.length === 1 && signature.endsWith(overloads[0].signature) ? [] : overloads,
    members: members
      .slice(0, MOST_MEMBERS)
      .map((it) => describeExport(workspace, program, it, false)),
    more_members: Math.max(0, members.length - MOST_MEMBERS),
  };
}

/**
 * What its `@deprecated` says. That of one overload, or of a type beside a value, is not the name's.
 * @param {Program} program
 * @param {Export} exported
 */
export function deprecationOfExport(program, { symbol, alias }) {
  const { syntax } = program;
  const reasons = (/** @type {readonly ts.Node[]} */ nodes) =>
    nodes.map((node) => deprecationOf(program, node));
  const passedOn = reasons(program.declarations(alias).filter(syntax.isExportSpecifier));
  const declarations = program.declarations(symbol);
  const values = declarations.filter(
    (it) =>
      !syntax.isModuleDeclaration(it) &&
      !syntax.isInterfaceDeclaration(it) &&
      !syntax.isTypeAliasDeclaration(it),
  );
  // The body of an overloaded function is no way to call it.
  const signed = values.filter((it) => values.length === 1 || !Reflect.get(it, "body"));
  const own = reasons(signed.length > 0 ? signed : declarations.slice(0, 1));
  return passedOn[0] ?? (own.includes(undefined) ? undefined : own[0]);
}

/**
 * The ways to call or construct it. Those of a declaration file are given as they are written.
 * @param {Program} program
 * @param {ts.Symbol} symbol
 * @param {string} name
 */
function signaturesOf(program, symbol, name) {
  const { syntax, checker } = program;
  if (!(symbol.flags & syntax.SymbolFlags.Value)) return [];
  const type = checker.getNonNullableType(checker.getTypeOfSymbol(symbol));
  return [syntax.SignatureKind.Call, syntax.SignatureKind.Construct].flatMap((kind) =>
    checker.getSignaturesOfType(type, kind).flatMap((signature) => {
      const declaration = program.declarationOf(signature);
      const [location = declaration] = program.declarations(symbol);
      if (!location) return [];
      const prefix = kind === syntax.SignatureKind.Construct ? `new ${name}` : name;
      const comment = declaration && jsDocOf(syntax, declaration);
      const overload = {
        signature:
          declaration && isDeclarationOnly(declaration)
            ? written(program, declaration, name)
            : prefix + signatureText(program, signature, location),
        documentation: firstSentence(comment?.documentation ?? ""),
        deprecated: declaration && deprecationOf(program, declaration),
      };
      return [{ overload, declaration }];
    }),
  );
}

/**
 * @param {Program} program
 * @param {ts.Symbol} symbol
 * @param {string} name
 */
function signatureOf(program, symbol, name) {
  const { syntax, checker } = program;
  const declarations = program.declarations(symbol).filter((it) => !syntax.isSourceFile(it));
  const { Variable, Property, Module } = syntax.SymbolFlags;
  const isTold = (/** @type {ts.Declaration} */ it) =>
    isDeclarationOnly(it) && Reflect.get(it, "type")?.kind !== syntax.SyntaxKind.TypeQuery;
  const values = declarations.filter(
    (it) => syntax.isClassDeclaration(it) || syntax.isVariableDeclaration(it),
  );
  const [declaration] = [...values, ...declarations];
  if (symbol.flags & (Variable | Property) && !(declaration && isTold(declaration))) {
    const keyword = symbol.flags & Variable ? `${kindOf(program, symbol)} ` : "";
    return `${keyword}${name}: ${checker.typeToString(checker.getTypeOfSymbol(symbol))}`;
  }
  if (declaration) return written(program, declaration, name);
  return symbol.flags & Module ? `namespace ${name}` : name;
}

/**
 * A declaration's head, under the name by which it is exported. Bundlers change many.
 * @param {Program} program
 * @param {ts.NamedDeclaration} declaration
 * @param {string} name
 */
function written({ syntax }, declaration, name) {
  const head = onOneLine(headOf(syntax, declaration));
  const own = declaration.name && syntax.isIdentifier(declaration.name) && declaration.name.text;
  if (!own || name === "default") return head;
  return head.replace(new RegExp(`(?<![\\w$])${own.replaceAll("$", "\\$")}(?![\\w$])`), () => name);
}

/** @param {ts.Node} declaration */
function isDeclarationOnly(declaration) {
  return DECLARATIONS.test(declaration.getSourceFile().fileName);
}

/**
 * @param {Program} program
 * @param {ts.Node} declaration
 */
function deprecationOf({ syntax }, declaration) {
  return jsDocOf(syntax, declaration)?.tags.find(({ name }) => name === "deprecated")?.text;
}

/** @param {string} documentation */
function firstSentence(documentation) {
  return documentation.split(/\n\n|(?<=\.)(?<!\b(?:e\.g|i\.e)\.)\s/, 1)[0].replace(/\s+/g, " ");
}

/**
 * The public members of a class, an interface, a namespace or a value, inherited ones too.
 * @param {Program} program
 * @param {Export} owner
 * @returns {Export[]}
 */
export function membersOf(program, { path, symbol }) {
  const { syntax, checker } = program;
  const { Value, Class, Interface, TypeAlias, Module } = syntax.SymbolFlags;
  const { flags } = symbol;
  const members = [
    ...(flags & (Class | Interface | TypeAlias)
      ? propertiesOf(program, checker.getDeclaredTypeOfSymbol(symbol))
      : []),
    ...(flags & Value ? propertiesOf(program, checker.getTypeOfSymbol(symbol)) : []).filter(
      // What a class has from `ErrorConstructor` and the like is no part of the package.
      (it) =>
        !(flags & Class) ||
        !program.declarations(it).some(({ parent }) => syntax.isInterfaceDeclaration(parent)),
    ),
    ...(flags & Module ? checker.getExportsOfModule(symbol) : []),
  ];
  return [...new Set(members)]
    .filter(({ name }) => name !== "prototype" && !name.startsWith("__"))
    .map((alias) => ({ path: [...path, alias.name], alias, symbol: resolveAlias(program, alias) }));
}

/**
 * @param {Program} program
 * @param {ts.Type} type
 */
export function propertiesOf(program, type) {
  const { SyntaxKind, TypeFlags } = program.syntax;
  if (!(type.flags & (TypeFlags.Object | TypeFlags.Intersection))) return [];
  const isHidden = (/** @type {ts.Declaration} */ it) =>
    modifierOf(it, SyntaxKind.PrivateKeyword) ||
    modifierOf(it, SyntaxKind.ProtectedKeyword) ||
    program.isDefaultLibrary(it.getSourceFile().fileName);
  return program.checker
    .getPropertiesOfType(type)
    .filter(({ name }) => !/^(__|\W)?[@#]/.test(name))
    .filter((member) => !program.declarations(member).slice(0, 1).some(isHidden));
}
