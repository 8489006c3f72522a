import type { Rule } from "../../../../core";
import { choiceOf, instanceConditions, narrowsInstances } from "../../../model/instance-types";
import { REQUIREMENTS } from "../../../model/requirements";
import { HYPERVISOR } from "../../../values";
import type { PoolSubject } from "../subject";

export const onlyXen: Rule<PoolSubject> = {
  name: "karpenter/prefixes-need-nitro",
  severity: "error",
  summary: "With IPv6 or prefix delegation, a pool allows only Xen instances, which take no prefixes.",
  *check({ pool, cluster }) {
    const conditions = cluster.addresses?.maxPods === undefined ? undefined : instanceConditions(pool);
    if (conditions === undefined || !narrowsInstances(conditions)) return;
    const choice = choiceOf(conditions);
    if (!choice.isClosed || choice.matches.length === 0) return;
    if (!choice.matches.every((facts) => facts(HYPERVISOR) === "xen")) return;
    yield {
      path: REQUIREMENTS,
      message:
        "All of this pool's instance types run on Xen, and cannot take the prefixes that the cluster's pods use.",
      fix: "Allow a newer generation, such as t3, m5 or later.",
    };
  },
};
