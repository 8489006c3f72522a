// A stack's Terraform JSON as .tf files, one for each subject.
import { getOrInsert, isMap, mapAt, valueAt, withValue, type AnyMap } from "../../core";
import { referencesIn } from "../read/template";
import { argumentsInUse, blockIn, camelCase, providerOfType, type BlockSchema } from "../transform";
import { codeOf, listCode, printFile, type Item } from "./syntax";

/** JSON writes a block as it writes a map, so a type whose schema Keelson lacks cannot be told apart. It stays here. */
export const UNCONVERTED_FILE = "unconverted.tf.json";
export const VERSIONS_FILE = "versions.tf";

const FIRST = ["count", "for_each", "provider", "alias", "name"];
const LAST = ["depends_on", "lifecycle"];
/** The meta-arguments that hold references, which JSON writes as text. */
const REFERENCES = /^(depends_on|provider)$/;
/** Maps in every provider, unless they are written as lists, as the `labels` blocks of a Google metric are. */
const ALWAYS_MAPS = /^(tags|tags_all|labels|triggers|triggers_replace|keepers|input)$/;
/** Arguments that may be written as blocks. For these, an empty list means "none", and no block means "leave them". */
const EMPTY_IS_NONE = /^(ingress|egress|route)$/;

class UnknownShape extends Error {}

/** The files' text by their names. */
export function hclFiles(stack: AnyMap): Map<string, string> {
  const files = new Map<string, Item[]>();
  let unconverted: unknown = {};
  const add = (file: string, path: string[], make: () => Item[]): void => {
    try {
      const items = make();
      getOrInsert(files, file, () => []).push(...items);
    } catch (error) {
      if (!(error instanceof UnknownShape)) throw error;
      unconverted = withValue(unconverted, path, valueAt(stack, path));
    }
  };
  const fileOfLocal = new Map<string, string>();

  for (const [section, content] of Object.entries(stack)) {
    if (section === "//" || section === "locals") continue;
    if (/^(resource|data|ephemeral|module)$/.test(section)) {
      const groups = section === "module" ? [["", content] as const] : entriesOf(content);
      for (const [type, blocks] of groups) {
        for (const [name, body] of entriesOf(blocks)) {
          const [labels, file] = [[type, name].filter(Boolean), fileOf(body)];
          for (const local of localsIn(body, stack)) if (!fileOfLocal.has(local)) fileOfLocal.set(local, file);
          const schema =
            section === "module" ? "values" : schemaOf(section === "resource" ? type : `${section}.${type}`);
          add(file, [section, ...labels], () => [block([section, ...labels], resourceItems(mapAt(body), schema))]);
        }
      }
    } else {
      const { file = UNCONVERTED_FILE, items = refuse } = SECTIONS[section] ?? {};
      add(file, [section], () => items(content));
    }
  }
  const locals = new Map<string, Item[]>();
  for (const [name, value] of entriesOf(stack.locals))
    getOrInsert(locals, fileOfLocal.get(name) ?? "main.tf", () => []).push({ name, code: codeOf(value) });
  for (const [file, body] of locals) getOrInsert(files, file, () => []).unshift({ header: "locals", body });

  const texts = new Map([...files].map(([file, items]) => [file, printFile(items)]));
  if (Object.keys(mapAt(unconverted)).length > 0)
    texts.set(UNCONVERTED_FILE, `${JSON.stringify(unconverted, null, 2)}\n`);
  return texts;
}

const SECTIONS: Readonly<Record<string, { file: string; items(content: unknown): Item[] }>> = {
  terraform: { file: VERSIONS_FILE, items: (content) => [{ header: "terraform", body: settingsItems(content) }] },
  provider: {
    file: "providers.tf",
    items: (content) =>
      entriesOf(content).flatMap(([name, configurations]) =>
        [configurations]
          .flat()
          .map((body) => block(["provider", name], bodyItems(mapAt(body), schemaOf(`provider.${name}`)))),
      ),
  },
  variable: {
    file: "variables.tf",
    items: (content) =>
      entriesOf(content).map(([name, body]) => block(["variable", name], plainItems(body, /^type$/, /./))),
  },
  output: {
    file: "outputs.tf",
    items: (content) =>
      entriesOf(content).map(([name, body]) => block(["output", name], plainItems(body, REFERENCES, /^description$/))),
  },
  ...Object.fromEntries(
    ["moved", "removed", "import"].map((header) => [
      header,
      {
        file: header === "import" ? "imports.tf" : "moved.tf",
        items: (content: unknown) =>
          [content].flat().map((body) => ({ header, body: plainItems(body, /^(from|to|provider)$/) })),
      },
    ]),
  ),
};

function refuse(): never {
  throw new UnknownShape();
}

/** In a body, `//` is a comment. */
function entriesOf(body: unknown): [string, unknown][] {
  if (Array.isArray(body)) refuse();
  return Object.entries(mapAt(body)).filter(([key]) => key !== "//");
}

function block([type, ...labels]: readonly string[], body: Item[]): Item {
  return { header: [type, ...labels.map((label) => JSON.stringify(label))].join(" "), body };
}

/** Named after the construct that made the block, such as `karpenter.tf` or `network.tf`. */
function fileOf(body: unknown): string {
  const path = String(valueAt(body, ["//", "metadata", "path"]) ?? "").split("/");
  // A fleet's constructs stand in a scope of their own.
  const [first, second = "cluster"] = path.slice(path[1] === "fleet" ? 2 : 1, -1);
  const subject = first === "keelson" ? "recovery" : first === "cluster" ? second : first;
  if (subject === undefined || subject.startsWith("apply-")) return first === "cluster" ? "cluster.tf" : "main.tf";
  const name = subject.toLowerCase().replace(/[^a-z0-9-]+/g, "-");
  // Terraform merges a file of this name into the others.
  return name === "override" ? "main.tf" : `${name}.tf`;
}

