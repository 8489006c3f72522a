// Value forms that NodePools and EC2NodeClasses share.
import * as z from "zod";
import { quote, suggest, text, validated, wholeNumber, type Issue } from "../../core";
import { amountOf } from "../../kubernetes/quantity";

export const INT32_MAX = 2 ** 31 - 1;
/** Go keeps a duration as nanoseconds in 64 bits. The server stores a longer one, and Karpenter then cannot read any. */
const LONGEST_SECONDS = 2_562_047 * 3600;
const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800, y: 31_536_000 };

/** The seconds in a duration such as `1h30m`. It also reads days, weeks and fractions, which Karpenter does not. */
export function durationSeconds(value: string): number | undefined {
  if (!/^(\d+(\.\d+)?[smhdwy])+$/.test(value)) return undefined;
  return [...value.matchAll(/([\d.]+)(\D)/g)].reduce(
    (sum, [, count, unit = ""]) => sum + Number(count) * (UNIT_SECONDS[unit] ?? 0),
    0,
  );
}

function formatDuration(seconds: number): string {
  const parts = { h: Math.floor(seconds / 3600), m: Math.floor(seconds / 60) % 60, s: Math.round(seconds % 60) };
  const written = Object.entries(parts).map(([unit, count]) => (count > 0 ? `${count}${unit}` : ""));
  return written.join("") || "0s";
}

/** A duration of the given form. What is refused is rewritten in that form where it can be. */
export function durationOf(form: RegExp, hint: string): z.ZodString {
  return validated(z.string(), (value): Issue | undefined => {
    const seconds = durationSeconds(value.toLowerCase().replace(/\s/g, ""));
    if (seconds !== undefined && seconds > LONGEST_SECONDS) {
      return { message: `${quote(value)} is longer than Karpenter can count.`, fix: hint };
    }
    if (form.test(value)) return undefined;
    const meant = /^never$/i.test(value) ? "Never" : seconds === undefined ? "" : formatDuration(seconds);
    return {
      message: `${quote(value)} is not a duration that Karpenter accepts here.`,
      fix: form.test(meant) ? `Write ${quote(meant)}.` : hint,
    };
  });
}

export function amountIssue(value: string | number): Issue | undefined {
  const amount = amountOf(value);
  if (amount === undefined) {
    const meant = String(value).replace(
      /^([\d.]+) ?([KMGTP])i?B?$/i,
      (_, n: string, u: string) => `${n}${u.toUpperCase()}i`,
    );
    return {
      message: `${quote(value)} is not a Kubernetes quantity.`,
      fix:
        amountOf(meant) === undefined
          ? 'Write a number with an optional suffix, such as 2, "500m" or "32Gi".'
          : `Write ${quote(meant)}.`,
    };
  }
  return String(value).startsWith("-")
    ? { message: `${quote(value)} is negative.`, fix: "Write 0 or more." }
    : undefined;
}

/** A map with a bound on its size. */
export function boundedMap<Schema extends z.ZodRecord>(map: Schema, max: number): Schema {
  return validated(map, (value) => {
    const { length } = Object.keys(value);
    return length > max ? { message: `This map has ${length} entries.`, fix: `Give at most ${max}.` } : undefined;
  });
}

const SIGNALS = [
  "memory.available",
  "nodefs.available",
  "nodefs.inodesFree",
  "imagefs.available",
  "imagefs.inodesFree",
  "pid.available",
];

function keyAmong(keys: readonly string[], what: string): z.ZodString {
  return validated(z.string(), (key) =>
    keys.includes(key) ? undefined : { message: `${quote(key)} is not ${what}.`, fix: suggest(key, keys) },
  );
}

const signal = keyAmong(SIGNALS, "an eviction signal");

const threshold = validated(z.string(), (value) => {
  if (!value.endsWith("%")) return amountIssue(value);
  return /^(\d{1,2}(\.\d{1,2})?|100(\.0{1,2})?)%$/.test(value)
    ? undefined
    : { message: `${quote(value)} is not a percentage up to 100.`, fix: 'Write one such as "5%" or "7.25%".' };
});

const reserved = z.record(
  keyAmong(["cpu", "memory", "ephemeral-storage", "pid"], "a resource that the kubelet reserves"),
  validated(z.string(), amountIssue),
);

const address = validated(z.string(), (value) => {
  const { isIP } = require("node:net") as typeof import("node:net");
  return isIP(value) !== 0
    ? undefined
    : { message: `${quote(value)} is not an IP address.`, fix: 'Write one such as "172.20.0.10".' };
});

export const kubeletSchema = z.strictObject({
  /** The addresses of the DNS server that pods use. */
  clusterDNS: z.array(address).optional(),
  /** The most pods on one node. Without it, as many as the instance's network interfaces have addresses for. */
  maxPods: wholeNumber(0, INT32_MAX).optional(),
  /** The most pods for each vCPU. `maxPods` still holds. */
  podsPerCore: wholeNumber(0, INT32_MAX).optional(),
  /** What is kept from pods for the operating system: `cpu`, `memory`, `ephemeral-storage` or `pid`. */
  systemReserved: reserved.optional(),
  /** What is kept from pods for the kubelet and the container runtime, with the same keys. */
  kubeReserved: reserved.optional(),
  /** By signal, such as `memory.available`, the amount or percentage below which pods are evicted at once. */
  evictionHard: z.record(signal, threshold).optional(),
  /** By signal, the amount or percentage below which pods are evicted after a grace period. */
  evictionSoft: z.record(signal, threshold).optional(),
  /** The grace period for each signal of `evictionSoft`. */
  evictionSoftGracePeriod: z
    .record(
      signal,
      text(/^(0|((\d+(\.\d*)?|\.\d+)(ns|us|\u00b5s|ms|s|m|h))+)$/, "a duration", 'Write one such as "1m30s".'),
    )
    .optional(),
  /** The most seconds that a pod gets to stop in a soft eviction. */
  evictionMaxPodGracePeriod: wholeNumber(-INT32_MAX - 1, INT32_MAX).optional(),
  /** The percentage of the disk in use above which unused images are deleted. */
  imageGCHighThresholdPercent: wholeNumber(0, 100).optional(),
  /** The percentage of the disk in use at which the deleting of images stops. */
  imageGCLowThresholdPercent: wholeNumber(0, 100).optional(),
  /** Whether containers are throttled at their CPU limit. */
  cpuCFSQuota: z.boolean().optional(),
});
