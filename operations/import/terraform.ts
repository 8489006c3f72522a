// The manifests and Helm releases inside a Terraform file. Nothing is evaluated: a reference is a placeholder.
import { dirname, isAbsolute, join } from "node:path";
import { isMap, valueAt } from "../../constructs/core";
import { addValues, importSet, type Release } from "./release";
import type { ImportDraft } from "./draft";
import { SourceNode } from "./source-node";
import type { Reader } from "./read";

interface TerraformFile {
  readonly manifests: SourceNode[];
  readonly releases: Release[];
}

const MANIFEST_ARGUMENTS = new Map([
  ["kubectl_manifest", "yaml_body"],
  ["kubernetes_manifest", "manifest"],
]);
const NO_LOCALS = new Map<string, string>();

/** Reads the documents that an argument gives. It is put off, so that only Karpenter's release has its values read. */
type Documents = () => SourceNode[];

export async function readTerraform(draft: ImportDraft, reader: Reader, file: string): Promise<TerraformFile> {
  const found: TerraformFile = { manifests: [], releases: [] };
  const text = reader.text(file);
  if (text === undefined) return found;
  let json: unknown;
  try {
    json = await parseHcl(text);
  } catch (error) {
    const [, line = 1, reason = "it does not parse"] = /:(\d+),[\d,-]+: ([^;\]]+)/.exec(String(error)) ?? [];
    const [message, fix] = [`This is not valid HCL: ${reason}.`, 'Run "terraform validate" for the details.'];
    draft.problems.push({ rule: "file/syntax", severity: "error", path: [], message, fix, file, line: Number(line) });
    return found;
  }

  const lines = text.split("\n");
  const resources = new SourceNode({ data: valueAt(json, ["resource"]), folder: "." });
  for (const type of resources.keys) {
    for (const name of resources.at(type).keys) {
      // The parser gives no positions, so an argument is looked for below its block's first line.
      const start = lines.findIndex(
        (line) => line.replaceAll('"', " ").split(/\s+/, 3).join() === `resource,${type},${name}`,
      );
      const lineOf = (key: unknown): number =>
        1 +
        Math.max(
          start,
          lines.findIndex((line, index) => index > start && line.split(/[={]/)[0]?.trim() === key),
        );
      const data = resources.at(type, name, 0).value;
      const block = new SourceNode({
        data,
        file,
        folder: dirname(file),
        locate: ([key]) => ({ line: Math.max(1, lineOf(key)) }),
      });
      const argument = MANIFEST_ARGUMENTS.get(type);
      if (argument) found.manifests.push(...(await documentsOf(draft, reader, block.at(argument)))());
      else if (type === "helm_release") found.releases.push(await releaseOf(draft, reader, block));
    }
  }
  return found;
}

async function releaseOf(draft: ImportDraft, reader: Reader, block: SourceNode): Promise<Release> {
  const values = block.at("values");
  const entries = typeof values.value === "string" ? [values] : values.items;
  const layers = await Promise.all(entries.map((entry) => documentsOf(draft, reader, entry)));
  const filled = reader.fill(block, NO_LOCALS);
  return {
    piece: block,
    name: filled.at("name").text ?? "",
    chart: filled.at("chart").text ?? "",
    repository: filled.at("repository").text,
    version: filled.at("version"),
    namespace: filled.at("namespace"),
    addValues() {
      for (const document of layers.flatMap((read) => read())) addValues(draft, document);
      for (const entry of [...filled.at("set").items, ...filled.at("set_list").items])
        importSet(draft, entry, entry.at("type").text === "string");
      const computed = typeof block.at("set").value === "string" ? ["set"] : [];
      for (const key of [...computed, "set_sensitive", "set_wo", "dynamic", "postrender"]) {
        const fix = 'Write its values under "values", each secret as { $variable: NAME }.';
        if (block.at(key).isGiven) draft.dropped(block.at(key), `The release's "${key}" cannot be carried over.`, fix);
      }
    },
  };
}

async function documentsOf(
  draft: ImportDraft,
  reader: Reader,
  argument: SourceNode,
  value = argument.value,
): Promise<Documents> {
  const { file = "", folder, locate } = argument.source;
  if (isMap(value)) return () => [reader.fill(SourceNode.standingAt(argument, value), NO_LOCALS)];
  const text = typeof value === "string" ? value : "";
  const code = /^\$\{(.*)\}$/s.exec(text)?.[1];
  if (code === undefined)
    return () => reader.parse(text, file, locate?.(argument.path).line).map((one) => reader.fill(one, NO_LOCALS));

  const [, name, rest = ""] = /^(yamlencode|yamldecode|jsonencode|file|templatefile)\((.*)\)$/s.exec(code) ?? [];
  const [first, second] = await argumentsOf(rest);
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

/** The arguments of a call, or none if the text is not one list of them. */
async function argumentsOf(code: string): Promise<unknown[]> {
  const json = await parseHcl(`arguments = [${code}\n]`).catch(() => undefined);
  const list = valueAt(json, ["arguments"]);
  return Array.isArray(list) ? (list as unknown[]) : [];
}

function parseHcl(text: string): Promise<unknown> {
  const { parse } = require("@cdktf/hcl2json") as typeof import("@cdktf/hcl2json");
  return parse("main.tf", text);
}
