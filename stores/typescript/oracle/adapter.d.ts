/**
 * What the oracle asks of a compiler. classic.mjs answers for TypeScript 5 and 6, native.mjs for
 * 7, and no other module knows which it has.
 *
 * Trees, checkers and enums are typed as the classic ones. The native API has the same names for
 * all that is used outside the adapters, but other values, so enums are always read from `syntax`.
 * Paths are absolute and offsets count UTF-16 units.
 */
import type * as ts from "typescript";

import type { Checkers } from "./components/checkers.mjs";
import type { Components } from "./components/dialect.js";

export type Syntax = typeof ts;

/** Lines count from 1 and characters from 0. A diagnostic of no file is on line 0. */
export interface Diagnostic {
  file?: string;
  code: number;
  category: string;
  message: string;
  line: number;
  character: number;
  /** The line's text, by which an error is known again after it has moved. */
  source?: string;
  /** Other places that explain it, such as the declaration of what was expected. */
  related?: Related[];
}

export type Related = Pick<Diagnostic, "file" | "line" | "character" | "message">;

export interface Parsed {
  tree: ts.SourceFile;
  errors: Diagnostic[];
}

export interface Config {
  /** The files that `files` and `include` name. */
  roots: Set<string>;
  /** The config files of the referenced projects. */
  references: string[];
  /** Those that say where it writes and how it finds modules, with absolute paths. */
  options: Pick<
    ts.CompilerOptions,
    | "baseUrl"
    | "composite"
    | "customConditions"
    | "declarationDir"
    | "emitDeclarationOnly"
    | "jsx"
    | "jsxImportSource"
    | "noEmit"
    | "outDir"
    | "outFile"
    | "paths"
    | "rootDir"
    | "rootDirs"
  >;
}

export interface Compiler {
  version: string;
  syntax: Syntax;
  /** See did-you-mean.mjs. */
  rationsSuggestions: boolean;
  /** Absent where no framework's checker can run on this compiler. */
  checkers?: Checkers;
  readConfig(config: string): Config;
  /** The program as the disk now has it. It is good until the disk next changes. */
  open(config: string): Program;
  /** Present where an open program costs much memory. One that was closed can be opened again. */
  isOpen?(config: string): boolean;
  close?(config: string): void;
  /** Parse texts apart from any program. A tree is good only inside `use`. */
  parse<T>(texts: Map<string, string>, use: (parsed: Parsed) => T): T[];
}

export interface Span {
  tree: ts.SourceFile;
  offset: number;
}

/** A use or a declaration of a name. Its node is as `nameAt` in places.mjs gives it. */
export interface Mention extends Span {
  node: ts.Node;
}

export interface Tag {
  name: string;
  text: string;
}

export interface Completion {
  name: string;
  kind: string;
  sortText: string;
  symbol?: ts.Symbol;
}

export interface Description {
  display: string;
  documentation: string;
}

export interface Program {
  syntax: Syntax;
  options: ts.CompilerOptions;
  checker: ts.TypeChecker;
  files(): readonly string[];
  tree(path: string): ts.SourceFile | undefined;
  isDefaultLibrary(path: string): boolean;
  /**
   * The last generation of the disk in which an import may have left a file that is still there for
   * another, if the adapter can tell.
   */
  rerouted?: number;
  /** All that the error of an import that finds no module depends on, if the adapter can tell. */
  failureOf?(specifier: ts.Node): string | undefined;
  /** Present where a framework's checker reads its components. */
  components?: Components;

  configErrors(): Diagnostic[];
  optionErrors(): Diagnostic[];
  /** Those of no file that come up in checking these files, and perhaps others. */
  globalErrors(paths: string[]): Diagnostic[];
  /** Of one file, or of all. */
  syntaxErrors(path?: string): Diagnostic[];
  typeErrors(path: string): Diagnostic[];
  declarationErrors(path: string): Diagnostic[];

  describe(name: ts.Node): Description | undefined;
  completions(at: Span): Completion[];
  /** What the language service finds from one name. mentions.mjs knows which names to ask at. */
  references(name: ts.Node): Mention[];

  resolveName(
    name: string,
    location: ts.Node | undefined,
    meaning: ts.SymbolFlags,
  ): ts.Symbol | undefined;
  symbolsAt(nodes: ts.Node[]): (ts.Symbol | undefined)[];
  declarationOf(signature: ts.Signature): ts.Declaration | undefined;
  /** The alias by which a type is known, or else its own symbol. */
  nameOfType(type: ts.Type): ts.Symbol | undefined;
  declarations(symbol: ts.Symbol): readonly ts.Declaration[];
  /** The members of a union or an intersection, or the arguments of a generic type. */
  parts(type: ts.Type): readonly ts.Type[];
  /** A type's index signatures. */
  indexes(type: ts.Type): { key: ts.Type; value: ts.Type }[];
}
