import { machineGroups, type ClusterTemplate } from "../template";
import { misspeltType } from "../../aws/instance-types";
import type { Rule } from "../../core";

export const unknownMachineInstanceType: Rule<ClusterTemplate> = {
  name: "cluster-api/unknown-instance-type",
  severity: "warning",
  summary: "The instance type of a pool or of the control plane looks misspelt.",
  *check(template) {
    for (const { path, machines } of machineGroups(template)) {
      yield* misspeltType(machines.instanceType, [...path, "instanceType"]);
    }
  },
};
