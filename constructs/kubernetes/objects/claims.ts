// The claims for volumes among a cluster's objects, and the StorageClass that each would get.
import { isMap, isToken, mapAt, valueAt, type AnyMap, type Path } from "../../core";
import type { KubernetesObject } from "../fields";
import type { Installed } from "../installable";
import type { ClusterObject, Inventory } from "./inventory";
import { isBuiltIn, STORAGE_CLASS } from "./kinds";

export interface VolumeClaim {
  readonly holder: ClusterObject;
  /** Where the claim's `spec` stands in its holder. */
  readonly path: Path;
  /** Absent where it takes the default class. */
  readonly className?: string;
  /** The StorageClasses that the claim may get. A class has no `owner` if the cloud made it. */
  readonly classes: readonly { readonly object: KubernetesObject; readonly owner?: Installed }[];
}

const DEFAULT_CLASS = /^storageclass\.(beta\.)?kubernetes\.io\/is-default-class$/;

/** The claims that need a provisioner. StatefulSets, pods and most operators use the same key for their claim templates. */
export function claimsIn(inventory: Inventory): VolumeClaim[] {
  const all = [
    ...inventory.ofType(STORAGE_CLASS),
    ...(inventory.cluster.platform.builtIn?.storageClasses ?? []).map((object) => ({ object })),
  ];
  const volumes: unknown[] = inventory.ofType("/PersistentVolume").map(({ object }) => classOf(object) || undefined);
  return inventory.objects.flatMap((holder) => {
    return specsIn(holder).flatMap(({ spec, path }) => {
      const className = classOf(valueAt(holder.object, path.slice(0, -1)));
      const isByHand = className === "" || spec.volumeName || volumes.includes(className);
      if (isByHand || isToken(spec) || isToken(className)) return [];
      const classes = all.filter(({ object }) =>
        className === undefined
          ? mayBeDefault(object)
          : object.metadata.name === className || isToken(object.metadata.name),
      );
      return { holder, path, className: className === undefined ? undefined : String(className), classes };
    });
  });
}

/** The StorageClass of a claim or a volume. Kubernetes prefers the old annotation to the field. */
function classOf(object: unknown): unknown {
  const annotated = valueAt(object, ["metadata", "annotations", "volume.beta.kubernetes.io/storage-class"]);
  return annotated ?? valueAt(object, ["spec", "storageClassName"]) ?? undefined;
}

function specsIn({ type, object }: ClusterObject): { spec: AnyMap; path: Path }[] {
  if (type === "/PersistentVolumeClaim") return [{ spec: mapAt(object, "spec"), path: ["spec"] }];
  const mayClaim = !isBuiltIn(object.apiVersion) || /^(apps|batch)\/|^\/Pod$/.test(type);
  return mayClaim && valueAt(object, ["spec", "replicas"]) !== 0 ? templatesIn(object.spec, ["spec"]) : [];
}

function templatesIn(value: unknown, path: Path): { spec: AnyMap; path: Path }[] {
  if (typeof value !== "object" || value === null) return [];
  const spec = valueAt(value, ["spec"]);
  const isTemplate = path.at(-1) === "volumeClaimTemplate" || path.at(-2) === "volumeClaimTemplates";
  if (isTemplate) return isMap(spec) && spec.resources ? [{ spec, path: [...path, "spec"] }] : [];
  return Object.entries(value).flatMap(([key, item]) =>
    templatesIn(item, [...path, Array.isArray(value) ? Number(key) : key]),
  );
}

function mayBeDefault({ metadata }: KubernetesObject): boolean {
  return Object.entries(metadata.annotations ?? {}).some(
    ([key, value]) => DEFAULT_CLASS.test(key) && (value === "true" || isToken(value)),
  );
}
