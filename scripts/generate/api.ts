// The package's exports: as a reference page, and as a report whose diff shows every change to them.
import ts from "typescript";
import { keyLinker } from "./key-reference";
import { code, page, table } from "./markdown";
import { alternativesOf, checker, commentOf, exportsOf, isOurs, resolved } from "./types";

export const ENTRIES = {
  "cdktf-keelson/aws": "constructs/exports/aws.ts",
  "cdktf-keelson/gcp": "constructs/exports/gcp.ts",
  "cdktf-keelson/kubernetes": "constructs/exports/kubernetes.ts",
  "cdktf-keelson": "constructs/exports/common.ts",
  "cdktf-keelson/fleet": "stacks/index.ts",
  "cdktf-keelson/operations": "operations/index.ts",
};
const COMMON_PROPS = ["dependsOn", "transform", "waivers"];
const linkToKey = keyLinker();

/** Whether a type is a map written out in place, as those of schemas are. */
function isInline(type: ts.Type): boolean {
  const isNamed = type.isClassOrInterface() || checker.isArrayLikeType(type) || type.getCallSignatures().length > 0;
  return (
    Boolean(type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection)) &&
    !isNamed &&
    !type.aliasSymbol?.name.endsWith("Config")
  );
}

/** A type in few words. `inline` names a map that is written out in place. */
function shortName(type: ts.Type, inline: (type: ts.Type) => string = () => "{…}"): string {
  const nameOf = (inner: ts.Type): string => shortName(inner, inline);
  if (type.flags & ts.TypeFlags.Void) return "void";
  const names = alternativesOf(type).map((one) => {
    if (one.flags & ts.TypeFlags.BooleanLiteral) return "boolean";
    if (checker.isArrayType(one)) {
      const item = nameOf(one.getNumberIndexType() ?? one);
      return item.includes(" | ") ? `(${item})[]` : `${item}[]`;
    }
    const [signature] = one.getCallSignatures();
    if (signature) {
      const parameters = signature.parameters.map(
        (parameter) => `${parameter.name}: ${nameOf(checker.getTypeOfSymbol(parameter))}`,
      );
      return `(${parameters.join(", ")}) => ${nameOf(signature.getReturnType())}`;
    }
    const value = one.flags & ts.TypeFlags.Object ? one.getStringIndexType() : undefined;
    if (value) return `Record<string, ${nameOf(value)}>`;
    const name = checker.typeToString(one);
    return isInline(one) && !/^\w+$/.test(name) ? inline(one) : name.replace(/<.*/, "");
  });
  return [...new Set(names)].sort().join(" | ");
}

/** An inline map by its alias or its interface, or else by its keys, of which it shows at most `most`. */
function spelledOut(type: ts.Type, most: number): string {
  const symbol = type.getSymbol();
  if (type.aliasSymbol && isOurs(type.aliasSymbol)) return type.aliasSymbol.name;
  if (symbol?.name === "Promise") {
    return `Promise<${shortName(checker.getAwaitedType(type) ?? type, (inner) => spelledOut(inner, most))}>`;
  }
  if (symbol && symbol.flags & (ts.SymbolFlags.Interface | ts.SymbolFlags.Class)) return symbol.name;
  const isOptional = ({ flags }: ts.Symbol): number => Number(Boolean(flags & ts.SymbolFlags.Optional));
  const keys = type
    .getProperties()
    .toSorted((a, b) => isOptional(a) - isOptional(b))
    .map((key) => signatureOf(key)[0]);
  if (keys.length === 0) return "unknown";
  return `{ ${(keys.length > most ? [...keys.slice(0, most), "…"] : keys).join(", ")} }`;
}

function membersOf(type: ts.Type): ts.Symbol[] {
  const isPublic = ({ valueDeclaration: declaration }: ts.Symbol): boolean =>
    !declaration || !(ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.NonPublicAccessibilityModifier);
  const all = alternativesOf(type).flatMap((one) =>
    one.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection) ? one.getProperties() : [],
  );
  const members = all.filter((member) => isOurs(member) && isPublic(member) && !member.name.startsWith("__@"));
  return [...new Map(members.map((member) => [member.name, member])).values()];
}

