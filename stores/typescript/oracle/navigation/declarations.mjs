/** All that one file declares, in source order, from its tree alone. */
import { isLoading } from "../commonjs.mjs";
import { JAVASCRIPT } from "../paths.mjs";
import { startOfName } from "../places.mjs";
import { declaredBy, functionOf, headOf, modifierOf, statementOf } from "./declared.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Syntax } from "../adapter.js"
 * @import { Declared, Parts } from "./declared.mjs"
 *
 * @typedef {object} Entry
 * @property {string} name
 * @property {string} kind
 * @property {Entry} [parent]
 * @property {string} [owner] see `Declared`
 * @property {number} line of its name
 * @property {number} character
 * @property {number} end_line
 * @property {string} head
 * @property {string[]} [parameters] their names, if it is a function
 * @property {number} [overloads]
 * @property {boolean} [exported]
 * @property {boolean} [deprecated]
 * @property {boolean} [local] whether other files cannot name it: it is in a function, in a type
 *   that has no name, or is a key of some data
 */

const TEST = /^(describe|suite|test|it|context)(\.\w+)*(\([^]*\))?$/;

/**
 * @param {Syntax} syntax
 * @param {ts.SourceFile} tree
 */
export function declarationsIn(syntax, tree) {
  const { SyntaxKind } = syntax;
  const isJavaScript = JAVASCRIPT.test(tree.fileName);
  // A native parser turns some JSDoc and CommonJS into further declarations.
  const reparsed = Reflect.get(syntax.NodeFlags, "Reparsed") ?? 0;
  /** @type {Entry[]} */
  const entries = [];
  /** @type {Set<string>} the names in `export { a }` and the like */
  const passedOn = new Set();
  /** @type {Map<Entry | undefined, Entry>} the latest function of each scope, if it had no body */
  const overloaded = new Map();
  const lineOf = (/** @type {number} */ at) => tree.getLineAndCharacterOfPosition(at).line + 1;

  /** @type {(label: ts.Node, whole: ts.Node, fields: Omit<Entry, "line" | "character" | "end_line">) => Entry} */
  const add = (label, whole, fields) => {
    const at = tree.getLineAndCharacterOfPosition(startOfName(syntax, label).offset);
    const entry = { line: at.line + 1, character: at.character, end_line: lineOf(whole.end) };
    entries.push(Object.assign(entry, fields));
    return /** @type {Entry} */ (entry);
  };

  /** @type {(node: Parts, declared: Declared, parent: Entry | undefined, local: boolean) => Entry} */
  const declare = (node, declared, parent, local) => {
    const { name, kind, label, owner } = declared;
    const statement = statementOf(syntax, node);
    const callable = functionOf(node, declared);
    const deprecated = tree.text.slice(statement.pos, statement.getStart(tree)).includes("@depre");
    let entry = overloaded.get(parent);
    if (entry?.name === name && entry.kind === kind) {
      entry.end_line = lineOf(node.end);
      if (!node.body) entry.overloads = (entry.overloads ?? 1) + 1;
      if (!node.body) entry.deprecated &&= deprecated;
    } else {
      const isAssigned = syntax.isBinaryExpression(node) || syntax.isExportAssignment(node);
      entry = add(label, node, {
        ...{ name, kind, parent, owner, local, deprecated },
        head: headOf(syntax, node, declared),
        parameters: callable?.parameters?.map(parameterName),
        exported: isAssigned ? !owner : Boolean(modifierOf(statement, SyntaxKind.ExportKeyword)),
      });
    }
    if (callable === node && !node.body) overloaded.set(parent, entry);
    else overloaded.delete(parent);
    return entry;
  };

  /** @param {ts.ParameterDeclaration} parameter */
  const parameterName = ({ dotDotDotToken, name, questionToken, initializer }) =>
    (dotDotDotToken ? "..." : "") +
    (syntax.isIdentifier(name) ? name.text : "{…}") +
    (questionToken || initializer ? "?" : "");

  /**
   * @param {Parts} node
   * @param {Entry | undefined} parent
   * @param {boolean} local
   */
  const visit = (node, parent, local) => {
    if (node.kind === SyntaxKind.Identifier || node.flags & reparsed) return;
    if (isJavaScript) addTypedefs(node, parent, local);
    const declared = declaredBy(syntax, node);
    if (declared && !isImport(syntax, node)) {
      const isData = syntax.isPropertyAssignment(node) && !functionOf(node, declared);
      const isMember = node.kind === SyntaxKind.Parameter;
      parent = isMember
        ? declare(node, declared, parent?.parent, Boolean(parent?.local))
        : declare(node, declared, parent, local || isData);
    } else if (syntax.isCallExpression(node)) {
      const [title, ...rest] = node.arguments;
      const isTitled = title && "text" in title && !syntax.isIdentifier(title);
      const callee = isTitled && rest.some((it) => "parameters" in it && it.parameters);
      const word = callee && TEST.exec(node.expression.getText())?.[1];
      if (word) {
        const name = String(title.text);
        parent = add(node, node, { name, kind: "test", head: word, parent, local: true });
      }
    } else if (syntax.isExportSpecifier(node) || syntax.isNamespaceExport(node)) {
      addAlias(node, parent);
    } else if (syntax.isExportAssignment(node) && syntax.isIdentifier(node.expression)) {
      passedOn.add(node.expression.text);
    } else if (isJavaScript && syntax.isBinaryExpression(node)) {
      addField(node, parent);
    }
    const isInside = local || node.kind === SyntaxKind.Block || node.kind === SyntaxKind.Parameter;
    const hidden = [node.body, node.parameters && node.type, node.initializer && node.type];
    node.forEachChild((child) => {
      const isHidden = hidden.includes(/** @type {never} */ (child));
      visit(child, parent, isInside || (isHidden && !syntax.isModuleDeclaration(node)));
    });
  };

  /** @type {(node: ts.ExportSpecifier | ts.NamespaceExport, parent: Entry | undefined) => void} */
  const addAlias = (node, parent) => {
    const { text: name } = node.name;
    const original = syntax.isExportSpecifier(node) ? (node.propertyName?.text ?? name) : "*";
    const statement = syntax.isExportSpecifier(node) ? node.parent.parent : node.parent;
    const from = statement.moduleSpecifier?.getText();
    if (!from) passedOn.add(original);
    if (original === name || name === "default") return;
    const head = `${original} as ${name}${from ? ` from ${from}` : ""}`;
    add(node.name, node, { name, kind: "alias", head, parent, exported: true });
  };

  /** @type {(node: ts.BinaryExpression, parent: Entry | undefined) => void} */
  const addField = (node, parent) => {
    const { left, right, operatorToken } = node;
    if (!syntax.isPropertyAccessExpression(left) || operatorToken.kind !== SyntaxKind.EqualsToken)
      return;
    if (syntax.isIdentifier(right) && /^(module\.)?exports\b/.test(left.getText()))
      passedOn.add(right.text);
    if (left.expression.kind !== SyntaxKind.ThisKeyword || parent?.kind !== "constructor") return;
    const [name, owner] = [left.name.text, parent.parent];
    if (
      entries
        .slice(entries.lastIndexOf(owner ?? parent))
        .some((it) => it.parent === owner && it.name === name)
    )
      return;
    const head = left.getText();
    add(left.name, node, { name, kind: "property", head, parent: owner, local: parent.local });
  };

  /** @type {(node: ts.Node, parent: Entry | undefined, local: boolean) => void} */
  const addTypedefs = (node, parent, local) => {
    for (const block of /** @type {ts.JSDoc[]} */ (Reflect.get(node, "jsDoc") ?? [])) {
      for (const tag of block.tags ?? []) {
        const { name: label, tagName } = /** @type {ts.JSDocTypedefTag} */ (tag);
        if (!label?.text || !["typedef", "callback"].includes(tagName.text)) continue;
        const head = `@${tagName.text}${tree.text.slice(tagName.end, label.end)}`;
        const fields = { name: label.text, kind: "type", parent, local, exported: !local };
        add(label, block, { ...fields, head: head.replace(/\n\s*\*/g, "\n") });
      }
    }
  };

  tree.forEachChild((child) => visit(child, undefined, false));
  if (isJavaScript) addTypedefs(Reflect.get(tree, "endOfFileToken") ?? tree, undefined, false);
  for (const name of wholeExportKeys(syntax, tree)) passedOn.add(name);
  for (const entry of entries) entry.exported ||= !entry.parent && passedOn.has(entry.name);
  const distinct = new Map(entries.map((it) => [`${it.line}:${it.character}`, it]));
  return [...distinct.values()];
}

