/** The places in the code that svelte-check generates, and which of its errors count. */

/**
 * @import { Code } from "./dialect.js"
 * @import { Bundle, Document, Snapshot } from "./svelte-bundle.mjs"
 */

const TOKEN = /[\p{ID_Continue}$]+|[^]/uy;
const TOKENS = /[\p{ID_Continue}$]+|\S/gu;

const STORE = /(?<=\blet )(\$[\w$]+ = __sveltets_2_store_get\()[\w$]+\)/g;
const RETURNED = "return { props: ";
const MEMBER = /([\w$]+)(\??: )([\w$]*)/g;

/** The errors in an inserted type that are the module's: `./$types` lacks it, or nothing returns. */
const REPORTED_IN_INSERTED = new Set([2307, 2355, 2694]);

/**
 * @param {Bundle} bundle
 * @param {Document} document
 * @param {Snapshot} snapshot
 * @param {string} source
 * @param {string} extension
 * @returns {Code}
 */
export function componentCode(bundle, document, snapshot, source, extension) {
  const text = snapshot.getFullText();

  /**
   * The source map gives made-up code the place of what precedes it, so the texts must agree too.
   * @param {number} offset
   */
  const toWritten = (offset) => {
    const position = snapshot.getOriginalPosition(snapshot.positionAt(offset));
    if (position.line < 0) return undefined;
    const start = document.offsetAt(position);
    return tokenAt(source, start) === tokenAt(text, offset) ? start : undefined;
  };

  /** @type {{generated: number, written: number, length: number}[] | undefined} */
  let tokens;
  /** @type {number[][] | undefined} */
  let links;
  return {
    text,
    extension,
    toWritten,
    toGenerated(offset) {
      tokens ??= [...text.matchAll(TOKENS)].flatMap(({ 0: { length }, index }) => {
        const written = toWritten(index);
        return written === undefined ? [] : [{ generated: index, written, length }];
      });
      const inside = tokens.filter((it) => it.written <= offset && offset < it.written + it.length);
      const after = tokens.filter((it) => offset === it.written + it.length);
      const near = [...inside, ...after].map((it) => it.generated + offset - it.written);
      if (near.length > 0 || /\S/.test(source[offset] ?? "")) return near;
      const position = snapshot.getGeneratedPosition(document.positionAt(offset));
      return position.line < 0 ? [] : [snapshot.offsetAt(position)];
    },
    linked(offset) {
      links ??= linksIn(text, source).filter(([name]) => toWritten(name) === undefined);
      return links.filter((pair) => pair.includes(offset)).map(([a, b]) => (a === offset ? b : a));
    },
    report(error, service) {
      const lang = {
        ...service,
        getSyntacticDiagnostics: () => [error],
        getSuggestionDiagnostics: () => [],
        getSemanticDiagnostics: () => [],
      };
      const provider = new bundle.Provider();
      provider.getLSAndTSDoc = () => ({ lang, tsDoc: snapshot });
      return provider.getDiagnostics(document).map(({ message, range }) => ({
        ...error,
        start: document.offsetAt(range.start),
        messageText: message,
      }));
    },
  };
}

/**
 * Each made-up name with the written one that it stands for: `$count` for the store `count`, and a
 * prop for the variable that is exported as it.
 * @param {string} text
 * @param {string} source
 */
function linksIn(text, source) {
  const stores = [...text.matchAll(STORE)].map(({ 1: { length }, index }) => [
    index,
    index + length,
  ]);
  const start = text.lastIndexOf(RETURNED);
  const members = [...(start < 0 ? "" : text.slice(start)).matchAll(MEMBER)].map(
    ({ 1: name, 2: colon, 3: value, index }) => ({
      name,
      value,
      nameAt: start + index,
      valueAt: start + index + name.length + colon.length,
    }),
  );
  const passed = members.filter(
    ({ name, value }) => name === value || (value && source.includes(`${value} as ${name}`)),
  );
  const props = passed.flatMap(({ name, valueAt }) =>
    members.filter((member) => member.name === name).map(({ nameAt }) => [nameAt, valueAt]),
  );
  return [...stores, ...props];
}

/**
 * A module into which svelte-check has only inserted types.
 * @param {Snapshot} snapshot
 * @param {string} extension
 * @returns {Code}
 */
export function insertedCode(snapshot, extension) {
  const added = snapshot.addedCode;
  const around = (/** @type {number} */ offset) =>
    added.find(
      ({ generatedPos, length }) => generatedPos <= offset && offset < generatedPos + length,
    );
  const lengthOf = (/** @type {Snapshot["addedCode"]} */ some) =>
    some.reduce((sum, { length }) => sum + length, 0);
  const toWritten = (/** @type {number} */ offset) =>
    around(offset) ? undefined : offset - lengthOf(added.filter((it) => it.generatedPos < offset));
  return {
    text: snapshot.getFullText(),
    extension,
    toWritten,
    toGenerated: (offset) => [offset + lengthOf(added.filter((it) => it.originalPos <= offset))],
    report(error) {
      const { start = 0, code } = error;
      const inserted = around(start);
      if (!inserted) return [{ ...error, start: toWritten(start) }];
      const isIgnored = /\/\*Ωignore_startΩ\*\/(?![^]*Ωignore_endΩ)/.test(
        snapshot.getFullText().slice(inserted.generatedPos, start + 1),
      );
      if (isIgnored && !REPORTED_IN_INSERTED.has(code)) return [];
      return [{ ...error, start: inserted.originalPos }];
    },
  };
}

/**
 * @param {string} text
 * @param {number} offset
 */
function tokenAt(text, offset) {
  TOKEN.lastIndex = offset;
  return TOKEN.exec(text)?.[0];
}
