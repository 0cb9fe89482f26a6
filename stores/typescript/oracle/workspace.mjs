/** The projects under one root: which configs there are, and which of them checks a file. */
import { dirname, join, relative, resolve } from "node:path";

import { ancestors, Compilers } from "./compilers.mjs";
import { Disk } from "./disk.mjs";
import { Refusal } from "./refusal.mjs";

/**
 * @import { Compiler, Config } from "./adapter.js"
 * @typedef {Config & {config: string, compiler: Compiler}} Project
 */

const DEFAULT_CONFIGS = ["tsconfig.json", "jsconfig.json"];
const VARIANT_CONFIG = /^tsconfig\..+\.json$/;
const NAMES_FILES = /"(files|include)"\s*:/;
/** How far below the root a package's config is looked for. */
const DEEPEST_PACKAGE = 4;

export class Workspace {
  disk = new Disk();
  /** @type {Map<string, Project>} */
  #projects = new Map();
  #reshaped = 0;

  /** @param {string} root */
  constructor(root) {
    this.root = root;
    this.compilers = new Compilers(this.disk, root);
  }

  /** @param {string} file */
  absolute(file) {
    return resolve(this.root, file);
  }

  /**
   * A path as answers give it: from the root, unless it lies outside.
   * @param {string} path
   */
  shown(path) {
    return path.startsWith(`${this.root}/`) ? relative(this.root, path) : path;
  }

  /** The root's compiler, or in a monorepo that has none, that of its first package with one. */
  compiler() {
    const { compilers, root } = this;
    const folder = compilers.find(root)
      ? root
      : this.packageConfigs()
          .map(dirname)
          .find((candidate) => compilers.find(candidate));
    return compilers.at(folder ?? root);
  }

  /** What "the whole project" starts from: the root's config, or else every package's. */
  entryConfigs() {
    const own = this.#defaultConfig(this.root);
    const configs = own ? [own] : this.packageConfigs();
    if (configs.length > 0) return configs;
    throw new Refusal(
      "no_tsconfig",
      `There is no tsconfig.json in ${this.root} or its packages. Create one with \`npx tsc --init\`.`,
    );
  }

  /**
   * The topmost config in each branch below a folder.
   * @returns {string[]}
   */
  packageConfigs(folder = this.root, depth = DEEPEST_PACKAGE) {
    const { directories, symlinks } = this.disk.list(folder);
    return directories
      .filter(
        (name) => name !== "node_modules" && !name.startsWith(".") && !symlinks.includes(name),
      )
      .flatMap((name) => {
        const child = join(folder, name);
        return (
          this.#defaultConfig(child) ?? (depth > 1 ? this.packageConfigs(child, depth - 1) : [])
        );
      });
  }

  /**
   * The config that a caller names by its file or its folder.
   * @param {string} name
   */
  namedConfig(name) {
    const path = this.absolute(name);
    const config =
      path.endsWith(".json") && this.disk.isFile(path) ? path : this.#defaultConfig(path);
    if (config) return config;
    const known = [...this.configsIn(this.root), ...this.packageConfigs()];
    throw new Refusal("no_tsconfig", `${name} is not a tsconfig, nor a folder with one.`, {
      suggestions: known.slice(0, 20).map((other) => this.shown(other)),
    });
  }

  /**
   * A folder's configs, the one that `tsc` would take first. A variant that names no files, as
   * tsconfig.base.json often does, is only there to be extended.
   * @param {string} folder
   */
  configsIn(folder) {
    const variants = this.disk
      .list(folder)
      .files.filter((name) => VARIANT_CONFIG.test(name))
      .map((name) => join(folder, name))
      .filter((path) => NAMES_FILES.test(this.disk.text(path) ?? ""));
    return [this.#defaultConfig(folder) ?? [], variants].flat();
  }

  /**
   * The projects of these configs and of all that they refer to, each once.
   * @param {string[]} configs
   */
  async withReferences(configs) {
    const projects = [];
    const queue = new Set(configs);
    for (const config of queue) {
      // A reference that leads nowhere is an error of the project that makes it.
      if (this.disk.text(config) === undefined) continue;
      const project = await this.#project(config);
      for (const reference of project.references) queue.add(reference);
      projects.push(project);
    }
    return projects;
  }

  /**
   * The project that checks a file: the nearest that lists it, or else the nearest that imports it.
   * @param {string} path
   */
  async ownerOf(path) {
    if (!this.disk.isFile(path)) {
      throw new Refusal(
        "no_such_file",
        `${this.shown(path)} is not a file. To check one that is not saved yet, pass \`content\`.`,
      );
    }
    /** @type {Set<Project>} */
    const tried = new Set();
    for (const configs of this.#candidates(path)) {
      for (const config of configs) {
        for (const project of await this.withReferences([config])) {
          if (project.roots.has(path)) return project;
          tried.add(project);
        }
      }
      for (const project of tried) {
        if (project.roots.size > 0 && project.compiler.open(project.config).tree(path))
          return project;
      }
    }
    const configs = [...tried].map(({ config }) => this.shown(config));
    throw new Refusal(
      "not_checked",
      `${this.shown(path)} was not checked: no tsconfig lists it and no listed file imports it. ` +
        "Add it to `include` or `files`; JavaScript also needs `allowJs` and `checkJs`.",
      { configs: configs.slice(0, 20) },
    );
  }

  /**
   * The configs that may cover a file, in groups, likeliest first.
   * @param {string} path
   */
  *#candidates(path) {
    const folders = ancestors(dirname(path)).filter(
      (folder) =>
        `${folder}/`.startsWith(`${this.root}/`) &&
        !/\/node_modules(\/|$)/.test(folder.slice(this.root.length)),
    );
    const defaults = folders.flatMap((folder) => this.#defaultConfig(folder) ?? []);
    yield defaults;
    const nearby = folders.flatMap((folder) => this.configsIn(folder));
    yield nearby;
    if (defaults.length === 0)
      yield nearby.length > 0 ? this.packageConfigs() : this.entryConfigs();
  }

  /** @param {string} folder */
  #defaultConfig(folder) {
    return DEFAULT_CONFIGS.map((name) => join(folder, name)).find((path) => this.disk.isFile(path));
  }

  /** @param {string} config */
  async #project(config) {
    if (this.#reshaped !== this.disk.reshaped) this.#projects.clear();
    this.#reshaped = this.disk.reshaped;
    let project = this.#projects.get(config);
    if (!project) {
      const compiler = await this.compilers.at(dirname(config));
      project = { config, compiler, ...compiler.readConfig(config) };
      this.#projects.set(config, project);
    }
    return project;
  }
}
