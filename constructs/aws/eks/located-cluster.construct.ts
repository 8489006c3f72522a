import { DataAwsCallerIdentity } from "@cdktf/provider-aws/lib/data-aws-caller-identity";
import type { DataAwsEksCluster } from "@cdktf/provider-aws/lib/data-aws-eks-cluster";
import { DataAwsPartition } from "@cdktf/provider-aws/lib/data-aws-partition";
import { DataAwsRegion } from "@cdktf/provider-aws/lib/data-aws-region";
import type { EksCluster } from "@cdktf/provider-aws/lib/eks-cluster";
import {
  IamOpenidConnectProvider,
  type IamOpenidConnectProviderConfig,
} from "@cdktf/provider-aws/lib/iam-openid-connect-provider";
import type { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { Fn } from "cdktf";
import { unlessEmpty } from "../../core/maps";
import type { Problem } from "../../core/problem";
import { runRules } from "../../core/rule";
import { known } from "../../core/tokens";
import { InstalledComponent } from "../../kubernetes/installed.construct";
import { defaultProvider } from "../../terraform/providers.construct";
import type { Transform } from "../../terraform/transform";
import type { OidcProvider } from "../iam/policy";
import { partitionOf } from "../partition";
import type { EksPlatform } from "./facts";
import { providerRules } from "./rules";

/** What a new and an existing cluster share: where they are, and how they are reached. Each look-up is added when it is first read. */
export abstract class LocatedCluster extends InstalledComponent {
  abstract readonly facts: EksPlatform;
  abstract readonly tags: Readonly<Record<string, string>>;
  protected abstract readonly cluster: EksCluster | DataAwsEksCluster;

  private regionLookup?: DataAwsRegion;
  private partitionLookup?: DataAwsPartition;
  private callerLookup?: DataAwsCallerIdentity;

  get arn(): string {
    return this.cluster.arn;
  }

  get endpoint(): string {
    return this.cluster.endpoint;
  }

  get certificateAuthority(): string {
    return this.cluster.certificateAuthority.get(0).data;
  }

  get region(): string {
    return this.facts.region ?? (this.regionLookup ??= this.add(DataAwsRegion, "", {})).region;
  }

  get partition(): string {
    const region = known(this.facts.region);
    return region ? partitionOf(region) : (this.partitionLookup ??= this.add(DataAwsPartition, "", {})).partition;
  }

  get accountId(): string {
    return this.caller.accountId;
  }

  protected get issuerUrl(): string {
    return this.cluster.identity.get(0).oidc.get(0).issuer;
  }

  protected get issuer(): string {
    return Fn.trimprefix(this.issuerUrl, "https://");
  }

  protected get caller(): DataAwsCallerIdentity {
    return (this.callerLookup ??= this.add(DataAwsCallerIdentity, "", {}));
  }

  /** Call it once the app is whole: the default provider may be added after the cluster. */
  protected check(): Problem[] {
    const provider = (this.cluster.provider ?? defaultProvider(this, "aws")) as AwsProvider | undefined;
    const providerRegion = this.cluster.regionInput ?? provider?.region;
    return [...this.problems(), ...runRules(providerRules, { region: this.facts.region, providerRegion })];
  }

  protected addOidcProvider(transform?: Transform<IamOpenidConnectProviderConfig>): OidcProvider {
    // IAM trusts the certificate authorities behind EKS's issuers, so no thumbprint is needed.
    const config = { url: this.issuerUrl, clientIdList: ["sts.amazonaws.com"], tags: unlessEmpty(this.tags) };
    return { arn: this.add(IamOpenidConnectProvider, "", config, transform).arn, issuer: this.issuer };
  }
}
