import { checkQueue } from "../../aws/queue/rules";
import { under, type Problem } from "../../core/problem";
import { runRules, type Rule } from "../../core/rule";
import { checkNodeOverlays } from "../node-overlays/rules";
import { checkNodePools } from "../node-pools/rules";
import { besideAutoMode } from "./beside-auto-mode";
import { duplicateSid } from "./duplicate-sid";
import { foreignNodeRole } from "./foreign-node-role";
import { keyElsewhere } from "./key-elsewhere";
import { moduleVersion } from "./module-version";
import { noCapacity, pendingReplica } from "./no-capacity";
import { nodeGroupName } from "./node-group-name";
import { podIdentityOnFargate } from "./pod-identity-on-fargate";
import { policyTooLarge } from "./policy-too-large";
import { poolInManifests } from "./pool-in-manifests";
import { poolLaunchesNothing } from "./pool-launches-nothing";
import { poolWithoutPlugin } from "./pool-without-plugin";
import { queueElsewhere } from "./queue-elsewhere";
import { roleConflict } from "./role-conflict";
import { spotWithoutQueue } from "./spot-without-queue";
import { startupTaintStays } from "./startup-taint-stays";
import type { KarpenterSubject } from "./subject";
import { tooManyPods } from "./too-many-pods";
import { unknownValue } from "./unknown-value";
import { unsupportedVersion } from "./unsupported-version";
import { untestedVersion } from "./untested-version";
import { windowsOff } from "./windows-off";
import { wiringOverridden } from "./wiring-overridden";
import { zonalShiftOff } from "./zonal-shift-off";

export const karpenterRules: Rule<KarpenterSubject>[] = [
  unsupportedVersion,
  moduleVersion,
  untestedVersion,
  nodeGroupName,
  podIdentityOnFargate,
  roleConflict,
  foreignNodeRole,
  duplicateSid,
  policyTooLarge,
  queueElsewhere,
  keyElsewhere,
  spotWithoutQueue,
  wiringOverridden,
  windowsOff,
  zonalShiftOff,
  besideAutoMode,
  unknownValue,
  tooManyPods,
  startupTaintStays,
  poolWithoutPlugin,
];
export const karpenterPodRules = [noCapacity, pendingReplica, poolLaunchesNothing];
export const karpenterManifestRules = [poolInManifests];

/** Every rule for Karpenter, its queue, its pools and its classes. Paths start at Karpenter's settings. */
export function checkKarpenter(subject: KarpenterSubject): Problem[] {
  const { karpenter, cluster } = subject;
  const { interruptionQueue: queue, nodePools, nodeClasses, version } = karpenter;
  return [
    ...runRules(karpenterRules, subject),
    ...(typeof queue === "object" ? under(["interruptionQueue"], checkQueue(queue)) : []),
    ...checkNodeOverlays(karpenter.nodeOverlays, version),
    ...checkNodePools({ nodePools, nodeClasses, karpenterVersion: version, cluster }),
  ];
}
