import type { Rule } from "../../core";
import { isWindowsClass, needsWindowsRole } from "../node-pools/rules/subject";
import type { KarpenterSubject } from ".";

export const windowsOff: Rule<KarpenterSubject> = {
  name: "karpenter/windows-unsupported",
  severity: "warning",
  summary: "A Windows node class is on a cluster where its nodes would not launch, or their pods would get no address.",
  *check({ karpenter: { nodeClasses }, cluster: { windows, addresses, isolated } }) {
    for (const [name, nodeClass] of Object.entries(nodeClasses).filter(([, one]) => isWindowsClass(one))) {
      const path = ["nodeClasses", name];
      if (addresses?.ipFamily === "ipv6") {
        yield { path, message: "Windows nodes do not support IPv6.", fix: "Run them on an IPv4 cluster." };
      } else if (windows === false) {
        yield {
          path,
          message: "The cluster gives Windows pods no addresses.",
          fix: 'Set "windows" to true on the cluster.',
        };
      } else if (isolated && needsWindowsRole(nodeClass)) {
        const message = "On an isolated network Karpenter cannot make an instance profile for the Windows role.";
        yield { path, message, fix: 'Give the class an "instanceProfile" whose role has an EC2_WINDOWS access entry.' };
      }
    }
  },
};
