/** The operations that follow a name to its declaration: its uses, and where it comes from. */
import { byPlace } from "./checks.mjs";
import { writtenText } from "./components/written.mjs";
import {
  lineText,
  locate,
  nameAt,
  positionOf,
  qualifierOf,
  startOf,
  writtenPath,
} from "./places.mjs";
import { openFile } from "./queries.mjs";
import { Refusal } from "./refusal.mjs";
import { kindOf, meaningOf, nameOf } from "./symbols.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program, Span } from "./adapter.js"
 * @import { Place } from "./places.mjs"
 * @import { Workspace } from "./workspace.mjs"
 */

/** How much of a line is kept on each side of a use. */
const CONTEXT = 100;

/**
 * A symbol's declarations, and the configs whose projects may use it.
 * @param {Workspace} workspace
 * @param {{place: Place}} request
 */
export async function define(workspace, { place }) {
  const { project, program, symbol } = await symbolAt(workspace, place);
  const configs = [project.config, ...workspace.allConfigs()];
  return {
    name: nameOf(program, symbol),
    kind: kindOf(program, symbol),
    definitions: program.declarations(symbol).map((declaration) => {
      const name = startOf(program.syntax.getNameOfDeclaration(declaration) ?? declaration);
      const whole = statementOf(program, declaration);
      return {
        file: workspace.shown(name.tree.fileName),
        ...positionOf(name),
        text: writtenText(name, whole.getStart(name.tree, true), whole.end).replace(/\r\n?/g, "\n"),
      };
    }),
    configs: [...new Set(configs)].map((config) => workspace.shown(config)),
  };
}

/**
 * The uses, in one project, of what is declared at these places, and the projects that it refers to.
 * @param {Workspace} workspace
 * @param {{config: string, declared: {file: string, line: number, character: number}[]}} request
 */
export async function uses(workspace, { config, declared }) {
  const [project] = await workspace.withReferences([workspace.absolute(config)]);
  if (!project) return { uses: [], references: [] };
  const program = project.roots.size > 0 ? project.compiler.open(project.config) : undefined;
  /** @type {Span[]} */
  let found = [];
  for (const { file, ...position } of declared) {
    const tree = program?.tree(workspace.absolute(file));
    if (!program || !tree) continue;
    const at = locate(program, tree, { file, position });
    // Overloads and merged declarations are one symbol, which the first search has covered.
    if (found.some((use) => use.tree.fileName === tree.fileName && use.offset === at.offset))
      continue;
    found = found.concat(program.references(at));
  }
  return {
    uses: found
      .map((use) => ({ file: workspace.shown(use.tree.fileName), ...inLine(use) }))
      .sort(byPlace),
    references: project.references.map((reference) => workspace.shown(reference)),
  };
}

/**
 * Where a symbol is declared, and under which names: enough to tell whether it is a built-in.
 * @param {Workspace} workspace
 * @param {{place: Place}} request
 */
export async function origin(workspace, { place }) {
  const { program, node, symbol: named } = await symbolAt(workspace, place);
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
async function symbolAt(workspace, place) {
  const { project, program, tree } = await openFile(workspace, place.file);
  const { syntax } = program;
  const at = locate(program, tree, place);
  const node = nameAt(syntax, at);
  const symbol = syntax.isSourceFile(node) ? undefined : meaningOf(program, node);
  if (symbol) return { project, program, node, symbol };
  const { line, character } = positionOf(at);
  throw new Refusal(
    "no_such_symbol",
    `The compiler resolves nothing at ${line}:${character} of ${place.file}. ` +
      "Point at a name; if it is one, tcg_validate says why it is unknown.",
  );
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
  const text = `${start > 0 ? "…" : ""}${whole.slice(start, end).trim()}${end < whole.length ? "…" : ""}`;
  return { line, character, text };
}
