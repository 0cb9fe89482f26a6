/**
 * How a text is indented and ends its imports, in the words of both language services.
 * @param {string} text
 */
export function styleOf(text) {
  const [first = "  "] = /^(\t| {2,})(?=[^\s*])/m.exec(text) ?? [];
  const size = first === "\t" ? 4 : first.length;
  // Left to itself, 7.0 always adds a semicolon, and the others judge a component by generated code.
  const semicolons = /** @type {import("typescript").SemicolonPreference} */ (
    /\bfrom ["'].*["']\r?$/m.test(text) ? "remove" : "ignore"
  );
  return { convertTabsToSpaces: first !== "\t", indentSize: size, tabSize: size, semicolons };
}
