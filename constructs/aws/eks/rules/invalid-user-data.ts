import { isToken } from "../../../core/tokens";
import { contentTypeOf } from "../node-groups/user-data";
import type { Rule } from "../../../core/rule";
import { eachNodeGroup, type NewClusterSubject } from "./subject";

const SIZE_LIMIT = 16 * 1024;

export const invalidUserData: Rule<NewClusterSubject> = {
  name: "eks/invalid-user-data",
  severity: "error",
  summary: "A node group's user data is not of a form that its operating system reads.",
  check: eachNodeGroup(function* ({ userData, os }) {
    if (userData === undefined || isToken(userData)) return;
    const path = ["userData"];
    const type = contentTypeOf(userData);
    if (Buffer.byteLength(userData) > SIZE_LIMIT) {
      yield {
        path,
        message: "EC2 takes at most 16 KiB of user data.",
        fix: "Keep a short script here that fetches the rest.",
      };
    } else if (os === "bottlerocket" && type !== undefined) {
      yield {
        path,
        message: "Bottlerocket runs no script, and reads only TOML settings.",
        fix: 'Write settings, or set "os" to "al2023".',
      };
    } else if (os === "al2023" && type === undefined) {
      yield {
        path,
        message: "AL2023 would not know what this is, and EKS would refuse the launch template.",
        fix: 'Start it with "#!", "#cloud-config" or "MIME-Version:", or write a NodeConfig.',
      };
    } else if (/^\s*(sudo )?\/etc\/eks\/bootstrap\.sh/m.test(userData)) {
      yield {
        path,
        message: "AL2023 has no bootstrap.sh. EKS joins the node itself.",
        fix: "Remove the call, and put kubelet settings in a NodeConfig.",
      };
    }
  }),
};
