import { known } from "../../../constructs/core/tokens";
import { count } from "../../../constructs/core/wording";
import { field, TYPES } from "../../live/objects";
import { attempt, failed, ok, REAPPLY, type Check, type Verdict } from "../finding";

const GKE_POOL_LABEL = "cloud.google.com/gke-nodepool";

export const kubernetesVersion: Check = async ({ cluster, version }) => {
  const minorOf = (text?: string): string | undefined => /\d+\.\d+/.exec(text ?? "")?.[0];
  const wanted = minorOf(known(field<string>(cluster.spec, "kubernetesVersion")));
  if (wanted === undefined) return [];
  const verdict: Verdict =
    wanted === minorOf(version)
      ? ok(version)
      : { status: "warning", message: `It runs ${version}, and the file has ${wanted}.`, fix: REAPPLY };
  return [{ check: "version", subject: "Kubernetes", ...verdict }];
};

export const gkePools: Check = async ({ api, expected: { gkePools: pools, otherGkePools } }) => {
  if (pools.length === 0) return [];
  return attempt("gke-pool", "all nodes", async () => {
    const nodes = await api.list(TYPES.node, { labelSelector: GKE_POOL_LABEL });
    const labels = nodes.map(({ metadata }) => metadata.labels?.[GKE_POOL_LABEL] ?? "");
    const named = new Map(pools.map((pool) => [String(pool.name), pool]));
    const strays = labels.filter((label) => otherGkePools === undefined || !label.startsWith(otherGkePools));
    return [...new Set([...named.keys(), ...strays])].map((subject) => {
      const size = labels.filter((label) => label === subject).length;
      return { check: "gke-pool", subject, ...judgePool(named.get(subject), size) };
    });
  });
};

function judgePool(pool: unknown, size: number): Verdict {
  if (pool === undefined) {
    return failed(`It has ${count(size, "node")}, and the file does not name it.`, "Add it to the file, or delete it.");
  }
  const needsNodes = ["node_count", "autoscaling.total_min_node_count", "autoscaling.min_node_count"].some(
    (setting) => Number(field(pool, setting)) > 0,
  );
  if (size === 0 && needsNodes) return failed("It has no nodes.", "Apply the file, or look at the pool in GKE.");
  return ok(count(size, "node"));
}
