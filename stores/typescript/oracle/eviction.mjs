/**
 * Which project to close when a workspace has more than fit in memory.
 *
 * A search or a check goes through the projects in the same order each time, so the one that was
 * used longest ago is the very next to be needed. Unless it is idle, the last one used goes instead.
 */
import { totalmem } from "node:os";
import { getHeapStatistics } from "node:v8";

const IDLE_MS = 5 * 60 * 1000;

export class Eviction {
  /** @type {Map<string, number>} when each open project was last used, in the order of opening */
  #used = new Map();
  /** @type {string | undefined} */
  #last;

  /**
   * Note that a project is used, and give another one to close if memory is short.
   * @param {string} config
   */
  turnTo(config) {
    const [last, now] = [this.#last, performance.now()];
    this.#used.set(config, now);
    this.#last = config;
    if (last === config) return undefined;
    const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
    if (used < Math.min(limit / 2, totalmem() / 4)) return undefined;
    const [idle] = [...this.#used].find(([, time]) => now - time > IDLE_MS) ?? [];
    // The first is most often the caller's own, which the next call will want again.
    const [first] = this.#used.keys();
    return idle ?? (last === first ? undefined : last);
  }

  /** @param {string} config */
  forget(config) {
    this.#used.delete(config);
  }
}
