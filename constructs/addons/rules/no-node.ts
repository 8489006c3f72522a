import type { Finding, Rule } from "../../core";
import { pendingIn } from "../../kubernetes/cluster";
import { pendingFix, podsMayNotRun } from "../../kubernetes/helm/rules/pods-may-not-run";
import type { InstalledSubject } from "../../kubernetes/installable";
import { withRivals } from "../../kubernetes/scheduling/placement";

export const noNode: Rule<InstalledSubject> = {
  name: "addons/no-node",
  severity: "error",
  summary: "No node that a new cluster has by then can run an add-on or its teardown guard, so Helm would time out.",
  check: (subject) => (subject.self.waits ? pendingPods(subject) : []),
};

/** The same warning as for a release, under the same name. */
export const applicationMayNotRun: Rule<InstalledSubject> = {
  ...podsMayNotRun,
  check: (subject) => (subject.self.waits ? [] : pendingPods(subject)),
};

export function pendingPods(subject: InstalledSubject): Finding[] {
  const workloads = subject.self.pods.map(({ workload }) => workload);
  for (const { workload, path } of subject.self.pods) {
    const why = pendingIn(subject, withRivals(workload, workloads));
    const whose = workload.kind === "Job" ? "The pod of its teardown guard" : "Its pods";
    if (why !== undefined) return [{ path, message: `${whose} would stay pending. ${why}`, fix: pendingFix(subject) }];
  }
  return [];
}
