import * as z from "zod";
import { under, type Problem } from "../../constructs/core/problem";
import { checkEks } from "../../constructs/aws/eks/rules";
import { checkKarpenter } from "../../constructs/karpenter/rules";
import { clusterName, existingClusterShape, newClusterShape } from "../../constructs/aws/eks/schema";
import { autoModeOff } from "../../constructs/aws/eks/auto-mode";
import { connectionShape } from "../../constructs/aws/eks/connection";
import { factsOf } from "../../constructs/aws/eks/facts";
import { checkAutoMode } from "../../constructs/karpenter/auto-mode/rules";
import { autoModePoolsSchema } from "../../constructs/karpenter/auto-mode/schema";
import { karpenterSchema } from "../../constructs/karpenter/schema";
import { karpenterClaims } from "../../constructs/karpenter/claims";
import { eksNodeSources } from "../../constructs/addons/node-sources";
import { realName, type ClusterKind, type FleetCluster } from "../fleet/cluster-kind";
import { orderShape } from "../../constructs/kubernetes/order/schema";
import { valuesFilesShape } from "../fleet/includes";
import { transformShape } from "../fleet/transform";
import { clusterFacts } from "./facts";
import { checkContents, contentsShape } from "../contents/schema";
import { autoModeNodeSources, fleetAutoModeSchema } from "./auto-mode";
import { checkEksContents } from "./rules";
import { withImplied } from "./implied";
import { knownAtSynth } from "../fleet/settings";
import type { Claim } from "../../constructs/core/claim";

const fleetShape = {
  /** A cluster on Amazon EKS. */
  kind: z.literal("eks"),
  /** The cluster's name in EKS. Defaults to its key, which always names its stacks. */
  name: knownAtSynth(clusterName).optional(),
  ...connectionShape,
  /** Karpenter, with its roles, its queue, and its NodePools and node classes. */
  karpenter: z
    .strictObject({ ...karpenterSchema.shape, ...valuesFilesShape, ...transformShape, ...orderShape })
    .optional(),
  ...contentsShape,
};

export const newEksClusterSchema = z.strictObject({
  ...fleetShape,
  /** With `true`, Keelson looks the cluster up and manages only what goes on top. @default false */
  existing: z.literal(false).optional(),
  ...newClusterShape,
  /** EKS Auto Mode, with your own pools and classes. To leave it, apply `false` before you remove the key. */
  autoMode: z.union([fleetAutoModeSchema, autoModeOff]).optional(),
});

export const existingEksClusterSchema = z.strictObject({
  ...fleetShape,
  /** Keelson looks the cluster up and manages only what goes on top. */
  existing: z.literal(true),
  ...existingClusterShape,
  /** Your own pools and classes, on a cluster that has Auto Mode on. */
  autoMode: autoModePoolsSchema.optional(),
});

export const eksClusterSchema = z.union([newEksClusterSchema, existingEksClusterSchema]);
export type EksClusterSpec = z.output<typeof eksClusterSchema>;
export type EksClusterInput = z.input<typeof eksClusterSchema>;

export const eksKind: ClusterKind<EksClusterSpec> = {
  name: clusterName,
  schema: ({ existing }) => (existing === true ? existingEksClusterSchema : newEksClusterSchema),
  facts: clusterFacts,
  productionRules: () => (require("./production/rules") as typeof import("./production/rules")).productionRules,
  upgradeStep: (cluster, next) => (require("./upgrade") as typeof import("./upgrade")).upgradeStep(cluster, next),
  withImplied,
  check,
  claims,
};

/** A profile easily gives two clusters a name that only one can have. */
function claims(cluster: FleetCluster<EksClusterSpec>): Claim[] {
  const { spec } = cluster;
  const { karpenter, accountId, assumeRole, region } = spec;
  const account = accountId ?? assumeRole?.split(":")[4] ?? "";
  const roles = spec.existing ? {} : { clusterRoleName: spec.clusterRoleName, nodeRoleName: spec.nodeRoleName };
  return [
    { what: "the name", name: realName(cluster), scope: `${account} ${region}`, path: ["name"] },
    ...Object.entries(roles).flatMap(([key, name]) =>
      name ? { what: "the IAM role", name, scope: account, path: [key] } : [],
    ),
    ...(karpenter ? karpenterClaims(karpenter, { account, region }) : []),
  ];
}

function check(cluster: FleetCluster<EksClusterSpec>): Problem[] {
  const { spec, fleet } = cluster;
  const name = realName(cluster);
  const { karpenter, autoMode, identity } = spec;
  const facts = factsOf({ ...spec, name });
  const isRemote = fleet.backend?.cloud !== undefined;
  const hasCharts = Object.values(spec.addons).some(Boolean) || Object.values(spec.releases).some(({ wait }) => wait);
  const awsProviderVersion = fleet.providerVersions.aws;
  const nodes = facts.capacity && [
    ...eksNodeSources(facts.capacity.nodeGroups, karpenter),
    ...autoModeNodeSources(autoMode),
  ];
  const karpenterNodeRole = karpenter?.createAccessEntry === false ? undefined : karpenter?.nodeRoleArn;
  return [
    ...checkEks({
      cluster: { ...spec, name },
      fleet: { isRemote, hasCharts, addons: Object.keys(spec.addons), karpenterNodeRole },
    }),
    ...under(
      ["karpenter"],
      karpenter
        ? checkKarpenter({ karpenter, cluster: facts, identity, awsProviderVersion, hasAutoMode: Boolean(autoMode) })
        : [],
    ),
    ...under(["autoMode"], autoMode ? checkAutoMode({ autoMode, cluster: facts }) : []),
    ...checkEksContents(cluster),
    ...checkContents(cluster, { eks: facts, karpenter, nodes }),
  ];
}
