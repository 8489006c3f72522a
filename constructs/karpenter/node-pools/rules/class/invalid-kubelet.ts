import { hasToken, quote, type Rule } from "../../../../core";
import type { ClassSubject } from "../subject";

const DEFAULT_THRESHOLDS = { high: 85, low: 80 };

export const invalidKubelet: Rule<ClassSubject> = {
  name: "karpenter/invalid-kubelet",
  severity: "error",
  summary: "Kubelet settings contradict each other, or leave no room for a pod.",
  *check({ nodeClass: { kubelet = {} } }) {
    const {
      imageGCHighThresholdPercent: high = DEFAULT_THRESHOLDS.high,
      imageGCLowThresholdPercent: low = DEFAULT_THRESHOLDS.low,
    } = kubelet;
    if (!hasToken([high, low]) && low >= high) {
      yield {
        path: [
          "kubelet",
          kubelet.imageGCLowThresholdPercent === undefined
            ? "imageGCHighThresholdPercent"
            : "imageGCLowThresholdPercent",
        ],
        message: `The low threshold for deleting images (${low}) must be below the high one (${high}).`,
        fix: "Set both, with the low one lower. The kubelet's own are 80 and 85.",
      };
    }
    if (kubelet.maxPods === 0) {
      yield {
        path: ["kubelet", "maxPods"],
        message: "No pod would fit on a node.",
        fix: "Remove it, or write one such as 110.",
      };
    }
    for (const [one, other] of [
      ["evictionSoft", "evictionSoftGracePeriod"],
      ["evictionSoftGracePeriod", "evictionSoft"],
    ] as const) {
      const [signals, partners] = [Object.keys(kubelet[one] ?? {}), Object.keys(kubelet[other] ?? {})];
      if (hasToken([signals, partners])) continue;
      for (const signal of signals.filter((name) => !partners.includes(name))) {
        yield {
          path: ["kubelet", one, signal],
          message: "A soft eviction needs both a threshold and a grace period.",
          fix: `Add ${quote(signal)} to ${other}.`,
        };
      }
    }
  },
};
