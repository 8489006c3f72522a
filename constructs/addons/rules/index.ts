import { chosenAddons, definitions } from "..";
import { deliveryOf } from "../delivery";
import { contextOf } from "../plan";
import { poolInManifests } from "../../karpenter/rules/pool-in-manifests";
import { releaseWithoutNode } from "../../karpenter/rules/release-without-node";
import { under, type Problem } from "../../core/problem";
import { runRules, type Rule } from "../../core/rule";
import { alsoEksAddon } from "./also-eks-addon";
import { argoNotInstalled } from "./argo-not-installed";
import { builtIntoAutoMode } from "./built-into-auto-mode";
import { builtIntoGke } from "./built-into-gke";
import { cannotWait } from "./cannot-wait";
import { invalidPolicy } from "./invalid-policy";
import { needsAws } from "./needs-aws";
import { noNode } from "./no-node";
import { nodeGroupName } from "./node-group-name";
import { otherClusterName } from "./other-cluster-name";
import { podIdentityOnFargate } from "./pod-identity-on-fargate";
import { podsMayNotRun } from "./pods-may-not-run";
import { relaunchLoop } from "./relaunch-loop";
import { retired } from "./retired";
import { roleNotOnEks } from "./role-not-on-eks";
import { roleSettingOfOtherCloud } from "./role-setting-of-other-cloud";
import type { AddonSetSubject, AddonSubject, WorkloadRoleSubject } from "./subject";
import { twoInterruptionHandlers } from "./two-interruption-handlers";
import { twoOwners } from "./two-owners";
import { unknownInFiles } from "./unknown-in-files";
import { unknownValue } from "./unknown-value";
import { unusableGoogleAccount } from "./unusable-google-account";
import { unusableRole } from "./unusable-role";
import { unusedRoleSetting } from "./unused-role-setting";
import { wiringOverridden } from "./wiring-overridden";
import { unservedApiVersion } from "./unserved-api-version";

export const addonRules: Rule<AddonSubject>[] = [
  needsAws,
  unusedRoleSetting,
  unusableGoogleAccount,
  podIdentityOnFargate,
  invalidPolicy,
  wiringOverridden,
  otherClusterName,
  unknownValue,
  unknownInFiles,
  retired,
  builtIntoGke,
  builtIntoAutoMode,
];
/** Those that the catalogue's definitions hold, for the reference. */
export const catalogueRules = definitions.flatMap(({ rules = [] }) => rules);
/** Those that compare add-ons and workload roles in the same way for constructs and for a fleet file. */
export const componentRules: Rule<AddonSetSubject>[] = [
  twoInterruptionHandlers,
  relaunchLoop,
  alsoEksAddon,
  twoOwners,
  noNode,
  nodeGroupName,
  podsMayNotRun,
  unservedApiVersion,
];
export const addonSetRules: Rule<AddonSetSubject>[] = [
  argoNotInstalled,
  cannotWait,
  ...componentRules,
  releaseWithoutNode,
  poolInManifests,
];
export const workloadRoleRules: Rule<WorkloadRoleSubject>[] = [roleNotOnEks, roleSettingOfOtherCloud, unusableRole];

export function checkAddon(subject: AddonSubject): Problem[] {
  return [...runRules(addonRules, subject), ...checkOwnRules(subject)];
}

/** The rules that hold however the chart is installed. */
export function checkChartSettings(subject: AddonSubject): Problem[] {
  return [...runRules([unknownValue, retired], subject), ...checkOwnRules(subject)];
}

function checkOwnRules(subject: AddonSubject): Problem[] {
  const { definition, settings, cluster } = subject;
  return runRules(definition.rules ?? [], { ...contextOf(subject, cluster), settings });
}

export function checkWorkloadRole(subject: WorkloadRoleSubject): Problem[] {
  return runRules(workloadRoleRules, subject);
}

/** Every rule for a cluster's add-ons and workload roles. Paths start at the cluster. */
export function checkAddonSet(subject: Omit<AddonSetSubject, "chosen">): Problem[] {
  const { spec, cluster, site } = subject;
  const chosen = chosenAddons(spec.addons, cluster.platform);
  return [
    ...chosen.flatMap((addon) => {
      const argoCd = deliveryOf(addon, spec.delivery) === "argo-cd" ? spec.argoCd : undefined;
      return under(["addons", addon.definition.name], checkAddon({ ...addon, cluster, site, argoCd }));
    }),
    ...Object.entries(spec.workloadRoles).flatMap(([id, role]) =>
      under(
        ["workloadRoles", id],
        checkWorkloadRole({ id, role, facts: site?.facts, isOnGke: cluster.platform === "gke" }),
      ),
    ),
    ...runRules(addonSetRules, { ...subject, chosen }),
  ];
}
