import * as z from "zod";
import { duration, isToken, list, literalName, text, validated, wholeNumber } from "../core";

const REGION = "[a-z]+-[a-z]+\\d+";
/** An AI zone has a longer last part, as in `us-central1-ai1a`. */
const ZONE = new RegExp(`^${REGION}-[a-z][a-z0-9]*$`);
const LOCATION = new RegExp(`^${REGION}(-[a-z])?$`);
const GKE_NAME = /^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$/;
const COMPUTE_NAME = /^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/;

function nameFix(limit: number): string {
  return `Use up to ${limit} lower-case letters, digits and "-". Start with a letter, and do not end with "-".`;
}

export const gkeName = text(GKE_NAME, "a name that GKE accepts", nameFix(40));
/** A cluster's or pool's name where it is a map's key. */
export const gkeKey = literalName(GKE_NAME, "a name that GKE accepts", nameFix(40));
export const computeName = text(COMPUTE_NAME, "a name that Compute Engine accepts", nameFix(63));
export const computeKey = literalName(COMPUTE_NAME, "a name that Compute Engine accepts", nameFix(63));
/** A VM takes 64 tags, and GKE and Keelson each add one. */
export const networkTags = list(text(COMPUTE_NAME, "a network tag", nameFix(63)), { max: 62 });

export const projectId = text(
  /^([a-z0-9.-]+:)?[a-z][-a-z0-9]{4,28}[a-z0-9]$/,
  "a project ID",
  'Write the ID, such as "example-project", and not the project\'s number or display name.',
);

export const location = text(
  LOCATION,
  "a Google Cloud region or zone",
  'Write a region such as "asia-east1", or a zone such as "asia-east1-a".',
);

export const gkeZones = list(text(ZONE, "a Google Cloud zone", 'Write one such as "asia-east1-a".'), { min: 1 });

export function isZone(place: string): boolean {
  return ZONE.test(place);
}

export function regionOf(place: string): string {
  return isZone(place) ? place.slice(0, place.lastIndexOf("-")) : place;
}

/** The region of a cluster's location, unless that is a token, or is missing or malformed and so reported already. */
export function knownRegionOf(place: string): string | undefined {
  return LOCATION.test(place) ? regionOf(place) : undefined;
}

/** GKE spreads a regional cluster over three zones unless it is told which. */
const ZONES_OF_A_REGION = 3;

/** How many zones the nodes are in, or `undefined` where only Terraform will know. */
export function zoneCountOf(place: string, chosen: readonly string[] | undefined): number | undefined {
  if (chosen !== undefined) return isToken(chosen) ? undefined : new Set(chosen).size;
  if (knownRegionOf(place) === undefined) return undefined;
  return isZone(place) ? 1 : ZONES_OF_A_REGION;
}

export const serviceAccountEmail = text(
  /^[a-z0-9][-a-z0-9.]*@[-a-z0-9.]+\.gserviceaccount\.com$/,
  "a service account's address",
  'Write one such as "deploy@example-project.iam.gserviceaccount.com".',
);

export const iamRole = literalName(
  /^((projects|organizations)\/[^/]+\/)?roles\/[\w.]+$/,
  "an IAM role",
  'Write one such as "roles/cloudtrace.agent".',
);

export const acceleratorType = text(
  /^[a-z][-a-z0-9]+$/,
  "an accelerator type",
  'Write one such as "nvidia-l4" or "nvidia-tesla-t4".',
);

export const kmsKey = text(
  /^projects\/[^/]+\/locations\/[^/]+\/keyRings\/[^/]+\/cryptoKeys\/[^/]+$/,
  "a Cloud KMS key's name",
  'Write "projects/PROJECT/locations/REGION/keyRings/RING/cryptoKeys/KEY", without a version.',
);

const LABEL_CHARACTER = "[\\p{Ll}\\p{Lo}\\p{N}_-]";

export const resourceLabelValue = text(
  new RegExp(`^${LABEL_CHARACTER}{0,63}$`, "u"),
  "a Google Cloud label value",
  'Use up to 63 lower-case letters, digits, "-" and "_".',
);

export const resourceLabels = z.record(
  text(
    new RegExp(`^[\\p{Ll}\\p{Lo}]${LABEL_CHARACTER}{0,62}$`, "u"),
    "a Google Cloud label key",
    'Use up to 63 lower-case letters, digits, "-" and "_", starting with a letter. A Kubernetes label belongs in a pool\'s "nodeLabels".',
  ),
  resourceLabelValue,
);

const HIGHEST_PORT = 65535;

const portRange = validated(z.string(), (value) => {
  const [from = -1, to = from] = /^\d+(-\d+)?$/.test(value) ? value.split("-").map(Number) : [];
  return from >= 0 && from <= to && to <= HIGHEST_PORT
    ? undefined
    : {
        message: `"${value}" is not a port or a range of ports.`,
        fix: `Write one such as 8443 or "30000-32767", from 0 to ${HIGHEST_PORT}, with the lower port first.`,
      };
});

export const port = z.union([wholeNumber(0, HIGHEST_PORT), portRange]);
export type Port = z.output<typeof port>;

export function includesPort(ports: readonly Port[], wanted: number): boolean {
  return ports.some((one) => {
    const [from = 0, to = from] = String(one).split("-").map(Number);
    return from <= wanted && wanted <= to;
  });
}

export const gkeTimeouts = z.strictObject({
  /** How long Terraform waits for creation. @default "1h" */
  create: duration.default("1h"),
  /** How long Terraform waits for a change, which may replace every node in turn. @default "3h" */
  update: duration.default("3h"),
  /** How long Terraform waits for deletion, which drains the nodes first. @default "2h" */
  delete: duration.default("2h"),
});
export type Timeouts = z.output<typeof gkeTimeouts>;
