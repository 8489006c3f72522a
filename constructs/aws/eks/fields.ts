import * as z from "zod";
import { compareVersions, duration, literalName, text } from "../../core";
import { policyArn } from "../fields";

// The Kubernetes versions of EKS. A table, not the clock, so that a file is judged alike on any day.

/** The day as of which a version is said to be in standard or in extended support. */
const CALENDAR_DATE = "2026-12-27";

export interface SupportDates {
  readonly released: string;
  /** The day on which standard support ends. */
  readonly standard: string;
  readonly extended: string;
}

/** From EKS's release calendar, as endoflife.date recorded it on 2026-08-22. */
export const EKS_VERSIONS: Readonly<Record<string, SupportDates>> = {
  "1.29": { released: "2024-01-23", standard: "2025-03-23", extended: "2026-03-23" },
  "1.30": { released: "2024-05-23", standard: "2025-07-23", extended: "2026-07-23" },
  "1.31": { released: "2024-09-26", standard: "2025-11-26", extended: "2026-11-26" },
  "1.32": { released: "2025-01-25", standard: "2026-03-23", extended: "2027-03-23" },
  "1.33": { released: "2025-05-28", standard: "2026-07-29", extended: "2027-07-29" },
  "1.34": { released: "2025-10-06", standard: "2026-12-02", extended: "2027-12-02" },
  "1.35": { released: "2026-01-28", standard: "2027-03-27", extended: "2028-03-27" },
  "1.36": { released: "2026-06-02", standard: "2027-08-02", extended: "2028-08-02" },
};

export const NEWEST_VERSION = "1.36";

/** How many minor versions a kubelet or kube-proxy may be behind the API server. */
export const NODE_SKEW = 3;

export type Support = "standard" | "extended" | "ended";

export function supportOf(version: string, day = CALENDAR_DATE): Support {
  const dates = EKS_VERSIONS[version];
  if (dates === undefined) return compareVersions(version, NEWEST_VERSION) > 0 ? "standard" : "ended";
  if (day < dates.standard) return "standard";
  return day < dates.extended ? "extended" : "ended";
}

export function oldestVersionIn(support: Support): string {
  return Object.keys(EKS_VERSIONS).find((version) => supportOf(version) === support) ?? NEWEST_VERSION;
}

/** The key of a node group, a Fargate profile or an access entry. */
export const entryName = literalName(
  /^[A-Za-z0-9][\w-]{0,62}$/,
  "a name that EKS accepts",
  'Use up to 63 letters, digits, "-" and "_", and start with a letter or digit.',
);

export const kubernetesVersion = text(
  /^1\.\d{2}$/,
  "a Kubernetes version for EKS",
  'Write two numbers, such as "1.36".',
);

/** Managed policies, each under a name that the user chose. */
export const namedPolicies = z.record(entryName, policyArn);

export const timeouts = z.strictObject({
  /** How long Terraform waits for creation. */
  create: duration.optional(),
  /** How long Terraform waits for an update. */
  update: duration.optional(),
  /** How long Terraform waits for deletion. */
  delete: duration.optional(),
});
