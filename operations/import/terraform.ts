// The manifests and Helm releases inside a Terraform file. Nothing is evaluated: a reference is a placeholder.
import { dirname, isAbsolute, join } from "node:path";
import { attempt, isMap, quote, valueAt, type Path } from "../../constructs/core";
import { argumentValues, parseTerraform } from "../../constructs/terraform/hcl/parse";
import { inside } from "../../constructs/terraform/read/template";
import { addValues, importSet, otherThan, type Release } from "./release";
import type { ImportDraft } from "./draft";
import { KARPENTER_MODULE_SOURCE } from "./karpenter-module";
import { SourceNode } from "./source-node";
import type { Reader } from "./read";

interface TerraformFile {
  readonly manifests: SourceNode[];
  readonly releases: Release[];
  /** The calls of Karpenter's module, each at the path of its name. */
  readonly modules: SourceNode[];
}

const MANIFEST_ARGUMENTS = new Map([
  ["kubectl_manifest", "yaml_body"],
  ["kubernetes_manifest", "manifest"],
]);
const NO_LOCALS = new Map<string, string>();

/** Reads the documents that an argument gives. It is put off, so that a fault in them counts against their own release. */
type Documents = () => SourceNode[];

export function readTerraform(draft: ImportDraft, reader: Reader, file: string): TerraformFile {
  const found: TerraformFile = { manifests: [], releases: [], modules: [] };
  const text = reader.text(file);
  if (text === undefined) return found;
  const { result, error } = attempt(() => parseTerraform(text, file));
  draft.problems.push(...(error?.problems ?? []));
  if (result === undefined) return found;

  const blockAt = (...header: string[]): SourceNode =>
    new SourceNode({
      data: valueAt(result.json, header),
      file,
      folder: dirname(file),
      locate: (path) => ({ line: result.lineOf([...header, ...path]) }),
    });
  const root = blockAt();
  const headers = [
    ...root
      .at("resource")
      .keys.flatMap((type) => root.at("resource", type).keys.map((name) => ["resource", type, name])),
    ...root.at("module").keys.map((name) => ["module", name]),
  ];
  const others: string[][] = [];
  for (const header of headers) {
    const [kind, label = ""] = header;
    const block = blockAt(...header);
    const argument = MANIFEST_ARGUMENTS.get(label);
    if (block.at("count").value === 0 || (kind === "module" && block.at("create").value === false)) {
      draft.changed(block, `${header.slice(-2).join(".")} is turned off, and is left out.`);
      continue;
    }
    if (kind === "module" && KARPENTER_MODULE_SOURCE.test(block.at("source").text ?? "")) {
      const { source, value } = reader.fill(block, NO_LOCALS);
      const locate = (path: Path): { line?: number } => source.locate?.(path.slice(1)) ?? {};
      const spelling = (path: Path): string | undefined => source.spelling?.(path.slice(1));
      found.modules.push(new SourceNode({ ...source, data: { [label]: value }, locate, spelling }, [label]));
    } else if (kind === "resource" && argument)
      found.manifests.push(...documentsOf(draft, reader, block.at(argument))());
    else if (kind === "resource" && label === "helm_release")
      found.releases.push({ ...releaseOf(draft, reader, block), id: header.slice(1).join(".") });
    else {
      others.push(header);
      continue;
    }
    for (const piece of [block.at("count"), block.at("for_each")].filter(({ isGiven }) => isGiven))
      draft.changed(piece, `Import does not work out ${quote(piece.path[0])}, and takes this block once.`);
  }
  if (others[0]) {
    const addresses = others.map((header) => header.slice(-2).join("."));
    const fix = 'Those that you need can go under the cluster\'s "terraform".';
    draft.dropped(blockAt(...others[0]), `These blocks are left out: ${addresses.join(", ")}.`, fix);
  } else if (headers.length === 0)
    draft.changed(
      new SourceNode({ data: {}, file, folder: dirname(file) }),
      "This file has no resource or module, so nothing is taken from it.",
    );
  return found;
}

function releaseOf(draft: ImportDraft, reader: Reader, block: SourceNode): Release {
  const values = block.at("values");
  const entries = typeof values.value === "string" ? [values] : values.items;
  const layers = entries.map((entry) => documentsOf(draft, reader, entry));
  const filled = reader.fill(block, NO_LOCALS);
  return {
    piece: block,
    needs: block.at("depends_on"),
    name: filled.at("name").text ?? "",
    chart: filled.at("chart").text ?? "",
    repository: filled.at("repository").text,
    version: filled.at("version"),
    namespace: filled.at("namespace"),
    unread: otherThan(
      block,
      `name chart repository version namespace values count for_each depends_on set_list${typeof block.at("set").value === "string" ? "" : " set"}`,
    ),
    addValues(draft) {
      for (const document of layers.flatMap((read) => read())) addValues(draft, document);
      for (const entry of [...filled.at("set").items, ...filled.at("set_list").items])
        importSet(draft, entry, { type: entry.at("type").text });
    },
  };
}

function documentsOf(draft: ImportDraft, reader: Reader, argument: SourceNode, value = argument.value): Documents {
  const { file = "", folder, locate } = argument.source;
  if (isMap(value)) return () => [reader.fill(SourceNode.standingAt(argument, value), NO_LOCALS)];
  const text = typeof value === "string" ? value : "";
  const code = /^\$\{(.*)\}$/s.exec(text)?.[1];
  if (code === undefined)
    return () => reader.parse(text, file, locate?.(argument.path).line).map((one) => reader.fill(one, NO_LOCALS));

  const [, name, rest = ""] = /^(yamlencode|yamldecode|jsonencode|file|templatefile)(\(.*)$/s.exec(code) ?? [];
  const [first, second] = argumentValues(inside(rest, "(") ?? "");
  if (name?.endsWith("code") && first !== undefined) return documentsOf(draft, reader, argument, first);
  const path = typeof first === "string" ? first.replace(/^\$\{path\.(module|root)\}\//, "") : "${";
  if (!path.includes("${")) {
    const locals = Object.entries(isMap(second) ? second : {}).filter(([, item]) => typeof item !== "object");
    const variables = name === "file" ? undefined : new Map(locals.map(([key, item]) => [key, String(item)]));
    return () => reader.documents((isAbsolute(path) ? path : join(folder, path)).replace(/^-$/, "./-"), variables);
  }
  return () => {
    const fix = 'Import the files that it reads, or what it gave: the output of "kubectl get" or "helm get values".';
    draft.dropped(argument, "Only Terraform can work out this expression, so it is left out.", fix);
    return [];
  };
}
