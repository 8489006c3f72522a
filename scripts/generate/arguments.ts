// The arguments of every binding that the source imports, and the resource behind each entry of a `transform`.
import ts from "typescript";
import type { BlockSchema, Shape } from "../../constructs/terraform/transform";
import { ENTRIES } from "./api";
import { alternativesOf, checker, exportsOf, program, resolved } from "./types";

const BINDING = /@cdktf\/provider-\w+\/lib\/([\w-]+)\/index\.d\.ts$/;
const { BooleanLike, NumberLike, Object: ObjectType, Intersection, StringLike } = ts.TypeFlags;

function isMetaArgument({ declarations = [] }: ts.Symbol): boolean {
  return declarations.some(
    ({ parent }) => ts.isInterfaceDeclaration(parent) && parent.name.text === "TerraformMetaArguments",
  );
}

function blockOf(type: ts.Type): BlockSchema {
  const own = type.getProperties().filter((property) => !isMetaArgument(property));
  return Object.fromEntries(own.map((property) => [property.name, shapeOf(checker.getTypeOfSymbol(property))]));
}

function shapeOf(union: ts.Type): Shape {
  const type = alternativesOf(union).find(({ symbol }) => symbol?.name !== "IResolvable");
  if (type === undefined || type.isClass()) return "any";
  if (type.flags & StringLike) return "string";
  if (type.flags & NumberLike) return "number";
  if (type.flags & BooleanLike) return "boolean";
  if (checker.isArrayType(type)) {
    const item = shapeOf(type.getNumberIndexType() ?? type);
    return typeof item === "object" && !Array.isArray(item) ? [item as BlockSchema] : "array";
  }
  if (!(type.flags & (ObjectType | Intersection))) return "any";
  return type.getStringIndexType() ? "object" : blockOf(type);
}

/** The Terraform type of each binding, by the type of its configuration. */
function bindings(): Map<ts.Type, string> {
  const found = new Map<ts.Type, string>();
  for (const file of program.getSourceFiles()) {
    const [, folder] = BINDING.exec(file.fileName) ?? [];
    // The source has a few small bindings of its own.
    const isBinding = folder !== undefined || (!file.isDeclarationFile && file.text.includes("tfResourceType = "));
    const module = isBinding && checker.getSymbolAtLocation(file);
    for (const symbol of module ? checker.getExportsOfModule(module) : []) {
      const name = symbol.flags & ts.SymbolFlags.Class && symbol.exports?.get("tfResourceType" as ts.__String);
      const config = name && checker.getTypeOfSymbol(symbol).getConstructSignatures()[0]?.parameters[2];
      if (!name || !config) continue;
      const prefix = folder === "provider" ? "provider." : folder?.startsWith("data-") ? "data." : "";
      const { value } = checker.getTypeOfSymbol(name) as ts.StringLiteralType;
      found.set(checker.getNonNullableType(checker.getTypeOfSymbol(config)), prefix + value);
    }
  }
  return found;
}

/** The configuration that each entry of a construct's `transform` changes. */
function configsOf(props: ts.Symbol): [part: string, config: ts.Type][] {
  const transform = checker.getDeclaredTypeOfSymbol(props).getProperty("transform");
  const parts = transform ? checker.getNonNullableType(checker.getTypeOfSymbol(transform)).getProperties() : [];
  return parts.flatMap((part) =>
    alternativesOf(checker.getTypeOfSymbol(part))
      .flatMap((alternative) => alternative.getCallSignatures())
      .map((signature): [string, ts.Type] => [part.name, signature.getReturnType()]),
  );
}

/** Resources that the source makes without a binding. They take only meta-arguments. */
function unbound(): [string, unknown][] {
  const own = program.getSourceFiles().filter(({ isDeclarationFile }) => !isDeclarationFile);
  const types = own.flatMap(({ text }) => text.match(/(?<=terraformResourceType: ")\w+/g) ?? []);
  return [...new Set(types)].map((type) => [type, {}]);
}

export function argumentsJson(): string {
  const names = bindings();
  const nameOf = (config: ts.Type): string => {
    if (config.getProperty("inputs")) names.set(config, "module");
    if (config.getProperty("terraformResourceType")) return "terraform_data";
    const name = names.get(config);
    if (name === undefined) throw new Error(`${checker.typeToString(config)} is no binding's configuration.`);
    return name;
  };
  const parts = Object.values(ENTRIES)
    .flatMap(exportsOf)
    .filter(({ name }) => name.endsWith("Props") && name !== "ComponentProps")
    .map((props) => [props.name, configsOf(resolved(props)).map(([part, config]) => [part, nameOf(config)])] as const)
    .flatMap(([name, entries]): [string, unknown][] =>
      entries.length > 0 ? [[name, Object.fromEntries(entries)]] : [],
    );
  const types = [...names].map(([config, name]): [string, unknown] => [name, blockOf(config)]);

  // One entry a line keeps the file small and its diffs readable.
  const lines = (entries: [string, unknown][]): string =>
    entries
      .map(([name, value]) => `    "${name}": ${JSON.stringify(value)}`)
      .sort()
      .join(",\n");
  return `{\n  "parts": {\n${lines(parts)}\n  },\n  "types": {\n${lines([...types, ...unbound()])}\n  }\n}\n`;
}
