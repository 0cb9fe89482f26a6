/** A component as its users see it: by its props, not by the type that its checker makes up. */
import { frameworkOf } from "./frameworks.mjs";
import { componentName } from "./symbols.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program } from "../adapter.js"
 */

const MOST_PROPS = 40;

/**
 * @param {Program} program
 * @param {ts.Symbol | undefined} symbol
 * @returns {{display: string, documentation: string} | undefined}
 */
export function describeComponent(program, symbol) {
  const name = symbol && componentName(program, symbol);
  if (!name) return undefined;
  const { syntax, checker } = program;
  const home = program.declarations(symbol)[0].getSourceFile().fileName;
  const props = propsOf(checker, checker.getTypeOfSymbol(symbol), home);
  if (!props) return undefined;
  // Those that come from a package, such as an element's attributes, are many.
  const isOwn = (/** @type {ts.Symbol} */ prop) => {
    const files = program.declarations(prop).map((it) => it.getSourceFile().fileName);
    return files.length === 0 || files.some((it) => it === home || !it.includes("/node_modules/"));
  };
  const universal = frameworkOf(home)?.props.universal;
  const all = propertiesOf(checker, props).filter((it) => isOwn(it) || !universal?.test(it.name));
  const shown = all.filter(isOwn).slice(0, MOST_PROPS);
  const lines = shown.map((prop) => {
    const mark = prop.flags & syntax.SymbolFlags.Optional ? "?" : "";
    return `${prop.name}${mark}: ${checker.typeToString(checker.getTypeOfSymbol(prop))};`;
  });
  if (all.length > shown.length) lines.push(`// and ${all.length - shown.length} more`);
  const body = `props {\n${lines.map((line) => `    ${line}\n`).join("")}}`;
  return {
    display: `component ${name}, with ${lines.length > 0 ? body : "no props"}`,
    documentation: syntax.displayPartsToString(symbol.getDocumentationComment(checker)),
  };
}

/**
 * A component is a function of its props, or a class whose instances name them.
 * @param {ts.TypeChecker} checker
 * @param {ts.Type} type
 * @param {string} path
 */
function propsOf(checker, type, path) {
  const { parameter = 0, member = "$props" } = frameworkOf(path)?.props ?? {};
  const found =
    type.getCallSignatures().at(0)?.getParameters().at(parameter) ??
    type
      .getConstructSignatures()
      .map((signature) => signature.getReturnType().getProperty(member))
      .find(Boolean);
  return found && checker.getTypeOfSymbol(found);
}

/**
 * Of a union, those of every alternative.
 * @param {ts.TypeChecker} checker
 * @param {ts.Type} type
 */
function propertiesOf(checker, type) {
  const alternatives = type.isUnion() ? type.types : [];
  const found = [...alternatives, type].flatMap((it) => checker.getPropertiesOfType(it));
  return [...new Map(found.map((prop) => [prop.name, prop])).values()];
}
