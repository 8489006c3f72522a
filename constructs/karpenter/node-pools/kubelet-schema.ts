import * as z from "zod";
import { quote, suggest } from "../../core/wording";
import { validated, text, wholeNumber } from "../../core/fields";
import { INT32_MAX, amountIssue } from "./fields";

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
    .record(signal, text(/^(0|((\d+(\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h))+)$/, "a duration", 'Write one such as "1m30s".'))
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
