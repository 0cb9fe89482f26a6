/** The operations that ask about one place: its type, what is in scope there, and what fits there. */
import { describeComponent } from "./components/props.mjs";
import { dottedPath, isVerbatim } from "./components/written.mjs";
import { isMadeUp, typedNode } from "./components/symbols.mjs";
import { detailsOf } from "./details.mjs";
import { describeExpression, display } from "./display.mjs";
import { findName, qualifierOf } from "./names.mjs";
import {
  locate,
  nameAt,
  nodeAt,
  positionOf,
  startOf,
  startOfDeclaration,
  startOfName,
} from "./places.mjs";
import { Refusal } from "./refusal.mjs";
import { holdsAny, kindOf, meaningOf, typeOf } from "./symbols.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Completion, Program, Span, Syntax } from "./adapter.js"
 * @import { Place } from "./places.mjs"
 * @import { Workspace } from "./workspace.mjs"
 */

/**
 * The program that checks a file, and the file's tree in it.
 * @param {Workspace} workspace
 * @param {string} file
 */
export async function openFile(workspace, file) {
  const path = workspace.absolute(file);
  const project = await workspace.ownerOf(path);
  const program = project.compiler.open(project.config);
  const tree = program.tree(path);
  if (!tree) throw new Error(`${file} is listed by ${project.config} but is not in its program`);
  return { project, program, tree };
}

/**
 * @param {Workspace} workspace
 * @param {Span} at
 */
export function locationOf(workspace, at) {
  return { file: workspace.shown(at.tree.fileName), ...positionOf(at) };
}

/**
 * @param {Place} place
 * @param {Span} at
 */
export function unresolved({ file }, at) {
  const { line, character } = positionOf(at);
  return new Refusal(
    "no_such_symbol",
    `The compiler resolves nothing at ${line}:${character} of ${file}. ` +
      "Point at a name; if it is one, tcg_validate says why it is unknown.",
  );
}

/**
 * The name at a place, or else the call whose parentheses hold it, or else the expression there.
 * @param {Workspace} workspace
 * @param {{place: Place}} request
 */
export async function describe(workspace, { place }) {
  const { program, tree } = await openFile(workspace, place.file);
  const { syntax } = program;
  const asked = locate(program, tree, place);
  let node = nameAt(syntax, asked);
  if (!syntax.isIdentifier(node) && !meaningOf(program, node))
    node = calleeAround(syntax, node, asked.offset) ?? node;
  const component = program.components && describeComponent(program, meaningOf(program, node));
  const hover = component ?? program.describe(node);
  const found = hover?.display ? hover : describeExpression(program, node);
  if (!found) throw unresolved(place, asked);
  const { declarations, expanded, ...details } = detailsOf(program, node);
  const isNews =
    expanded && !found.display.replace(/\s+/g, " ").includes(` = ${expanded.replace(/\s+/g, " ")}`);
  const isAsked = node.getStart() <= asked.offset && asked.offset <= node.end;
  return {
    ...found,
    ...(component ? { tags: [], overloads: [] } : details),
    expanded: isNews && !component ? expanded : undefined,
    at: locationOf(workspace, isAsked ? asked : startOfName(syntax, node)),
    declarations: declarations.map((it) => locationOf(workspace, startOfDeclaration(syntax, it))),
  };
}

/**
 * The name that is called, or failing that the callee, if an offset is in a call's parentheses.
 * @param {Syntax} syntax
 * @param {ts.Node} node
 * @param {number} offset
 */
function calleeAround(syntax, node, offset) {
  for (let outer = node; outer.parent && !syntax.isBlock(outer); outer = outer.parent) {
    if (!syntax.isCallExpression(outer) && !syntax.isNewExpression(outer)) continue;
    const callee = outer.expression;
    const name = syntax.isPropertyAccessExpression(callee) ? callee.name : callee;
    if (offset >= callee.end && isVerbatim(name)) return name;
  }
  return undefined;
}

/**
 * The names in scope: the file's own from the inside out, the project's globals, then the rest.
 * @param {Workspace} workspace
 * @param {{place: Place, start: number, limit: number}} request
 */
export async function scope(workspace, { place, start, limit }) {
  const { program, tree } = await openFile(workspace, place.file);
  const { syntax, checker } = program;
  const location = nodeAt(locate(program, tree, place));
  const { Value, Type, Namespace, Alias } = syntax.SymbolFlags;
  const ranked = checker
    .getSymbolsInScope(location, Value | Type | Namespace | Alias)
    .filter(({ name }) => !name.startsWith('"') && name !== "default" && !isMadeUp(program, name))
    .map((symbol) => ({ symbol, ...distanceOf(program, symbol, location) }))
    .sort(
      (a, b) => a.tier - b.tier || a.within - b.within || compare(a.symbol.name, b.symbol.name),
    );
  return {
    symbols: ranked.slice(start, start + limit).map(({ symbol, tier }) => ({
      name: symbol.name,
      kind: kindOf(program, symbol),
      type_text:
        tier < 2 && symbol.flags & (Value | Alias | syntax.SymbolFlags.ExportValue)
          ? checker.typeToString(typeOf(program, symbol, location))
          : "",
    })),
    total: ranked.length,
  };
}

