/**
 * The mentions of a symbol that nothing declares: a key of a `Record`, a tuple's `length`, `require`.
 * The native language service finds them, but its API leaves out every group that has no definition.
 */
import { namesIn, quotedNamesIn } from "./names.mjs";
import { expectedProperty } from "./symbols.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program } from "./adapter.js"
 * @import { Disk } from "./disk.mjs"
 */

/**
 * @param {Program} program
 * @param {Disk} disk
 * @param {ts.Node} name
 * @returns {ts.Node[]}
 */
export function undeclaredMentions(program, disk, name) {
  const { syntax } = program;
  if (!syntax.isIdentifier(name) && !syntax.isStringLiteral(name)) return [];
  const wanted = symbolsOf(program, [name])[0].filter(
    (it) => program.declarations(it).length === 0,
  );
  if (wanted.length === 0) return [];
  const names = program
    .files()
    .filter((path) => disk.text(path)?.includes(name.text) && !program.isDefaultLibrary(path))
    .flatMap((path) => program.tree(path) ?? [])
    .flatMap((tree) => [...namesIn(syntax, tree), ...quotedNamesIn(syntax, tree)])
    .filter((other) => /** @type {ts.Identifier} */ (other).text === name.text);
  const symbols = symbolsOf(program, names);
  return names.filter((_, index) => symbols[index].some((symbol) => wanted.includes(symbol)));
}

/**
 * Each name's symbol, and the property that it is written to fit or takes out of an object.
 * @param {Program} program
 * @param {ts.Node[]} names
 */
function symbolsOf(program, names) {
  const { syntax, checker } = program;
  return program.symbolsAt(names).map((symbol, index) => {
    const name = /** @type {ts.Identifier} */ (names[index]);
    const { parent } = name;
    const isTaken =
      syntax.isBindingElement(parent) &&
      !parent.propertyName &&
      syntax.isObjectBindingPattern(parent.parent);
    const property = isTaken
      ? checker.getPropertyOfType(checker.getTypeAtLocation(parent.parent), name.text)
      : expectedProperty(program, name);
    return [symbol, property].filter((it) => it !== undefined);
  });
}
