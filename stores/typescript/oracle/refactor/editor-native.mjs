/**
 * Quick fixes and the ordering of imports on TypeScript 7, whose API lacks them.
 *
 * `tsc --lsp` is started for one request and reads the real disk, so it has nothing stale, and it
 * holds no memory afterwards.
 */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

import { Refusal } from "../refusal.mjs";
import { styleOf } from "./style.mjs";

/**
 * @import { Disk } from "../disk.mjs"
 * @import { Splice } from "./changes.mjs"
 * @import { Editor, Fix } from "./editor.js"
 *
 * @typedef {{line: number, character: number}} Point
 * @typedef {{start: Point, end: Point}} Range
 * @typedef {{range: Range, code: number, message: string, severity: number}} Reported
 * @typedef {{title: string, kind?: string,
 *   edit?: {changes?: Record<string, {range: Range, newText: string}[]>}}} Action
 * @typedef {{id?: number | string, method?: string, params?: {items?: unknown[]},
 *   result?: unknown, error?: {message: string}}} Message
 */

const CAPABILITIES = {
  general: { positionEncodings: ["utf-16"] },
  workspace: { configuration: true },
  textDocument: {
    diagnostic: {},
    codeAction: {
      codeActionLiteralSupport: { codeActionKind: { valueSet: ["quickfix", "source"] } },
    },
  },
};
const ERROR = 1;

/** @implements {Editor} */
export class NativeEditor {
  /** @type {Map<number, (message: Message) => void>} */
  #waiting = new Map();
  /** @type {Map<string, number>} */
  #versions = new Map();
  #sent = 0;
  #received = Buffer.alloc(0);
  #hasEnded = false;

