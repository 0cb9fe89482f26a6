/**
 * What the oracle asks of a framework's checker. A dialect is one checker, set up for one project.
 * It turns files into TypeScript, and says which of the compiler's errors the checker reports.
 * Paths are absolute and offsets count UTF-16 units.
 */
import type * as ts from "typescript";

import type { Syntax } from "../adapter.js";
import type { Disk } from "../disk.mjs";

export interface Framework {
  extension: string;
  /** The package that checks its components, and the oldest version of it that can be used. */
  checker: string;
  oldest: string;
  /** The other packages whose code it runs. An upgrade of one needs a new process. */
  packages: string[];
  /** Whether the checker stops at rejected options and syntax errors, as `tsc` does. */
  staged: boolean;
  /** Whether `X.svelte.d.ts` hides `X.svelte`, even one that is written in TypeScript. */
  prefersDeclarations: boolean;
  /** Whether the `type` in package.json decides how a component's imports resolve. */
  followsPackageType: boolean;
  /**
   * Which parameter takes the props of a component that is a function, which member of a class, and
   * the props that it gives to every component.
   */
  props: { parameter: number; member?: string; universal?: RegExp };
  /** The names that its generated code declares for itself. */
  madeUp: RegExp;
  load(setting: Setting): Dialect;
}

export interface Setting {
  syntax: Syntax;
  disk: Disk;
  /** The disk in the compiler's terms. */
  system: ts.ParseConfigHost;
  /** The real folder of the checker's package. */
  home: string;
  config: string;
  parsed: ts.ParsedCommandLine;
}

export interface Dialect {
  /** The files that it checks. */
  extensions: string[];
  /** Other frameworks' components, for which it has types but no checks. */
  imports?: string[];
  /** The options that the checker overrides. */
  options?: ts.CompilerOptions;
  /** Declarations that the checker adds to every program. */
  globals?: string[];
  /** Files that the checker would write, by path. */
  supplied?: Map<string, string>;
  /** Undefined for a file that the compiler takes as it is. */
  translate(path: string, text: string): Translation | undefined;
  /** The file that is read in place of one that an import resolves to. */
  redirect?(path: string): string | undefined;
  /** Whether the checker reports no errors in a file. */
  ignores?(path: string): boolean;
  /** Why the check of a file falls short of the checker's, with the remedy. */
  caveat?(path: string): string | undefined;
}

export interface Translation {
  /** The first is the module that other files import. */
  codes: Code[];
  /** Why some of its code is in none of these, with the remedy. */
  partial?: string;
  /** The errors that are not the compiler's, such as those of markup that does not parse. */
  problems?(service: ts.LanguageService): Problem[];
}

export interface Problem {
  start: number;
  messageText: string;
  code: number;
}

export type Purpose = "navigation" | "semantic" | "completion";

export interface Code {
  text: string;
  extension: string;
  /** Whether it repeats what an earlier code holds. */
  isCopy?: boolean;
  /** Undefined in code that the checker made up. */
  toWritten(offset: number): number | undefined;
  /** Likeliest first. */
  toGenerated(offset: number, purpose: Purpose): number[];
  /** The names that stand for the same thing as this one, though the compiler cannot tell. */
  linked?(offset: number): number[];
  /** What the checker makes of an error of the compiler's, at written offsets. Often nothing. */
  report(error: ts.Diagnostic, service: ts.LanguageService): ts.Diagnostic[];
}

/** What a check must know of a program's components. */
export interface Components {
  /** The generation in which an edit last changed what an import resolves to. */
  reshaped: number;
  /** The components of which some code was not read, each with the cause and the remedy. */
  partial(): [path: string, cause: string][];
  /** Why a file's types are not checked, or not as the framework's own command would. */
  caveat(path: string): string | undefined;
}
