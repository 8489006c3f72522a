// An EKS cluster as a platform: its facts, its first nodes and its rules.
import { once } from "../../core";
import type { ResolvedCluster } from "../../kubernetes/cluster";
import { withFacts } from "../../kubernetes/objects/inventory";
import { ARCH, OS } from "../../kubernetes/scheduling/labels";
import {
  ABSENT,
  afterTransform,
  commonLabel,
  oneOf,
  speculativeProvider,
  UNKNOWN_LABEL,
  type NodeProvider,
} from "../../kubernetes/scheduling/nodes";
import { unscaled } from "../../kubernetes/scheduling/placement";
import type { RegionPrices } from "../prices";
import { isNewNetwork, type NewNetworkSpec } from "../vpc/schema";
import { lateAddonsOf } from "./addons/placement";
import { BUILT_IN_ARCHITECTURES, BUILT_IN_TAINTS, type BuiltInPool } from "./auto-mode";
import { factsOf, type EksFacts, type EksPlatform } from "./facts";
import { fargateProvider } from "./fargate";
import { unreachableChartImage } from "./networking/rules/out-of-reach";
import { groupProvider } from "./node-groups/nodes";
import { eksBuiltIn } from "./objects/built-in";
import { eksObjectRules } from "./objects/rules";
import { checkEks, checkOnEks } from "./rules";
import type { EksSubject } from "./rules/subject";
import type { ExistingClusterSpec, NewClusterSpec } from "./schema";

interface Surroundings {
  /** Facts that override those derived from the settings, such as those of a separate `Vpc` construct. */
  readonly facts?: Partial<EksFacts>;
  readonly vpc?: NewNetworkSpec;
  readonly transform?: object;
  readonly prices?: RegionPrices;
  /** The EKS add-ons of the second stack, if a fleet's resolved cluster has decided them already. */
  readonly late?: readonly string[];
}

const HYBRID_NODES = speculativeProvider("network", "of hybrid nodes", "has machines that only its owner knows");

export function eksPlatform(spec: NewClusterSpec | ExistingClusterSpec, around: Surroundings = {}): EksPlatform {
  const { vpc, prices, late } = around;
  const facts = { ...factsOf(spec), ...around.facts };
  const made = "network" in spec ? spec : undefined;
  const nodes = once(() => (made ? initialNodes(made, facts, around) : []));
  const subject = (cluster: ResolvedCluster): EksSubject => ({
    cluster: spec,
    vpc,
    resolved: cluster as EksSubject["resolved"],
  });
  return {
    ...facts,
    kind: "eks",
    existing: made === undefined,
    software: facts.eksAddons,
    nodeResourceTypes: ["aws_eks_node_group", "aws_eks_fargate_profile", "aws_autoscaling_group"],
    lateAddons: made ? lateAddonsOf(made, unscaled(nodes()), late) : {},
    prices,
    nodes,
    laterNodes: made?.remoteNetworks && [HYBRID_NODES],
    versionSuffix: "-eks-1",
    builtIn: made && eksBuiltIn(made),
    objectRules: [
      ...withFacts([unreachableChartImage], { cluster: spec, facts }),
      ...(made
        ? withFacts(eksObjectRules, { cluster: made, vpc: isNewNetwork(made.network) ? made.network : vpc })
        : []),
    ],
    check: (cluster) => checkEks(subject(cluster)),
    checkInstalled: (cluster, self) => checkOnEks(subject(cluster), self),
  };
}

function initialNodes(spec: NewClusterSpec, facts: EksFacts, { transform, prices }: Surroundings): NodeProvider[] {
  const { fargate = [], autoMode } = facts.capacity ?? {};
  const groups = Object.entries(spec.nodeGroups).map(([name, group]) => groupProvider(name, group, facts, prices));
  return [
    ...afterTransform(groups, transform),
    ...(autoMode?.builtInPools.map(builtInProvider) ?? []),
    ...(fargate.length > 0 ? [fargateProvider(fargate)] : []),
  ];
}

/**
 * One of Auto Mode's built-in pools, with only its taints and labels. The cluster's own pools replace it by one that
 * lists instance types.
 */
function builtInProvider(name: BuiltInPool): NodeProvider {
  const own = new Map([
    [OS, oneOf("linux")],
    [ARCH, oneOf(...BUILT_IN_ARCHITECTURES[name])],
    ["karpenter.sh/nodepool", oneOf(name)],
  ]);
  const isAutomatic = (key: string): boolean => /(kubernetes\.io|k8s\.aws|amazonaws\.com|karpenter\.sh)\//.test(key);
  return {
    kind: "NodePool",
    name,
    machines: [],
    taints: BUILT_IN_TAINTS[name],
    capacityTypes: ["on-demand"],
    launchesToFit: true,
    label: (key) => own.get(key) ?? (isAutomatic(key) || commonLabel(key) ? UNKNOWN_LABEL : ABSENT),
    otherMachines: () => "launches instance types that Auto Mode chooses",
  };
}
