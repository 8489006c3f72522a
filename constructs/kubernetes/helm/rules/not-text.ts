import { isToken, mapLeaves, type Finding, type Path, type Rule } from "../../../core";
import type { ManifestsSubject } from ".";

const TEXT_MAP = /(labels|annotations|^nodeSelector)$/i;
const TEXT_MAPS_OF_KINDS = new Set([
  "ConfigMap data",
  "Secret data",
  "Secret stringData",
  "Service selector",
  "StorageClass parameters",
  "VolumeAttributesClass parameters",
  "VolumeSnapshotClass parameters",
  "PersistentVolume volumeAttributes",
]);
const BUILT_IN = /^([a-z]+|[a-z.]*(storage|networking|authorization)\.k8s\.io)\/v1|^v1$/;

/** `kind` is that of the manifest around the value. A chart's keys mean what its author likes, so fewer count there. */
export function isAlwaysText(path: Path, kind: unknown): boolean {
  const [grandparent, parent, key] = [path.at(-3), path.at(-2), path.at(-1)];
  // In a CRD these names are fields that its schema describes.
  if (path.includes("openAPIV3Schema")) return false;
  if (TEXT_MAP.test(String(parent)) && key !== "enabled") return true;
  if (key === "value" && typeof parent === "number")
    return /(^e|[a-z]E)nv(Vars|s)?$|^tolerations$/.test(String(grandparent));
  if (typeof key !== "number") return typeof kind === "string" && TEXT_MAPS_OF_KINDS.has(`${kind} ${String(parent)}`);
  if (parent === "values") return path.at(-4) === "matchExpressions";
  return kind !== undefined && (parent === "args" || parent === "command");
}

export const notText: Rule<ManifestsSubject> = {
  name: "manifests/not-text",
  severity: "error",
  summary: "A number or a boolean stands where Kubernetes takes only text, such as in a ConfigMap's `data`.",
  check({ manifests }) {
    const findings: Finding[] = [];
    for (const [index, object] of manifests.objects.entries()) {
      // Only its own CRD knows the rest of a custom resource.
      const known = BUILT_IN.test(object.apiVersion) ? object : { metadata: object.metadata };
      mapLeaves(known, (leaf, path) => {
        if (!["number", "boolean"].includes(typeof leaf) || isToken(leaf) || !isAlwaysText(path, object.kind)) return;
        const message = `Kubernetes takes only text here, and would refuse the ${object.kind} for this ${typeof leaf}.`;
        findings.push({ path: ["objects", index, ...path], message, fix: "Put it in quotes." });
      });
    }
    return findings;
  },
};
