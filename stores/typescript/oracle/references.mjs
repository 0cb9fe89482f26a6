/** The operations that follow a name to its declaration: its uses, and where it comes from. */
import { dirname } from "node:path";

import { byPlace } from "./checks.mjs";
import { lineText, locate, nameAt, positionOf, startOf, writtenPath } from "./places.mjs";
import { openFile } from "./queries.mjs";
import { Refusal } from "./refusal.mjs";
import { kindOf, meaningOf } from "./symbols.mjs";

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
  const packages = workspace.packageConfigs();
  const configs = [
    project.config,
    ...[workspace.root, ...packages.map(dirname)].flatMap((folder) => workspace.configsIn(folder)),
  ];
  return {
    name: symbol.name,
    kind: kindOf(program, symbol),
    definitions: program.declarations(symbol).map((declaration) => {
      const name = startOf(program.syntax.getNameOfDeclaration(declaration) ?? declaration);
      const whole = statementOf(program, declaration);
      return {
        file: workspace.shown(name.tree.fileName),
        ...positionOf(name),
        text: name.tree.text
          .slice(whole.getStart(name.tree, true), whole.end)
          .replace(/\r\n?/g, "\n"),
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
  const { program, symbol } = await symbolAt(workspace, place);
  const { syntax } = program;
  return {
    name: symbol.name,
    is_value: Boolean(symbol.flags & syntax.SymbolFlags.Value),
    declarations: program.declarations(symbol).map((declaration) => {
      const { fileName } = declaration.getSourceFile();
      const name = syntax.getNameOfDeclaration(declaration);
      const holder = declaration.parent;
      return {
        file: workspace.shown(fileName),
        in_library: program.isDefaultLibrary(fileName),
        path: name ? [...writtenPath(syntax, name).slice(0, -1), name.getText()] : [symbol.name],
        in_interface:
          holder !== undefined &&
          (syntax.isInterfaceDeclaration(holder) || syntax.isClassDeclaration(holder)),
      };
    }),
  };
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
  if (symbol) return { project, program, symbol };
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
