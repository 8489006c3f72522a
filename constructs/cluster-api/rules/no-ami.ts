import { machineGroups, type ClusterTemplate } from "../template";
import type { Rule } from "../../core";

export const noAmi: Rule<ClusterTemplate> = {
  name: "cluster-api/no-ami",
  severity: "warning",
  summary: "A template names no AMI, so its machines boot from a public test image that may be deleted.",
  *check(template) {
    if (machineGroups(template).every(({ machines }) => machines.ami ?? template.ami)) return;
    yield {
      path: ["ami"],
      message:
        "Without an AMI, the AWS provider looks up a public one. Those are not for production and get deleted, after which no machine can be replaced.",
      fix: `Build an image for Kubernetes ${template.kubernetesVersion} with image-builder, and set "ami" to its ID.`,
    };
  },
};
