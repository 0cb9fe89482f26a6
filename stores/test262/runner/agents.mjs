// `$262.agent`: each agent is a thread that runs this file.
//
// The test blocks while it waits for an agent, so no message can be awaited. Each side counts its
// progress in shared memory, and the other then takes the message off the port.

import { runInThisContext } from "node:vm";
import {
  MessageChannel,
  Worker,
  isMainThread,
  receiveMessageOnPort,
  workerData,
} from "node:worker_threads";

/** @typedef {{port: import("node:worker_threads").MessagePort, counts: Int32Array}} Link */

const [STARTED, SENT, RECEIVED] = [0, 1, 2];

const clock = {
  /** @param {number} milliseconds */
  sleep(milliseconds) {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
  },
  monotonicNow: () => Number(process.hrtime.bigint() / 1000n) / 1000,
};

export class Agents {
  /** @type {(Link & {worker: Worker})[]} */
  #started = [];
  /** @type {{at: bigint, text: string}[]} */
  #reports = [];

  api() {
    return {
      ...clock,
      start: this.#start.bind(this),
      broadcast: this.#broadcast.bind(this),
      getReport: this.#getReport.bind(this),
    };
  }

  async end() {
    await Promise.all(this.#started.map(({ worker }) => worker.terminate()));
  }

  /** @param {string} source */
  #start(source) {
    const { port1, port2 } = new MessageChannel();
    const counts = new Int32Array(new SharedArrayBuffer(12));
    const worker = new Worker(new URL(import.meta.url), {
      workerData: { source: String(source), port: port2, counts },
      transferList: [port2],
    });
    worker.on("error", () => {}); // The test fails for want of its report.
    this.#started.push({ worker, port: port1, counts });
    reach(counts, STARTED, 1);
  }

  /** @param {unknown[]} values */
  #broadcast(...values) {
    for (const { port, counts } of this.#started) {
      port.postMessage(values);
      advance(counts, SENT);
    }
    for (const { counts } of this.#started) reach(counts, RECEIVED, counts[SENT]);
  }

  /** Reports are given in the order in which they were made, whichever agent made them. */
  #getReport() {
    for (const { port } of this.#started) {
      for (let next; (next = receiveMessageOnPort(port));) this.#reports.push(next.message);
    }
    return this.#reports.sort((a, b) => Number(a.at - b.at)).shift()?.text ?? null;
  }
}

/** @param {Link & {source: string}} link */
function beAgent({ source, port, counts }) {
  const agent = {
    ...clock,
    /** @param {(...values: unknown[]) => void} callback */
    receiveBroadcast(callback) {
      reach(counts, SENT, counts[RECEIVED] + 1);
      const values = receiveMessageOnPort(port)?.message;
      advance(counts, RECEIVED);
      callback(...values);
    },
    /** @param {unknown} message */
    report: (message) => port.postMessage({ at: process.hrtime.bigint(), text: String(message) }),
    leaving() {},
  };
  Object.assign(globalThis, { $262: { agent } });
  setInterval(() => {}, 1000); // `Atomics.waitAsync` alone does not keep a thread alive.
  advance(counts, STARTED);
  runInThisContext(source);
}

/** @type {(counts: Int32Array, which: number) => void} */
const advance = (counts, which) => {
  Atomics.add(counts, which, 1);
  Atomics.notify(counts, which);
};

/** @type {(counts: Int32Array, which: number, count: number) => void} */
const reach = (counts, which, count) => {
  for (let now; (now = Atomics.load(counts, which)) < count;) Atomics.wait(counts, which, now);
};

if (!isMainThread) beAgent(workerData);
