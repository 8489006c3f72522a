import { runRules, under, type Problem, type Rule } from "../../../core";
import type { Installed } from "../../../kubernetes/installable";
import { checkNetwork } from "../../vpc/rules";
import { isNewNetwork } from "../../vpc/schema";
import { noDeletionProtection } from "../../../terraform/no-deletion-protection";
import { eksAddonRules } from "../addons/rules";
import { ebsWithoutNodes } from "../addons/rules/ebs-without-nodes";
import { listedAddons } from "../addons/schema";
import { hasIsolatedNodes } from "../networking/endpoints";
import { networkingRules } from "../networking/rules";
import {
  chartOutsideNetwork,
  unreachableChart,
  unreachableImage,
  unreachableService,
  type IsolatedSubject,
} from "../networking/rules/out-of-reach";
import { nodeGroupName, passingGroupName } from "../node-groups/name-label";
import { nodeGroupRules } from "../node-groups/rules";
import { noDevicePlugin } from "../node-groups/rules/no-device-plugin";
import type { NewClusterSpec } from "../schema";
import { addonWithoutRole } from "./addon-without-role";
import { duplicatePrincipal } from "./duplicate-principal";
import { execInRemoteRun } from "./exec-in-remote-run";
import { extendedSupport } from "./extended-support";
import { foreignArn } from "./foreign-arn";
import { imageMismatch } from "./image-mismatch";
import { internalServiceIsPublic } from "./internal-service-is-public";
import { invalidAccess } from "./invalid-access";
import { invalidDisk } from "./invalid-disk";
import { invalidNodeLabel } from "./invalid-node-label";
import { invalidGroupUserData } from "./invalid-user-data";
import { noAuditLog } from "./no-audit-log";
import { noCapacity } from "./no-capacity";
import { noDns } from "./no-dns";
import { noPool } from "./no-pool";
import { nodeGroupSize } from "./node-group-size";
import { nodeGroupZone } from "./node-group-zone";
import { openEndpoint } from "./open-endpoint";
import { providerRegion } from "./provider-region";
import { reservedAllowedRange } from "./reserved-allowed-range";
import { runnerOutsideNetwork } from "./runner-outside-network";
import { serviceRange } from "./service-range";
import { singleZone } from "./single-zone";
import type { EksSubject, NewClusterSubject } from "./subject";
import { tinyInstance } from "./tiny-instance";
import { tooFewAddresses } from "./too-few-addresses";
import { tooFewZones } from "./too-few-zones";
import { unknownGroupInstanceType } from "./unknown-instance-type";
import { unknownVersion } from "./unknown-version";
import { unreachableEndpoint } from "./unreachable-endpoint";
import { unsupportedVersion } from "./unsupported-version";
import { unsupportedZone } from "./unsupported-zone";
import { settingOfExistingRole } from "./unused-role-setting";

export const eksRules: Rule<EksSubject>[] = [
  unsupportedVersion,
  unknownVersion,
  extendedSupport,
  duplicatePrincipal,
  invalidAccess,
  foreignArn,
  execInRemoteRun,
];
export const newEksClusterRules: Rule<NewClusterSubject>[] = [
  tooFewZones,
  unsupportedZone,
  serviceRange,
  unreachableEndpoint,
  reservedAllowedRange,
  runnerOutsideNetwork,
  nodeGroupSize,
  imageMismatch,
  invalidNodeLabel,
  invalidDisk,
  invalidGroupUserData,
  nodeGroupZone,
  unknownGroupInstanceType,
  tinyInstance,
  tooFewAddresses,
  noDns,
  noCapacity,
  settingOfExistingRole,
  addonWithoutRole,
  noDevicePlugin,
  noPool,
  ebsWithoutNodes,
];
/** Only constructs can break these. */
export const providerRules = [providerRegion];

/** For a cluster with `production: true`. */
export const productionRules: Rule<NewClusterSpec>[] = [
  openEndpoint,
  singleZone,
  noDeletionProtection("Set it to true."),
  noAuditLog,
];
export const installedRules = [nodeGroupName, passingGroupName];
/** Auto Mode has a load balancer controller built in. */
export const withoutAutoModeRules = [internalServiceIsPublic];
export const isolationRules: Rule<IsolatedSubject>[] = [
  unreachableImage,
  unreachableChart,
  chartOutsideNetwork,
  unreachableService,
];

export function checkEks(subject: EksSubject): Problem[] {
  const { cluster, resolved } = subject;
  const problems = runRules(eksRules, subject);
  if (!("network" in cluster)) return problems;
  const network = isNewNetwork(cluster.network) ? cluster.network : undefined;
  const isolated = hasIsolatedNodes(cluster, resolved.installed) ? listedAddons(cluster.eksAddons) : [];
  return [
    ...problems,
    ...(network ? under(["network"], checkNetwork({ network, region: cluster.region })) : []),
    ...runRules([...newEksClusterRules, ...nodeGroupRules, ...eksAddonRules, ...networkingRules], {
      ...subject,
      cluster,
      vpc: network ?? subject.vpc,
    }),
    ...isolated.flatMap(([name, self]) => runRules([unreachableService], { self }, ["eksAddons", name])),
    ...(cluster.production ? runRules(productionRules, cluster) : []),
  ];
}

/** EKS's rules on one thing that is installed. */
export function checkOnEks({ cluster, resolved }: EksSubject, self: Installed): Problem[] {
  const isNew = "network" in cluster;
  const subject = { self, facts: resolved.platform, isPrivate: isNew && !cluster.endpoint.public };
  return [
    ...runRules(installedRules, subject),
    ...(hasIsolatedNodes(cluster, resolved.installed) ? runRules(isolationRules, subject) : []),
    ...(isNew && !cluster.autoMode ? runRules(withoutAutoModeRules, { cluster: resolved, self }) : []),
  ];
}
