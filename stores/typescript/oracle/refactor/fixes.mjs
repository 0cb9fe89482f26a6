/** The compiler's quick fixes for a file's errors, and its ordering of a file's imports. */
import { createHash } from "node:crypto";
import { dirname } from "node:path";

import { ClassicCompiler } from "../classic.mjs";
import { Refusal } from "../refusal.mjs";
import { Changes } from "./changes.mjs";
import { ClassicEditor } from "./editor-classic.mjs";
import { NativeEditor } from "./editor-native.mjs";
import { isOwn } from "./rename-target.mjs";

/**
 * @import { Workspace } from "../workspace.mjs"
 * @import { Splice } from "./changes.mjs"
 * @import { Editor, Fix, Problem } from "./editor.js"
 */

/** Each fix is followed by a check of the file. The errors that are left by then go unfixed. */
const FIXING_MS = 60_000;

/**
 * Fixes are made one after another, since each is worked out for the text as it then stands. One is
 * made unasked if it is the only one, or the only import. `chosen` has the ids of others.
 * @param {Workspace} workspace
 * @param {{file: string, line?: number, chosen: string[]}} request
 */
export function fix(workspace, { file, line, chosen }) {
  return editing(workspace, file, async (editor, changes) => {
    const deadline = performance.now() + FIXING_MS;
    let problems = await editor.problems();
    const made = [];
    const open = [];
    const asked = problems.filter((it) => line === undefined || it.line === line);
    /** @type {Map<string, number>} of the errors that read alike, how many were passed over */
    const passed = new Map();
    const pass = (/** @type {Problem} */ { message }) =>
      passed.set(message, (passed.get(message) ?? 0) + 1);
    for (const original of [...problems]) {
      const { code, message } = original;
      const problem = problems.filter((it) => it.message === message)[passed.get(message) ?? 0];
      if (!problem) continue;
      const isDue = asked.includes(original) && performance.now() < deadline;
      const offered = isDue ? choices(workspace, problem, await problem.fixes()) : [];
      const isPlain = offered.length === 1 && offered[0].kind !== "stub";
      const taken = isPlain ? offered[0] : offered.find(({ id }) => chosen.includes(id));
      if (!taken) {
        pass(problem);
        const fixes = offered.map(({ id, title }) => ({ id, title }));
        if (asked.includes(original)) open.push({ line: original.line, code, message, fixes });
        continue;
      }
      for (const [path, splices] of taken.splices) splice(changes, path, splices);
      made.push({ id: taken.id, title: taken.title });
      workspace.overlay(changes.texts());
      editor.edited([...taken.splices.keys()]);
      problems = await editor.problems();
    }
    const isLeft = (/** @type {{message: string}} */ { message }) =>
      problems.some((it) => it.message === message);
    return { made, open: open.filter(isLeft) };
  });
}

/**
 * @param {Workspace} workspace
 * @param {{file: string}} request
 */
export function organizeImports(workspace, { file }) {
  return editing(workspace, file, async (editor, changes) => {
    splice(changes, workspace.absolute(file), await editor.organizeImports());
    return {};
  });
}

/**
 * @param {Workspace} workspace
 * @param {string} file
 * @param {(editor: Editor, changes: Changes) => Promise<object>} edit
 */
async function editing(workspace, file, edit) {
  const { disk, compilers, top } = workspace;
  const path = workspace.absolute(file);
  const project = await workspace.ownerOf(path);
  const { compiler, config } = project;
  const [broken] = compiler.open(config).syntaxErrors(path);
  if (broken) {
    const message = `${file}:${broken.line} has a syntax error. Mend it first: ${broken.message}`;
    throw new Refusal("syntax_errors", message);
  }
  const { manifest } = (await workspace.builds()).packages.of(path);
  const installed = compilers.find(dirname(config))?.manifest ?? "";
  const changes = new Changes((it) => disk.text(it));
  /** @type {<T>(text: string, ask: () => T) => T} */
  const supposing = (text, ask) => {
    workspace.overlay(changes.texts().set(path, text));
    const answer = ask();
    workspace.overlay(changes.texts());
    return answer;
  };
  const editor =
    compiler instanceof ClassicCompiler
      ? new ClassicEditor(compiler, config, path, manifest, supposing)
      : await NativeEditor.start(dirname(installed), top, disk, path);
  try {
    return { ...(await edit(editor, changes)), changes: changes.shown(workspace) };
  } finally {
    await editor.close();
  }
}

/**
 * An id stands for the same fix of the same error in any later call.
 * @param {Workspace} workspace
 * @param {Problem} problem
 * @param {Fix[]} fixes
 */
function choices(workspace, { message }, fixes) {
  const isWritable = (/** @type {string} */ it) =>
    isOwn(workspace, it) && workspace.disk.isSaved(it);
  const possible = fixes.filter(
    (it) => it.splices.size > 0 && [...it.splices.keys()].every(isWritable),
  );
  const imports = possible.filter(({ kind }) => kind === "import");
  const distinct = new Map((imports.length > 0 ? imports : possible).map((it) => [it.title, it]));
  return [...distinct.values()].map((it) => {
    // Whether an import is added or updated depends on the fixes that came before.
    const meaning = (it.kind === "import" && /["'].*["']/.exec(it.title)?.[0]) || it.title;
    const digest = createHash("sha256").update(`${message}\n${meaning}`).digest("hex");
    return { ...it, id: `f${digest.slice(0, 4)}` };
  });
}

/**
 * @param {Changes} changes
 * @param {string} path
 * @param {Splice[]} splices all of the same text. Of two at one place, the first comes first.
 */
function splice(changes, path, splices) {
  const lastFirst = splices.toSorted((a, b) => a.start - b.start || a.end - b.end).reverse();
  for (const each of lastFirst) changes.addOnTop(path, each);
}
