import { under, type Problem } from "../../../core/problem";
import { factsOf, type ClusterSpec } from "../schema";
import { runRules, type Rule } from "../../../core/rule";
import { broadNodeRole } from "./broad-node-role";
import { channelNeedsAutomation } from "./channel-needs-automation";
import { controlPlaneRange } from "./control-plane-range";
import { defaultPoolName } from "./default-pool-name";
import { diskTypeMismatch } from "./disk-type-mismatch";
import { duplicateTaint } from "./duplicate-taint";
import { endpointOutOfReach } from "./endpoint-out-of-reach";
import { firewallPorts } from "./firewall-ports";
import { gpuMismatch } from "./gpu-mismatch";
import { gpuOnUbuntu } from "./gpu-on-ubuntu";
import { invalidExclusion } from "./invalid-exclusion";
import { invalidPrivateEndpoint } from "./invalid-private-endpoint";
import { invalidUpgrade } from "./invalid-upgrade";
import { keyElsewhere } from "./key-elsewhere";
import { labelSetByGke } from "./label-set-by-gke";
import { maintenanceTooRare } from "./maintenance-too-rare";
import { maintenanceTooShort } from "./maintenance-too-short";
import { noNodePools } from "./no-node-pools";
import { noPoolForSystemPods } from "./no-pool-for-system-pods";
import { noServiceAccount } from "./no-service-account";
import { noWayOut } from "./no-way-out";
import { nobodyToImpersonate } from "./nobody-to-impersonate";
import { nodeOpenToAll } from "./node-open-to-all";
import { overlappingRanges } from "./overlapping-ranges";
import { pluginOnRemoteRunner } from "./plugin-on-remote-runner";
import { poolSize } from "./pool-size";
import { poolZoneElsewhere } from "./pool-zone-elsewhere";
import { rangeLimitsScaling } from "./range-limits-scaling";
import { rangeTooSmall } from "./range-too-small";
import { reservedLabel } from "./reserved-label";
import { rolesOnExistingAccount } from "./roles-on-existing-account";
import { sameSecondaryRange } from "./same-secondary-range";
import { sharedVpcNeedsRange } from "./shared-vpc-needs-range";
import { sshUnreachable } from "./ssh-unreachable";
import type { AccessSubject, AddonsSubject, NodePoolSubject } from "./subject";
import { tokenInState } from "./token-in-state";
import { unevenCount } from "./uneven-count";
import { unevenInitialSize } from "./uneven-initial-size";
import { unsignedGpuDriver } from "./unsigned-gpu-driver";
import { unusableRange } from "./unusable-range";
import { unusedNetworkTag } from "./unused-network-tag";
import { versionOutOfSupport } from "./version-out-of-support";
import { webhookPortClosed } from "./webhook-port-closed";
import { zoneElsewhere } from "./zone-elsewhere";

export const gkeClusterRules: Rule<ClusterSpec>[] = [
  noNodePools,
  noPoolForSystemPods,
  zoneElsewhere,
  overlappingRanges,
  controlPlaneRange,
  unusableRange,
  rangeTooSmall,
  rangeLimitsScaling,
  sharedVpcNeedsRange,
  sameSecondaryRange,
  noWayOut,
  firewallPorts,
  unusedNetworkTag,
  nodeOpenToAll,
  sshUnreachable,
  invalidPrivateEndpoint,
  maintenanceTooShort,
  maintenanceTooRare,
  invalidExclusion,
  keyElsewhere,
  rolesOnExistingAccount,
  broadNodeRole,
  versionOutOfSupport,
];
export const gkeNodePoolRules: Rule<NodePoolSubject>[] = [
  poolSize,
  unevenCount,
  unevenInitialSize,
  poolZoneElsewhere,
  diskTypeMismatch,
  gpuMismatch,
  gpuOnUbuntu,
  unsignedGpuDriver,
  reservedLabel,
  labelSetByGke,
  duplicateTaint,
  invalidUpgrade,
  channelNeedsAutomation,
  defaultPoolName,
  noServiceAccount,
];
export const gkeAddonRules: Rule<AddonsSubject>[] = [webhookPortClosed];
export const gkeAccessRules: Rule<AccessSubject>[] = [
  nobodyToImpersonate,
  tokenInState,
  pluginOnRemoteRunner,
  endpointOutOfReach,
];

export function checkCluster(spec: ClusterSpec): Problem[] {
  const cluster = factsOf(spec);
  return [
    ...runRules(gkeClusterRules, spec),
    ...Object.entries(spec.nodePools ?? {}).flatMap(([name, pool]) =>
      under(["nodePools", name], checkNodePool({ name, pool, cluster, inheritsServiceAccount: true })),
    ),
  ];
}

export function checkNodePool(subject: NodePoolSubject): Problem[] {
  return runRules(gkeNodePoolRules, subject);
}

export function checkAddonPorts(subject: AddonsSubject): Problem[] {
  return runRules(gkeAddonRules, subject);
}

export function checkAccess(subject: AccessSubject): Problem[] {
  return runRules(gkeAccessRules, subject);
}
