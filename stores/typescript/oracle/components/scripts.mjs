/** A component's scripts, for the questions that need no types and so no checker. */

const FRONT_MATTER = /^(\s*---)([^]*?)^---/m;
const COMMENT_OR_SCRIPT =
  /<!--[^]*?(?:-->|$)|(<script(?=[\s>])(?:"[^"]*"|'[^']*'|[^"'>])*>)(?<!\/>)([^]*?)(?:<\/script|$)/gi;
const IS_DATA = /\stype=["'](?!module|(text|application)\/(java|type)script|ts)/i;
const HAS_JSX = /\slang=["']?[jt]sx/i;
const SOURCE = /\ssrc=["'](\.[^"']+)/i;

/**
 * The text with all but its scripts blanked out, so that every place in them stays where it is.
 * @param {string} path
 * @param {string} text
 */
export function scriptsOf(path, text) {
  const front = path.endsWith(".astro") && /^\s*---/.test(text) && FRONT_MATTER.exec(text);
  const blocks = front ? [{ start: front[1].length, code: front[2] }] : [];
  const markup = front ? front[0].length : 0;
  /** @type {string[]} the files that `src` attributes name */
  const sources = [];
  let extension = ".ts";
  for (const { 1: tag, 2: code, index } of text.slice(markup).matchAll(COMMENT_OR_SCRIPT)) {
    if (!tag || IS_DATA.test(tag)) continue;
    if (HAS_JSX.test(tag)) extension = ".tsx";
    sources.push(...(SOURCE.exec(tag)?.slice(1) ?? []));
    blocks.push({ start: markup + index + tag.length, code });
  }
  let kept = "";
  for (const { start, code } of blocks) {
    const blank = text.slice(kept.length, start).replace(/[^\r\n\u2028\u2029]/g, " ");
    kept += blank + code;
  }
  return { code: kept, extension, sources };
}
