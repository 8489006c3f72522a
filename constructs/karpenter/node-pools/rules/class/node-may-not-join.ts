import { isToken, type Rule } from "../../../../core";
import { familyOf, type ClassSubject } from "../subject";

export const nodeMayNotJoin: Rule<ClassSubject> = {
  name: "karpenter/node-may-not-join",
  severity: "warning",
  summary:
    "User data calls a script that AL2023 does not have, or a `Custom` family's does not register the node with Karpenter's taint.",
  *check({ nodeClass }) {
    const { userData = "" } = nodeClass;
    if (isToken(userData)) return;
    const family = familyOf(nodeClass);
    if (family === "AL2023" && /^[ \t]*(sudo )?\/etc\/eks\/bootstrap\.sh/m.test(userData)) {
      yield {
        path: ["userData"],
        message: "AL2023 does not start from /etc/eks/bootstrap.sh, so this script would fail.",
        fix: "Remove the call: Karpenter joins the node. Put kubelet settings under kubelet, or in a NodeConfig.",
      };
    }
    if (family === "Custom" && !userData.includes("karpenter.sh/unregistered")) {
      yield {
        path: ["userData"],
        message:
          "With the family Custom, Karpenter adds no user data, and this does not register the node with Karpenter's taint.",
        fix: "Have the kubelet register with karpenter.sh/unregistered:NoExecute. If the image does, waive this rule.",
      };
    }
  },
};
