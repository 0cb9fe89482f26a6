/** A session with the native compiler of TypeScript 7.1 and later, through `typescript/sync`. */
import { join } from "node:path";

import { alike } from "./native-program.mjs";

/**
 * @import * as native from "typescript/sync"
 * @import { Syntax } from "./adapter.js"
 * @import { Session } from "./native.mjs"
 * @import { FileChanges, ServedDisk } from "./native-disk.mjs"
 * @typedef {{sync: typeof native, ast: typeof import("typescript/ast"),
 *   fs: typeof import("typescript/fs")}} Modules
 */

/** As the classic service has it by default: complete only what can be written as it is. */
const PREFERENCES = {
  includeAutomaticOptionalChainCompletions: false,
  includeCompletionsForImportStatements: false,
  includeCompletionsForModuleExports: false,
};

/** @implements {Session} */
export class Session71 {
  /** @type {native.Snapshot | undefined} */
  #snapshot;

  /**
   * @param {Modules} modules
   * @param {ServedDisk} served
   * @param {string} root
   */
  constructor({ sync, ast, fs }, served, root) {
    this.sync = sync;
    /** @type {Syntax} */
    this.syntax = alike({ ...sync, ...ast });
    this.fs = fs;
    this.served = served;
    const { serverFS } = fs;
    this.api = new sync.API({
      cwd: root,
      fs: {
        ...served.callbacks,
        stat: serverFS.fakeStat,
        writeFile: serverFS.error,
        removeFile: serverFS.error,
      },
    });
  }

  /** @param {string} config */
  readConfig(config) {
    const { fileNames, options, projectReferences } = this.api.parseConfigFile(config);
    return { fileNames, options, references: (projectReferences ?? []).map(({ path }) => path) };
  }

  /** @param {string} config */
  project(config) {
    const project = this.#snapshot?.getConfiguredProject(config);
    return project?.dirty ? undefined : project;
  }

  /**
   * @param {string} config
   * @param {FileChanges | undefined} changes
   */
  update(config, changes) {
    const old = this.#snapshot;
    if (old && changes) {
      // The other projects are left dirty until they are asked for.
      const project = old.getConfiguredProject(config);
      const wanted = project ? { ensurePrograms: [project.id] } : { openProjects: [config] };
      const rebuilds = changes.created.length + changes.deleted.length > 0;
      const fileSystem = rebuilds ? this.#pinning() : undefined;
      this.#snapshot = old.update({ ...wanted, fileNotifications: changes, fileSystem });
    } else {
      // A new snapshot resolves every module afresh, and shares the old one's trees while it lives.
      const params = { openProjects: [config], userPreferences: PREFERENCES };
      this.#snapshot = this.api.createSnapshot(params);
    }
    old?.dispose();
  }

  /** A layer says that a folder exists by having a file in it. This one is no source. */
  #pinning() {
    const pinned = this.served.takePinned();
    if (!pinned) return undefined;
    const markers = pinned.folders.map(
      (folder) => /** @type {const} */ ([join(folder, ".pinned"), ""]),
    );
    return this.fs.createFileSystemLayer(markers, { removedPaths: pinned.missing });
  }

  /** @type {Session["withProgram"]} */
  withProgram(texts, compilerOptions, use) {
    const rootFiles = [...texts.keys()];
    const snapshot = this.api.createSnapshot({
      fileSystem: this.fs.createFileSystem([...texts]),
      createPrograms: [{ rootFiles, compilerOptions }],
    });
    try {
      return use(snapshot.operation.createdPrograms[0], rootFiles);
    } finally {
      snapshot.dispose();
    }
  }
}
