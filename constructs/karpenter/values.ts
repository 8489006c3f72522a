import type { Placement } from "../kubernetes/scheduling/placement";
import type { EksFacts } from "../aws/eks/facts";
import type { Identity } from "../aws/fields";
import { mergeValues, unlessEmpty, type AnyMap } from "../core/maps";
import { mirrored, type Mirrors } from "../kubernetes/mirrors";
import { networkSettings } from "./network";
import type { KarpenterSpec } from "./schema";
import { isAtLeast, KARPENTER_IMAGE } from "./versions";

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
