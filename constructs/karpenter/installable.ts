// Turns Karpenter's settings into an installable.
import type { EksInstallable, EksPlatform } from "../aws/eks/facts";
import type { Identity } from "../aws/fields";
import { parseQueueReference } from "../aws/queue/schema";
import { isToken, mapAt, once, runRules, under, UNKNOWN_TEXT, valueAt, type Claim } from "../core";
import { unlessEmpty } from "../core/maps";
import { INERT, madeNamespace, SERVICE_MONITOR, type Installable, type Ordered } from "../kubernetes/installable";
import { mirrored, type Mirrors } from "../kubernetes/mirrors";
import type { NodeProvider } from "../kubernetes/scheduling/nodes";
import { guardPods, KUBECTL_IMAGE, type Leftovers } from "../kubernetes/teardown/guard";
import { poolProvider } from "./model/launchable";
import { controllerIdentity, controllerPlacement, controllerPod, karpenterGuardPlacement } from "./placement";
import { checkKarpenter, karpenterManifestRules, karpenterPodRules } from "./rules";
import type { KarpenterSpec } from "./schema";
import { controllerValues, networkSettings, withPrefixes } from "./values";
import { isAtLeast, KARPENTER_CHARTS, KARPENTER_IMAGE, OLDEST_KARPENTER } from "./versions";

/** Every kind of the `karpenter-crd` chart, with the version that brought it. */
const KINDS = [
  { group: "karpenter.sh", resource: "nodepools", since: "1.0.0" },
  { group: "karpenter.sh", resource: "nodeclaims", since: "1.0.0" },
  { group: "karpenter.k8s.aws", resource: "ec2nodeclasses", since: "1.0.0" },
  { group: "karpenter.sh", resource: "nodeoverlays", since: "1.7.0" },
  { group: "autoscaling.x-k8s.io", resource: "capacitybuffers", since: "1.14.0" },
];

/**
 * The objects that must be gone before Karpenter is uninstalled. An EC2NodeClass owns an instance profile, a NodePool
 * could still launch a node, and the other kinds would be deleted with their CRDs.
 */
export function karpenterLeftovers(version: string, kubernetesVersion: string): Leftovers {
  const oldest = isToken(version) ? (OLDEST_KARPENTER[kubernetesVersion] ?? "1.0.0") : version;
  return {
    releaseName: "karpenter-teardown",
    refusal: "karpenter-nodes-remain-run-again-when-they-are-gone",
    kinds: KINDS.map(({ since, ...kind }) => ({ ...kind, isAbsent: !isAtLeast(oldest, since) })),
    nodeLabel: "karpenter.sh/nodepool",
    defaultTimeout: "10m",
  };
}

export const KARPENTER_STAGE = "karpenter";

/** What resolving Karpenter needs to know about its cluster. */
export interface KarpenterSite {
  /** Whether the ServiceMonitor CRD is there first. */
  readonly isMonitored: boolean;
  readonly mirrors: Mirrors;
  /** A fleet's constraint on the aws provider. Without one, the default version holds. */
  readonly awsProviderVersion?: string;
}

export interface KarpenterInstallable extends EksInstallable {
  readonly karpenter: KarpenterSpec;
  readonly identity: Identity;
}

export function isKarpenter<One extends Installable>(one: One): one is One & KarpenterInstallable {
  return one.section === "karpenter";
}

