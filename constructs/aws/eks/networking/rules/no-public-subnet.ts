import type { Rule } from "../../../../core";
import { hasPublicSubnets } from "../../../vpc/schema";
import { eachNodeGroup, type NewClusterSubject } from "../../rules/subject";

export const noPublicSubnet: Rule<NewClusterSubject> = {
  name: "eks/no-public-subnet",
  severity: "error",
  summary: "A node group is to run in public subnets, and Keelson knows of none.",
  check: eachNodeGroup(function* (group, { vpc }) {
    if (!group.public) return;
    if (vpc === undefined || group.subnetIds !== undefined) {
      yield {
        path: ["public"],
        message: "Keelson does not know which of the subnets that are given by ID are public.",
        fix: 'Put public subnets that assign addresses on launch in the group\'s "subnetIds", and remove "public".',
      };
    } else if (!hasPublicSubnets(vpc)) {
      const fix = 'Set "publicSubnets: true" under "network".';
      yield { path: ["public"], message: "This network has no public subnets.", fix };
    }
  }),
};
