/** The projects under one root: which configs there are, and which of them checks a file. */
import { dirname, join, relative, resolve } from "node:path";

import { ancestors, Compilers } from "./compilers.mjs";
import { writtenFile } from "./components/written.mjs";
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
    const file = writtenFile(path);
    return file.startsWith(`${this.root}/`) ? relative(this.root, file) : file;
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
    return this.#subfolders(folder).flatMap(
      (child) =>
        this.#defaultConfig(child) ?? (depth > 1 ? this.packageConfigs(child, depth - 1) : []),
    );
  }

  /**
   * Every config in a folder and below it: variants too, and those inside another's package.
   * @returns {string[]}
   */
  allConfigs(folder = this.root, depth = DEEPEST_PACKAGE) {
    const below = depth > 0 ? this.#subfolders(folder) : [];
    return [
      ...this.#configsIn(folder),
      ...below.flatMap((child) => this.allConfigs(child, depth - 1)),
    ];
  }

  /**
   * The configs that a check of these projects leaves out. A variant beside one of them that lists
   * no other file, as tsconfig.build.json seldom does, is not worth naming.
   * @param {Project[]} projects
   */
  async configsBeyond(projects) {
    const beyond = [];
    for (const config of this.allConfigs()) {
      const beside = projects.filter((project) => dirname(project.config) === dirname(config));
      if (beside.some((project) => project.config === config)) continue;
      const isCovered = (/** @type {string} */ path) =>
        projects.some(({ roots }) => roots.has(path));
      if (beside.length === 0 || ![...(await this.#project(config)).roots].every(isCovered))
        beyond.push(config);
    }
    return beyond;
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
    const known = this.allConfigs();
    throw new Refusal("no_tsconfig", `${name} is not a tsconfig, nor a folder with one.`, {
      suggestions: known.slice(0, 20).map((other) => this.shown(other)),
    });
  }

  /**
   * A folder's configs, the one that `tsc` would take first. A variant that names no files, as
   * tsconfig.base.json often does, is only there to be extended.
   * @param {string} folder
   */
  #configsIn(folder) {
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
   * @param {Iterable<string[]>} candidates the configs to try, in groups, likeliest first
   */
  async ownerOf(path, candidates = this.#candidates(path)) {
    if (!this.disk.isFile(path)) {
      throw new Refusal(
        "no_such_file",
        `${this.shown(path)} is not a file. To check one that is not saved yet, pass \`content\`.`,
      );
    }
    /** @type {Set<Project>} */
    const tried = new Set();
    for (const configs of candidates) {
      for (const config of configs) {
        const projects = await this.withReferences([config]);
        const lister = await this.#listerOf(path, projects);
        if (lister) return lister;
        for (const project of projects) tried.add(project);
      }
      for (const project of tried) {
        if (project.roots.size === 0) continue;
        // Asked for a referenced project's output, a program gives the source in its place.
        const tree = project.compiler.open(project.config).tree(path);
        if (tree?.fileName.toLowerCase() === path.toLowerCase()) return project;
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
   * A project passes over a file that it lists if one that it refers to lists it too.
   * @param {string} path
   * @param {Project[]} projects
   */
  async #listerOf(path, projects) {
    const listers = projects.filter(({ roots }) => roots.has(path));
    for (const lister of listers) {
      const referred = await this.withReferences(lister.references);
      if (!referred.some((other) => listers.includes(other))) return lister;
    }
    return listers[0];
  }

  /** @param {string} folder */
  #subfolders(folder) {
    const { directories, symlinks } = this.disk.list(folder);
    return directories
      .filter(
        (name) => name !== "node_modules" && !name.startsWith(".") && !symlinks.includes(name),
      )
      .map((name) => join(folder, name));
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
    const nearby = folders.flatMap((folder) => this.#configsIn(folder));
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
