/**
 * The oracle: a project's own TypeScript, kept warm, answering one request at a time.
 *
 * Run as `node main.mjs ROOT`. Each line of stdin is a request and each line of stdout its reply.
 * A request names the paths that may have changed and the unsaved texts that hold for it alone. A
 * reply names the paths that were relied on, for the daemon to check before the next request.
 *
 * Invariants: nothing is written, fetched or watched. An error that is not a refusal ends the
 * process, since a compiler that has thrown cannot be trusted; the daemon starts another.
 */
import { Checks } from "./checks.mjs";
import { withoutMark } from "./disk.mjs";
import { extractFacts } from "./facts.mjs";
import { complete, describe, scope } from "./queries.mjs";
import { define, origin, uses } from "./references.mjs";
import { Refusal } from "./refusal.mjs";
import { Workspace } from "./workspace.mjs";

const OLDEST_NODE = 20;

const workspace = new Workspace(process.argv[2]);
const checks = new Checks(workspace);

/** @type {Record<string, (workspace: Workspace, params: never) => Promise<unknown>>} */
const OPERATIONS = {
  version: async () => (await workspace.compiler()).version,
  summary,
  facts,
  validate: (_, params) => checks.validate(params),
  check: (_, params) => checks.check(params),
  coverage: (_, params) => checks.coverage(params),
  describe,
  scope,
  complete,
  define,
  uses,
  origin,
};

async function summary() {
  const projects = await workspace.withReferences(workspace.entryConfigs());
  return {
    version: projects[0].compiler.version,
    config_file: workspace.shown(projects[0].config),
    root_files: new Set(projects.flatMap(({ roots }) => [...roots])).size,
  };
}

/**
 * @param {Workspace} workspace
 * @param {{texts: Record<string, string>}} request
 */
async function facts(workspace, { texts }) {
  const compiler = await workspace.compiler();
  return compiler.parse(byPath(texts), (parsed) => extractFacts(compiler.syntax, parsed));
}

/** @param {Record<string, string>} texts */
function byPath(texts) {
  return new Map(
    Object.entries(texts).map(([file, text]) => [workspace.absolute(file), withoutMark(text)]),
  );
}

/** @param {{op: string, params: never, suspects: string[], overlays: Record<string, string>}} request */
async function answer({ op, params, suspects, overlays }) {
  try {
    if (parseInt(process.versions.node) < OLDEST_NODE) {
      throw new Refusal(
        "no_node",
        `Node ${process.versions.node} is too old. Put Node ${OLDEST_NODE} or later on the host's PATH.`,
      );
    }
    workspace.disk.refresh(suspects);
    workspace.disk.overlay(byPath(overlays));
    workspace.compilers.confirm();
    return { result: await OPERATIONS[op](workspace, params) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { refusal: { reason: error.reason, message: error.message, details: error.details } };
  }
}

/**
 * Not `readline`, which also ends a line at U+2028, a character that JSON leaves unescaped.
 * @param {AsyncIterable<string>} chunks
 */
async function* lines(chunks) {
  let begun = "";
  for await (const chunk of chunks) {
    const [first, ...rest] = chunk.split("\n");
    begun += first;
    for (const next of rest) {
      yield begun;
      begun = next;
    }
  }
}

// Options such as `traceResolution` make a compiler print, and stdout carries replies alone.
const reply = process.stdout.write.bind(process.stdout);
process.stdout.write = () => true;

for await (const line of lines(process.stdin.setEncoding("utf8"))) {
  const outcome = await answer(JSON.parse(line));
  const { disk, compilers } = workspace;
  const state = { examined: disk.takeExamined(), saved: disk.saved, versions: compilers.versions };
  // Half of a surrogate pair, which a cut can leave, is not valid in JSON that others read.
  const text = JSON.stringify({ ...outcome, ...state }).replace(
    /(?<!\\)((?:\\\\)*)\\ud[89a-f]\w\w/g,
    "$1\ufffd",
  );
  reply(`${text}\n`);
}
process.exit();
