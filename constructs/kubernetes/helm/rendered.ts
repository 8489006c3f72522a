// Reads what `helm template` prints: its objects, or its complaint.
import { createHash } from "node:crypto";
import {
  isMap,
  mapAt,
  mapLeaves,
  mapValues,
  MASK,
  maskSecrets,
  maskText,
  printable,
  stepsTo,
  valueAt,
  type AnyMap,
  type Finding,
  type Path,
} from "../../core";
import { parseAppliedYaml } from "../../core/yaml";
import type { KubernetesObject } from "../fields";
import type { RenderedObject } from "../objects/inventory";

/** Descriptions are four fifths of a CRD's text. A property named `description` does not match, because a map follows its colon. */
const DESCRIPTION = /^( +)description: [^\s{&*#].*\n(?:\1 .*\n| *\n)*/gm;

/**
 * Parses the output of `helm template`. `secrets` is the text that was removed from the Secrets. `looksUp` tells
 * whether a template calls `lookup`. If one object cannot be parsed, none is returned.
 */
export function readRendered(
  output: string,
  looksUp: (template: string) => boolean,
): { objects?: RenderedObject[]; secrets: string } {
  const secrets: string[] = [];
  let [source, isWhole] = ["", true];
  const objects = output.split(/^---(?:[ \t].*)?\r?\n/m).flatMap((text) => {
    // Helm names the file before the first of a `crds` file's documents only.
    source = /^# Source: (.*)/.exec(text)?.[1] ?? source;
    const isInCrdsFolder = /^[^/]+\/(charts\/[^/]+\/)*crds\//.test(source);
    const isCrd = /^kind: "?CustomResourceDefinition/m.test(text);
    const documents = parseAppliedYaml(isCrd ? text.replace(DESCRIPTION, "") : text);
    if (documents.length === 0 && /^kind:/m.test(text)) isWhole = false;
    const facts = isInCrdsFolder ? { isInCrdsFolder } : looksUp(source) && { dependsOnLookup: true };
    return documents.flatMap(itemsOf).map((object) => ({ object: withDigests(object, secrets), ...facts }));
  });
  return { objects: isWhole ? objects : undefined, secrets: secrets.join("\n") };
}

function itemsOf(document: unknown): KubernetesObject[] {
  if (!isMap(document) || typeof document.kind !== "string") return [];
  if (document.kind.endsWith("List") && Array.isArray(document.items)) return document.items.flatMap(itemsOf);
  const metadata = mapAt(document, "metadata");
  const name = String(metadata.name ?? metadata.generateName ?? "");
  return [
    { ...document, kind: document.kind, apiVersion: String(document.apiVersion), metadata: { ...metadata, name } },
  ];
}

/** Replaces a Secret's values by digests, which still show whether a value changed. */
function withDigests(object: KubernetesObject, secrets: string[]): KubernetesObject {
  if (object.kind !== "Secret") return object;
  const { data, stringData, ...rest } = object;
  const digests = (map: unknown, encoding: BufferEncoding): AnyMap =>
    mapValues(isMap(map) ? map : {}, (value) => {
      const bytes = Buffer.from(String(value), encoding);
      secrets.push(bytes.toString());
      return `sha256:${createHash("sha256").update(bytes).digest("hex")}`;
    });
  return { ...rest, data: { ...digests(data, "base64"), ...digests(stringData, "utf8") } };
}

const SCHEMA_HEADING = "values don't meet the specifications of the schema";
const LONGEST_COMPLAINT = 600;

export function isSchemaComplaint(complaint: string): boolean {
  return complaint.includes(SCHEMA_HEADING);
}

/** One finding for each value that the schema refuses, or one for a template. Paths start at the release's settings. */
export function readComplaint(complaint: string, values: AnyMap): Finding[] {
  const words = withoutSecrets(complaint.slice(Math.max(complaint.search(/^Error: /m), 0)), values)
    .replace(/^Error: |\s*Use --debug flag.*/g, "")
    .trim();
  const refused = isSchemaComplaint(words) ? schemaFindings(words, values) : [];
  if (refused.length > 0) return refused;
  const named = [...words.matchAll(/(?<![\w/-])(?:\.Values\.)?([\w-]+(?:\.[\w-]+)*)/g)]
    .map(([whole, path = ""]) => ({ isValue: whole !== path, path: stepsTo(path) }))
    .find(({ isValue, path }) => isValue || (path.length > 1 && valueAt(values, path.slice(0, -1)) !== undefined));
  const isVersion = words.includes("requires kubeVersion");
  return [
    {
      path: isVersion ? ["version"] : named ? ["values", ...named.path] : [],
      message: `Helm cannot render this chart: ${printable(words.replace(/\s+/g, " ").slice(0, LONGEST_COMPLAINT))}`,
      fix: isVersion ? "Use a version of the chart that supports this cluster." : "Correct the values, or the chart.",
    },
  ];
}

/** Helm 3.18.5 and later write `- at '/a/b': …`, and earlier ones `- a.b: …`. Each chart's lines follow its name. */
function schemaFindings(words: string, values: AnyMap): Finding[] {
  let chart = "";
  return words.split(/\r?\n/).flatMap((line) => {
    chart = /^([\w.-]+):$/.exec(line)?.[1] ?? chart;
    const [, pointer, dotted, said] = /^\s*- (?:at '([^']*)'|(\S+)): (.*)/.exec(line) ?? [];
    if (said === undefined || /^(validation|'\w+') failed/.test(said)) return [];
    const steps = pointer?.split("/").slice(1) ?? stepsTo(String(dotted).replace("(root)", ""));
    const extra = /^additional propert(?:y|ies) '?([^' ]+)/i.exec(said)?.[1];
    const path: Path = [...steps, ...(extra ? [extra] : [])].map((step) =>
      /^\d+$/.test(step) ? Number(step) : step.replaceAll("~1", "/").replaceAll("~0", "~"),
    );
    const isOfSubchart = valueAt(values, [chart, ...path]) !== undefined && valueAt(values, path) === undefined;
    return {
      path: ["values", ...(isOfSubchart ? [chart] : []), ...path],
      message: `The chart's schema refuses this value: ${printable(said.slice(0, LONGEST_COMPLAINT))}.`,
      fix: extra ? "Correct its name, or remove it." : "Write it as the chart's values.schema.json asks.",
    };
  });
}

/** Helm quotes the value that it refuses. */
function withoutSecrets(text: string, values: AnyMap): string {
  const masked = maskSecrets(values);
  let result = text;
  mapLeaves(values, (leaf, path) => {
    if (leaf !== valueAt(masked, path)) result = result.replaceAll(String(leaf), MASK);
  });
  return maskText(result);
}
