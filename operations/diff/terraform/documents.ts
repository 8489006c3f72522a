import { isMap, mapValues, mergeValues, type AnyMap } from "../../../constructs/core/maps";
import { parseAppliedYaml } from "../../../constructs/core/yaml";
import { sealSecrets } from "../secrets";

/** Arguments that say how Terraform goes about a resource, and nothing of what it is. */
const META_ARGUMENTS = new Set([
  "depends_on",
  "lifecycle",
  "provider",
  "providers",
  "provisioner",
  "connection",
  "timeouts",
]);
const POLICY_OR_JSON = /(^|_)(policy|pattern|documents|configuration_values)$/;

/** A resource's attributes as they are compared: embedded documents opened, values files merged, and secrets hidden. */
export function comparable(type: string, attributes: AnyMap): AnyMap {
  const entries = Object.entries(attributes).filter(([key, value]) => !META_ARGUMENTS.has(key) && value !== null);
  const opened = mapValues(Object.fromEntries(entries), (value, key) => {
    if (type === "helm_release" && key === "values") return helmValues(value);
    return key === "user_data" ? decoded(value) : openDocuments(value, key);
  });
  return sealSecrets(opened, type);
}

function helmValues(files: unknown): unknown {
  const layers = [files].flat().map(asDocument);
  return openDocuments(layers.every(isMap) ? mergeValues(...layers) : layers, "");
}

function openDocuments(value: unknown, key: string): unknown {
  if (Array.isArray(value)) return value.map((item) => openDocuments(item, key));
  if (typeof value === "string") {
    // An Argo CD Application may hold its chart's values as text, and any text may be a Secret's manifest.
    const isDocument =
      POLICY_OR_JSON.test(key) || (key === "values" && value.includes("\n")) || /\bkind"?: *"?Secret\b/.test(value);
    const document = isDocument ? asDocument(value) : value;
    return isMap(document) ? openDocuments(document, "") : document;
  }
  return isMap(value) ? mapValues(value, openDocuments) : value;
}

function asDocument(text: unknown): unknown {
  if (typeof text !== "string") return text;
  const [document, second] = parseAppliedYaml(text);
  return isMap(document) && second === undefined ? document : text;
}

/** A launch template's user data as text, where it is base64. Encoded, it would hide its changes and show its secrets. */
function decoded(value: unknown): unknown {
  if (typeof value !== "string") return value;
  const text = Buffer.from(value, "base64").toString();
  return Buffer.from(text).toString("base64") === value ? text : value;
}
