import { shortHash } from "../../../core/names";
import { isToken } from "../../../core/tokens";
import type { NodeGroupSpec } from "./schema";

const MULTIPART = "multipart/mixed";

const CONTENT_TYPES: readonly (readonly [RegExp, string])[] = [
  [/^#!/, "text/x-shellscript"],
  [/^#cloud-config/, "text/cloud-config"],
  [/^(MIME-Version|Content-Type):/i, MULTIPART],
  [/^apiVersion: *["']?node\.eks\.aws\//m, "application/node.eks.aws"],
];

/** What a piece of user data for AL2023 is, going by how it starts. */
export function contentTypeOf(userData: string): string | undefined {
  return CONTENT_TYPES.find(([pattern]) => pattern.test(userData))?.[1];
}

/** User data as a launch template takes it. On AL2023, EKS adds a part of its own, and so accepts only MIME. */
export function launchUserData({ os, userData }: Pick<NodeGroupSpec, "os" | "userData">): string | undefined {
  if (userData === undefined || os === "bottlerocket") return userData;
  const type = contentTypeOf(userData) ?? MULTIPART;
  if (type === MULTIPART) return userData;
  // A token's spelling differs from run to run, so it stays out of the hash.
  const boundary = `keelson-${shortHash(isToken(userData) ? "" : userData)}`;
  return [
    "MIME-Version: 1.0",
    `Content-Type: ${MULTIPART}; boundary="${boundary}"`,
    "",
    `--${boundary}`,
    `Content-Type: ${type}`,
    "",
    userData,
    `--${boundary}--`,
    "",
  ].join("\n");
}
