/** A file as it is without the insides of its functions. */

/**
 * @import * as ts from "typescript"
 * @import { Syntax } from "./adapter.js"
 * @typedef {ts.FunctionLikeDeclaration & {body: ts.Node}} WithBody
 */

/**
 * The outermost functions in a node that have a body, in order.
 * @param {Syntax} syntax
 * @param {ts.Node} root
 * @param {(node: ts.Node) => void} [meet] is shown them, and every node that is in none of them
 */
export function outerFunctions(syntax, root, meet) {
  /** @type {WithBody[]} */
  const functions = [];
  /** @param {ts.Node} node */
  const visit = (node) => {
    meet?.(node);
    const candidate = /** @type {WithBody} */ (node);
    if (candidate.body && !syntax.isModuleDeclaration(node)) functions.push(candidate);
    else node.forEachChild(visit);
  };
  visit(root);
  return functions;
}

/**
 * The pieces of a text that are left between some holes.
 * @param {string} text
 * @param {ts.TextRange[]} holes in order
 * @param {ts.TextRange} [within]
 */
export function piecesAround(text, holes, within = { pos: 0, end: text.length }) {
  const starts = [within.pos, ...holes.map(({ end }) => end)];
  return starts.map((start, at) => text.slice(start, holes[at]?.pos ?? within.end));
}
