import { isToken, known, shorten, type Finding, type Path } from "../core";
import type { EksFacts } from "./eks/facts";
import { ROLE_NAME_LIMIT } from "./fields";

/** How the annotations of a Service for AWS's load balancers start. */
export const LOAD_BALANCER = "service.beta.kubernetes.io/aws-load-balancer";
/** The provisioner of Auto Mode's built-in EBS driver. */
export const AUTO_MODE_EBS = "ebs.csi.eks.amazonaws.com";

// From partitions.json in the AWS SDKs, as botocore 1.43 ships it.

/** A group of regions with its own accounts, ARNs and domains. */
export interface Partition {
  /** The second part of its ARNs. */
  readonly id: string;
  /** The domain of its services' endpoints. */
  readonly dnsSuffix: string;
  /** The domain of the endpoints that also answer over IPv6, and of newer services. */
  readonly dualStackDnsSuffix: string;
}

const COMMERCIAL: Partition = { id: "aws", dnsSuffix: "amazonaws.com", dualStackDnsSuffix: "api.aws" };

/** The other partitions, by how their regions' names start. */
const PARTITIONS: Readonly<Record<string, Partition>> = {
  "cn-": { id: "aws-cn", dnsSuffix: "amazonaws.com.cn", dualStackDnsSuffix: "api.amazonwebservices.com.cn" },
  "eusc-": { id: "aws-eusc", dnsSuffix: "amazonaws.eu", dualStackDnsSuffix: "api.amazonwebservices.eu" },
  "us-gov-": { id: "aws-us-gov", dnsSuffix: "amazonaws.com", dualStackDnsSuffix: "api.aws" },
  "us-iso-": { id: "aws-iso", dnsSuffix: "c2s.ic.gov", dualStackDnsSuffix: "api.aws.ic.gov" },
  "us-isob-": { id: "aws-iso-b", dnsSuffix: "sc2s.sgov.gov", dualStackDnsSuffix: "api.aws.scloud" },
  "eu-isoe-": { id: "aws-iso-e", dnsSuffix: "cloud.adc-e.uk", dualStackDnsSuffix: "api.cloud-aws.adc-e.uk" },
  "us-isof-": { id: "aws-iso-f", dnsSuffix: "csp.hci.ic.gov", dualStackDnsSuffix: "api.aws.hci.ic.gov" },
};

/** A region's partition. As in the SDKs, a region that is not known is taken to be a commercial one. */
export function partitionFor(region: string): Partition {
  return Object.entries(PARTITIONS).find(([prefix]) => region.startsWith(prefix))?.[1] ?? COMMERCIAL;
}

/** The partition that a region's ARNs name. */
export function partitionOf(region: string): string {
  return partitionFor(region).id;
}

/** Finds a KMS key or alias whose ARN names another region. An ID or a bare alias names none. */
export function* keyOutside(region: string | undefined, key: unknown, path: Path): Iterable<Finding> {
  const its = typeof key === "string" ? /^arn:[a-z-]+:kms:([a-z0-9-]+):/.exec(key)?.[1] : undefined;
  if (its === undefined || (known(region) ?? its) === its) return;
  yield {
    path,
    message: `This key is in ${its}, and a key works only in its own region.`,
    fix: `Use a key in ${region}.`,
  };
}

/** Terraform adds this many characters to a name prefix. */
export const GENERATED_SUFFIX = 26;

export type Naming =
  { readonly name: string; readonly namePrefix?: never } | { readonly name?: never; readonly namePrefix: string };

/** `OWNER-PURPOSE` within a limit. A token's length is unknown, so for one Terraform makes the name unique instead. */
export function derivedName(owner: string, purpose: string, limit: number): Naming {
  if (isToken(owner)) return { namePrefix: `${shorten(purpose, limit - GENERATED_SUFFIX - 1)}-` };
  return { name: shorten(`${owner}-${purpose}`, limit) };
}

/** The name of one of a cluster's roles. IAM spans regions, and each region may have a cluster of this name. */
export function derivedRoleName(cluster: Pick<EksFacts, "name" | "region">, purpose: string): Naming {
  const region = known(cluster.region);
  return derivedName(region ? `${cluster.name}-${region}` : cluster.name, purpose, ROLE_NAME_LIMIT);
}