function signatureOf(member: ts.Symbol): [name: string, type: string] {
  return [
    member.name + (member.flags & ts.SymbolFlags.Optional ? "?" : ""),
    shortName(checker.getTypeOfSymbol(member)),
  ];
}

function partsOf(props: ts.Type): string[] {
  const transform = props.getProperty("transform");
  return transform
    ? checker
        .getNonNullableType(checker.getTypeOfSymbol(transform))
        .getProperties()
        .map(({ name }) => name)
    : [];
}

function propsOf(construct: ts.Symbol): ts.Type | undefined {
  const props = checker.getTypeOfSymbol(construct).getConstructSignatures()[0]?.parameters[2];
  return props && checker.getNonNullableType(checker.getTypeOfSymbol(props));
}

function allMembersOf(symbol: ts.Symbol): ts.Symbol[] {
  const statics = symbol.flags & ts.SymbolFlags.Class ? membersOf(checker.getTypeOfSymbol(symbol)) : [];
  const type =
    symbol.flags & ts.SymbolFlags.Type ? checker.getDeclaredTypeOfSymbol(symbol) : checker.getTypeOfSymbol(symbol);
  return [...statics, ...membersOf(type)];
}

export function apiReport(): string[] {
  return Object.entries(ENTRIES).flatMap(([entry, file]) =>
    exportsOf(file).flatMap((exported) => {
      const symbol = resolved(exported);
      const prefix = `${entry} ${exported.name}`;
      const signature = symbol.flags & ts.SymbolFlags.Function ? `: ${shortName(checker.getTypeOfSymbol(symbol))}` : "";
      const parts = symbol.flags & ts.SymbolFlags.TypeAlias ? partsOf(checker.getDeclaredTypeOfSymbol(symbol)) : [];
      return [
        prefix + signature,
        ...allMembersOf(symbol)
          .map((member) => `${prefix}.${signatureOf(member).join(": ")}`)
          .sort(),
        ...parts.map((part) => `${prefix}.transform.${part}`).sort(),
      ];
    }),
  );
}

function memberTable(heading: string, members: readonly ts.Symbol[]): string[] {
  const rows = members.map((member) => {
    const { text, stated } = commentOf(member);
    const [name, brief] = signatureOf(member);
    const link = brief.includes("{…}") ? linkToKey(member.name, text) : undefined;
    const type = shortName(checker.getTypeOfSymbol(member), (inner) => spelledOut(inner, link ? 3 : Infinity));
    const meaning = [text, stated && `Default: ${code(stated)}.`, link && `See ${link}.`];
    return [code(name), code(type), meaning.filter(Boolean).join(" ")];
  });
  return rows.length > 0 ? [table([heading, "Type", "Meaning"], rows)] : [];
}

function constructSection(construct: ts.Symbol, props: ts.Type): string[] {
  const parts = partsOf(props);
  return [
    `### ${construct.name}`,
    commentOf(construct).text,
    ...memberTable(
      "Prop",
      membersOf(props).filter(({ name }) => !COMMON_PROPS.includes(name)),
    ),
    ...(parts.length > 0 ? [`\`transform\` takes ${parts.map(code).join(", ")}.`] : []),
    ...memberTable(
      "Member",
      allMembersOf(construct).filter(({ name }) => name !== "dependables"),
    ),
  ];
}

export function constructsPage(): string {
  const sections = Object.entries(ENTRIES).flatMap(([entry, file]) => {
    const symbols = exportsOf(file).map(resolved);
    const constructs = symbols.flatMap((symbol) => {
      const props = symbol.flags & ts.SymbolFlags.Class ? propsOf(symbol) : undefined;
      return props ? constructSection(symbol, props) : [];
    });
    return [
      `## ${entry}`,
      ...memberTable(
        "Function",
        symbols.filter(({ flags }) => flags & ts.SymbolFlags.Function),
      ),
      ...constructs,
    ];
  });
  return page(
    "Construct reference",
    "Every construct also takes `dependsOn`, `transform` and `waivers`, and has `dependables`: see [Constructs](../constructs.md). Props have the names of the fleet file's keys, so a prop that holds a map links to the table of its keys. `cdktf-keelson` itself exports all of `aws`, `gcp` and `kubernetes` too.",
    ...sections,
  );
}
