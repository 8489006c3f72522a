import { hasToken, quote, type Rule } from "../../../core";
import { KUBERNETES_DOMAINS, OPEN_DOMAINS } from "../../../kubernetes/scheduling/labels";
import { SSH_KEY_LABEL } from "../node-pool";
import type { NodePoolSubject } from ".";

const SANDBOX_LABEL = "sandbox.gke.io/runtime";

export const reservedLabel: Rule<NodePoolSubject> = {
  name: "gke/reserved-label",
  severity: "error",
  summary: "Kubernetes, GKE and Keelson keep some label keys for themselves.",
  *check({ pool: { nodeLabels, vmLabels, sshKey } }) {
    for (const key of Object.keys(nodeLabels).filter(isReservedOnNodes)) {
      yield {
        path: ["nodeLabels", key],
        message: `${quote(key)} belongs to Kubernetes or GKE, which refuses a pool that sets it.`,
        fix: 'Use a key in a domain of your own, such as "example.com/role".',
      };
    }
    const own = vmLabels[SSH_KEY_LABEL];
    if (sshKey !== undefined && own !== undefined && !hasToken([own, sshKey.name]) && own !== sshKey.name) {
      yield {
        path: ["vmLabels", SSH_KEY_LABEL],
        message: `This label holds the name of the pool's SSH key, ${quote(sshKey.name)}.`,
        fix: "Remove it, or use another key.",
      };
    }
  },
};

function isReservedOnNodes(key: string): boolean {
  return key === SANDBOX_LABEL || (KUBERNETES_DOMAINS.test(key) && !OPEN_DOMAINS.test(key));
}
