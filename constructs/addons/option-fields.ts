import * as z from "zod";
import { text } from "../core/fields";
import type { AnyMap } from "../core/maps";
import { isToken } from "../core/tokens";
import type { AddonSettings } from "./settings";

/** A list that Keelson goes through at synth. Its entries may be tokens, but the whole of it may not. */
export function entries<Item extends z.ZodType>(item: Item): z.ZodArray<Item> {
  return z.array(item).refine((list) => !isToken(list), {
    error: "Each entry becomes part of a policy, so this list cannot be one variable or token.",
    params: { fix: "Write the entries out. Each of them may be a variable or token." },
  });
}

export const CLOUD_DNS_ZONE = /^(projects\/[^/]+\/managedZones\/)?[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/;

export const dnsZones = entries(
  text(
    new RegExp(`^Z[A-Z0-9]{1,31}$|${CLOUD_DNS_ZONE.source}`),
    "a hosted zone's ID or a Cloud DNS zone's name",
    'Write the ID, such as "Z0123456789ABC", with no "/hostedzone/" before it, or on GKE the name, such as "example-zone". Do not write the domain.',
  ),
);

export function hostedZoneArns(partition: string, zones: readonly string[]): string[] {
  return zones.map((zone) => `arn:${partition}:route53:::hostedzone/${zone}`);
}

/** `service:Action` for each name in a text. */
export function actions(service: string, names: string): string[] {
  return names
    .trim()
    .split(/\s+/)
    .map((name) => `${service}:${name}`);
}

/** For a DaemonSet that must run on every node that it selects. */
export const EVERY_TAINT = { operator: "Exists" } as const;

/** Whether the user has arranged permissions beyond, or in place of, those of the definition. */
export function hasOwnPermissions({ statements, roleArn, serviceAccount, identity }: AddonSettings): boolean {
  return statements.length > 0 || roleArn !== undefined || serviceAccount.existing || identity === "none";
}

/** A chart's default requests, among the `defaults` of its pod. */
export function requesting(cpu: string, memory: string): AnyMap {
  return { resources: { requests: { cpu, memory } } };
}
