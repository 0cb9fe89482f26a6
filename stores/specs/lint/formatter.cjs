// For ecmarkup's `--error-formatter`, which loads it with `require` and prints what it returns.
module.exports = (results) => {
  const warnings = results.flatMap(({ filePath, messages }) =>
    messages.map(({ ruleId, message, line, column }) => ({
      file: filePath,
      rule: ruleId,
      message,
      line,
      column,
    })),
  );
  return `\ngroundwire-warnings ${JSON.stringify(warnings)}`;
};
