// What add-ons and workload roles need from Google Cloud. The rules and the constructs both read it.
import { isToken } from "../core/tokens";
import { readSecrets, type GoogleGrant } from "../gcp/gke/workload-identity";
import type { AddonCluster, AddonContext } from "./definition";
import { CLOUD_DNS_ZONE } from "./option-fields";
import { contextOf, type ChosenAddon, type Wiring } from "./plan";
import type { GkeWorkloadRoleSpec } from "./workload-roles/schema";

export function grantsOf(addon: ChosenAddon): GoogleGrant[] {
  return addon.definition.grants?.(contextOf(addon, { platform: "gke" })) ?? [];
}

/** Whether Keelson binds the add-on to a Google service account. One that exists keeps its own annotation. */
export function getsGoogleAccount(addon: ChosenAddon): boolean {
  const { definition, settings } = addon;
  if (settings.identity === "none" || !definition.serviceAccount || settings.serviceAccount.existing) return false;
  return settings.googleServiceAccount !== undefined || grantsOf(addon).length > 0;
}

/** A new Google service account's address is known exactly when its project is, which is all that a rule asks of it. */
export function predictedAccount(addon: ChosenAddon, { platform, project }: AddonCluster): Wiring {
  const isBound = platform === "gke" && getsGoogleAccount(addon);
  return { googleServiceAccount: isBound ? (addon.settings.googleServiceAccount ?? project) : undefined };
}

export function grantsOfRole({ roles, secrets, buckets }: GkeWorkloadRoleSpec): GoogleGrant[] {
  return [
    ...roles.map((role): GoogleGrant => ({ role, on: "project" })),
    ...readSecrets(secrets),
    ...Object.entries(buckets).map(([name, role]): GoogleGrant => ({ role, on: "bucket", name })),
  ];
}

/**
 * Sorts the names under a key that takes both clouds' resources. On GKE, a name is Google's if it has Google's form. A
 * token is too, unless the add-on brings its own credentials, which is how it reaches AWS from there.
 */
export function byCloud(
  names: readonly string[],
  googleForm: RegExp,
  { cluster, options }: AddonContext<object>,
): { aws: string[]; google: string[] } {
  const hasOwnCredentials = "identity" in options && options.identity === "none";
  const isGoogle = (name: string): boolean =>
    cluster.platform === "gke" && (isToken(name) ? !hasOwnCredentials : googleForm.test(name));
  return { aws: names.filter((name) => !isGoogle(name)), google: names.filter(isGoogle) };
}

export function zonesOf(context: AddonContext<{ zones: string[] }>): { aws: string[]; google: string[] } {
  return byCloud(context.options.zones, CLOUD_DNS_ZONE, context);
}
