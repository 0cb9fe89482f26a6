/** Which frameworks a project uses, and the checker of each or the reason that there is none. */
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

import { Refusal } from "../refusal.mjs";
import { findPackage } from "./packages.mjs";
import { FRAMEWORKS } from "./frameworks.mjs";
import { ComponentHost } from "./host.mjs";
import { componentService } from "./service.mjs";

/**
 * @import * as ts from "typescript"
 * @import { Syntax } from "../adapter.js"
 * @import { Disk } from "../disk.mjs"
 * @import { Dialect, Framework } from "./dialect.js"
 *
 * @typedef {{framework: Framework, dialect: Dialect}} Checker
 *
 * @typedef {object} Setup what one config has, until any config changes
 * @property {number} reconfigured
 * @property {Map<Framework, Dialect | string>} loaded a string says why it cannot be used
 * @property {import("./host.mjs").Translations} translations
 */

export class Checkers {
  /** @type {Map<string, Setup>} */
  #setups = new Map();
  /** @type {Map<string, string | undefined>} the files that vouch for what Node has loaded */
  #loadedFiles = new Map();
  /** @type {WeakSet<ts.Program>} */
  #searched = new WeakSet();

  /**
   * @param {Syntax} syntax
   * @param {Disk} disk
   * @param {ts.ParseConfigHost} system
   */
  constructor(syntax, disk, system) {
    this.syntax = syntax;
    this.disk = disk;
    this.system = system;
  }

  /**
   * A config, with those of its components that a checker reads among its files.
   * @param {string} config
   * @param {(extensions: ts.FileExtensionInfo[]) => ts.ParsedCommandLine | undefined} parse
   */
  parse(config, parse) {
    const listing = (/** @type {string[]} */ extensions) =>
      parse(
        extensions.map((extension) => ({
          extension: extension.slice(1),
          isMixedContent: true,
          scriptKind: this.syntax.ScriptKind.Deferred,
        })),
      );
    const installed = FRAMEWORKS.filter((framework) => this.#home(framework, config));
    const usual = installed.map(({ extension }) => extension);
    const parsed = listing(usual);
    if (!parsed) return undefined;
    const used = installed.filter(({ extension }) =>
      parsed.fileNames.some((path) => path.endsWith(extension)),
    );
    for (const framework of used) this.#load(framework, config, parsed);
    const read = this.#checkers(config).flatMap(({ dialect }) => dialect.extensions);
    for (const extension of read) this.disk.listToo(extension);
    return String(read) === String(used.map(({ extension }) => extension)) ? parsed : listing(read);
  }

  /**
   * A project's language service. Without components it is the compiler's own.
   * @param {string} config
   * @param {ts.LanguageServiceHost} host
   * @param {(host: ts.LanguageServiceHost) => ts.LanguageService} create
   */
  service(config, host, create) {
    const { syntax, disk } = this;
    const setup = this.#setup(config);
    const checkers = this.#checkers(config);
    if (checkers.length === 0) return create(host);
    const components = new ComponentHost(syntax, disk, checkers, setup.translations);
    return componentService(syntax, create(components.over(host)), components);
  }

  /**
   * Take up the checkers of components that a project imports without listing any.
   * @param {string} config
   * @param {ts.ParsedCommandLine} parsed
   * @param {ts.LanguageService} service
   * @returns {boolean} whether the project needs a new service
   */
  discover(config, parsed, service) {
    const program = service.getProgram();
    if (!program || this.#searched.has(program)) return false;
    this.#searched.add(program);
    const { loaded } = this.#setup(config);
    const idle = FRAMEWORKS.filter((it) => !loaded.has(it) && this.#home(it, config));
    if (idle.length === 0) return false;
    const own = program
      .getSourceFiles()
      .filter(({ fileName }) => !fileName.includes("/node_modules/"));
    /** @type {ts.StringLiteral[]} */
    const imports = own.flatMap((tree) => Reflect.get(tree, "imports") ?? []);
    const used = idle.filter(({ extension }) => imports.some((it) => it.text.endsWith(extension)));
    for (const framework of used) this.#load(framework, config, parsed);
    return used.length > 0;
  }

  /**
   * Why a project cannot read a framework's components, with the remedy.
   * @param {Framework} framework
   * @param {string} config
   */
  obstacle(framework, config) {
    const { checker } = framework;
    if (!this.#home(framework, config))
      return `${checker} is not installed: run \`npm install --save-dev ${checker}\``;
    const loaded = this.#setup(config).loaded.get(framework);
    return typeof loaded === "string" ? loaded : undefined;
  }

  /**
   * @param {Framework} framework
   * @param {string} config
   */
  #home({ checker }, config) {
    return findPackage(this.disk, dirname(config), checker);
  }

  /** @param {string} config */
  #setup(config) {
    const { reconfigured } = this.disk;
    let setup = this.#setups.get(config);
    if (setup?.reconfigured !== reconfigured) {
      setup = { reconfigured, loaded: new Map(), translations: new Map() };
      this.#setups.set(config, setup);
    }
    return setup;
  }

  /**
   * @param {string} config
   * @returns {Checker[]}
   */
  #checkers(config) {
    const { loaded } = this.#setup(config);
    return FRAMEWORKS.flatMap((framework) => {
      const dialect = loaded.get(framework);
      return typeof dialect === "object" ? [{ framework, dialect }] : [];
    });
  }

  /**
   * @param {Framework} framework
   * @param {string} config
   * @param {ts.ParsedCommandLine} parsed
   */
  #load(framework, config, parsed) {
    const setup = this.#setup(config);
    const home = this.#home(framework, config);
    if (setup.loaded.has(framework) || !home) return;
    const folders = framework.packages.flatMap((name) =>
      [home, dirname(config)].flatMap((from) => findPackage(this.disk, from, name) ?? []),
    );
    [home, ...folders].forEach((folder) => this.#confirm(join(folder, "package.json")));
    setup.loaded.set(framework, this.#dialect(framework, home, config, parsed));
    setup.translations.clear();
    // A tsconfig can name plugins of the project's own, which the checker has now loaded.
    const own = Object.keys(createRequire(config).cache).filter(
      (path) => !path.includes("/node_modules/"),
    );
    for (const path of own) if (this.disk.hasSettings(path)) this.#confirm(path);
  }

  /**
   * @param {Framework} framework
   * @param {string} home
   * @param {string} config
   * @param {ts.ParsedCommandLine} parsed
   */
  #dialect({ checker, oldest, load }, home, config, parsed) {
    const { syntax, disk, system } = this;
    const reinstall = `run \`npm install --save-dev ${checker}@latest\``;
    try {
      const { version } = JSON.parse(disk.text(join(home, "package.json")) ?? "");
      if (version.localeCompare(oldest, "en", { numeric: true }) < 0)
        return `${checker} ${version} is older than ${oldest}: ${reinstall}`;
      return load({ syntax, disk, system, home, config, parsed });
    } catch (error) {
      const [cause] = String(error).split("\n");
      return `${checker} does not load on Node ${process.versions.node} (${cause}): ${reinstall}`;
    }
  }

  /**
   * Node cannot unload a module, so only a new process can follow an upgrade.
   * @param {string} path
   */
  #confirm(path) {
    const text = this.disk.text(path);
    if (this.#loadedFiles.has(path) && this.#loadedFiles.get(path) !== text)
      throw new Refusal("compiler_changed", `${path} was replaced.`);
    this.#loadedFiles.set(path, text);
  }
}
