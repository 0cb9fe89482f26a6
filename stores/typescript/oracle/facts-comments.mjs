// What comments say: compiler directives and citations of the spec.
//
// TypeScript 7's trees do not list comments, and a scanner run without the parser loses its place
// at the first template literal. So the tree says where the literals are, and outside those a
// `//` or `/*` always opens a comment.

/**
 * @typedef {object} Comment
 * @property {number} start
 * @property {number} end
 * @property {string} text
 * @property {number} next Where the next token starts.
 * @property {boolean} documents Whether it is the last JSDoc block before that token.
 *
 * @typedef {object} Citation
 * @property {string} tag
 * @property {string} uri
 * @property {string | null} reason
 * @property {number} start
 */

const COMMENT = /\/\/.*|\/\*[^]*?(?:\*\/|$)/g;
const SUPPRESSION = /^@ts-(ignore|expect-error)(?:\s*--\s*(\S.*))?/;
const NOCHECK = /^\/\/\/?\s*@ts-nocheck(?![^\s:])(?:\s*--\s*(\S.*))?/i;
const CODE_OR_TAG =
  /`[^`\n]*`|(?<=\s|^\/\*\*|\n[ \t]*\*)@(implements|verifies|documents|deviates|informs|scope)[ \t]+(\S+)/g;
// The rest of a tag's line and the line below it, each up to a `*` or another tag.
const TAIL = /((?:(?!\s@\w)[^\n*])*)(?:\n[ \t]*\*?((?:(?!\B@\w)[^\n*])*))?/y;
const LEADING_SCOPE = /^[ \t/*]*@scope[ \t]+(\S+)/m;

/**
 * @param {string} text
 * @param {[number, number][]} literals The spans of strings, templates, regular expressions and
 *   JSX text, in order.
 * @returns {Comment[]}
 */
export function commentsIn(text, literals) {
  /** @type {Comment[]} */
  const comments = [];
  let literal = 0;
  COMMENT.lastIndex = /^#!.*/.exec(text)?.[0].length ?? 0;
  const opener = /\/[/*]/g;
  for (;;) {
    opener.lastIndex = COMMENT.lastIndex;
    const start = opener.exec(text)?.index;
    if (start === undefined) break;
    while ((literals[literal]?.[1] ?? Infinity) <= start) literal += 1;
    const span = literals[literal];
    if (span !== undefined && span[0] <= start) {
      COMMENT.lastIndex = span[1];
      continue;
    }
    COMMENT.lastIndex = start;
    const body = COMMENT.exec(text)?.[0] ?? "";
    const end = start + body.length;
    comments.push({ start, end, text: body, next: end, documents: false });
  }
  linkToTokens(text, comments);
  return comments;
}

/**
 * @param {string} text
 * @param {Comment[]} comments
 */
function linkToTokens(text, comments) {
  const blanks = /\s*/y;
  let documented = false;
  /** @type {Comment | undefined} */
  let following;
  for (const comment of [...comments].reverse()) {
    blanks.lastIndex = comment.end;
    blanks.test(text);
    comment.next = blanks.lastIndex;
    if (following?.start === comment.next) comment.next = following.next;
    else documented = /[)\]}]/.test(text.charAt(comment.next));
    comment.documents = !documented && /^\/\*\*(?!\/)/.test(comment.text);
    documented ||= comment.documents;
    following = comment;
  }
}

/**
 * The directive that the compiler would obey, by its own rules: one that opens a line comment or
 * the last line of a block, and `@ts-nocheck` only above the first token.
 *
 * @param {Comment} comment
 * @param {boolean} isAboveCode
 * @returns {{kind: string, reason: string | null} | undefined}
 */
export function directiveIn({ text }, isAboveCode) {
  if (!text.includes("@")) return undefined;
  const nocheck = isAboveCode ? NOCHECK.exec(text) : null;
  if (nocheck) return { kind: "ts_nocheck", reason: nocheck[1]?.trim() ?? null };
  const lastLine = withoutCloser(text).slice(text.lastIndexOf("\n") + 1);
  const found = SUPPRESSION.exec(lastLine.replace(/^\s*[/*]*\s*/, ""));
  if (!found) return undefined;
  const kind = found[1] === "ignore" ? "ts_ignore" : "ts_expect_error";
  return { kind, reason: found[2]?.trim() ?? null };
}

/**
 * The citing tags of a JSDoc block. A tag inside backticks is being talked about, not used.
 *
 * @param {Comment} comment
 * @returns {Citation[]}
 */
export function citationsIn(comment) {
  const text = withoutCloser(comment.text);
  return [...text.matchAll(CODE_OR_TAG)].flatMap((found) => {
    const [whole, tag, uri] = found;
    if (tag === undefined || uri === undefined) return [];
    TAIL.lastIndex = found.index + whole.length;
    const [, tail = "", below = ""] = TAIL.exec(text) ?? [];
    // A deviation must be explained, and the explanation often does not fit beside the URI.
    const runsOn = tag === "deviates" && /^(?:r=\d+)?$/.test(tail.trim());
    const reason = (runsOn ? `${tail.trim()} ${below.trim()}` : tail).trim() || null;
    return [{ tag, uri, reason, start: comment.start + found.index }];
  });
}

/**
 * The URI of a `@scope` in a comment of any kind. Outside JSDoc it has to open a line.
 *
 * @param {Comment} comment
 */
export function scopeIn(comment) {
  if (!comment.text.includes("@scope")) return undefined;
  return comment.text.startsWith("/**")
    ? citationsIn(comment).find(({ tag }) => tag === "scope")?.uri
    : LEADING_SCOPE.exec(withoutCloser(comment.text))?.[1];
}

/** @param {Comment} comment */
export function leadOf({ text }) {
  const start = text.search(/[^/*!\s]|$/);
  return Array.from(text.slice(start, start + 64))
    .slice(0, 32)
    .join("");
}

/** @param {string} text */
function withoutCloser(text) {
  return text.startsWith("/*") && text.endsWith("*/") ? text.slice(0, -2) : text;
}
