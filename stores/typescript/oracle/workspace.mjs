/**
 * The projects of a workspace: which of them a question covers, and which of them reads a file.
 *
 * One process serves every package under `top`. Each request comes from a `root`, which is the top
 * or one of those packages, and gives its paths from there.
 */
import { basename, dirname, relative, resolve } from "node:path";

import { Builds, SIMULATED } from "./builds.mjs";
import { Compilers } from "./compilers.mjs";
import { whyUnread } from "./components/unread.mjs";
import { writtenFile } from "./components/written.mjs";
import { ConfigIndex } from "./config-index.mjs";
import { Disk } from "./disk.mjs";
import { withoutMark } from "./file-system.mjs";
import { Inventory } from "./inventory.mjs";
import { ancestors, isInstalled, isWithin, JAVASCRIPT } from "./paths.mjs";
import { Refusal } from "./refusal.mjs";
import { UNLISTED_CONFIG, UnlistedProjects } from "./unlisted.mjs";

/**
 * @import { Compiler, Config } from "./adapter.js"
 * @typedef {Config & {config: string, compiler: Compiler}} Project
 */

export class Workspace {
  disk = new Disk();
  /** @type {Map<string, Project>} */
  #projects = new Map();
  #reshaped = 0;
  /** @type {Builds | undefined} */
  #builds;

  /** @param {string} top */
  constructor(top) {
    this.top = top;
    this.root = top;
    this.compilers = new Compilers(this.disk, top);
    this.inventory = new Inventory(this.disk, top);
    this.index = new ConfigIndex(this.inventory);
    this.unlisted = new UnlistedProjects(this.disk);
  }

  /**
   * Take in what a request says of the disk.
   * @param {{root: string, suspects: string[], files?: string[], ignored?: string[], overlays: Record<string, string | null>}} request
   */
  begin({ root, suspects, files, ignored, overlays }) {
    this.root = root;
    if (ignored) this.inventory.ignored = ignored;
    this.disk.refresh(suspects);
    this.overlay(this.byPath(overlays), files);
  }

  /**
   * @param {Map<string, string | null>} texts null for a file that is deleted
   * @param {string[]} [files] the workspace's, if they have changed
   */
  overlay(texts, files) {
    this.disk.overlay(texts);
    this.inventory.update(files, [...texts.keys()]);
  }

  /**
   * @template {string | null} Text
   * @param {Record<string, Text>} texts
   */
  byPath(texts) {
    const entries = Object.entries(texts);
    return new Map(
      entries.map(([file, text]) => [
        this.absolute(file),
        /** @type {Text} */ (text && withoutMark(text)),
      ]),
    );
  }

  /**
   * A caller's path, spelt as the disk has it.
   * @param {string} file
   */
  absolute(file) {
    const path = resolve(this.root, file);
    const isOwn = isWithin(this.top, path) && !isInstalled(this.top, path);
    return isOwn ? this.disk.spelt(path, this.top) : path;
  }

  /**
   * A path as answers give it: from the root, unless it lies outside.
   * @param {string} path
   */
  shown(path) {
    const file = writtenFile(path);
    return file.startsWith(`${this.root}/`) ? relative(this.root, file) : file;
  }

  /**
   * A project as answers name it.
   * @param {Project} project
   */
  label({ config }) {
    return isUnlisted(config) ? "no tsconfig" : this.shown(config);
  }

  /** The root's compiler, or in a monorepo that has none, that of its first package with one. */
  compiler() {
    const { compilers, inventory, root } = this;
    const folder = compilers.find(root)
      ? root
      : [...inventory.configs(root), ...inventory.manifests]
          .map(dirname)
          .find((candidate) => isWithin(root, candidate) && compilers.find(candidate));
    return compilers.at(folder ?? root);
  }

