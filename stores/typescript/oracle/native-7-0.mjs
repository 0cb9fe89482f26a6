/**
 * A session with the native compiler of TypeScript 7.0, through `typescript/unstable/sync`.
 *
 * That API has one line of snapshots, opens only configs, and lacks a few of the later one's
 * functions. They are made up here from those it has, so that no other module knows of 7.0.
 */
import { basename, dirname, resolve } from "node:path";

import { alike } from "./native-program.mjs";
import {
  completeChecker,
  nameOfDeclaration,
  WRITE_ARROW_STYLE_SIGNATURE,
} from "./native-7-0-checker.mjs";

/**
 * @import * as ts from "typescript"
 * @import * as native from "typescript/sync"
 * @import * as early from "typescript/unstable/sync"
 * @import { Syntax } from "./adapter.js"
 * @import { Session } from "./native.mjs"
 * @import { FileChanges, ServedDisk } from "./native-disk.mjs"
 * @typedef {{sync: typeof early, ast: typeof import("typescript/unstable/ast"),
 *   fs: typeof import("typescript/unstable/fs")}} Modules
 */

const STRING_OR_COMMENT = /("(?:[^"\\\n]|\\.)*")|\/\/.*|\/\*[^]*?\*\//g;
const STRING_OR_LAST_COMMA = /("(?:[^"\\\n]|\\.)*")|,(?=\s*[\]}])/g;

/** @implements {Session} */
export class Session70 {
  /** @type {early.Snapshot | undefined} */
  #snapshot;
  /** @type {WeakMap<early.Project, native.Project>} */
  #completed = new WeakMap();
  /** @type {early.API | undefined} a second process, which sees nothing but `#unsaved` */
  #parser;
  /** @type {Map<string, string>} */
  #unsaved = new Map();
  #parses = 0;

  /**
   * @param {Modules} modules
   * @param {ServedDisk} served
   * @param {string} root
   */
  constructor({ sync, ast }, served, root) {
    this.API = sync.API;
    this.disk = served.disk;
    /** @type {typeof native} */
    this.sync = alike(sync);
    /** @type {Syntax} */
    this.syntax = alike({
      ...sync,
      ...ast,
      // The flags for printing a type are among those for building its node, with the same values.
      TypeFormatFlags: {
        ...sync.NodeBuilderFlags,
        WriteArrowStyleSignature: WRITE_ARROW_STYLE_SIGNATURE,
      },
      SymbolFormatFlags: {},
      getNameOfDeclaration: (/** @type {ts.Node} */ node) => nameOfDeclaration(this.syntax, node),
    });
    // To this API an undefined text means that it should read the real file.
    const { readFile } = served.callbacks;
    const fs = {
      ...served.callbacks,
      readFile: (/** @type {string} */ it) => readFile(it) ?? null,
    };
    this.start = () => new sync.API({ cwd: root, fs });
    this.api = this.start();
  }

  /** @param {string} config */
  readConfig(config) {
    const { fileNames, options } = this.api.parseConfigFile(config);
    const paths = referencesIn(this.disk.text(config) ?? "");
    return { fileNames, options, references: paths.map((path) => resolve(dirname(config), path)) };
  }

  /** @param {string} config */
  project(config) {
    const project = this.#snapshot?.getProject(config);
    if (project && !this.#completed.has(project)) {
      const checker = completeChecker(this.syntax, project);
      const whole = Object.assign(Object.create(project), { checker, languageService: checker });
      this.#completed.set(project, whole);
    }
    return project && this.#completed.get(project);
  }

  /**
   * @param {string} config
   * @param {FileChanges | undefined} fileChanges
   */
  update(config, fileChanges) {
    if (this.#snapshot && !fileChanges) {
      // Even with `invalidateAll`, and every project closed, the process keeps the configs it read.
      this.api.close();
      this.api = this.start();
    }
    const old = this.#snapshot;
    this.#snapshot = this.api.updateSnapshot({ openProjects: [config], fileChanges });
    old?.dispose();
  }

  /** @type {Session["withProgram"]} */
  withProgram(texts, compilerOptions, use) {
    // Names are never used again, so the process need not be told that their texts have gone.
    const folder = `/parse-${(this.#parses += 1)}`;
    const config = `${folder}/tsconfig.json`;
    const files = [...texts.keys()].map((path, index) => `${folder}/${index}/${basename(path)}`);
    this.#unsaved = new Map([...texts.values()].map((text, index) => [files[index], text]));
    this.#unsaved.set(config, JSON.stringify({ compilerOptions, files }));
    this.#parser ??= new this.API({
      cwd: "/",
      fs: {
        readFile: (path) => this.#unsaved.get(path) ?? null,
        fileExists: (path) => this.#unsaved.has(path),
        directoryExists: () => false,
        getAccessibleEntries: () => ({ files: [], directories: [] }),
        realpath: (path) => path,
      },
    });
    const snapshot = this.#parser.updateSnapshot({ openProjects: [config] });
    try {
      return use(alike(snapshot.getProject(config)?.program), files);
    } finally {
      this.#parser.updateSnapshot({ closeProjects: [config] }).dispose();
      snapshot.dispose();
    }
  }
}

/**
 * The paths in a config's `references`, which this API does not give and `extends` does not pass on.
 * A config that does not parse has none, and its project reports the error.
 * @param {string} text
 * @returns {string[]}
 */
function referencesIn(text) {
  try {
    const json = text.replace(STRING_OR_COMMENT, "$1 ").replace(STRING_OR_LAST_COMMA, "$1");
    const { references } = JSON.parse(json) ?? {};
    if (!Array.isArray(references)) return [];
    return references.map((entry) => entry?.path).filter((path) => typeof path === "string");
  } catch (error) {
    if (error instanceof SyntaxError) return [];
    throw error;
  }
}
