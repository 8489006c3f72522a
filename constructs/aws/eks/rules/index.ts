import { under, type Problem } from "../../../core/problem";
import { isNewNetwork } from "../../vpc/schema";
import { checkNetwork } from "../../vpc/rules";
import { networkingRules } from "../networking/rules";
import { runRules, type Rule } from "../../../core/rule";
import { nodeGroupRules } from "../node-groups/rules";
import { eksAddonRules } from "../addons/rules";
import { addonWithoutRole } from "./addon-without-role";
import { unknownVersion } from "./unknown-version";
import { unusedRoleSetting } from "./unused-role-setting";
import { duplicatePrincipal } from "./duplicate-principal";
import { execInRemoteRun } from "./exec-in-remote-run";
import { extendedSupport } from "./extended-support";
import { foreignArn } from "./foreign-arn";
import { imageMismatch } from "./image-mismatch";
import { invalidAccess } from "./invalid-access";
import { invalidDisk } from "./invalid-disk";
import { invalidNodeLabel } from "./invalid-node-label";
import { invalidUserData } from "./invalid-user-data";
import { noCapacity } from "./no-capacity";
import { noDns } from "./no-dns";
import { nodeGroupSize } from "./node-group-size";
import { nodeGroupZone } from "./node-group-zone";
import { reservedAllowedRange } from "./reserved-allowed-range";
import { runnerOutsideNetwork } from "./runner-outside-network";
import { serviceRange } from "./service-range";
import { tinyInstance } from "./tiny-instance";
import { tooFewAddresses } from "./too-few-addresses";
import { tooFewZones } from "./too-few-zones";
import { unknownInstanceType } from "./unknown-instance-type";
import { unreachableEndpoint } from "./unreachable-endpoint";
import { providerRegion } from "./provider-region";
import { unsupportedVersion } from "./unsupported-version";
import { unsupportedZone } from "./unsupported-zone";
import type { EksSubject, NewClusterSubject } from "./subject";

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
  invalidUserData,
  nodeGroupZone,
  unknownInstanceType,
  tinyInstance,
  tooFewAddresses,
  noDns,
  noCapacity,
  unusedRoleSetting,
  addonWithoutRole,
];
/** Only constructs can break these. */
export const providerRules = [providerRegion];

export function checkEks(subject: EksSubject): Problem[] {
  const { cluster } = subject;
  const problems = runRules(eksRules, subject);
  if (!("network" in cluster)) return problems;
  const network = isNewNetwork(cluster.network) ? cluster.network : undefined;
  return [
    ...problems,
    ...(network ? under(["network"], checkNetwork({ network, region: cluster.region })) : []),
    ...runRules([...newEksClusterRules, ...nodeGroupRules, ...eksAddonRules, ...networkingRules], {
      ...subject,
      cluster,
      vpc: network ?? subject.vpc,
    }),
  ];
}
