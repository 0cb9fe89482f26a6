/**
 * What a compiler's language service does only for an editor. editor-classic.mjs asks the service
 * of TypeScript 5 and 6, and editor-native.mjs asks `tsc --lsp`. Offsets are those of written text.
 */
import type { Splice } from "./changes.mjs";

export interface Fix {
  title: string;
  /** An import is preferred to any other fix. A stub only silences the error. */
  kind: "import" | "stub" | "other";
  splices: Map<string, Splice[]>;
}

export interface Problem {
  code: number;
  message: string;
  /** From 1. */
  line: number;
  fixes(): Promise<Fix[]>;
}

/** It is made for one file, and sees the disk's unsaved text. */
export interface Editor {
  problems(): Promise<Problem[]>;
  organizeImports(): Promise<Splice[]>;
  /** The disk has new unsaved text for these files. */
  edited(paths: string[]): void;
  close(): Promise<void>;
}
