import { chosenAddons } from "..";
import { deliveryOf } from "../delivery";
import { under, type Problem } from "../../core/problem";
import { runRules, type Rule } from "../../core/rule";
import { alsoEksAddon } from "./also-eks-addon";
import { argoNotInstalled } from "./argo-not-installed";
import { builtIntoGke } from "./built-into-gke";
import { cannotWait } from "./cannot-wait";
import { cascadeWithoutArgo } from "./cascade-without-argo";
import { invalidPolicy } from "./invalid-policy";
import { keyElsewhere } from "./key-elsewhere";
import { needsAws } from "./needs-aws";
import { noDnsProvider } from "./no-dns-provider";
import { noNode } from "./no-node";
import { otherClusterName } from "./other-cluster-name";
import { podIdentityOnFargate } from "./pod-identity-on-fargate";
import { podsMayNotRun } from "./pods-may-not-run";
import { poolInManifests } from "./pool-in-manifests";
import { relaunchLoop } from "./relaunch-loop";
import { retired } from "./retired";
import { roleNotOnEks } from "./role-not-on-eks";
import { secondController } from "./second-controller";
import { selfDelivery } from "./self-delivery";
import type { AddonSetSubject, AddonSubject, WorkloadRoleSubject } from "./subject";
import { twoInterruptionHandlers } from "./two-interruption-handlers";
import { twoOwners } from "./two-owners";
import { unenforcedScheme } from "./unenforced-scheme";
import { unknownInFiles } from "./unknown-in-files";
import { unknownValue } from "./unknown-value";
import { unstatedScheme } from "./unstated-scheme";
import { untestedAutoscaler } from "./untested-autoscaler";
import { unusableRole } from "./unusable-role";
import { unusedRoleSetting } from "./unused-role-setting";
import { wiringOverridden } from "./wiring-overridden";

export const addonRules: Rule<AddonSubject>[] = [
  needsAws,
  unusedRoleSetting,
  podIdentityOnFargate,
  invalidPolicy,
  wiringOverridden,
  otherClusterName,
  keyElsewhere,
  unknownValue,
  unknownInFiles,
  cascadeWithoutArgo,
  selfDelivery,
  retired,
  unstatedScheme,
  unenforcedScheme,
  noDnsProvider,
  builtIntoGke,
  untestedAutoscaler,
];
export const addonSetRules: Rule<AddonSetSubject>[] = [
  argoNotInstalled,
  cannotWait,
  twoInterruptionHandlers,
  relaunchLoop,
  alsoEksAddon,
  twoOwners,
  noNode,
  podsMayNotRun,
  poolInManifests,
  secondController,
];
export const workloadRoleRules: Rule<WorkloadRoleSubject>[] = [roleNotOnEks, unusableRole];

export function checkAddon(subject: AddonSubject): Problem[] {
  return runRules(addonRules, subject);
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
      under(["workloadRoles", id], checkWorkloadRole({ id, role, facts: site?.facts })),
    ),
    ...runRules(addonSetRules, { ...subject, chosen }),
  ];
}
