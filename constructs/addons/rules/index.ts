import type { EksFacts } from "../../aws/eks/facts";
import { runRules, under, type Problem, type Rule } from "../../core";
import type { ResolvedCluster } from "../../kubernetes/cluster";
import { nameFromOldKey } from "../../kubernetes/helm/rules/name-from-old-key";
import type { Installed, InstalledSubject } from "../../kubernetes/installable";
import type { ResolvedAddon } from "../installable";
import type { WorkloadRoleSpec } from "../workload-roles/schema";
import { definitions } from "..";
import { alsoEksAddon } from "./also-eks-addon";
import { argoNotInstalled } from "./argo-not-installed";
import { builtIntoAutoMode } from "./built-into-auto-mode";
import { builtIntoGke } from "./built-into-gke";
import { cannotWait } from "./cannot-wait";
import { companionBehind } from "./companion-behind";
import { invalidPolicy } from "./invalid-policy";
import { missingCrd } from "./missing-crd";
import { needsAws } from "./needs-aws";
import { noLoadBalancerController } from "./no-load-balancer-controller";
import { applicationMayNotRun, noNode } from "./no-node";
import { addonNotOnFargate } from "./not-on-fargate";
import { otherClusterName } from "./other-cluster-name";
import { overruledOption } from "./overruled-option";
import { podIdentityOnFargate } from "./pod-identity-on-fargate";
import { relaunchLoop } from "./relaunch-loop";
import { retired } from "./retired";
import { roleNotOnEks } from "./role-not-on-eks";
import { roleSettingOfOtherCloud } from "./role-setting-of-other-cloud";
import { tooOldForPodIdentity } from "./too-old-for-pod-identity";
import { twoInterruptionHandlers } from "./two-interruption-handlers";
import { uncheckedAddon } from "./unchecked";
import { unknownChartDefault } from "./unknown-chart-default";
import { unknownInFiles } from "./unknown-in-files";
import { unknownValue } from "./unknown-value";
import { unsupportedAddonVersion } from "./unsupported-version";
import { unusableGoogleAccount } from "./unusable-google-account";
import { unusableRole } from "./unusable-role";
import { unusedRoleSetting } from "./unused-role-setting";
import { wiringOverridden } from "./wiring-overridden";

/** One add-on in its cluster. */
export type AddonSubject = ResolvedAddon & { readonly self: Installed; readonly resolved: ResolvedCluster };

/** One workload role. Paths start at its settings. */
export interface WorkloadRoleSubject {
  readonly id: string;
  readonly role: WorkloadRoleSpec;
  /** Absent when the cluster is not on EKS. */
  readonly facts?: EksFacts;
  readonly isOnGke: boolean;
}

/** Their paths start at the add-on's settings. */
export const addonRules: Rule<AddonSubject>[] = [
  needsAws,
  unusedRoleSetting,
  unusableGoogleAccount,
  podIdentityOnFargate,
  invalidPolicy,
  wiringOverridden,
  overruledOption,
  otherClusterName,
  unknownValue,
  unknownChartDefault,
  unknownInFiles,
  retired,
  unsupportedAddonVersion,
  tooOldForPodIdentity,
  addonNotOnFargate,
  noLoadBalancerController,
  builtIntoGke,
  builtIntoAutoMode,
  twoInterruptionHandlers,
  relaunchLoop,
  alsoEksAddon,
  uncheckedAddon,
];
/** Those that the catalogue's definitions hold, for the reference. */
export const catalogueRules = definitions.flatMap(({ rules = [] }) => rules);
/** What an add-on means for the others. These paths, and the next, start where the installables' do. */
export const neighbourRules: Rule<AddonSubject>[] = [cannotWait, companionBehind];
/** In an app these only warn, because another app may install what is lacking. */
export const prerequisiteRules: Rule<AddonSubject>[] = [argoNotInstalled, missingCrd];
export const addonPodRules: Rule<InstalledSubject>[] = [noNode, applicationMayNotRun];
export const workloadRoleRules: Rule<WorkloadRoleSubject>[] = [
  roleNotOnEks,
  roleSettingOfOtherCloud,
  unusableRole,
  nameFromOldKey("workload-roles/name-from-old-key", ({ role }) => role),
];

export function checkAddon({ self, cluster: resolved }: InstalledSubject<ResolvedAddon>): Problem[] {
  const subject = { ...self, self, resolved };
  const lacking = runRules(prerequisiteRules, subject);
  return [
    ...under(self.path, [...runRules(addonRules, subject), ...checkOwnRules(self)]),
    ...runRules(neighbourRules, subject),
    ...(resolved.isWhole ? lacking : lacking.map((problem) => ({ ...problem, severity: "warning" as const }))),
  ];
}

/** The rules that hold however the chart is installed. */
export function checkChartSettings(addon: ResolvedAddon): Problem[] {
  const rules = [unknownValue, unknownChartDefault, retired, unsupportedAddonVersion];
  return [...runRules(rules, addon), ...checkOwnRules(addon)];
}

function checkOwnRules({ definition, settings, context, isDeferred }: ResolvedAddon): Problem[] {
  return runRules(definition.rules ?? [], { ...context, settings, isDeferred });
}
