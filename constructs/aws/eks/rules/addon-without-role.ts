import type { Rule } from "../../../core/rule";
import type { NewClusterSubject } from "./subject";

export const addonWithoutRole: Rule<NewClusterSubject> = {
  name: "eks/addon-without-role",
  severity: "warning",
  summary: "An EKS add-on needs AWS credentials and has none, so it would stay degraded until the apply timed out.",
  *check({ cluster: { eksAddons, nodeGroups } }) {
    const driver = eksAddons["aws-ebs-csi-driver"];
    if (driver === undefined || driver.roleArn !== undefined) return;
    if (Object.values(nodeGroups).some(({ metadataHopLimit }) => metadataHopLimit !== 1)) return;
    yield {
      path: ["eksAddons", "aws-ebs-csi-driver"],
      message: "The driver has no role, and pods cannot reach the node's, so its controller would never be ready.",
      fix: 'Set "roleArn", or move it to "addons", where Keelson makes its role.',
    };
  },
};
