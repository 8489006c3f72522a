import { isToken, type Rule } from "../../../core";
import { settingsFaults } from "../../bottlerocket";
import { isWindows } from "../node-groups/images";
import { boundaryOf, contentTypeOf } from "../node-groups/user-data";
import { eachNodeGroup, type NewClusterSubject } from "./subject";

const SIZE_LIMIT = 16 * 1024;

export const invalidGroupUserData: Rule<NewClusterSubject> = {
  name: "eks/invalid-user-data",
  severity: "error",
  summary: "A node group's user data is not of a form that its operating system reads.",
  check: eachNodeGroup(function* ({ userData, os, ami }) {
    if (userData === undefined) return;
    const path = ["userData"];
    if (isToken(userData)) {
      if (ami === undefined || isWindows({ os }) || (os === "al2023" && contentTypeOf(userData))) return;
      yield {
        path,
        message: "Keelson adds what joins the node to this user data, so it must know its form at synth.",
        fix: 'Write the user data out, or use a "launchTemplate" of your own.',
      };
      return;
    }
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
    } else if (os === "bottlerocket") {
      yield* settingsFaults(userData, path);
    } else if (isWindows({ os })) {
      if (type !== undefined)
        yield { path, message: "Windows runs only PowerShell here.", fix: "Write PowerShell commands." };
    } else if (type === "multipart/mixed" && !userData.includes(`\n--${boundaryOf(userData)}`)) {
      yield {
        path,
        message: "This MIME document declares no boundary, or has no part that starts with it.",
        fix: 'Declare boundary="B", start each part with the line --B, and end with the line --B--.',
      };
    } else if (type === undefined) {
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
