import { nearest, quote, type Rule } from "../../../../core";
import { awsLabel, conditionsOf, LABELS } from "../../../model/requirements";
import { isBefore, type PoolSubject } from "../subject";

const OWN_LABELS = ["karpenter.sh/nodepool", awsLabel("ec2nodeclass"), "kubernetes.io/hostname"];

export const restrictedLabel: Rule<PoolSubject> = {
  name: "karpenter/restricted-label",
  severity: "error",
  summary: "A label or requirement uses a key that Karpenter keeps for itself, or a misspelt one of its own.",
  *check({ pool, karpenterVersion }) {
    for (const { key, keyPath: path } of conditionsOf(pool)) {
      if (LABELS.has(key)) continue;
      // The CRD goes by how the part before any "/" ends, with or without a dot before it.
      const [domain = ""] = key.split("/");
      if (OWN_LABELS.includes(key)) {
        yield { path, message: `${quote(key)} is set for each node, and a pool may not choose it.`, fix: "Remove it." };
      } else if (/karpenter\.(sh|k8s\.aws)$/.test(domain)) {
        yield { path, message: `${quote(key)} is in Karpenter's domain, but is none of its labels.`, fix: fixFor(key) };
      } else if (isBefore(karpenterVersion, "1.9") && isKubernetesOwn(domain)) {
        yield {
          path,
          message: `Karpenter before 1.9 refuses ${quote(key)}, which is in a domain of Kubernetes.`,
          fix: fixFor(key),
        };
      }
    }
  },
};

function isKubernetesOwn(domain: string): boolean {
  return /(kubernetes|k8s)\.io$/.test(domain) && !/(node(-restriction)?\.kubernetes|kops\.k8s)\.io$/.test(domain);
}

function fixFor(key: string): string {
  const nameOf = (label: string): string => label.slice(label.indexOf("/") + 1);
  const labels = [...LABELS.keys()];
  const name = nearest(nameOf(key), labels.map(nameOf));
  const meant = labels.find((label) => nameOf(label) === name);
  return meant ? `Did you mean ${quote(meant)}?` : "Use a domain of your own.";
}
