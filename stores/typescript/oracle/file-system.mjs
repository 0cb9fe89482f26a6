/** The questions that are put to the real file system, and how each is answered. */
import fs from "node:fs";
import { join } from "node:path";

/**
 * @typedef {{files: string[], directories: string[], symlinks: string[]}} Listing
 * @typedef {{text: string | undefined, kind: "file" | "folder" | undefined, real: string,
 *   listing: Listing, others: string, stats: {size: number, modified: number} | undefined}} Answers
 * @typedef {keyof Answers} Question
 */

export const LISTED = /\.([cm]?[jt]sx?|vue|svelte|astro|json)$/i;

/** @type {{[Q in Question]: (path: string) => Answers[Q]}} */
export const LOOK = {
  text: (path) =>
    kindOf(path) === "file" ? attempt(() => decode(fs.readFileSync(path))) : undefined,
  kind: kindOf,
  real: (path) => attempt(() => fs.realpathSync.native(path)) ?? path,
  listing: list,
  // The names that a listing leaves out, joined so that two answers can be compared.
  others: (path) =>
    (attempt(() => fs.readdirSync(path)) ?? []).filter((name) => !LISTED.test(name)).join("/"),
  stats(path) {
    const stats = attempt(() => fs.statSync(path, { throwIfNoEntry: false }));
    return stats && { size: stats.size, modified: stats.mtimeMs };
  },
};

/** @param {string} path */
function kindOf(path) {
  const stats = attempt(() => fs.statSync(path, { throwIfNoEntry: false }));
  return stats?.isFile() ? "file" : stats?.isDirectory() ? "folder" : undefined;
}

/** @param {string} path */
export function isLink(path) {
  return attempt(() => fs.lstatSync(path, { throwIfNoEntry: false }))?.isSymbolicLink();
}

/** @param {string} folder */
function list(folder) {
  /** @type {Listing} */
  const listing = { files: [], directories: [], symlinks: [] };
  for (const entry of attempt(() => fs.readdirSync(folder, { withFileTypes: true })) ?? []) {
    // A compiler would take the backslash for a slash. Answers name these files as unread.
    if (entry.name.includes("\\")) continue;
    let kind = entry.isDirectory() ? "folder" : entry.isFile() ? "file" : undefined;
    if (entry.isSymbolicLink()) {
      kind = kindOf(join(folder, entry.name));
      listing.symlinks.push(entry.name);
    }
    if (kind === "folder") listing.directories.push(entry.name);
    else if (kind === "file" && LISTED.test(entry.name)) listing.files.push(entry.name);
  }
  for (const names of Object.values(listing)) names.sort();
  return listing;
}

/**
 * A file's text as `tsc` reads it: UTF-16 where a byte order mark says so, and without the mark.
 * @param {Buffer} bytes
 */
function decode(bytes) {
  const mark = bytes.length < 2 ? 0 : bytes.readUInt16BE();
  if (mark === 0xfeff) bytes.subarray(0, bytes.length & ~1).swap16();
  return withoutMark(bytes.toString(mark === 0xfeff || mark === 0xfffe ? "utf16le" : "utf8"));
}

/** @param {string} text */
export function withoutMark(text) {
  return text.startsWith("\ufeff") ? text.slice(1) : text;
}

/**
 * To a compiler, what the system will not show is not there.
 * @template T
 * @param {() => T} look
 */
function attempt(look) {
  try {
    return look();
  } catch (error) {
    if (error instanceof Error && "syscall" in error) return undefined;
    throw error;
  }
}
