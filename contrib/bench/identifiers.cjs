// `node identifiers.cjs TYPESCRIPT`: given a JSON list of files, print where each name in them
// begins. Besides identifiers, those are `constructor`, `default`, specifiers and quoted keys.
const fs = require("node:fs");
const ts = require(process.argv[2]);

const spots = [];
for (const file of JSON.parse(fs.readFileSync(0, "utf8"))) {
  const tree = ts.createSourceFile(file, ts.sys.readFile(file), ts.ScriptTarget.Latest, true);
  const visit = (node) => {
    if (isName(node)) {
      const start = node.getStart() + (ts.isStringLiteral(node) ? 1 : 0);
      const { line, character } = tree.getLineAndCharacterOfPosition(start);
      spots.push([file, line + 1, character]);
    }
    node.getChildren().forEach(visit);
  };
  visit(tree);
}
process.stdout.write(JSON.stringify(spots));

function isName(node) {
  const { parent, kind } = node;
  if (ts.isMemberName(node)) return node.text !== "" && parent.tagName !== node;
  if (ts.isStringLiteral(node))
    return [parent.moduleSpecifier, parent.argumentExpression, parent.name].includes(node);
  if (kind === ts.SyntaxKind.DefaultKeyword) return !ts.isDefaultClause(parent);
  return kind === ts.SyntaxKind.ConstructorKeyword;
}
