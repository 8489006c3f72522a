// Files of Kubernetes objects or chart values, as every command reads them.
import { isMap, refusal, valueAt, type Path } from "../core";
import { parseYamlDocuments, type YamlDocument } from "../core/yaml";

export const KUSTOMIZATION_FILE = /(^|[/\\])(kustomization\.ya?ml|Kustomization)$/;

/** With no other key, a Kustomization only lists files. */
const LISTING_KEYS = ["apiVersion", "kind", "metadata", "resources", "sortOptions"];

/** Parses documents as Helm and kubectl do. A SOPS file is refused: it is valid YAML, so its ciphertext would be deployed. */
export function parseKubernetesFile(content: Buffer | string, file: string): YamlDocument[] {
  const documents = parseYamlDocuments(content, file, "kubernetes");
  const encrypted = documents.find(
    // The operator of a SopsSecret decrypts it in the cluster.
    ({ data }) => String(valueAt(data, ["sops", "mac"])).startsWith("ENC[") && valueAt(data, ["kind"]) !== "SopsSecret",
  );
  if (encrypted === undefined) return documents;
  throw refusal(
    "file/encrypted",
    "This file is encrypted with SOPS, and Keelson would take its ciphertext for the values.",
    "Keep its other settings in a plain file, and give each secret as a sensitive variable: { $variable: NAME }.",
    { file, line: encrypted.locate(["sops"]).line },
  );
}

export function isKustomization({ file = "", data }: { file?: string; data: unknown }): boolean {
  return KUSTOMIZATION_FILE.test(file) || String(valueAt(data, ["apiVersion"])).startsWith("kustomize.config.k8s.io/");
}

/** The keys with which a Kustomization changes or makes objects. */
export function kustomizeChanges(data: unknown): string[] {
  const isEmpty = (value: unknown): boolean => typeof value === "object" && Object.keys(value ?? {}).length === 0;
  return Object.entries(isMap(data) ? data : {}).flatMap(([key, value]) =>
    LISTING_KEYS.includes(key) || isEmpty(value) ? [] : key,
  );
}

/** The paths of a document's objects. As in kubectl, a List is replaced by its items. */
export function objectPaths(data: unknown, path: Path = []): Path[] {
  const value = valueAt(data, path);
  const at = isMap(value) && String(value.kind).endsWith("List") ? [...path, "items"] : path;
  const items = valueAt(data, at);
  return Array.isArray(items) ? items.flatMap((_, index) => objectPaths(data, [...at, index])) : [path];
}
