import { hasToken, matchesWildcards } from "../../core";
import { GIB, MIB } from "../../kubernetes/quantity";
import { ARCH, OS } from "../../kubernetes/scheduling/labels";
import { ABSENT, oneOf, UNKNOWN_LABEL, type Machine, type NodeProvider } from "../../kubernetes/scheduling/nodes";
import type { Workload } from "../../kubernetes/scheduling/workloads";
import { LIST_PRICES } from "../prices";
import type { EksFacts, FargateSelector } from "./facts";

/** Whether a Fargate profile's selector takes a pod. */
function selectsPod(selector: FargateSelector, namespace: string, labels: Readonly<Record<string, string>>): boolean {
  return (
    matchesWildcards(selector.namespace, namespace) &&
    Object.entries(selector.labels ?? {}).every(([key, value]) =>
      Object.entries(labels).some(
        ([podKey, podValue]) => matchesWildcards(key, podKey) && matchesWildcards(value, podValue),
      ),
    )
  );
}

/** Whether one of the cluster's Fargate profiles takes a pod. */
export function fargateTakes(
  { capacity }: EksFacts,
  namespace: string,
  labels: Readonly<Record<string, string>> = {},
): boolean {
  return (capacity?.fargate ?? []).some((selector) => selectsPod(selector, namespace, labels));
}

/** Whether Fargate takes any pod of a namespace, whatever labels that needs. */
export function fargateCovers(selectors: readonly FargateSelector[], namespace: string): boolean {
  return selectors.some((selector) => selectsPod({ namespace: selector.namespace }, namespace, {}));
}

/** The largest pod that Fargate runs. It adds 256 MB to a pod's memory for the kubelet. */
const LARGEST_POD = { cpu: 16_000, memory: 120 * GIB - 256 * MIB, "ephemeral-storage": 175 * GIB, pods: 1 };

/** From the EKS user guide: vCPUs, and the least and most GB that go with them, in steps of so many. */
const SIZES = [
  [0.25, 0.5, 0.5, 0.5],
  [0.25, 1, 2, 1],
  [0.5, 1, 4, 1],
  [1, 2, 8, 1],
  [2, 4, 16, 1],
  [4, 8, 30, 1],
  [8, 16, 60, 4],
  [16, 32, 120, 8],
] as const;

function sizedFor({ requests: { cpu = 0, memory = 0 } }: Workload): Machine | undefined {
  const needed = (memory + 256 * MIB) / GIB;
  const size = SIZES.find(([cpus, , most]) => cpu <= cpus * 1000 && needed <= most);
  if (size === undefined) return undefined;
  const [cpus, least, , step] = size;
  const gb = Math.max(least, Math.ceil(needed / step) * step);
  const allocatable = { cpu: cpus * 1000, memory: gb * GIB - 256 * MIB, pods: 1 };
  return {
    ...{ name: `${cpus}vCPU-${gb}GB`, arch: "amd64", cpu: cpus, memoryMiB: gb * 1024 },
    ...{ capacity: allocatable, allocatable },
    onDemandPrice: cpus * LIST_PRICES.fargateCpu + gb * LIST_PRICES.fargateGb,
  };
}

/** Fargate takes every pod that a profile selects, whatever else could run it. */
export function fargateProvider(selectors: readonly FargateSelector[]): NodeProvider {
  const own = new Map([
    [OS, oneOf("linux")],
    [ARCH, oneOf("amd64")],
    ["eks.amazonaws.com/compute-type", oneOf("fargate")],
  ]);
  const size = { arch: "amd64", cpu: 16, memoryMiB: 120 * 1024, capacity: LARGEST_POD, allocatable: LARGEST_POD };
  return {
    kind: "Fargate",
    name: "profile",
    machines: [{ name: "Fargate", ...size }],
    taints: [],
    // The other labels of `eks.amazonaws.com` belong to node groups and Auto Mode.
    label: (key) => own.get(key) ?? (/(kubernetes\.io|k8s\.aws)\//.test(key) ? UNKNOWN_LABEL : ABSENT),
    capacityTypes: ["on-demand"],
    launchesToFit: true,
    sizedFor,
    claims: (pod) => {
      if (selectors.some((selector) => selectsPod(selector, pod.namespace, pod.podLabels))) return true;
      return selectors.some((selector) => maySelect(selector, pod)) ? undefined : false;
    },
    refuses: ({ usesHost }) =>
      usesHost ? "runs no pod that is privileged, or that uses the host's network or ports" : undefined,
  };
}

function maySelect(selector: FargateSelector, { namespace, podLabels, otherLabels }: Workload): boolean {
  if (hasToken([selector, namespace])) return true;
  const mayHave = (key: string): boolean => !Object.hasOwn(podLabels, key) && (otherLabels?.test(key) ?? false);
  const labels = Object.fromEntries(Object.entries(selector.labels ?? {}).filter(([key]) => !mayHave(key)));
  return selectsPod({ ...selector, labels }, namespace, podLabels);
}
