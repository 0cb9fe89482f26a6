// Runs test262 tests, one to a line of stdin, and answers each with a line on stdout.
//
// Usage: node --experimental-vm-modules --expose-gc main.mjs SUITE [PRELUDE]
// The first line is `null`, which asks whether the prelude loads. It keeps no clock: whoever started
// it ends it when a test hangs.

import { createInterface } from "node:readline";
import { Prelude } from "./prelude.mjs";
import { run } from "./scenario.mjs";
import { describe } from "./thrown.mjs";

const [suite, preludeFile] = process.argv.slice(2);

/** @type {(key: string, value: unknown) => unknown} A message may hold half a surrogate pair. */
const wellFormed = (_, value) => (typeof value === "string" ? `${Buffer.from(value)}` : value);
/** @param {object} message */
const say = (message) => process.stdout.write(`${JSON.stringify(message, wellFormed)}\n`);

// Tests leave promises rejected on purpose.
process.on("unhandledRejection", () => {});
// The frame of the test itself must outlast those of the harness above it.
Error.stackTraceLimit = 40;

const prelude = preludeFile ? new Prelude(preludeFile) : undefined;

async function start() {
  try {
    await prelude?.findKind();
    return { version: process.versions.node };
  } catch (error) {
    return { failure: describe(error, suite) };
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const scenario = JSON.parse(line);
  say(await (scenario ? run(scenario, suite, prelude) : start()));
}
