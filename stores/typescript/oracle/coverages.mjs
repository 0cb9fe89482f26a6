/** Which checks cover the files of a patch. */
import { Refusal } from "./refusal.mjs";

/** @import { Checks } from "./checks.mjs" */

/**
 * Each file's coverage, or why no check can cover it.
 * @param {Checks} checks
 * @param {{files: string[], project?: string}} request
 */
export async function coverages(checks, { files, project }) {
  const covered = [];
  const refused = [];
  for (const file of files) {
    try {
      covered.push(await checks.coverage({ file, project }));
    } catch (error) {
      const isOfFile =
        error instanceof Refusal && ["not_checked", "no_typescript"].includes(error.reason);
      if (!isOfFile) throw error;
      refused.push({ file, reason: error.reason, message: error.message, details: error.details });
    }
  }
  return { covered, refused };
}
