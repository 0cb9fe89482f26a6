/**
 * How far an edit reaches, name by name.
 *
 * A name is *touched* if its declaration was edited, or mentions a touched name anywhere that its
 * users can see. Only a file that imports a touched name can gain an error. Wherever names do not
 * tell, all of a file's exports count as touched.
 */
import { grouped } from "./builds.mjs";
import { isComponent } from "./components/written.mjs";
import { importsOf } from "./importers.mjs";
import { IMPORTED_UNASKED } from "./links.mjs";
import { statementsOf } from "./statements.mjs";

/**
 * @import { Program } from "./adapter.js"
 * @import { Importers, Links } from "./links.mjs"
 * @import { Statement } from "./statements.mjs"
 * @import { Project } from "./workspace.mjs"
 *
 * @typedef {object} Module
 * @property {Statement[]} statements
 * @property {Map<Statement["node"], string[]>} targets the files that each statement imports
 * @property {Statement[]} edited those that have come or gone
 */

/** Stands for every export of a module, whatever it has or had. */
const ALL = "*";

export class Influence {
  /** @type {Set<string>} the files whose errors may have changed */
  reached = new Set();
  /** @type {Map<string, boolean>} whether each file that could be compared has lost a re-export */
  narrowed = new Map();
  /** Whether something is touched that needs no import. */
  isGlobal = false;
  /** @type {Map<string, Set<string>>} each file's touched exports */
  #touched = new Map();
  /** @type {Map<string, Module | undefined>} */
  #modules = new Map();
  /** @type {Set<string>} the files whose importers are yet to be looked at */
  #pending = new Set();

  /**
   * @param {Project} project
   * @param {Program} program
   * @param {Map<string, Links>} links
   */
  constructor(project, program, links) {
    this.project = project;
    this.program = program;
    this.links = links;
  }

  /**
   * @param {Map<string, string | undefined>} changed each file's text as it was, if nothing but
   *   that text has changed
   * @param {Importers} importers
   */
  spread(changed, importers) {
    for (const path of changed.keys()) this.reached.add(path);
    for (const [path, before] of this.#asTheyWere(changed)) {
      const module = before && this.#module(path);
      const edited = module && this.#edited(path, before, module.statements);
      if (edited) this.#follow(path, Object.assign(module, { edited }));
      else this.#touchAll(path);
    }
    for (const path of this.#pending) {
      this.#pending.delete(path);
      for (const importer of importers.of(path)) {
        if (this.isGlobal) return;
        const module = this.#module(importer);
        if (module) this.#follow(importer, module);
        else this.#touchAll(importer);
      }
    }
  }

  /** @param {Map<string, string | undefined>} changed */
  #asTheyWere(changed) {
    const { compiler } = this.project;
    /** @type {Map<string, string>} */
    const texts = new Map();
    for (const [path, text] of changed) if (text && this.#module(path)) texts.set(path, text);
    const parsed =
      texts.size > 0 ? compiler.parse(texts, (it) => statementsOf(compiler.syntax, it.tree)) : [];
    const byPath = new Map([...texts.keys()].map((path, at) => [path, parsed[at]]));
    return new Map([...changed.keys()].map((path) => [path, byPath.get(path)]));
  }

  /** @param {string} path */
  #module(path) {
    if (!this.#modules.has(path)) this.#modules.set(path, readModule(this.program, path));
    return this.#modules.get(path);
  }

