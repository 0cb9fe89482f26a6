/** The operations that follow a name to its declaration: its uses, and where it comes from. */
import { byPlace } from "./checks.mjs";
import { isVerbatim, writtenText } from "./components/written.mjs";
import { mentionsOfFile } from "./importers.mjs";
import { isSoughtInItsFile } from "./locality.mjs";
import { memberDeclarations, mentionsFrom } from "./mentions.mjs";
import { qualifierOf, writtenPath } from "./names.mjs";
import { declaredBy, headOf, onOneLine } from "./navigation/declared.mjs";
import { enclosing, kindOfUse } from "./navigation/use-kinds.mjs";
import {
  lineText,
  locate,
  nameAt,
  positionOf,
  startOfDeclaration,
  startOfName,
} from "./places.mjs";
import { locationOf, openFile, unresolved } from "./queries.mjs";
import { Refusal } from "./refusal.mjs";
import { spellingsOf } from "./spellings.mjs";
import { aliasesOf, declarationsAt, kindOf, meaningOf, nameOf } from "./symbols.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program, Span } from "./adapter.js"
 * @import { Place } from "./places.mjs"
 * @import { Workspace } from "./workspace.mjs"
 *
 * @typedef {object} Anchor A place from which to search any project that holds its file.
 * @property {string} file
 * @property {number} line
 * @property {number} character
 * @property {boolean} [is_module] whether it is the file itself that is searched for
 */

/** How much of a line is kept on each side of a use. */
const CONTEXT = 100;
const MEMBERS = ["property", "method", "getter", "setter"];

/**
 * A name's declarations, and where to search for its uses from.
 * @param {Workspace} workspace
 * @param {{place: Place}} request
 */
export async function define(workspace, { place }) {
  const { project, program, at, node, symbol } = await nameIn(workspace, place);
  const { syntax } = program;
  // A label, or a string that is one of a union, has uses but no symbol.
  const isWord = syntax.isIdentifier(node) || syntax.isStringLiteral(node);
  if (!symbol && !(isWord && program.references(node).length > 0)) throw unresolved(place, at);
  const declarations = declarationsAt(program, node);
  const module = declarations.find(syntax.isSourceFile);
  const anchorAt = (/** @type {ts.Declaration} */ declaration) => ({
    ...locationOf(workspace, startOfDeclaration(syntax, declaration)),
    is_module: syntax.isSourceFile(declaration),
  });
  let [name, kind] = symbol
    ? [nameOf(program, symbol), kindOf(program, symbol)]
    : [node.getText(), syntax.isIdentifier(node) ? "label" : "string"];
  if (module) name = workspace.shown(module.fileName);
  if (syntax.isConstructorDeclaration(node)) [name, kind] = [`${name}.constructor`, "constructor"];
  return {
    config: project.config,
    name,
    kind,
    is_local: isSoughtInItsFile(program, node, symbol),
    definitions: declarations.map((declaration) => {
      const start = startOfDeclaration(syntax, declaration);
      const whole = statementOf(program, declaration);
      const text =
        whole === module ? "" : writtenText(start, whole.getStart(start.tree, true), whole.end);
      const at = locationOf(workspace, start);
      const hasHead = text && isVerbatim(declaration);
      return {
        ...at,
        text: text.replace(/\r\n?/g, "\n"),
        signature: onOneLine(hasHead ? headOf(syntax, declaration) : lineText(start.tree, at.line)),
        end_line: Math.max(at.line, positionOf({ ...start, offset: whole.end - 1 }).line),
      };
    }),
    anchors: [
      locationOf(workspace, startOfName(syntax, node)),
      ...[...declarations, ...aliasesOf(program, node)].map(anchorAt),
    ],
  };
}

/**
 * The uses in one program, and the further anchors and spellings that they show.
 * @param {Workspace} workspace
 * @param {Program} program
 * @param {Anchor[]} anchors
 */
export function uses(workspace, program, anchors) {
  const starts = [];
  const modules = [];
  for (const { file, is_module, ...position } of anchors) {
    const tree = program.tree(workspace.absolute(file));
    if (tree && is_module) modules.push(tree);
    else if (tree) starts.push(locate(program, tree, { file, position }));
  }
  const found = [
    ...mentionsFrom(program, starts),
    ...modules.flatMap((tree) => mentionsOfFile(program, tree)),
  ];
  const { syntax } = program;
  const isOfMember = starts.some((start) => {
    const { parent } = nameAt(syntax, start);
    return parent && MEMBERS.includes(declaredBy(syntax, parent)?.kind ?? "");
  });
  const described = found.map((use) => ({
    ...locationOf(workspace, use),
    text: inLine(use),
    kind: kindOfUse(syntax, use, isOfMember),
    within: enclosing(syntax, use),
  }));
  return {
    uses: described.sort(byPlace),
    anchors: memberDeclarations(program.syntax, found).map((at) => locationOf(workspace, at)),
    words: spellingsOf(program.syntax, found),
  };
}

