import type { ITerraformDependable } from "cdktf";
import type { Identity } from "../fields";
import type { OidcProvider } from "../iam/policy";
import type { AwsNeeds, EksPlatform } from "./facts";

export const AN_EKS_CLUSTER = "an EksCluster, or the result of EksCluster.fromExisting";

/** An EKS cluster that something can be put on, whether Keelson made it or found it. */
export interface IEksCluster {
  /** What is known at synth. Derive names from `facts.name`. */
  readonly facts: EksPlatform;
  /** The cluster's name, as a token that makes its reader wait for the cluster. */
  readonly name: string;
  readonly arn: string;
  readonly endpoint: string;
  /** The API server's CA certificate, in base64. */
  readonly certificateAuthority: string;
  readonly region: string;
  readonly partition: string;
  readonly accountId: string;
  readonly vpcId: string;
  /** The security group that EKS made for the control plane and the nodes. */
  readonly securityGroupId: string;
  /** The cluster's tags, for what is added to it. */
  readonly tags: Readonly<Record<string, string>>;
  /** The permissions boundary of every role that is made for the cluster. */
  readonly permissionsBoundary?: string;
  /** How pods get AWS credentials unless they say otherwise. */
  readonly identity: Identity;
  /** What a Helm release must wait for: nodes, DNS, access, and the way out to the internet. */
  readonly dependables: readonly ITerraformDependable[];

  /** The OIDC provider for IRSA. An existing cluster's is looked up or made on the first call. */
  oidcProvider(): OidcProvider;
  /** What a pod that uses Pod Identity must wait for. An existing cluster's agent is looked up or made on the first call. */
  podIdentityAgent(): ITerraformDependable[];
  /** Gives a network without NAT that Keelson makes the endpoints that something needs. */
  serve?(needs: AwsNeeds): void;
  /** What an access entry must wait for. It fails the plan when an existing cluster takes none. */
  accessEntriesEnabled(): ITerraformDependable[];
}
