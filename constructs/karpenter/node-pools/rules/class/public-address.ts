import type { Rule } from "../../../../core";
import { selectedSubnets, type ClassSubject } from "../subject";

export const publicAddress: Rule<ClassSubject> = {
  name: "karpenter/public-address",
  severity: "warning",
  summary:
    "Nodes would start in a public subnet without a public address, or in a private one with an address that they cannot use.",
  *check({ nodeClass, cluster }) {
    const selected = selectedSubnets(nodeClass, cluster);
    if (selected?.public && nodeClass.associatePublicIPAddress !== true) {
      yield {
        path: ["subnetSelectorTerms"],
        message: "This selects public subnets, where a node without a public address reaches no image registry.",
        fix: "Remove the selector to use the private subnets, or set associatePublicIPAddress: true.",
      };
    } else if (selected?.private && !selected.public && nodeClass.associatePublicIPAddress) {
      yield {
        path: ["associatePublicIPAddress"],
        message: "The class selects private subnets, where a public address is billed and carries no traffic.",
        fix: "Remove it, or select the public subnets.",
      };
    }
  },
};
