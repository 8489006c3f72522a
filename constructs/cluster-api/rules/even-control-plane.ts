import { isToken, type Rule } from "../../core";
import type { ClusterTemplate } from "../template";

export const evenControlPlane: Rule<ClusterTemplate> = {
  name: "cluster-api/even-control-plane",
  severity: "error",
  summary: "A control plane has an even number of machines, which Cluster API refuses.",
  *check({ controlPlane: { replicas } }) {
    if (isToken(replicas) || replicas % 2 === 1) return;
    yield {
      path: ["controlPlane", "replicas"],
      message: `etcd runs on these machines, so Cluster API refuses an even number such as ${replicas}.`,
      fix: `Use ${replicas - 1} or ${replicas + 1}.`,
    };
  },
};
