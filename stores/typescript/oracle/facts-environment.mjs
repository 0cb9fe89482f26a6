// The ways in which a file reads the environment.

/** @import { Node, Visitor, Walk } from "./facts-walk.mjs" */

const PROCESS_MODULE = /^(?:node:)?process$/;
// These change an expression's type or grouping, and not its value.
const WRAPPERS = [
  "ParenthesizedExpression",
  "NonNullExpression",
  "AsExpression",
  "SatisfiesExpression",
  "TypeAssertionExpression",
];

/** `process.env`, however `process` is reached. @type {Visitor} */
export function envAccess(walk, node) {
  if (memberName(walk, node) === "env") record(walk, sourceBehind(walk, node.expression), node);
}

/**
 * `{ env } = process`, in a declaration, a parameter or an assignment.
 *
 * @type {(walk: Walk, pattern: Node | undefined, value: Node | undefined) => void}
 */
export function envBinding(walk, pattern, value) {
  const binding = envAmong(pattern?.elements ?? pattern?.properties);
  if (binding) record(walk, sourceBehind(walk, value), binding);
}

/** `import { env } from "node:process"`, and other names for the module. @type {Visitor} */
export function envImport(walk, { moduleSpecifier, importClause }) {
  if (!PROCESS_MODULE.test(walk.string(moduleSpecifier) ?? "")) return;
  for (const name of [importClause?.name, importClause?.namedBindings?.name]) {
    if (name?.text) walk.processNames.add(name.text);
  }
  const binding = envAmong(importClause?.namedBindings?.elements);
  if (binding) record(walk, "process.env", binding);
}

/** @param {readonly Node[] | undefined} bindings */
function envAmong(bindings) {
  return bindings?.find((each) => (each.propertyName ?? each.name)?.text === "env");
}

/** @type {(walk: Walk, source: string | undefined, node: Node) => void} */
function record(walk, source, node) {
  if (source) walk.envReads.push({ source, line: walk.line(node) });
}

/** What `owner.env` is. @type {(walk: Walk, owner: Node | undefined) => string | undefined} */
function sourceBehind(walk, owner) {
  const node = unwrapped(walk, owner);
  if (node === undefined) return undefined;
  if (walk.is(node, "MetaProperty")) {
    return node.name?.text === "meta" ? "import.meta.env" : undefined;
  }
  const head = walk.identifier(unwrapped(walk, node.expression));
  const isProcess =
    walk.processNames.has(walk.identifier(node) ?? "") ||
    ((head === "globalThis" || head === "global") && memberName(walk, node) === "process") ||
    (head === "require" && PROCESS_MODULE.test(walk.string(node.arguments?.[0]) ?? ""));
  return isProcess ? "process.env" : undefined;
}

/** @type {(walk: Walk, node: Node | undefined) => Node | undefined} */
function unwrapped(walk, node) {
  while (WRAPPERS.some((kind) => walk.is(node, kind))) node = node?.expression;
  return node;
}

/** @type {(walk: Walk, node: Node) => string | undefined} */
function memberName(walk, node) {
  return walk.is(node, "PropertyAccessExpression")
    ? node.name?.text
    : walk.string(node.argumentExpression);
}