  /** The workspace's builds as they are now. No project is opened before they are simulated. */
  async builds() {
    if (this.root.includes("\\")) throw backslash(this.root);
    if (!this.#builds || !this.index.isCurrent) {
      const compiler = await this.compiler();
      this.#builds = new Builds(this.inventory, this.index.read(compiler), compiler.version);
      this.disk.simulate(new Map([...this.#builds.simulated, ...this.unlisted.simulated]));
    }
    return this.#builds;
  }

  /** Whether the root is JavaScript with no config, and so is read with the default options. */
  get isBare() {
    const { inventory, root } = this;
    return (
      inventory.topmostConfigs(root).length === 0 &&
      inventory.configs(root).length === 0 &&
      inventory.sources.some((path) => isWithin(root, path) && JAVASCRIPT.test(path))
    );
  }

  /** What "the whole project" starts from: the root's config, or else every package's. */
  async entryConfigs() {
    const configs = this.inventory.topmostConfigs(this.root);
    if (configs.length > 0) return configs;
    if (!this.isBare) {
      throw new Refusal(
        "no_tsconfig",
        `There is no tsconfig.json in ${this.root} or its packages. Create one with \`npx tsc --init\`.`,
      );
    }
    const unlisted = [...this.unlisted.of(await this.builds()).keys()];
    return unlisted.filter((config) => isWithin(this.root, config));
  }

  /**
   * The config that a caller names by its file or its folder.
   * @param {string} name
   */
  namedConfig(name) {
    const path = this.absolute(name);
    const config =
      path.endsWith(".json") && this.disk.isFile(path) ? path : this.inventory.defaultConfig(path);
    if (config) return config;
    const known = this.inventory.configs(this.root);
    throw new Refusal("no_tsconfig", `${name} is not a tsconfig, nor a folder with one.`, {
      suggestions: known.slice(0, 20).map((other) => this.shown(other)),
    });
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
      if (!isUnlisted(config) && this.disk.text(config) === undefined) continue;
      const project = await this.project(config);
      for (const reference of project.references) queue.add(reference);
      projects.push(project);
    }
    return projects;
  }

  /**
   * The project in which to look a file's names up: the one that checks it, if any does.
   * @param {string} path
   */
  async ownerOf(path) {
    try {
      return await this.checkerOf(path);
    } catch (error) {
      const reasons = ["not_checked", "no_tsconfig"];
      if (!(error instanceof Refusal && reasons.includes(error.reason))) throw error;
      const project = await this.#unlistedOwner(path);
      if (!project) throw error;
      return project;
    }
  }

  /**
   * The project that checks a file: the nearest that lists it, or else the nearest that imports it.
   * @param {string} path
   * @param {string[]} [only] the configs to try
   */
  async checkerOf(path, only) {
    if (!this.disk.isFile(path)) {
      throw new Refusal(
        "no_such_file",
        `${this.shown(path)} is not a file. To check one that is not saved yet, pass \`content\`.`,
      );
    }
    if (path.includes("\\")) throw backslash(path);
    /** @type {Set<Project>} */
    const tried = new Set();
    for await (const configs of only ? [only] : this.#candidates(path)) {
      for (const config of configs) {
        const projects = await this.withReferences([config]);
        if (this.#builds?.isStub(path)) throw this.#notChecked(path, []);
        const lister = await this.#listerOf(path, projects);
        if (lister) return lister;
        for (const project of projects) tried.add(project);
      }
      for (const project of tried) {
        if (project.roots.size === 0 || whyUnread(project, path)) continue;
        // Asked for a referenced project's output, a program gives the source in its place.
        const tree = project.compiler.open(project.config).tree(path);
        if (tree?.fileName.toLowerCase() === path.toLowerCase()) return project;
      }
    }
    throw this.#notChecked(path, [...tried]);
  }

  /**
   * @param {string} path
   * @param {Project[]} tried
   */
  #notChecked(path, tried) {
    const source = this.#builds?.sources.get(path);
    const cause =
      (source && `it is built from ${this.shown(source)}, which is read in its place`) ??
      (tried[0] && whyUnread(tried[0], path)) ??
      "no tsconfig lists it and no listed file imports it. " +
        "Add it to `include` or `files`; JavaScript also needs `allowJs` and `checkJs`";
    return new Refusal("not_checked", `${this.shown(path)} was not checked: ${cause}.`, {
      configs: tried.slice(0, 20).map((project) => this.label(project)),
    });
  }

  /** @param {string} path */
  async #unlistedOwner(path) {
    const unlisted = this.unlisted.of(await this.builds());
    const [config] = [...unlisted].find(([, { files }]) => files.includes(path)) ?? [];
    const project = config ? await this.project(config) : undefined;
    return project?.roots.has(path) ? project : undefined;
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

  /**
   * The configs that may cover a file, in groups, likeliest first.
   * @param {string} path
   */
  async *#candidates(path) {
    const { inventory, root, top } = this;
    const folders = ancestors(dirname(path)).filter(
      (folder) => isWithin(top, folder) && !isInstalled(top, `${folder}/`),
    );
    const defaults = folders.flatMap((folder) => inventory.defaultConfig(folder) ?? []);
    yield defaults;
    const configs = inventory.configs(top);
    const nearby = folders.flatMap((folder) => configs.filter((it) => dirname(it) === folder));
    yield nearby;
    if (defaults.length > 0) return;
    yield nearby.length > 0 ? inventory.topmostConfigs(root) : await this.entryConfigs();
  }

  /** @param {string} config */
  async project(config) {
    const builds = await this.builds();
    if (isUnlisted(config)) this.unlisted.simulate(builds, config, await this.#compilerOf(config));
    if (this.#reshaped !== this.disk.reshaped) this.#projects.clear();
    this.#reshaped = this.disk.reshaped;
    let project = this.#projects.get(config);
    if (!project) {
      const compiler = await this.#compilerOf(config);
      const read = compiler.readConfig(config);
      const references = read.references.filter((reference) => !reference.includes(SIMULATED));
      project = { config, compiler, ...read, references };
      this.#projects.set(config, project);
    }
    return project;
  }

  /** @param {string} config */
  #compilerOf(config) {
    const borrows = isUnlisted(config) && !this.compilers.find(dirname(config));
    return borrows ? this.compiler() : this.compilers.at(dirname(config));
  }
}

/**
 * Whether a config is the simulated one of files that no tsconfig lists.
 * @param {string} config
 */
export function isUnlisted(config) {
  return basename(config) === UNLISTED_CONFIG;
}

/** @param {string} path */
function backslash(path) {
  return new Refusal(
    "not_checked",
    `TypeScript takes a backslash for a slash, so neither it nor tsc can read ${path}. Rename it.`,
  );
}
