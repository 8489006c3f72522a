import { settingsFaults } from "../../../../aws/bottlerocket";
import { boundaryOf } from "../../../../aws/eks/node-groups/user-data";
import { known, type Rule } from "../../../../core";
import { familyOf, type ClassSubject } from "../subject";

const LARGEST_BYTES = 16_384;
const path = ["userData"];

export const invalidUserData: Rule<ClassSubject> = {
  name: "karpenter/invalid-user-data",
  severity: "error",
  summary: "User data is too large for EC2, is broken MIME, or is not in its family's format.",
  *check({ nodeClass }) {
    const [userData, family] = [known(nodeClass.userData)?.trim(), familyOf(nodeClass)];
    if (!userData) return;
    // Karpenter rewrites Bottlerocket's TOML without its comments, so its size here tells nothing.
    if (family !== "Bottlerocket" && Buffer.byteLength(userData) > LARGEST_BYTES) {
      yield {
        path,
        message: "EC2 takes at most 16 KiB of user data, Karpenter's own included.",
        fix: "Shorten it, or let it download the rest.",
      };
    }
    const isMime = /^(MIME-Version|Content-Type):/.test(userData);
    if (family === "Bottlerocket") {
      yield* settingsFaults(userData, path);
    } else if (family === "AL2" || family === "AL2023") {
      if (userData.startsWith("#cloud-config")) {
        yield {
          path,
          message: "Karpenter would not pass this to cloud-init as a cloud-config.",
          fix: "Wrap it in a MIME multipart archive, as a part of type text/cloud-config.",
        };
      } else if (isMime && !isWholeArchive(userData)) {
        yield {
          path,
          message: "This MIME archive declares no boundary, or does not end with it, so Karpenter cannot read it.",
          fix: 'Declare boundary="B", start each part with the line --B, and end with the line --B--.',
        };
      }
    }
  },
};

function isWholeArchive(userData: string): boolean {
  const boundary = boundaryOf(userData);
  const lines = userData.split("\n").map((line) => line.trimEnd());
  return boundary !== undefined && (lines.includes(`--${boundary}--`) || lines.at(-1) === `--${boundary}`);
}
