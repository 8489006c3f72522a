import type { Rule } from "../../../constructs/core/rule";
import { factsOf } from "../../../constructs/aws/eks/facts";
import { instanceType } from "../../../constructs/aws/instance-types";
import { known } from "../../../constructs/core/tokens";
import { choiceOf, instanceConditions } from "../../../constructs/karpenter/model/instance-types";
import { INSTANCE_TYPE } from "../../../constructs/karpenter/model/labels";
import type { EksContentsSubject } from "./subject";
import { quote } from "../../../constructs/core/wording";

export const tooManyPods: Rule<EksContentsSubject> = {
  name: "karpenter/pods-beyond-addresses",
  severity: "warning",
  summary: "A node class's `maxPods` is more than a pool's nodes have addresses for, without prefix delegation.",
  *check({ name: clusterName, spec }) {
    if (spec.existing || spec.eksAddons["vpc-cni"] === false) return;
    for (const [name, pool] of Object.entries(spec.karpenter?.nodePools ?? {})) {
      const className = pool.template.spec.nodeClassRef.name;
      const maxPods = known(spec.karpenter?.nodeClasses[className]?.kubelet?.maxPods);
      if (maxPods === undefined) continue;
      const { prefixDelegation, ipFamily } = factsOf({ ...spec, name: clusterName }).addresses ?? {};
      if (prefixDelegation || ipFamily === "ipv6") return;
      const conditions = instanceConditions(pool);
      if (conditions === undefined) continue;
      const limits = choiceOf(conditions).matches.map(
        (facts) => instanceType(String(facts(INSTANCE_TYPE)))?.maxPods ?? Infinity,
      );
      const fewest = Math.min(...limits);
      if (maxPods <= fewest) continue;
      yield {
        path: ["karpenter", "nodeClasses", className, "kubelet", "maxPods"],
        message: `The pool ${quote(name)} can launch nodes with addresses for ${fewest} pods. The others that are scheduled there would never start.`,
        fix: 'Set "prefixDelegation" on the cluster, require larger instance types, or remove "maxPods".',
      };
    }
  },
};