/**
 * @param {Workspace} workspace
 * @param {{place: Place, prefix: string, start: number, limit: number}} request
 */
export async function complete(workspace, { place, prefix, start, limit }) {
  const { program, tree } = await openFile(workspace, place.file);
  const { location, offered } = offer(program, tree, place, prefix);
  const matching = offered
    .filter(({ name }) => name.startsWith(prefix) && !isMadeUp(program, name))
    .sort((a, b) => compare(a.sortText, b.sortText) || a.name.localeCompare(b.name, "en"));
  const entries = matching.slice(start, start + limit).map(({ name, kind, symbol }) => {
    if (!symbol) return { name, kind, type_text: name, unsafe: false };
    const text = display(program, symbol, location);
    // The word alone may be a property's name or a string, so the checker has the last say.
    const unsafe = /\bany\b/.test(text) && holdsAny(program, typeOf(program, symbol, location));
    return { name, kind: kindOf(program, symbol), type_text: text, unsafe };
  });
  return { entries, total: matching.length };
}

/**
 * What could stand at a place. The symbol `cart.total` is a place after the dot, as its position
 * would be; `cart` and `cart.total.` ask for the members of what they name. So does `cart.total`
 * with a prefix that nothing after `cart.` has.
 * @param {Program} program
 * @param {ts.SourceFile} tree
 * @param {Place} place
 * @param {string} prefix
 * @returns {{location: ts.Node, offered: Completion[]}}
 */
function offer(program, tree, place, prefix) {
  const { symbol } = place;
  const offeredAt = (/** @type {Span} */ at) => ({
    location: nodeAt(at),
    offered: program.completions(at),
  });
  if (symbol === undefined) return offeredAt(locate(program, tree, place));
  const owner = symbol.replace(/[?!]?\.$/, "");
  const name = findName(program, tree, { ...place, symbol: owner });
  const isMember = qualifierOf(program.syntax, name) && dottedPath(name)?.length !== 1;
  const beside = owner === symbol && isMember && offeredAt(startOf(name));
  if (beside && beside.offered.some((it) => it.name.startsWith(prefix))) return beside;
  return { location: name, offered: membersOf(program, name) };
}

/**
 * @param {Program} program
 * @param {ts.Node} name
 * @returns {Completion[]}
 */
function membersOf(program, name) {
  const { syntax, checker } = program;
  const { PrivateKeyword, ProtectedKeyword, ThisKeyword } = syntax.SyntaxKind;
  const { Value, Type } = syntax.SymbolFlags;
  // The name of a class or an enum may be mentioned as a type, but before a dot it is the value.
  const owner = name.kind === ThisKeyword ? undefined : meaningOf(program, name);
  const isBoth = owner && owner.flags & Value && owner.flags & Type;
  let named = isBoth
    ? checker.getTypeOfSymbol(owner)
    : checker.getTypeAtLocation(typedNode(syntax, name));
  // Where an import names a type, the checker gives that of its value, and there is none.
  if (owner && !isBoth && owner.flags & Type) named = checker.getDeclaredTypeOfSymbol(owner);
  const type = checker.getApparentType(checker.getNonNullableType(named));
  const isHidden = (/** @type {ts.Symbol} */ member) =>
    member.name.startsWith("#") ||
    program
      .declarations(member)
      .some((declaration) =>
        /** @type {ts.PropertyDeclaration} */ (declaration).modifiers?.some(
          ({ kind }) => kind === PrivateKeyword || kind === ProtectedKeyword,
        ),
      );
  return checker
    .getPropertiesOfType(type)
    .filter(
      (member) =>
        !/^(__|\W)@/.test(member.name) && (name.kind === ThisKeyword || !isHidden(member)),
    )
    .map((symbol) => ({ name: symbol.name, kind: "", sortText: "", symbol }));
}

/**
 * How far from a location a symbol is declared: in which tier of files, and how many levels out.
 * @param {Program} program
 * @param {ts.Symbol} symbol
 * @param {ts.Node} location
 */
function distanceOf(program, symbol, location) {
  const [declaration] = program.declarations(symbol);
  const home = declaration?.getSourceFile();
  if (!home || home.fileName.includes("/node_modules/")) return { tier: 2, within: 0 };
  if (home.fileName !== location.getSourceFile().fileName) return { tier: 1, within: 0 };
  let within = 0;
  for (let outer = location; outer.parent; outer = outer.parent, within += 1) {
    if (outer !== declaration && outer.pos <= declaration.pos && declaration.end <= outer.end)
      break;
  }
  return { tier: 0, within };
}

/**
 * @param {string} a
 * @param {string} b
 */
function compare(a, b) {
  return Number(a > b) - Number(a < b);
}
