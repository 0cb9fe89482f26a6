/** A declaration's own JSDoc, read from its tree: the native API has none for a signature. */

/**
 * @import * as ts from "typescript"
 * @import { Syntax, Tag } from "./adapter.js"
 */

/** Tags that declare something else, or say only what the type does. */
const NOT_ABOUT_IT = new Set(["typedef", "callback", "import", "overload", "type"]);

/**
 * @param {Syntax} syntax
 * @param {ts.Node} declaration
 * @returns {{documentation: string, tags: Tag[]} | undefined}
 */
export function jsDocOf(syntax, declaration) {
  /** @type {ts.JSDoc | undefined} */
  const block =
    declaration.parent && syntax.isJSDoc(declaration.parent)
      ? declaration.parent
      : Reflect.get(hostOf(syntax, declaration), "jsDoc")?.at(-1);
  if (!block) return undefined;
  const { text } = declaration.getSourceFile();
  const tags = [...(block.tags ?? [])];
  const opening = text.indexOf("/**", block.pos) + "/**".length;
  // A tag runs up to the next one, which begins at the `@` before its name.
  const ends = [
    ...tags.map(({ tagName }) => text.lastIndexOf("@", tagName.end)),
    block.end - "*/".length,
  ];
  return {
    documentation: withoutMargin(text.slice(opening, ends[0])),
    tags: tags
      .map(({ tagName }, index) => ({
        name: tagName.text,
        text: withoutMargin(text.slice(tagName.end, ends[index + 1])),
      }))
      .filter(({ name }) => !NOT_ABOUT_IT.has(name)),
  };
}

/**
 * The node above which a declaration's comment is written.
 * @param {Syntax} syntax
 * @param {ts.Node} node
 * @returns {ts.Node}
 */
function hostOf(syntax, node) {
  const { parent } = node;
  if (!parent || Reflect.get(node, "jsDoc")?.length) return node;
  if (syntax.isVariableDeclarationList(parent))
    return parent.declarations[0] === node ? parent.parent : node;
  if (syntax.isExportSpecifier(node)) return parent.parent;
  if (syntax.isExpressionStatement(parent)) return parent;
  const isAssigned =
    Reflect.get(parent, "initializer") === node ||
    (syntax.isBinaryExpression(parent) && syntax.isExpressionStatement(parent.parent)) ||
    syntax.isExportAssignment(parent);
  return isAssigned ? hostOf(syntax, parent) : node;
}

/** @param {string} text */
function withoutMargin(text) {
  return text.replace(/[ \t]*\r?\n[ \t]*(?:\* ?)?/g, "\n").trim();
}
