import { instanceType } from "../../aws/instance-types";
import { addressLimitedPods } from "../../aws/instance-types/allocatable";
import { known, quote, type Rule } from "../../core";
import { INSTANCE_TYPE } from "../../kubernetes/scheduling/labels";
import { choiceOf, instanceConditions } from "../model/instance-types";
import type { KarpenterSubject } from ".";

export const tooManyPods: Rule<KarpenterSubject> = {
  name: "karpenter/pods-beyond-addresses",
  severity: "warning",
  summary: "A node class's `maxPods` is more than a pool's nodes have addresses for, without prefix delegation.",
  *check({ karpenter: { nodePools, nodeClasses }, cluster: { addresses, capacity } }) {
    if (!capacity || addresses?.hasOwnCni || addresses?.prefixDelegation) return;
    for (const [name, pool] of Object.entries(nodePools)) {
      const className = pool.template.spec.nodeClassRef.name;
      const maxPods = known(nodeClasses[className]?.kubelet?.maxPods);
      const conditions = maxPods === undefined ? undefined : instanceConditions(pool);
      if (maxPods === undefined || conditions === undefined) continue;
      const types = choiceOf(conditions).matches.flatMap((facts) => instanceType(String(facts(INSTANCE_TYPE))) ?? []);
      const fewest = Math.min(...types.map((type) => addressLimitedPods(type, addresses?.customNetworking ? 1 : 0)));
      if (maxPods <= fewest) continue;
      yield {
        path: ["nodeClasses", className, "kubelet", "maxPods"],
        message: `The pool ${quote(name)} can launch nodes with addresses for ${fewest} pods. The others that are scheduled there would never start.`,
        fix: 'Set "prefixDelegation" on the cluster, require larger instance types, or remove "maxPods".',
      };
    }
  },
};
