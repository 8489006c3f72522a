// Reads the source's types and doc comments.
import { join } from "node:path";
import ts from "typescript";

export const ROOT = join(__dirname, "../..");

export const program = (require("../declarations.js") as { sourceProgram(): ts.Program }).sourceProgram();
export const checker = program.getTypeChecker();

export function exportsOf(file: string): ts.Symbol[] {
  const source = program.getSourceFile(join(ROOT, file));
  const module = source && checker.getSymbolAtLocation(source);
  if (module === undefined) throw new Error(`${file} is no module of the source.`);
  return checker.getExportsOfModule(module).sort((a, b) => a.name.localeCompare(b.name, "en"));
}

export function resolved(symbol: ts.Symbol): ts.Symbol {
  return symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
}

/** The type that an exported schema accepts. */
export function inputTypeOf(file: string, name: string): ts.Type {
  const schema = exportsOf(file).find((symbol) => symbol.name === name);
  const input = schema && checker.getTypeOfSymbol(schema).getProperty("_input");
  if (input === undefined) throw new Error(`${file} exports no schema ${name}.`);
  return checker.getTypeOfSymbol(input);
}

export function alternativesOf(type: ts.Type): readonly ts.Type[] {
  const defined = checker.getNonNullableType(type);
  return defined.isUnion() ? defined.types : [defined];
}

/** A doc comment's text, and what its `@default` says. */
export function commentOf(symbol: ts.Symbol): { text: string; stated?: string } {
  const stated = symbol.getJsDocTags(checker).find(({ name }) => name === "default");
  return {
    text: ts.displayPartsToString(symbol.getDocumentationComment(checker)).replace(/\s+/g, " "),
    stated: stated && ts.displayPartsToString(stated.text),
  };
}

export function isOurs(symbol: ts.Symbol): boolean {
  // A key that a mapped type computes, as in the catalogue, has no declaration.
  if (symbol.declarations === undefined) return !(symbol.flags & ts.SymbolFlags.Prototype);
  return symbol.declarations.some((one) => !one.getSourceFile().fileName.includes("node_modules"));
}
