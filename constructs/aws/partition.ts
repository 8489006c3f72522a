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
