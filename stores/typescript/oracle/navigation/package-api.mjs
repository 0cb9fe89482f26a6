/** An installed package's exports, as a file that imported it would see them. */
import { isBuiltin } from "node:module";
import { dirname, join } from "node:path";

import { SIMULATED } from "../builds.mjs";
import { findPackage } from "../components/packages.mjs";
import { dependencyNames, PACKAGE_NAME, parsedManifest } from "../packages.mjs";
import { isInstalled, isWithin, JAVASCRIPT } from "../paths.mjs";
import { Refusal } from "../refusal.mjs";
import { nameOf, resolveAlias } from "../symbols.mjs";
import { lenientOptions } from "../unlisted.mjs";
import { deprecationOfExport, describeExport, membersOf, propertiesOf } from "./exports.mjs";
import { Query } from "./query.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Program } from "../adapter.js"
 * @import { Workspace } from "../workspace.mjs"
 * @import { Export } from "./exports.mjs"
 */

const MOST_NAMES = 250;
/** Unless a limit is given, a package with more exports than this has them only named. */
const MOST_DESCRIBED = 40;

/**
 * All the exports in brief, or those that fit a name. One that has the very name is told in full.
 * @param {Workspace} workspace
 * @param {{specifier: string, name?: string, within?: string, start: number, limit?: number}} request
 */
export async function packageApi(workspace, { specifier, name, within, start, limit }) {
  const { folder, home, manifest, others } = await installation(workspace, specifier, within);
  const { program, tree } = await probe(workspace, folder, specifier);
  const { moduleSpecifier, importClause } = /** @type {ts.ImportDeclaration} */ (
    tree.statements[0]
  );
  const [module, whole] = program.symbolsAt([moduleSpecifier, importClause?.name ?? tree]);
  const title = manifest.name ?? specifier;
  const subpaths = Object.keys(manifest.exports ?? {})
    .filter((key) => key.startsWith("./") && key !== "./package.json")
    .map((key) => key.slice(2));
  const [declaration] = module ? program.declarations(module) : [];
  if (!module || !declaration) {
    throw new Refusal(
      "no_such_module",
      `${title} ${manifest.version} is installed, but \`${specifier}\` leads to no module with ` +
        "exports. Name one of its entry points, or build it.",
      { suggestions: subpaths.slice(0, 40).map((subpath) => `${title}/${subpath}`) },
    );
  }
  const all = exportsOf(program, module, whole);
  const matches = name
    ? matching(program, all, new Query(name))
    : all.map((it) => ({ ...it, rank: 1 }));
  const end = start + (limit ?? (matches.length > MOST_DESCRIBED ? 0 : MOST_DESCRIBED));
  const later = matches.length > 0 ? matches.slice(end, end + MOST_NAMES) : all;
  const entry = declaration.getSourceFile().fileName;
  const typesHome = /^.*\/node_modules\/@types\/[^/]+/.exec(entry)?.[0];
  const types = typesHome && typesHome !== home && manifestAt(workspace, typesHome);
  const isInferred = JAVASCRIPT.test(entry) && isInstalled(workspace.top, entry);
  return {
    package: title,
    version: manifest.version,
    types: types ? `${types.name} ${types.version}` : undefined,
    exports: matches
      .slice(start, end)
      .map((it) => describeExport(workspace, program, it, it.rank === 0)),
    total: matches.length,
    exact: matches.filter(({ rank }) => rank === 0).length,
    names: later.map(({ path }) => path.join(".")),
    deprecated: (matches.length > 0 ? later : [])
      .filter((it) => deprecationOfExport(program, it) !== undefined)
      .map(({ path }) => path.join(".")),
    subpaths: specifier !== title || matches.some(({ rank }) => rank === 0) ? [] : subpaths,
    caveats: [
      ...(isInferred ? ["It ships no types, so these are inferred and may be incomplete."] : []),
      ...unresolvedIn(program, declaration),
      ...others,
    ],
  };
}

/**
 * The folder from which to import a package: the one asked for, or the first that has it.
 * @param {Workspace} workspace
 * @param {string} specifier
 * @param {string} [within]
 */
async function installation(workspace, specifier, within) {
  const { disk, root } = workspace;
  const { packages } = await workspace.builds();
  const name = isBuiltin(specifier) ? "@types/node" : (PACKAGE_NAME.exec(specifier)?.[0] ?? "");
  const typesName = `@types/${name.replace(/^@(.*)\//, "$1__")}`;
  const members = packages.all.filter(({ folder }) => isWithin(root, folder));
  const given = workspace.absolute(within ?? ".");
  const folders = [disk.isFolder(given) ? given : dirname(given)];
  if (!within) folders.push(...members.map(({ folder }) => folder));
  const homes = folders.flatMap((folder) => {
    const own = packages.of(folder);
    const real = findPackage(disk, folder, name) ?? (own.manifest.name === name && own.folder);
    const home = real || findPackage(disk, folder, typesName);
    return home ? [{ folder, home, real, manifest: manifestAt(workspace, home) }] : [];
  });
  const found = homes.some(({ real }) => real) ? homes.filter(({ real }) => real) : homes;
  if (found.length === 0) {
    const names = members.flatMap(({ manifest }) => dependencyNames(manifest));
    const message = `${name} is not installed here. Install it with the project's package manager.`;
    throw new Refusal("no_such_package", message, { wanted: name, names: [...new Set(names)] });
  }
  const versions = new Map(found.toReversed().map((it) => [it.manifest.version, it.folder]));
  versions.delete(found[0].manifest.version);
  const others = [...versions].map(
    ([version, folder]) =>
      `${workspace.shown(folder)} has ${version}. Pass that folder as \`file\`.`,
  );
  return { ...found[0], others };
}