/**
 * Where a symbol is declared, and under which names: enough to tell whether it is a built-in.
 * @param {Workspace} workspace
 * @param {{place: Place}} request
 */
export async function origin(workspace, { place }) {
  const { program, at, node, symbol: named } = await nameIn(workspace, place);
  if (!named) throw unresolved(place, at);
  const { syntax, checker } = program;
  const qualifier = qualifierOf(syntax, node);
  const receiver = qualifier && checker.getNonNullableType(checker.getTypeAtLocation(qualifier));
  const symbol = libraryMember(program, named, receiver) ?? named;
  const describe = (/** @type {ts.Symbol | undefined} */ of) =>
    (of ? program.declarations(of) : []).map((declaration) => {
      const { fileName } = declaration.getSourceFile();
      const name = syntax.getNameOfDeclaration(declaration);
      const holder = declaration.parent;
      const isMember =
        holder && (syntax.isInterfaceDeclaration(holder) || syntax.isClassDeclaration(holder));
      const owner = isMember && holder.name && checker.getSymbolAtLocation(holder.name);
      return {
        file: workspace.shown(fileName),
        in_library: program.isDefaultLibrary(fileName),
        path: [...(name ? writtenPath(syntax, name).slice(0, -1) : []), of?.name],
        member_of: owner ? (owner.flags & syntax.SymbolFlags.Value ? "value" : "type") : undefined,
      };
    });
  return {
    name: symbol.name,
    is_value: Boolean(symbol.flags & syntax.SymbolFlags.Value),
    declarations: describe(symbol),
    receiver: describe(receiver?.getSymbol()).find(({ in_library }) => in_library),
  };
}

/**
 * The library's member behind a symbol that is not declared there: the `max` of
 * `const { max } = Math`, or a tuple's `length`.
 * @param {Program} program
 * @param {ts.Symbol} symbol
 * @param {ts.Type | undefined} receiver
 */
function libraryMember(program, symbol, receiver) {
  const { syntax, checker } = program;
  const [declaration] = program.declarations(symbol);
  /** @type {ts.Symbol | undefined} */
  let member;
  if (!declaration && receiver && checker.isTupleType(receiver)) {
    const array = program.resolveName("Array", undefined, syntax.SymbolFlags.Type);
    member =
      array && checker.getPropertyOfType(checker.getDeclaredTypeOfSymbol(array), symbol.name);
  } else if (declaration && syntax.isBindingElement(declaration) && !declaration.dotDotDotToken) {
    const { parent, propertyName, name } = declaration;
    if (!syntax.isObjectBindingPattern(parent)) return undefined;
    const type = checker.getApparentType(checker.getTypeAtLocation(parent));
    member = checker.getPropertyOfType(type, (propertyName ?? name).getText());
  }
  const homes = member ? program.declarations(member).map((it) => it.getSourceFile().fileName) : [];
  return homes.some((path) => program.isDefaultLibrary(path)) ? member : undefined;
}

/**
 * @param {Workspace} workspace
 * @param {Place} place
 */
async function nameIn(workspace, place) {
  const opened = await openFile(workspace, place.file);
  const named = nameInProject(opened, place);
  if (named.isResolved) return named;
  // Another config that lists the file may resolve its imports, as a monorepo's `paths` do.
  const path = workspace.absolute(place.file);
  const builds = await workspace.builds();
  for (const config of builds.projects) {
    if (config === opened.project.config || !builds.configs.get(config)?.roots.has(path)) continue;
    const project = await workspace.project(config).catch((error) => {
      // The search names a project that cannot be opened.
      if (!(error instanceof Refusal) || error.reason === "compiler_changed") throw error;
    });
    const program = project?.compiler.open(config);
    const tree = program?.tree(path);
    const other = project && program && tree && nameInProject({ project, program, tree }, place);
    if (other?.isResolved) return other;
  }
  // Opening another project can end a native compiler's snapshot.
  return nameInProject(await openFile(workspace, place.file), place);
}

/**
 * @param {Awaited<ReturnType<typeof openFile>>} opened
 * @param {Place} place
 */
function nameInProject({ project, program, tree }, place) {
  const at = locate(program, tree, place);
  const node = nameAt(program.syntax, at);
  const symbol = meaningOf(program, node);
  const isResolved = symbol !== undefined && !(symbol.flags & program.syntax.SymbolFlags.Alias);
  return { project, program, at, node, symbol, isResolved };
}

/**
 * @param {Program} program
 * @param {ts.Node} declaration
 */
function statementOf({ syntax }, declaration) {
  const statement = syntax.isVariableDeclaration(declaration) && declaration.parent.parent;
  return statement && syntax.isVariableStatement(statement) ? statement : declaration;
}

/** @param {Span} use */
function inLine(use) {
  const { line, character } = positionOf(use);
  const whole = lineText(use.tree, line);
  const [start, end] = [Math.max(0, character - CONTEXT), character + CONTEXT];
  return `${start > 0 ? "…" : ""}${whole.slice(start, end).trim()}${end < whole.length ? "…" : ""}`;
}
