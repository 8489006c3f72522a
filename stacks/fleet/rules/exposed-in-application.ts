import { sensitiveInApplication } from "../../../constructs/addons/argo-cd/objects";
import { isAddon, type ResolvedAddon } from "../../../constructs/addons/installable";
import { tokensIn, unknownInFiles } from "../../../constructs/addons/rules/unknown-in-files";
import { formatPath, type Rule } from "../../../constructs/core";
import type { Installed } from "../../../constructs/kubernetes/installable";
import type { ContentsSpec } from "../../contents/schema";
import type { ResolvedFleetCluster } from "../cluster-kind";
import { sensitiveIn } from "../terraform";

type Cluster = ResolvedFleetCluster<ContentsSpec>;

export const exposedInApplication: Rule<Cluster> = {
  name: sensitiveInApplication.rule,
  severity: "error",
  summary: "A sensitive variable would be written in clear into an Argo CD Application.",
  *check(cluster) {
    const { spec } = cluster;
    if (spec.argoCd.output === "files") return;
    const plans = byArgo(cluster).map(({ plan, values }) => ({ ...plan, values }));
    // Some settings go only into a role's policy, and never into an Application.
    const written = JSON.stringify(plans.length > 0 && [plans, spec.argoCd]);
    for (const { path, token } of tokensIn({ addons: spec.addons, argoCd: spec.argoCd }, [])) {
      const addon = byArgo(cluster).find(({ definition }) => definition.name === path[1]);
      if ((path[0] === "addons" && !addon) || !written.includes(JSON.stringify(token).replace(/^\[?"|"\]?$/g, "")))
        continue;
      const secret = sensitiveIn(cluster, "addons", token);
      if (secret !== undefined) yield { path, ...sensitiveInApplication.issue(secret) };
    }
  },
};

/** `argo-cd/unknown-in-files`, for the AppProject's settings and not an add-on's. */
export const unknownInProjectFile: Rule<Cluster> = {
  ...unknownInFiles,
  *check(cluster) {
    const { argoCd, addons } = cluster.spec;
    if (argoCd.output !== "files" || byArgo(cluster).length === 0) return;
    const namespace = argoCd.namespace === undefined ? addons["argo-cd"]?.namespace : undefined;
    for (const { path } of tokensIn({ argoCd, addons: { "argo-cd": { namespace } } }, [])) {
      yield {
        path,
        message: `${formatPath(path)} is known only during an apply, so it cannot be written to a file at synth.`,
        fix: 'Write it out, or use the output "cluster".',
      };
    }
  },
};

function byArgo({ resolved }: Cluster): Installed<ResolvedAddon>[] {
  return resolved.installed.filter(isAddon).filter(({ isDeferred }) => isDeferred);
}
