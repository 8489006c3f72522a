import { isToken, quote, type Rule } from "../../../core";
import { OPEN_DOMAINS } from "../../../kubernetes/scheduling/labels";
import { eachNodeGroup, type NewClusterSubject } from "./subject";

const RESERVED = /^(([^/]+\.)?(kubernetes|k8s)\.io|eks\.amazonaws\.com)\//;
const KEY_LIMIT = 63;
const TOO_LONG = { message: `EKS takes keys of up to ${KEY_LIMIT} characters, prefix included.`, fix: "Shorten it." };

export const invalidNodeLabel: Rule<NewClusterSubject> = {
  name: "eks/invalid-node-label",
  severity: "error",
  summary: "EKS or the kubelet refuses a label or taint of a node group.",
  check: eachNodeGroup(function* ({ labels, taints }) {
    for (const [key, value] of Object.entries(labels)) {
      const path = ["labels", key];
      if (isToken(key)) continue;
      if (RESERVED.test(key) && !OPEN_DOMAINS.test(key)) {
        yield {
          path,
          message: `A node cannot give itself the label ${quote(key)}, so the group would fail or never join.`,
          fix: 'Use a key outside "kubernetes.io", "k8s.io" and "eks.amazonaws.com".',
        };
      } else if (key.length > KEY_LIMIT) {
        yield { path, ...TOO_LONG };
      } else if (value === "") {
        yield { path, message: "EKS takes no label with an empty value.", fix: 'Give it one, such as "true".' };
      }
    }
    for (const [index, { key, effect }] of taints.entries()) {
      if (!isToken(key) && key.length > KEY_LIMIT) yield { path: ["taints", index, "key"], ...TOO_LONG };
      if (taints.slice(0, index).some((other) => other.key === key && other.effect === effect)) {
        yield {
          path: ["taints", index],
          message: "An earlier taint has this key and effect, and Kubernetes refuses such a node.",
          fix: "Remove one.",
        };
      }
    }
  }),
};
