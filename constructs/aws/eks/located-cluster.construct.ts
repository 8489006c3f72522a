import { DataAwsCallerIdentity } from "@cdktf/provider-aws/lib/data-aws-caller-identity";
import { DataAwsEksAddon } from "@cdktf/provider-aws/lib/data-aws-eks-addon";
import { DataAwsEksCluster, type DataAwsEksClusterConfig } from "@cdktf/provider-aws/lib/data-aws-eks-cluster";
import { DataAwsIamOpenidConnectProvider } from "@cdktf/provider-aws/lib/data-aws-iam-openid-connect-provider";
import { DataAwsPartition } from "@cdktf/provider-aws/lib/data-aws-partition";
import { DataAwsRegion } from "@cdktf/provider-aws/lib/data-aws-region";
import { EksAddon, type EksAddonConfig } from "@cdktf/provider-aws/lib/eks-addon";
import type { EksCluster } from "@cdktf/provider-aws/lib/eks-cluster";
import {
  IamOpenidConnectProvider,
  type IamOpenidConnectProviderConfig,
} from "@cdktf/provider-aws/lib/iam-openid-connect-provider";
import type { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { Fn, type ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import type * as z from "zod";
import { known, runRules, unlessEmpty, type Problem } from "../../core";
import { InstalledComponent } from "../../kubernetes/installed.construct";
import type { ComponentProps } from "../../terraform/component.construct";
import { defaultProvider } from "../../terraform/providers.construct";
import { expression } from "../../terraform/text.construct";
import type { Transform } from "../../terraform/transform";
import type { Identity } from "../fields";
import type { OidcProvider } from "../iam/policy";
import { partitionOf } from "../names";
import { ClusterAccess, type AccessParts } from "./access.construct";
import { POD_IDENTITY_AGENT } from "./addons/schema";
import type { AwsNeeds, EksPlatform, IEksCluster } from "./facts";
import { eksPlatform } from "./platform";
import { providerRules } from "./rules";
import { existingEksClusterPropsSchema, type ExistingClusterSpec } from "./schema";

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

interface ExistingClusterParts extends AccessParts {
  lookup: DataAwsEksClusterConfig;
  oidcProvider: IamOpenidConnectProviderConfig;
  podIdentityAgent: EksAddonConfig;
}

export type ExistingEksClusterProps = z.input<typeof existingEksClusterPropsSchema> &
  ComponentProps<ExistingClusterParts>;

/** A cluster that is found by its name. */
export class ExistingEksCluster extends LocatedCluster implements IEksCluster {
  readonly facts: EksPlatform;
  readonly tags: Readonly<Record<string, string>>;
  readonly identity: Identity;
  readonly permissionsBoundary?: string;
  readonly name: string;
  readonly vpcId: string;
  readonly securityGroupId: string;

  protected readonly cluster: DataAwsEksCluster;
  private readonly spec: ExistingClusterSpec;
  private readonly transform: ExistingEksClusterProps["transform"];
  private readonly access?: ClusterAccess;
  private oidc?: OidcProvider;
  private agent?: ITerraformDependable;
  private accessCheck?: ITerraformDependable;

  constructor(scope: Construct, id: string, props: ExistingEksClusterProps, facts?: EksPlatform) {
    super(scope, id, props);
    const spec = (this.spec = this.settings(existingEksClusterPropsSchema, props, () => this.check()));
    this.transform = props.transform;
    this.facts = facts ?? eksPlatform(spec);
    if (facts === undefined) this.join({ platform: this.facts });
    this.tags = spec.tags;
    this.identity = spec.identity;
    this.permissionsBoundary = spec.permissionsBoundary;

    const lookup = (this.cluster = this.add(DataAwsEksCluster, "", { name: spec.name }, this.transform?.lookup));
    this.name = lookup.name;
    this.vpcId = lookup.vpcConfig.get(0).vpcId;
    this.securityGroupId = lookup.vpcConfig.get(0).clusterSecurityGroupId;

    const { deployers, access } = spec;
    if (unlessEmpty(deployers) ?? unlessEmpty(access)) {
      const dependsOn = [...this.prerequisites, ...this.accessEntriesEnabled()];
      const { transform } = this;
      this.access = new ClusterAccess(this, "access", { cluster: this, deployers, access, transform, dependsOn });
    }
  }

  override get dependables(): ITerraformDependable[] {
    return [...this.prerequisites, ...(this.access?.dependables ?? [])];
  }

  oidcProvider(): OidcProvider {
    return (this.oidc ??=
      this.spec.oidcProvider === "create"
        ? this.addOidcProvider(this.transform?.oidcProvider)
        : { arn: this.add(DataAwsIamOpenidConnectProvider, "", { url: this.issuerUrl }).arn, issuer: this.issuer });
  }

  podIdentityAgent(): ITerraformDependable[] {
    if (this.spec.podIdentityAgent === "self-managed") return [];
    const addon = { clusterName: this.name, addonName: POD_IDENTITY_AGENT };
    const created = { ...addon, resolveConflictsOnCreate: "OVERWRITE", tags: unlessEmpty(this.tags) };
    this.agent ??=
      this.spec.podIdentityAgent === "create"
        ? this.add(EksAddon, POD_IDENTITY_AGENT, created, this.transform?.podIdentityAgent)
        : this.add(DataAwsEksAddon, POD_IDENTITY_AGENT, addon);
    return [this.agent];
  }

  accessEntriesEnabled(): ITerraformDependable[] {
    const mode = `data.aws_eks_cluster.${this.cluster.friendlyUniqueId}.access_config[*].authentication_mode`;
    const { name } = this.spec;
    const precondition = {
      condition: expression(`!contains(${mode}, "CONFIG_MAP")`),
      errorMessage:
        `The cluster ${name} authenticates by CONFIG_MAP only, and so takes no access entry. Enable them with: ` +
        `aws eks update-cluster-config --name ${name} --access-config authenticationMode=API_AND_CONFIG_MAP`,
    };
    // The check has a data source of its own: waiting for a resource would put off other look-ups until the apply.
    const config = { name, lifecycle: { precondition: [precondition] } };
    return [(this.accessCheck ??= this.add(DataAwsEksCluster, "access-entries", config, this.transform?.lookup))];
  }
}

/** A cluster that Keelson made in another stack. What that stack always makes is not looked up again. */
export class DeployedEksCluster extends ExistingEksCluster {
  serve?: (needs: AwsNeeds) => void;

  override oidcProvider(): OidcProvider {
    const { issuer } = this;
    return { arn: `arn:${this.partition}:iam::${this.accountId}:oidc-provider/${issuer}`, issuer };
  }

  override podIdentityAgent(): ITerraformDependable[] {
    return [];
  }

  override accessEntriesEnabled(): ITerraformDependable[] {
    return [];
  }
}
