/** A name as a caller types it, and how well the name of a declaration fits it. */

const WORD = /\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{N}+|\p{L}+/gu;

export class Query {
  /** @param {string} text such as `total`, `Cart.total`, `parse url` or `parse*Header` */
  constructor(text) {
    this.parts = text
      .replace(/^new\s+|\(\)$/g, "")
      .split(/[?!]?\./)
      .filter((part) => part && part !== "prototype");
    this.name = this.parts.at(-1) ?? text;
    this.lower = this.name.toLowerCase();
    this.words = (this.name.match(WORD) ?? [this.name]).map((word) => word.toLowerCase());
    this.isPhrase = /\s/.test(this.name);
    const longest = this.words.reduce((a, b) => (b.length > a.length ? b : a));
    const escaped = (this.isPhrase ? this.words : [longest])
      .map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"))
      .join("|");
    /** What the text of a file holds, if one of its names fits. */
    this.inText = new RegExp(escaped, "i");
  }

  /** @param {string} names some names in lower case, joined */
  mayFit(names) {
    const isThere = (/** @type {string} */ word) => names.includes(word);
    return this.isPhrase ? this.words.some(isThere) : this.words.every(isThere);
  }

  /**
   * 0 for the very name, 1 in another case, 2 for its start, 3 for a part, 4 for all its words.
   * Some words of a phrase may be those of its owner or its file instead, which gives 5.
   * @param {string} name
   * @param {() => string[]} path the names that lead to it, and its own
   * @param {string} file
   */
  rank(name, path, file = "") {
    const own = this.#rankOfName(name);
    if (own === undefined && this.isPhrase && this.inText.test(name)) {
      const around = `${file} ${path()}`.toLowerCase();
      return this.words.every((word) => around.includes(word)) ? 5 : undefined;
    }
    if (own === undefined || this.parts.length < 2) return own;
    const [owners, wanted] = [path().slice(-this.parts.length, -1), this.parts.slice(0, -1)];
    if (String(owners) === String(wanted)) return own;
    const isAlike = wanted.every((it, at) => owners[at]?.toLowerCase().includes(it.toLowerCase()));
    return isAlike ? Math.max(own, 1) : undefined;
  }

  /** @param {string} name */
  #rankOfName(name) {
    if (name === this.name) return 0;
    const lower = name.toLowerCase();
    const at = lower.indexOf(this.lower);
    if (at >= 0) return lower.replace(/^#/, "") === this.lower ? 1 : at === 0 ? 2 : 3;
    return this.words.every((word) => lower.includes(word)) ? 4 : undefined;
  }
}
