/** Finds the project's installed packages, under npm's flat layout and through pnpm's links. */
import { dirname, join } from "node:path";

/**
 * The real folder of the nearest installation, as Node finds it but never a global one.
 * @param {import("../disk.mjs").Disk} disk
 * @param {string} folder
 * @param {string} name
 * @returns {string | undefined}
 */
export function findPackage(disk, folder, name) {
  const modules = join(folder, "node_modules");
  const home = join(modules, name);
  if (disk.isFolder(modules) && disk.isFolder(home) && disk.isFile(join(home, "package.json")))
    return disk.real(home);
  return folder === dirname(folder) ? undefined : findPackage(disk, dirname(folder), name);
}
