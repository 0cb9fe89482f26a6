/**
 * How a text is indented, in the words of both language services.
 * @param {string} text
 */
export function indentationOf(text) {
  const [first = "  "] = /^(\t| {2,})(?=[^\s*])/m.exec(text) ?? [];
  const size = first === "\t" ? 4 : first.length;
  return { convertTabsToSpaces: first !== "\t", indentSize: size, tabSize: size };
}