/**
 * @param {Workspace} workspace
 * @param {string} home
 * @returns {{name?: string, version?: string, exports?: object}}
 */
function manifestAt({ disk }, home) {
  const { name, version, exports } = parsedManifest(disk.text(join(home, "package.json")));
  const text = (/** @type {unknown} */ value) => (typeof value === "string" ? value : undefined);
  return { name: text(name), version: text(version), exports: Object(exports) };
}

/**
 * A project of one simulated file that imports the package. Each folder has one, for the latest.
 * @param {Workspace} workspace
 * @param {string} folder
 * @param {string} specifier
 */
async function probe(workspace, folder, specifier) {
  const { disk, compilers, unlisted } = workspace;
  const builds = await workspace.builds();
  const compiler = await (compilers.find(folder) ? compilers.at(folder) : workspace.compiler());
  const [config, file] = [".json", ".mts"].map((end) => join(folder, `package${SIMULATED}${end}`));
  const lenders = builds.lendersTo(config, { roots: new Set(), options: {}, references: [] });
  const settings = {
    compilerOptions: {
      ...lenientOptions(compiler, undefined),
      ...{ strict: true, maxNodeModuleJsDepth: 3 },
      types: findPackage(disk, folder, "@types/node") ? ["node"] : [],
    },
    files: [file],
    references: lenders.map((lender) => ({ path: lender.config })),
  };
  for (const [path, text] of [
    [config, JSON.stringify(settings)],
    [file, `import whole from ${JSON.stringify(specifier)};\n`],
  ]) {
    if (unlisted.simulated.get(path)?.write("") === text) continue;
    const simulated = { write: () => text };
    unlisted.simulated.set(path, simulated);
    disk.simulateToo(path, simulated);
  }
  const program = compiler.open(config);
  return { program, tree: /** @type {ts.SourceFile} */ (program.tree(file)) };
}

/**
 * Values come before types. What `export =` gives is the default export, and its members are too.
 * @param {Program} program
 * @param {ts.Symbol} module
 * @param {ts.Symbol | undefined} imported the name that a default import of it binds
 * @returns {Export[]}
 */
function exportsOf(program, module, imported) {
  const { syntax, checker } = program;
  const { Value, Alias } = syntax.SymbolFlags;
  const own = new Map(checker.getExportsOfModule(module).map((it) => [it.name, it]));
  const whole = imported && !own.has("default") ? resolveAlias(program, imported) : module;
  if (whole !== module && !(whole.flags & Alias)) {
    const members =
      whole.flags & Value ? propertiesOf(program, checker.getTypeOfSymbol(whole)) : [];
    for (const member of members) if (!own.has(member.name)) own.set(member.name, member);
    own.set("default", whole);
  }
  const order = (/** @type {Export} */ { path, symbol }) =>
    path[0] === "default" ? 0 : (symbol.flags & Value ? 1 : 3) + Number(/^[_$]./.test(path[0]));
  return [...own]
    .filter(([name]) => name !== "export=" && name !== "prototype")
    .map(([name, alias]) => ({ path: [name], alias, symbol: resolveAlias(program, alias) }))
    .sort((a, b) => order(a) - order(b) || a.path[0].localeCompare(b.path[0], "en"));
}

/**
 * Members are searched too, unless an export has the very name.
 * @param {Program} program
 * @param {Export[]} exports
 * @param {Query} query
 */
function matching(program, exports, query) {
  const ranked = (/** @type {Export[]} */ candidates) =>
    candidates.flatMap((it) => {
      const rank = query.rank(it.path.at(-1) ?? "", () => it.path);
      return rank === undefined ? [] : [{ ...it, rank }];
    });
  const named = exports.map((it) =>
    it.path[0] === "default" && query.parts[0] !== "default"
      ? { ...it, path: [nameOf(program, it.symbol)] }
      : it,
  );
  let found = ranked(named);
  let level = named;
  for (let depth = 1; depth < Math.max(2, query.parts.length); depth += 1) {
    if (found.some(({ rank }) => rank === 0)) break;
    const owner = query.parts.length > 1 ? query.parts[depth - 1] : undefined;
    level = level
      .filter(({ path }) => !owner || path.at(-1) === owner)
      .flatMap((it) => membersOf(program, it));
    found.push(...ranked(level));
  }
  // `z.string` is how a caller writes `string` of a namespace import.
  if (level.length === 0 && query.parts.length > 1)
    found = matching(program, exports, new Query(query.parts.slice(1).join(".")));
  // A member that many types inherit is told once, under the shortest name.
  found.sort((a, b) => a.rank - b.rank || a.path.join().length - b.path.join().length);
  const seen = new Set();
  return found.filter(({ symbol, path }) => {
    const [first = symbol] = program.declarations(symbol);
    const isNew = path.length === 1 || !seen.has(first);
    seen.add(first);
    return isNew;
  });
}

/**
 * An `export *` whose module is missing leaves exports out.
 * @param {Program} program
 * @param {ts.Declaration} module
 */
function unresolvedIn(program, module) {
  const { syntax } = program;
  const missing = [];
  const trees = new Set(syntax.isSourceFile(module) ? [module] : []);
  for (const { statements } of trees) {
    for (const { exportClause, moduleSpecifier } of statements.filter(syntax.isExportDeclaration)) {
      if (exportClause || !moduleSpecifier) continue;
      const [target] = program.symbolsAt([moduleSpecifier]);
      if (!target) missing.push(moduleSpecifier.getText());
      for (const each of target ? program.declarations(target) : [])
        if (syntax.isSourceFile(each)) trees.add(each);
    }
  }
  return missing.map((it) => `Its exports from ${it} are missing, since that does not resolve.`);
}