  /**
   * @param {string} home the folder of the compiler's package
   * @param {string} top
   * @param {Disk} disk
   * @param {string} path
   */
  static async start(home, top, disk, path) {
    const editor = new NativeEditor(home, top, disk, path);
    const rootUri = pathToFileURL(top).href;
    await editor.#ask("initialize", {
      processId: process.pid,
      rootUri,
      capabilities: CAPABILITIES,
    });
    editor.#send({ method: "initialized", params: {} });
    editor.edited([path]);
    return editor;
  }

  /**
   * @param {string} home
   * @param {string} top
   * @param {Disk} disk
   * @param {string} path
   */
  constructor(home, top, disk, path) {
    this.disk = disk;
    this.path = path;
    this.textDocument = { uri: pathToFileURL(path).href };
    const text = disk.text(path) ?? "";
    this.settings = {
      disableAutomaticTypeAcquisition: true,
      tsserver: { automaticTypeAcquisition: { enabled: false } },
      format: styleOf(text),
    };
    // With no PATH it has no npm, with which to fetch types whatever the settings say.
    this.server = spawn(process.execPath, [join(home, "bin/tsc"), "--lsp", "--stdio"], {
      cwd: top,
      env: { ...process.env, PATH: "" },
      stdio: ["pipe", "pipe", "ignore"],
    });
    this.server.stdin.on("error", () => {});
    this.server.stdout.on("data", (chunk) => this.#receive(chunk));
    this.ended = once(this.server, "close").then(() => {
      this.#hasEnded = true;
      for (const settle of this.#waiting.values()) settle({ error: { message: "it ended" } });
    });
  }

  async problems() {
    const { textDocument } = this;
    const { items } = /** @type {{items: Reported[]}} */ (
      await this.#ask("textDocument/diagnostic", { textDocument })
    );
    return items
      .filter(({ severity }) => severity === ERROR)
      .map((reported) => ({
        code: reported.code,
        message: reported.message,
        line: reported.range.start.line + 1,
        fixes: () => this.#actions("quickfix", reported.range, [reported]),
      }));
  }

  async organizeImports() {
    const start = { line: 0, character: 0 };
    const [action] = await this.#actions("source.organizeImports", { start, end: start }, []);
    return action?.splices.get(this.path) ?? [];
  }

  /** @param {string[]} paths */
  edited(paths) {
    for (const path of paths) {
      const [uri, text] = [pathToFileURL(path).href, this.disk.text(path)];
      const version = (this.#versions.get(path) ?? 0) + 1;
      this.#versions.set(path, version);
      const language = /\.[cm]?tsx?$/.test(path) ? "typescript" : "javascript";
      const languageId = path.endsWith("x") ? `${language}react` : language;
      const [method, params] =
        version === 1
          ? ["didOpen", { textDocument: { uri, languageId, version, text } }]
          : ["didChange", { textDocument: { uri, version }, contentChanges: [{ text }] }];
      this.#send({ method: `textDocument/${method}`, params });
    }
  }

  async close() {
    this.server.stdin.end();
    const overdue = setTimeout(() => this.server.kill(), 2000);
    await this.ended;
    clearTimeout(overdue);
  }

  /**
   * @param {string} kind
   * @param {Range} range
   * @param {Reported[]} diagnostics
   * @returns {Promise<Fix[]>}
   */
  async #actions(kind, range, diagnostics) {
    const params = {
      textDocument: this.textDocument,
      range,
      context: { diagnostics, only: [kind] },
    };
    const actions = /** @type {Action[] | null} */ (
      await this.#ask("textDocument/codeAction", params)
    );
    // One that is for all the errors of a kind would take the first of several choices.
    const single = (actions ?? []).filter(({ title }) => !/^(Add|Fix|Implement) all /.test(title));
    return single.map(({ title, edit }) => ({
      title,
      kind: /^(Add|Update) import |^Import /.test(title) ? "import" : "other",
      splices: new Map(
        Object.entries(edit?.changes ?? {}).map(([uri, edits]) => {
          const path = fileURLToPath(uri);
          return [path, splicesOf(this.disk.text(path) ?? "", edits)];
        }),
      ),
    }));
  }

  /**
   * @param {string} method
   * @param {object} params
   */
  async #ask(method, params) {
    const id = (this.#sent += 1);
    /** @type {Message} */
    const { result, error } = await new Promise((settle) => {
      if (this.#hasEnded) settle({ error: { message: "it ended" } });
      this.#waiting.set(id, settle);
      this.#send({ id, method, params });
    });
    this.#waiting.delete(id);
    if (!error) return result;
    const [cause] = error.message.split("\n");
    throw new Refusal("cannot_refactor", `\`tsc --lsp\` failed in ${method}: ${cause}.`);
  }

  /** @param {object} message */
  #send(message) {
    const body = JSON.stringify({ jsonrpc: "2.0", ...message });
    this.server.stdin.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  }

  /** @param {Buffer} chunk */
  #receive(chunk) {
    this.#received = Buffer.concat([this.#received, chunk]);
    for (;;) {
      const start = this.#received.indexOf("\r\n\r\n") + 4;
      const header = /Content-Length: (\d+)/.exec(this.#received.toString("ascii", 0, start));
      const end = start + Number(header?.[1]);
      if (!header || this.#received.length < end) return;
      /** @type {Message} */
      const message = JSON.parse(this.#received.toString("utf8", start, end));
      this.#received = this.#received.subarray(end);
      const { id, method, params } = message;
      if (method === undefined) this.#waiting.get(Number(id))?.(message);
      else if (id !== undefined)
        this.#send({ id, result: params?.items?.map(() => this.settings) ?? null });
    }
  }
}

/**
 * @param {string} text
 * @param {{range: Range, newText: string}[]} edits
 * @returns {Splice[]}
 */
function splicesOf(text, edits) {
  const starts = [0, ...[...text.matchAll(/\r\n?|\n/g)].map((it) => it.index + it[0].length)];
  const offset = (/** @type {Point} */ { line, character }) =>
    Math.min(text.length, (starts[line] ?? text.length) + character);
  return edits.map(({ range, newText }) => ({
    start: offset(range.start),
    end: offset(range.end),
    text: newText,
  }));
}
