import type { EksFacts } from "../aws/eks/facts";
import type { Identity } from "../aws/fields";
import { discoveryTags } from "../aws/vpc/subnets";
import { hasToken, isToken, mapValues, mergeValues, unlessEmpty, valueAt, type AnyMap } from "../core";
import type { ChartValueNames } from "../kubernetes/helm/chart";
import { mirrored, type Mirrors } from "../kubernetes/mirrors";
import type { Placement } from "../kubernetes/scheduling/placement";
import { awsLabel } from "./model/requirements";
import type { NodeClassSpec } from "./node-pools/class-schema";
import type { NodePoolSpec } from "./node-pools/pool-schema";
import type { KarpenterSpec } from "./schema";
import { isAtLeast, KARPENTER_IMAGE } from "./versions";

/** The values that the pinned `karpenter` chart reads. */
export function karpenterValueNames(): ChartValueNames {
  return require("./value-names.json");
}

// What a cluster's network asks of Karpenter.

export const HYPERVISOR = awsLabel("instance-hypervisor");

/** The selectors that a node class gets unless it has its own: what Keelson made, it can find. */
export function defaultSelectors({
  facts,
  securityGroupId,
}: {
  readonly facts: EksFacts;
  readonly securityGroupId: string;
}): Pick<NodeClassSpec, "subnetSelectorTerms" | "securityGroupSelectorTerms"> {
  return {
    subnetSelectorTerms: facts.network && [{ tags: discoveryTags(facts.name) }],
    securityGroupSelectorTerms: facts.capacity && [{ id: securityGroupId }],
  };
}

/** Whether the controller avoids a zone that traffic is shifted away from. It follows the cluster, if it can reach ARC. */
export function usesZonalShift({ values, version }: KarpenterSpec, { zonalShift, isolated }: EksFacts): boolean {
  const follows = zonalShift === true && !isolated && !isToken(version) && isAtLeast(version, "1.12.0");
  return Boolean(valueAt(values, ["settings", "enableZonalShift"]) ?? follows);
}

/** The chart's `settings` that follow from the network. */
export function networkSettings(karpenter: KarpenterSpec, cluster: EksFacts): AnyMap {
  return {
    isolatedVPC: cluster.isolated || undefined,
    // A node's first interface is in the wrong subnet for pods, so it must not count towards their limit.
    reservedENIs: cluster.addresses?.customNetworking ? "1" : undefined,
    enableZonalShift: usesZonalShift(karpenter, cluster) || undefined,
  };
}

/**
 * Karpenter's settings for a cluster whose pods take addresses from prefixes. Karpenter would count single addresses, so
 * classes get a `maxPods`, and pools leave out Xen instances, which take no prefixes and could not hold that many.
 */
export function withPrefixes(karpenter: KarpenterSpec, { addresses }: EksFacts): KarpenterSpec {
  const maxPods = addresses?.maxPods;
  if (maxPods === undefined) return karpenter;
  const nodeClasses = mapValues(karpenter.nodeClasses, (nodeClass) =>
    isToken(nodeClass) || isToken(nodeClass.kubelet)
      ? nodeClass
      : { ...nodeClass, kubelet: { ...nodeClass.kubelet, maxPods: nodeClass.kubelet?.maxPods ?? maxPods } },
  );
  return { ...karpenter, nodeClasses, nodePools: mapValues(karpenter.nodePools, withoutXen) };
}

function withoutXen(pool: NodePoolSpec): NodePoolSpec {
  const requirements = valueAt(pool, ["template", "spec", "requirements"]);
  if (!Array.isArray(requirements) || isToken(requirements)) return pool;
  const { template } = pool;
  const keys = template.spec.requirements.map(({ key }) => key);
  if (hasToken(keys) || keys.includes(HYPERVISOR)) return pool;
  const added = [...template.spec.requirements, { key: HYPERVISOR, operator: "NotIn" as const, values: ["xen"] }];
  return { ...pool, template: { ...template, spec: { ...template.spec, requirements: added } } };
}

// With a memory limit, Karpenter tunes its garbage collector to it. A CPU limit would only slow down scheduling.
const DEFAULT_RESOURCES = { requests: { cpu: "250m", memory: "1Gi" }, limits: { memory: "1Gi" } };

interface Wiring {
  readonly cluster: EksFacts;
  readonly identity: Identity;
  readonly roleArn: string;
  readonly queueName?: string;
  /** Whether the ServiceMonitor CRD is there first. */
  readonly isMonitored?: boolean;
  readonly mirrors: Mirrors;
  readonly placement: Placement;
}

/** The values of the `karpenter` chart. */
export function controllerValues(
  karpenter: KarpenterSpec,
  { cluster, identity, roleArn, queueName, isMonitored, mirrors, placement }: Wiring,
): AnyMap {
  const repository = mirrored(KARPENTER_IMAGE, mirrors.images);
  const derived = {
    replicas: karpenter.replicas,
    // Helm takes a rolling Deployment of one replica for ready when none is.
    strategy: karpenter.replicas === 1 ? { type: "Recreate", rollingUpdate: null } : undefined,
    settings: {
      clusterName: cluster.name,
      interruptionQueue: queueName,
      ...networkSettings(karpenter, cluster),
      featureGates: unlessEmpty(featureGates(karpenter)),
    },
    serviceAccount: {
      name: karpenter.serviceAccountName,
      annotations: identity === "irsa" ? { "eks.amazonaws.com/role-arn": roleArn } : undefined,
    },
    // Credentials are injected when a pod is made, so a change of role or mechanism must restart the pods.
    podAnnotations: { "keelson/credentials": `${identity} ${roleArn}` },
    // CoreDNS may be waiting for a node that only Karpenter can make.
    dnsPolicy: "Default",
    serviceMonitor: isMonitored ? { enabled: true } : undefined,
    nodeSelector: unlessEmpty(karpenter.nodeSelector),
    tolerations: placement.tolerations,
    controller: {
      resources: karpenter.resources ?? DEFAULT_RESOURCES,
      image: repository === KARPENTER_IMAGE ? undefined : { repository },
    },
  };
  return mergeValues(derived, karpenter.values);
}

/** Switches on what the pools and classes use. With its gate off, Karpenter ignores a field silently. */
function featureGates({ version, nodePools, nodeClasses, nodeOverlays }: KarpenterSpec): AnyMap {
  const isStatic = Object.values(nodePools).some(({ replicas }) => replicas !== undefined);
  const isReserved = Object.values(nodeClasses).some((nodeClass) => nodeClass.capacityReservationSelectorTerms);
  return {
    ...(unlessEmpty(nodeOverlays) && { nodeOverlay: true }),
    ...(isStatic && { staticCapacity: true }),
    ...(isReserved && !isAtLeast(version, "1.6.0") && { reservedCapacity: true }),
  };
}

/** The values of the `karpenter-crd` chart. Only 1.0 has any: its CRDs call a conversion webhook in the controller. */
export function crdValues({ version, namespace }: KarpenterSpec): AnyMap {
  return version.startsWith("1.0.") ? { webhook: { serviceNamespace: namespace } } : {};
}
