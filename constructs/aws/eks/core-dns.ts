import type { AnyMap } from "../../core/maps";
import { hasToken, isToken } from "../../core/tokens";
import type { ComputeFacts, FargateSelector } from "./facts";
import { tolerationFor, type Toleration } from "../../kubernetes/fields";
import { BUILT_IN_TAINTS } from "./auto-mode";
import { selectsPod } from "./fargate";

const POD_LABELS = { "k8s-app": "kube-dns", "eks.amazonaws.com/component": "coredns" };

/** The add-on's own tolerations, which a configured list replaces. */
const OWN_TOLERATIONS: readonly Toleration[] = [
  { key: "CriticalAddonsOnly", operator: "Exists" },
  { key: "node-role.kubernetes.io/control-plane", effect: "NoSchedule" },
];

/** The configuration that lets CoreDNS start on a new cluster's capacity, or `undefined` when it has nowhere to run. */
export function coreDnsPlacement({ nodeGroups, fargate, autoMode }: ComputeFacts): AnyMap | undefined {
  const barriers = Object.values(nodeGroups)
    .filter(({ desired, isWindows }) => !isWindows && (isToken(desired) || desired > 0))
    .map(({ taints }) => taints)
    .concat(autoMode?.builtInPools.map((pool) => BUILT_IN_TAINTS[pool]) ?? [])
    .map((taints) => taints.filter(({ effect }) => effect !== "PreferNoSchedule"));
  if (barriers.some((taints) => taints.length === 0)) return {};
  if (barriers.length === 0) return fargate.some(maySelectCoreDns) ? { computeType: "fargate" } : undefined;

  // A group that is kept for critical add-ons is enough. DNS then stays off the others, such as those with GPUs.
  const isEnough = barriers.some((taints) => taints.every(({ key }) => key === "CriticalAddonsOnly"));
  const added = isEnough ? [] : barriers.flat().map(tolerationFor);
  const distinct = new Map([...OWN_TOLERATIONS, ...added].map((one) => [JSON.stringify(one), one]));
  return { tolerations: [...distinct.values()] };
}

function maySelectCoreDns(selector: FargateSelector): boolean {
  return hasToken(selector) || selectsPod(selector, "kube-system", POD_LABELS);
}
