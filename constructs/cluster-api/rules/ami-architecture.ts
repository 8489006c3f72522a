import { isToken, quote, type Rule } from "../../core";
import { machineGroups, type ClusterTemplate } from "../template";
import { architectureOf } from "../../aws/eks/node-groups/images";

export const amiArchitecture: Rule<ClusterTemplate> = {
  name: "cluster-api/ami-architecture",
  severity: "error",
  summary: "One AMI is given to both ARM and x86 machines, and cannot boot on both.",
  *check(template) {
    const firstUse = new Map<string, string>();
    for (const { path, machines } of machineGroups(template)) {
      const { ami = template.ami, instanceType } = machines;
      if (ami === undefined || isToken(ami) || isToken(instanceType)) continue;
      const first = firstUse.get(ami) ?? instanceType;
      firstUse.set(ami, first);
      if (architectureOf(first) === architectureOf(instanceType)) continue;
      yield {
        path: [...path, "instanceType"],
        message: `${quote(instanceType)} and ${quote(first)} have different architectures, so ${ami} cannot boot on both.`,
        fix: 'Give these machines an "ami" of their own, or an instance type of the same architecture.',
      };
    }
  },
};