export function karpenterInstallable(
  karpenter: Ordered<KarpenterSpec>,
  cluster: EksPlatform,
  site: KarpenterSite,
): KarpenterInstallable {
  const { namespace, adopt, values, dependsOn = [], nodePools, nodeClasses, interruptionQueue } = karpenter;
  const { isMonitored, mirrors, awsProviderVersion } = site;
  const identity = controllerIdentity(karpenter, cluster);
  const scraping = ["serviceMonitor", "enabled"];
  const maker = 'the cluster\'s "karpenter"';
  const image = valueAt(values, ["controller", "image", "repository"]) ?? mirrored(KARPENTER_IMAGE, mirrors.images);
  return {
    ...INERT,
    ...{ section: "karpenter", path: ["karpenter"], key: "karpenter", stage: KARPENTER_STAGE, singleton: "Karpenter" },
    ...{ karpenter, identity, namespace, dependsOn, adopt, isMonitored, waits: true },
    serves: [{ group: "karpenter.sh" }, { group: "karpenter.k8s.aws" }],
    // Its chart leaves the ServiceMonitor out when the CRD is not there.
    needs:
      (valueAt(values, scraping) ?? isMonitored)
        ? [{ ...SERVICE_MONITOR, isOptional: true, path: ["values", ...scraping] }]
        : [],
    makes: [
      madeNamespace(namespace, maker),
      ...Object.keys(nodePools).map((name) => ({ group: "karpenter.sh", kind: "NodePool", name, maker })),
      ...Object.keys(nodeClasses).map((name) => ({ group: "karpenter.k8s.aws", kind: "EC2NodeClass", name, maker })),
    ],
    owns: ["karpenter", "karpenter-crd"].map((release) => ({ what: `the release ${namespace}/${release}`, path: [] })),
    chart: {
      chart: "karpenter",
      repository: mirrored(KARPENTER_CHARTS, mirrors.charts),
      version: karpenter.version,
      skipCrds: true,
      ownValues: values,
      // Karpenter's chart needs no summary, because its own rules and `pods` cover the same checks.
      summarize: () => ({ objects: [], isWhole: !unlessEmpty(values) }),
    },
    createsNamespace: true,
    // It finds the cluster in EKS, and images in SSM.
    endpoints: ["ec2", "eks", "ssm", ...(interruptionQueue === false ? [] : ["sqs"])],
    nodeRoleArn: karpenter.createAccessEntry === false ? undefined : karpenter.nodeRoleArn,
    hasPrivateNodes: Object.values(nodeClasses).some((nodeClass) => !nodeClass.associatePublicIPAddress),
    nodes: once(() => karpenterProviders(karpenter, cluster)),
    images: () => [String(image), mirrored(KUBECTL_IMAGE, mirrors.images)].map((address) => ({ address, path: [] })),
    place(nodes, placement = controllerPlacement(karpenter, nodes?.initial)) {
      const queueName = interruptionQueue === false ? undefined : UNKNOWN_TEXT;
      const wiring = { cluster, identity, roleArn: UNKNOWN_TEXT, queueName, isMonitored, mirrors, placement };
      const final = controllerValues(karpenter, wiring);
      const workload = nodes && controllerPod(karpenter, final);
      const guard = karpenterGuardPlacement(karpenter, cluster, placement);
      const pods = workload
        ? [
            { workload, path: [] },
            ...guardPods(karpenterLeftovers(karpenter.version, cluster.kubernetesVersion), guard, []),
          ]
        : [];
      return { placement, values: final, pods };
    },
    check: ({ self, cluster: resolved }) => [
      ...under(self.path, checkKarpenter({ karpenter, cluster, resolved, awsProviderVersion })),
      ...runRules(karpenterManifestRules, resolved),
    ],
    podRules: karpenterPodRules,
  };
}

function karpenterProviders(karpenter: KarpenterSpec, cluster: EksPlatform): NodeProvider[] {
  const { nodePools, nodeClasses, nodeOverlays } = withPrefixes(karpenter, cluster);
  const settings = { ...networkSettings(karpenter, cluster), ...mapAt(karpenter.values, "settings") };
  const context = { cluster, settings, prices: cluster.prices, overlays: Object.values(nodeOverlays) };
  return Object.entries(nodePools).map(([name, pool]) =>
    poolProvider(name, pool, nodeClasses[pool.template?.spec?.nodeClassRef?.name], context),
  );
}

/** The names that a user fixed for Karpenter's parts. A profile easily gives the same one to two clusters. */
export function karpenterClaims(
  karpenter: KarpenterSpec,
  { account = "", region }: { account?: string; region: string },
): Claim[] {
  const { controllerRoleName, nodeRoleName, interruptionQueue: queue } = karpenter;
  const claim = (what: string, name: string | undefined, scope: string, ...path: string[]): Claim[] =>
    name === undefined ? [] : [{ what, name, scope, path: ["karpenter", ...path] }];
  const regional = `${account} ${region}`;
  return [
    ...claim("the IAM role", controllerRoleName, account, "controllerRoleName"),
    ...claim("the IAM role", nodeRoleName, account, "nodeRoleName"),
    ...(typeof queue === "string"
      ? claim("the queue", parseQueueReference(queue)?.name, regional, "interruptionQueue")
      : claim("the queue", queue ? queue.name : undefined, regional, "interruptionQueue", "name")),
  ];
}
