/** What `tcg_type` adds to a hover: the declarations, tags, overloads and members of a name. */
import { callOf, signaturesAt, signatureText } from "./display.mjs";
import { expansionOf } from "./expansion.mjs";
import { jsDocOf } from "./jsdoc.mjs";
import { positionOf, startOf } from "./places.mjs";
import { aliasesOf, declarationsAt, expectedProperty, meaningOf } from "./symbols.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program, Tag } from "./adapter.js"
 */

/** The errors of a call that no overload fits. The checker then settles on one all the same. */
const NO_OVERLOAD_FITS = new Set([2345, 2554, 2555, 2556, 2558, 2575, 2743, 2769]);

/**
 * @param {Program} program
 * @param {ts.Node} name
 */
export function detailsOf(program, name) {
  const { syntax } = program;
  const expected = expectedProperty(program, name);
  const symbol = expected ?? meaningOf(program, name);
  if (!symbol) return { declarations: [], tags: [], overloads: [] };
  const declarations = expected ? program.declarations(expected) : declarationsAt(program, name);
  const { signatures, shown, isChosen } = signaturesAt(program, symbol, name);
  const signed = shown && program.declarationOf(shown);
  const isOverloaded = signatures.length > 1;
  const isMarked = isOverloaded && isChosen && !fails(program, name);
  const overloads = (isOverloaded ? signatures : []).map((signature) => {
    const declaration = program.declarationOf(signature);
    const doc = declaration && jsDocOf(syntax, declaration);
    return {
      signature: signatureText(program, signature, name),
      documentation: doc?.documentation.split("\n\n")[0],
      deprecated: doc?.tags.find(isDeprecation)?.text,
      chosen: isMarked && declaration === signed,
    };
  });

  // One overload's deprecation is not the name's, unless it is the one in use.
  const isSettled = isMarked || overloads.every(({ deprecated }) => deprecated !== undefined);
  const ofSignature = (signed && jsDocOf(syntax, signed)?.tags) ?? [];
  const isOverload = isOverloaded && signed !== undefined && declarations.includes(signed);
  const tags = [
    ...aliasesOf(program, name).filter(syntax.isExportSpecifier),
    ...(isOverload ? [] : declarations),
  ]
    .flatMap((declaration) => tagsOf(program, declaration))
    .concat(ofSignature.filter((tag) => isSettled || !isDeprecation(tag)));
  return {
    declarations: [...new Set([...(isOverload ? [signed] : []), ...declarations])],
    tags: [...new Map(tags.map((tag) => [`${tag.name} ${tag.text}`, tag])).values()],
    overloads,
    expanded: expansionOf(program, symbol, name),
  };
}

/** @param {Tag} tag */
function isDeprecation({ name }) {
  return name === "deprecated";
}

/**
 * A member with no comment of its own, or with `@inheritDoc`, has the tags of the one that it
 * overrides or implements. A destructured name has those of its property.
 * @param {Program} program
 * @param {ts.Node} declaration
 * @param {Set<ts.Node>} seen
 * @returns {Tag[]}
 */
function tagsOf(program, declaration, seen = new Set()) {
  const { syntax, checker } = program;
  const own = jsDocOf(syntax, declaration)?.tags;
  if (seen.has(declaration) || (own && !own.some(({ name }) => /^inheritdoc$/i.test(name))))
    return own ?? [];
  seen.add(declaration);
  const { name, propertyName, parent } = /** @type {ts.BindingElement} */ (declaration);
  const key = /** @type {ts.Identifier | undefined} */ (propertyName ?? name)?.text;
  if (key === undefined || !parent) return own ?? [];
  const { heritageClauses = [] } = /** @type {ts.ClassDeclaration} */ (declaration.parent);
  const sources = syntax.isObjectBindingPattern(parent)
    ? [parent]
    : [...heritageClauses].flatMap(({ types }) => [...types]);
  const [inherited] = sources
    .flatMap((source) => checker.getPropertyOfType(checker.getTypeAtLocation(source), key) ?? [])
    .flatMap((property) => program.declarations(property));
  return [...(own ?? []), ...(inherited ? tagsOf(program, inherited, seen) : [])];
}

/**
 * @param {Program} program
 * @param {ts.Node} name
 */
function fails(program, name) {
  const call = callOf(program.syntax, name);
  if (!call) return false;
  const tree = name.getSourceFile();
  const [from, to] = [startOf(name), { tree, offset: call.end - 1 }].map(positionOf);
  return program
    .typeErrors(tree.fileName)
    .some(
      (error) =>
        NO_OVERLOAD_FITS.has(error.code) &&
        byPosition(from, error) <= 0 &&
        byPosition(error, to) <= 0,
    );
}

/**
 * @param {{line: number, character: number}} a
 * @param {{line: number, character: number}} b
 */
function byPosition(a, b) {
  return a.line - b.line || a.character - b.character;
}
