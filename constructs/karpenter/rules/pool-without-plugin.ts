import { deviceOfAll, missingPlugin, noDevicePlugin } from "../../aws/eks/node-groups/rules/no-device-plugin";
import type { Rule } from "../../core";
import { choiceOf, instanceConditions, valuesAmong } from "../model/instance-types";
import { FAMILY } from "../model/requirements";
import { familyOf } from "../node-pools/rules/subject";
import type { KarpenterSubject } from ".";

/** Only a pool with such words needs the table of instance types. */
const NAMES_DEVICE = /gpu|accelerator|"(g|gr|p|inf|trn)(\d[^"]*)?"/;

export const poolWithoutPlugin: Rule<KarpenterSubject> = {
  ...noDevicePlugin,
  *check({ karpenter: { nodePools, nodeClasses }, resolved }) {
    for (const [name, pool] of Object.entries(nodePools)) {
      const { requirements, nodeClassRef } = pool.template.spec;
      const conditions = NAMES_DEVICE.test(JSON.stringify(requirements)) && instanceConditions(pool);
      const nodeClass = nodeClasses[nodeClassRef.name];
      if (!conditions || (nodeClass && familyOf(nodeClass) === "Bottlerocket")) continue;
      const families = (valuesAmong(choiceOf(conditions), FAMILY) ?? []).filter((family) => family !== "g4ad");
      yield* missingPlugin(resolved, deviceOfAll(families), ["nodePools", name]);
    }
  },
};
