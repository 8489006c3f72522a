// Only a warning: a chart may have no pods, and what Argo CD delivers can wait for nodes that come later.
import type { Rule } from "../../../core";
import { pendingIn } from "../../cluster";
import type { InstalledSubject } from "../../installable";
import { Inventory } from "../../objects/inventory";
import { barePod } from "../../scheduling/placement";

export const podsMayNotRun: Rule<InstalledSubject> = {
  name: "addons/pods-may-not-run",
  severity: "warning",
  summary: "A release, or an add-on that Argo CD delivers, has nowhere to run its pods on a new cluster.",
  *check(subject) {
    const { name = "", namespace = "", nodesAtHand } = subject.self;
    // Another rule reports a cluster that has no nodes at all.
    if (!nodesAtHand?.initial.length) return;
    const anyPod = barePod({ name, namespace, podLabels: {}, otherLabels: /./ });
    const why = pendingIn(subject, { ...anyPod, tolerations: [{ operator: "Exists" }] });
    if (why === undefined) return;
    yield {
      path: ["namespace"],
      message: `Any pod of this chart would stay pending. ${why}`,
      fix: pendingFix(subject),
    };
  },
};

export function pendingFix({ self: { namespace, nodesAtHand } }: InstalledSubject): string {
  return nodesAtHand?.all().every(({ claims }) => claims)
    ? `Add { namespace: ${namespace} } to a Fargate profile's "selectors", or add a node group.`
    : 'Change its "nodeSelector", "tolerations" or requests, or give the cluster nodes that take it.';
}

/** For a chart that is not rendered. The pods of a rendered one are checked one by one. */
export const unseenPodsMayNotRun: Rule<Inventory> = {
  ...podsMayNotRun,
  *check({ cluster, renderings }) {
    for (const self of cluster.installed) {
      if (self.section !== "releases" || renderings.get(self)?.objects) continue;
      for (const one of podsMayNotRun.check({ self, cluster })) yield { ...one, path: [...self.path, ...one.path] };
    }
  },
};
