// Reads what `helm template` prints: its objects, or its complaint.
import { createHash } from "node:crypto";
import {
  isMap,
  listAt,
  mapAt,
  mapLeaves,
  mapValues,
  MASK,
  maskSecrets,
  maskText,
  printable,
  stepsTo,
  valueAt,
  withValue,
  type AnyMap,
  type Finding,
  type Path,
} from "../../core";
import { parseAppliedYaml } from "../../core/yaml";
import type { KubernetesObject } from "../fields";
import type { RenderedObject } from "../objects/inventory";

/** Descriptions are four fifths of a CRD's text. A property named `description` does not match, because a map follows its colon. */
const DESCRIPTION = /^( +)description: [^\s{&*#].*\n(?:\1 .*\n| *\n)*/gm;
/** Schemas are most of what is left, and few of them are ever read. */
const SCHEMA = /^( +)openAPIV3Schema:\n(?:\1 .*\n| *\n)+/gm;
const DEFERRED = "(deferred)";

export interface PrintedObject extends RenderedObject {
  /** For a CRD whose schemas are not parsed yet, its compressed text, for `schemasIn`. */
  readonly packedCrd?: string;
}

/**
 * Parses the output of `helm template`. `secrets` is the text that was removed from the Secrets. `looksUp` tells
 * whether a template calls `lookup`. If one object cannot be parsed, none is returned.
 */
export function readRendered(
  output: string,
  looksUp: (template: string) => boolean,
  { defersSchemas = false } = {},
): { objects?: PrintedObject[]; secrets: string } {
  const secrets: string[] = [];
  let [source, isWhole] = ["", true];
  const objects = output.split(/^---(?:[ \t].*)?\r?\n/m).flatMap((printed): PrintedObject[] => {
    // Helm names the file before the first of a `crds` file's documents only.
    source = /^# Source: (.*)/.exec(printed)?.[1] ?? source;
    const isInCrdsFolder = /^[^/]+\/(charts\/[^/]+\/)*crds\//.test(source);
    const isCrd = /^kind: "?CustomResourceDefinition/m.test(printed);
    const text = isCrd ? printed.replace(DESCRIPTION, "") : printed;
    const outline = isCrd && defersSchemas ? withoutSchemas(text) : undefined;
    const documents = outline ? [outline] : parseAppliedYaml(text);
    if (documents.length === 0 && /^kind:/m.test(text)) isWhole = false;
    const facts = isInCrdsFolder ? { isInCrdsFolder } : looksUp(source) && { dependsOnLookup: true };
    const packed = outline && { packedCrd: zlib().deflateSync(text, { level: 1 }).toString("base64") };
    return documents.flatMap(itemsOf).map((object) => ({ object: withDigests(object, secrets), ...facts, ...packed }));
  });
  return { objects: isWhole ? objects : undefined, secrets: secrets.join("\n") };
}

/** A CRD with a mark in place of each schema, or `undefined` unless the parser finds each mark where a schema belongs. */
function withoutSchemas(text: string): AnyMap | undefined {
  const outline = text.replace(SCHEMA, `$1openAPIV3Schema: "${DEFERRED}"\n`);
  const [crd, ...others] = parseAppliedYaml(outline);
  const found = schemasOf(crd).filter((schema) => schema === DEFERRED).length;
  return found > 0 && found === outline.split(DEFERRED).length - 1 && others.length === 0 ? mapAt(crd) : undefined;
}

function schemasOf(crd: unknown): unknown[] {
  return listAt(crd, "spec", "versions").map((version) => valueAt(version, ["schema", "openAPIV3Schema"]));
}

/** The schema of each version of a CRD. */
export function schemasIn(packedCrd: string): unknown[] {
  return schemasOf(parseAppliedYaml(zlib().inflateSync(Buffer.from(packedCrd, "base64")).toString())[0]);
}

/** A CRD whose deferred schemas come from `schemas` when they are read. */
export function withSchemas(crd: KubernetesObject, schemas: () => readonly unknown[]): KubernetesObject {
  const versions = listAt(crd, "spec", "versions").map((version, index) => {
    if (valueAt(version, ["schema", "openAPIV3Schema"]) !== DEFERRED) return version;
    const schema = {
      ...mapAt(version, "schema"),
      get openAPIV3Schema(): unknown {
        return schemas()[index];
      },
    };
    return { ...mapAt(version), schema };
  });
  return withValue(crd, ["spec", "versions"], versions) as KubernetesObject;
}

function zlib(): typeof import("node:zlib") {
  return require("node:zlib");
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