/** The locals that a block reads, also through other locals. */
function localsIn(body: unknown, stack: AnyMap, found = new Set<string>()): Set<string> {
  if (typeof body === "object") for (const item of Object.values(body ?? {})) localsIn(item, stack, found);
  for (const reference of typeof body === "string" ? referencesIn(body) : []) {
    const name = /^local\.(.*)/.exec(reference)?.[1];
    if (name !== undefined && !found.has(name)) localsIn(valueAt(stack, ["locals", name]), stack, found.add(name));
  }
  return found;
}

/** `values`: it has no blocks, as a module call and all of the Helm provider have none. */
type Schema = BlockSchema | "values" | undefined;

function schemaOf(type: string): Schema {
  return providerOfType(type) === "helm" || /^(terraform_data|data\.terraform_remote_state)$/.test(type)
    ? "values"
    : argumentsInUse(type);
}

function inOrder(body: AnyMap): [string, unknown][] {
  const first = "source" in body ? ["source", "version", ...FIRST] : FIRST;
  const rank = (key: string): number => (first.includes(key) ? first.indexOf(key) - first.length : 0);
  return entriesOf(body).sort(([a], [b]) => rank(a) - rank(b));
}

/** Arguments come before blocks, but for those that belong at the end. */
function argumentsFirst(items: readonly Item[]): Item[] {
  const rank = (item: Item): number => {
    const name = "code" in item ? item.name : item.header;
    return LAST.includes(name) ? 2 + LAST.indexOf(name) : Number("body" in item);
  };
  return items.toSorted((a, b) => rank(a) - rank(b));
}

function resourceItems(
  { lifecycle, depends_on, provider, providers, provisioner, connection, ...rest }: AnyMap,
  schema: Schema,
): Item[] {
  if (provisioner ?? connection) refuse();
  const pairs = Object.entries(mapAt(providers)).map(([name, given]) => `${name} = ${String(given)}`);
  return argumentsFirst([
    ...plainItems({ provider }, REFERENCES),
    ...bodyItems(rest, schema),
    ...(pairs.length > 0 ? [{ name: "providers", code: `{ ${pairs.join(", ")} }` }] : []),
    ...plainItems({ depends_on, lifecycle }, REFERENCES),
  ]);
}

function bodyItems(body: AnyMap, schema: Schema): Item[] {
  const items = inOrder(body).flatMap(([name, value]): Item[] => {
    if (schema === "values") return [{ name, code: codeOf(value) }];
    if (value === null) return [];
    if (name === "dynamic") return dynamicItems(value, schema);
    const isMeta = /^(count|for_each|alias)$/.test(name);
    const shape = schema?.[camelCase(name)];
    const inner = isMeta ? undefined : blockIn(shape);
    const mayBeBlock = [value].flat().every(isMap) && !isMeta;
    const isPlainMap = ALWAYS_MAPS.test(name) && !(Array.isArray(value) && value.length > 0);
    if (mayBeBlock && shape === undefined && !isPlainMap) refuse();
    const isNone = Array.isArray(value) && value.length === 0 && EMPTY_IS_NONE.test(name);
    if (inner === undefined || !mayBeBlock || isNone) return [{ name, code: codeOf(value) }];
    return [value].flat().map((one) => ({ header: name, body: bodyItems(mapAt(one), inner) }));
  });
  return argumentsFirst(items);
}

function dynamicItems(blocks: unknown, schema: BlockSchema | undefined): Item[] {
  return entriesOf(blocks).flatMap(([name, all]) =>
    [all].flat().map((one) => {
      const { content, ...rest } = mapAt(one);
      const inner = bodyItems(mapAt([content].flat()[0]), blockIn(schema?.[camelCase(name)]));
      return block(["dynamic", name], [...plainItems(rest, /^iterator$/), { header: "content", body: inner }]);
    }),
  );
}

/** The body of a block of Terraform's own. Its arguments are templates, but for `references` and `literals`. */
function plainItems(body: unknown, references: RegExp, literals = /^$/): Item[] {
  const items = inOrder(mapAt(body)).flatMap(([name, value]): Item[] => {
    if (value === undefined) return [];
    if (/^(lifecycle|precondition|postcondition|validation)$/.test(name))
      return [value]
        .flat()
        .map((one) => ({ header: name, body: plainItems(one, /^(ignore_changes|replace_triggered_by)$/) }));
    if (!references.test(name)) return [{ name, code: codeOf(value, literals.test(name)) }];
    const bare = (text: unknown): string => String(text).replace(/^\$\{(.*)\}$/, "$1");
    return [{ name, code: Array.isArray(value) ? listCode(value.map(bare)) : bare(value) }];
  });
  return argumentsFirst(items);
}

/** Nothing in the `terraform` block is a template. */
function settingsItems(settings: unknown): Item[] {
  const literals = (body: unknown): Item[] =>
    argumentsFirst(
      entriesOf(body).map(([name, value]): Item =>
        name === "workspaces" ? { header: name, body: literals(value) } : { name, code: codeOf(value, true) },
      ),
    );
  return argumentsFirst(
    entriesOf(settings).flatMap(([name, value]): Item[] => {
      if (name === "backend") return entriesOf(value).map(([type, body]) => block([name, type], literals(body)));
      return [isMap(value) ? { header: name, body: literals(value) } : { name, code: codeOf(value, true) }];
    }),
  );
}