  /**
   * The statements that have come or gone, unless the edit can matter beyond their names.
   * @param {string} path
   * @param {Statement[]} before
   * @param {Statement[]} after
   */
  #edited(path, before, after) {
    const [were, are] = [before, after].map((each) => new Set(each.map(({ text }) => text)));
    const kept = after.filter(({ text }) => were.has(text));
    const stayed = before.filter(({ text }) => are.has(text));
    if (kept.length !== stayed.length || kept.some(({ text }, at) => text !== stayed[at].text))
      return undefined;
    const gone = before.filter(({ text }) => !are.has(text));
    const edited = [...gone, ...after.filter(({ text }) => !were.has(text))];
    // What one of the project's own files exports can still be named by that file.
    const isOfNeighbour = (/** @type {Statement} */ { from = "" }) =>
      this.project.roots.has(path) && from.startsWith(".") && !from.includes("node_modules");
    const lost = gone.filter(({ kind }) => kind === "export" || kind === "star");
    this.narrowed.set(path, !lost.every(isOfNeighbour));
    return edited.some(({ kind }) => kind === "star") ? undefined : edited;
  }

  /**
   * Work out a module's touched exports from its edits and its imports.
   * @param {string} path
   * @param {Module} module
   */
  #follow(path, { statements, targets, edited }) {
    const touched = new Set(edited);
    /** @type {string[]} */
    const passed = [];
    for (const statement of statements) {
      for (const target of targets.get(statement.node) ?? []) {
        const theirs = this.#touched.get(target);
        if (!theirs || !takesAny(statement, theirs)) continue;
        touched.add(statement);
        if (statement.kind === "star") for (const name of theirs) passed.push(name);
      }
    }
    if (touched.size === 0) return;
    this.reached.add(path);
    const exports = [...withDependants(statements, touched)].flatMap((statement) => {
      this.isGlobal ||= statement.kind === "augmentation";
      return statement.exports;
    });
    this.#touch(path, [...passed, ...exports]);
  }

  /** @param {string} path */
  #touchAll(path) {
    this.reached.add(path);
    this.isGlobal ||= this.links.get(path)?.global === true;
    this.#touch(path, [ALL]);
  }

  /**
   * @param {string} path
   * @param {string[]} names
   */
  #touch(path, names) {
    const known = this.#touched.get(path) ?? new Set();
    if (names.every((name) => known.has(name))) return;
    this.#touched.set(path, new Set([...known, ...names]));
    this.#pending.add(path);
    this.isGlobal ||= IMPORTED_UNASKED.test(path);
  }
}

/**
 * @param {Program} program
 * @param {string} path
 * @returns {Module | undefined}
 */
function readModule(program, path) {
  const tree = program.tree(path);
  const statements = tree && !isComponent(tree) && statementsOf(program.syntax, tree);
  if (!statements) return undefined;
  /** @type {Module["targets"]} */
  const targets = new Map();
  for (const { specifier, targets: declarations } of importsOf(program, [tree])[0]) {
    let node = specifier;
    while (node.parent !== tree) node = node.parent;
    const files = declarations.map((it) => it.getSourceFile().fileName);
    targets.set(node, [...(targets.get(node) ?? []), ...files]);
  }
  return { statements, targets, edited: [] };
}

/**
 * Whether a statement takes one of these exports of a module that it imports.
 * @param {Statement} statement
 * @param {Set<string>} exports
 */
function takesAny({ kind, takes, mentions }, exports) {
  if (exports.has(ALL)) return true;
  // Inside an augmentation the module's exports are in scope, the default one by its own name.
  if (kind === "augmentation" && mentions !== "any" && !mentions.has("import"))
    return [...exports].some((name) => name === "default" || mentions.has(name));
  // The default export of a CommonJS module is all of it.
  return takes === undefined || takes === "default" || exports.has(takes);
}

/**
 * These statements, and all of a file's that rest on them.
 * @param {Statement[]} statements
 * @param {Set<Statement>} touched
 */
function withDependants(statements, touched) {
  const declared = new Set([...statements, ...touched].flatMap(({ declares }) => declares));
  const uses = statements.flatMap((statement) =>
    (statement.mentions === "any" ? [ALL] : [...statement.mentions])
      .filter((name) => name === ALL || declared.has(name))
      .map((name) => ({ name, statement })),
  );
  const users = grouped(uses, ({ name }) => name);
  /** @param {string} name */
  const touch = (name) => {
    for (const { statement } of users.get(name) ?? []) touched.add(statement);
    users.delete(name);
  };
  let hasRun = false;
  for (const { kind, declares } of touched) {
    for (const name of declares) [name, ALL].forEach(touch);
    if (kind !== "imperative" || hasRun) continue;
    hasRun = true;
    for (const it of statements)
      if (it.kind !== "import" && it.kind !== "augmentation" && it.from === undefined)
        touched.add(it);
  }
  return touched;
}