/**
 * The names in `module.exports = { tax, rate }`.
 * @param {Syntax} syntax
 * @param {ts.SourceFile} tree
 */
function wholeExportKeys(syntax, tree) {
  return tree.statements.filter(syntax.isExpressionStatement).flatMap(({ expression }) => {
    const { left, right } = /** @type {ts.BinaryExpression} */ (expression);
    if (!right || !syntax.isObjectLiteralExpression(right) || left.getText() !== "module.exports")
      return [];
    return right.properties.flatMap((property) => property.name?.getText() ?? []);
  });
}

/**
 * Whether a variable only takes a module, or a name from one.
 * @param {Syntax} syntax
 * @param {Parts} node
 * @returns {boolean}
 */
function isImport(syntax, node) {
  if (syntax.isBindingElement(node)) return isImport(syntax, node.parent.parent);
  if (!syntax.isVariableDeclaration(node) || !node.initializer) return false;
  const value = node.initializer;
  if (syntax.isIdentifier(value) && !syntax.isIdentifier(node.name)) {
    const imports = node.getSourceFile().statements.filter(syntax.isImportDeclaration);
    return imports.some(({ importClause }) => {
      const bindings = importClause?.namedBindings;
      return bindings && syntax.isNamespaceImport(bindings) && bindings.name.text === value.text;
    });
  }
  return isLoading(syntax, syntax.isPropertyAccessExpression(value) ? value.expression : value);
}

/**
 * The names that lead to an entry, as `symbol` takes them. What has no name is left out.
 * @param {Entry} entry
 * @returns {string[]}
 */
export function pathOf({ name, owner, parent }) {
  let outer = parent;
  while (outer && isNameless(outer)) outer = outer.parent;
  return [...(outer ? pathOf(outer) : []), ...(owner ? [owner] : []), name];
}

/** @param {Entry} entry */
export function isNameless({ kind, name, head }) {
  const isAmbient = kind === "module" && (name === "global" || /["']/.test(head));
  return kind === "test" || name === "default" || isAmbient;
}
