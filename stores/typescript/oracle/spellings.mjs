/**
 * The words by which a symbol can be used. A search need not open a project in which no file holds
 * one of them, and in a large workspace that is nearly every project.
 */
import { SCRIPT } from "./paths.mjs";

/**
 * @import { Mention, Syntax } from "./adapter.js"
 * @import { Disk } from "./disk.mjs"
 */

/** Past this size a file is taken to hold any word, and is not read to see. */
const MOST_BYTES = 20 * 1024 * 1024;
const SPECIFIER = /\b(?:from|import|require|path)\s*[(=]?\s*["']([^"'\n]+)/g;
const WHOLE_EXPORT = /^(export\s*=|module\.exports\s*=(?!\s*\{)|export\s+default\b)/;

/** @type {WeakMap<Iterable<string>, {generation: number, ignored: string[], mayImport: boolean}>} */
const ignoring = new WeakMap();

/**
 * The words that these mentions show, or null if an importer can give the symbol any name at all.
 * @param {Syntax} syntax
 * @param {Mention[]} mentions
 */
export function spellingsOf(syntax, mentions) {
  /** @type {Set<string>} */
  const words = new Set();
  for (const { node, tree } of mentions) {
    const isWord =
      syntax.isIdentifier(node) || syntax.isPrivateIdentifier(node) || syntax.isStringLiteral(node);
    if (!isWord || syntax.isImportClause(node.parent)) return null;
    const statement = tree.statements.find(({ end }) => end >= node.end);
    const hasBody =
      statement &&
      (syntax.isFunctionDeclaration(statement) || syntax.isClassDeclaration(statement));
    if (statement && (!hasBody || node.parent === statement)) {
      const start = statement.getStart(tree);
      if (WHOLE_EXPORT.test(tree.text.slice(start, start + 100))) return null;
    }
    words.add(node.text);
    if (syntax.isExportSpecifier(node.parent)) words.add(node.parent.name.text);
  }
  return words.has("default") ? null : [...words];
}

/**
 * A component may spell a name in another way, as Vue's `<my-button>` does.
 * @param {Disk} disk
 * @param {string} path
 * @param {string[]} words
 */
export function maySpell(disk, path, words) {
  if (!SCRIPT.test(path)) return !path.endsWith(".json") || holds(disk, path, words);
  const isHuge = !disk.wasRead(path) && (disk.stats(path)?.size ?? 0) > MOST_BYTES;
  return isHuge || holds(disk, path, words);
}

/**
 * Whether a project may import an ignored file, such as generated code, whose words are not known.
 * It can only do so by a path with that file's name, or its ignored folder's, in it, or by an alias.
 * @param {import("./inventory.mjs").Inventory} inventory
 * @param {Iterable<string>} roots
 * @param {unknown} aliases the compiler option `paths`
 */
export function mayImportIgnored({ disk, ignored }, roots, aliases) {
  const known = ignoring.get(roots);
  if (known?.generation === disk.generation && known.ignored === ignored) return known.mayImport;
  const names = new Set(ignored.map((path) => stemOf(path.slice(path.lastIndexOf("/") + 1))));
  const leadsThere = (/** @type {string} */ path) =>
    path.split("/").some((part) => !/^\.*$/.test(part) && names.has(stemOf(part)));
  const specifiers = (/** @type {string} */ path) => specifiersIn(disk.text(path));
  const mayImport =
    names.size > 0 &&
    (Object.values(aliases ?? {})
      .flat()
      .some(leadsThere) ||
      [...roots].flatMap(specifiers).some((it) => leadsThere(it) || it.startsWith("#")));
  ignoring.set(roots, { generation: disk.generation, ignored, mayImport });
  return mayImport;
}

/**
 * Whether a component holds one of the words as markup can write it: `MyButton` as `my-button`,
 * `onPress` as `@press`, `modelValue` and `onUpdate:count` as `v-model`, a default slot as nothing.
 * @param {string} text
 * @param {string[]} words
 */
export function markupMaySpell(text, words) {
  if (/<template\b[^>]*\bsrc=/.test(text)) return true;
  const plain = (/** @type {string} */ it) => it.replaceAll("-", "").toLowerCase();
  const whole = plain(text);
  return words
    .map((word) => word.replace(/^(model(Value|Modifiers)|(onU|u)pdate:.*)$/, "model"))
    .map((word) => word.replace(/^on(?=[A-Z])|^children$/, ""))
    .some((word) => whole.includes(plain(word)));
}

/**
 * All that a text may import, and perhaps more.
 * @param {string} [text]
 */
export function specifiersIn(text = "") {
  return [...text.matchAll(SPECIFIER)].map(([, specifier]) => specifier);
}

/** @param {string} name */
function stemOf(name) {
  return name.replace(/(?<=.)\..*/s, "");
}

/**
 * @param {Disk} disk
 * @param {string} path
 * @param {string[]} words
 */
function holds(disk, path, words) {
  const text = disk.text(path) ?? "";
  return words.some((word) => text.includes(word));
}
