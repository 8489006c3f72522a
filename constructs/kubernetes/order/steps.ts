// The things that are installed on a cluster, as far as their order goes.
import { valueAt } from "../../core/maps";
import type { Path } from "../../core/path";
import type { KubernetesObject } from "../fields";

/** The order that holds unless something must come earlier. A webhook's add-on leads, since it refuses Services while it starts. */
export const STAGES = [
  "karpenter",
  "webhooks",
  "addons",
  "webhook-applications",
  "applications",
  "releases",
  "manifests",
] as const;
export type Stage = (typeof STAGES)[number];

/** The kinds of an API group that something installs the CRDs of. Without `kinds`, all of them. */
export interface ServedApi {
  readonly group: string;
  readonly kinds?: readonly string[];
}

/** A kind whose CRD must be there first. */
export interface NeededApi {
  readonly group: string;
  readonly kind: string;
  /** Whether the install works without it, and only leaves something out. */
  readonly isOptional?: boolean;
  /** The setting that asks for it, below the step's own. */
  readonly path: Path;
}

export interface Step {
  readonly section: "karpenter" | "addons" | "releases" | "manifests";
  /** What `dependsOn` calls it. */
  readonly key: string;
  readonly stage: Stage;
  readonly name?: string;
  readonly namespace: string;
  readonly dependsOn: readonly string[];
  /** The add-ons that it cannot be installed without, where the cluster has them. */
  readonly requires: readonly string[];
  readonly serves: readonly ServedApi[];
  readonly needs: readonly NeededApi[];
  readonly adopt: boolean;
  /** Empty for a chart, whose objects only Helm knows. */
  readonly objects: readonly KubernetesObject[];
}

/** What the rules ask of an order. */
export interface Order {
  readonly steps: readonly Step[];
  /** Steps that are bound to wait for each other. In a circle each waits for the next. */
  readonly circles: readonly (readonly Step[])[];
  /** The step that `dependsOn` means by a key. */
  named(key: string): Step | undefined;
  comesBefore(first: Step, then: Step): boolean;
  /** Whether it does, or synth cannot tell. */
  mayComeBefore(first: Step, then: Step): boolean;
  /** The steps that are known to install the CRD of a kind. */
  serversOf(api: Pick<NeededApi, "group" | "kind">): Step[];
}

interface Installed {
  readonly name?: string;
  readonly namespace: string;
  readonly dependsOn: readonly string[];
  readonly adopt: boolean;
  readonly objects?: readonly KubernetesObject[];
}

export interface Contents {
  readonly releases: Readonly<Record<string, Installed>>;
  readonly manifests: Readonly<Record<string, Installed>>;
}

/** The steps of releases and manifests. `servedBy` tells what the chart of a release brings. */
export function stepsOf(contents: Contents, servedBy: (release: string) => ServedApi[] = () => []): Step[] {
  return (["releases", "manifests"] as const).flatMap((section) =>
    Object.entries(contents[section]).map(([key, { name, namespace, dependsOn, adopt, objects = [] }]) => ({
      section,
      key,
      stage: section,
      name,
      namespace,
      dependsOn,
      requires: [],
      serves: section === "releases" ? servedBy(key) : objects.flatMap(definedBy),
      needs: objects.flatMap(({ apiVersion, kind }, index) => {
        const [group = "", version] = apiVersion.split("/");
        return version === undefined ? [] : { group, kind, path: ["objects", index] };
      }),
      adopt,
      objects,
    })),
  );
}

function definedBy(object: KubernetesObject): ServedApi[] {
  if (object.kind !== "CustomResourceDefinition") return [];
  const [group, kind] = [valueAt(object, ["spec", "group"]), valueAt(object, ["spec", "names", "kind"])];
  return typeof group === "string" && typeof kind === "string" ? [{ group, kinds: [kind] }] : [];
}

export function pathOf({ section, key }: Step): Path {
  return section === "karpenter" ? [section] : [section, key];
}

export function isNamespace({ apiVersion, kind }: KubernetesObject): boolean {
  return apiVersion === "v1" && kind === "Namespace";
}
