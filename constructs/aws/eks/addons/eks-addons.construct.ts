import { DataAwsEksAddonVersion } from "@cdktf/provider-aws/lib/data-aws-eks-addon-version";
import { EksAddon, type EksAddonConfig } from "@cdktf/provider-aws/lib/eks-addon";
import type { IamRoleConfig } from "@cdktf/provider-aws/lib/iam-role";
import type { Construct } from "constructs";
import { mergeValues, unlessEmpty, type AnyMap } from "../../../core/maps";
import { Component, dependablesOf, type Dependency } from "../../../terraform/component.construct";
import { guardKeptSettings } from "../../../terraform/element.construct";
import { applyTransform, type Transforms } from "../../../terraform/transform";
import type { Identity } from "../../fields";
import { irsaTrust, podIdentityTrust } from "../../iam/policy";
import { ServiceRole } from "../../iam/service-role.construct";
import type { IEksCluster } from "../cluster-ref";
import { keptByAddon } from "../hazards";
import { CORE_ADDONS, identityOf, KNOWN_ADDONS, serviceAccountsOf } from "./known";
import { eksAddonSchema, type EksAddonSpec, type EksAddonsSpec } from "./schema";

export interface EksAddonParts {
  addon: EksAddonConfig;
  addonRole: IamRoleConfig;
}

export interface EksAddonsProps {
  readonly cluster: Omit<IEksCluster, "dependables">;
  readonly eksAddons: EksAddonsSpec;
  readonly transform?: Transforms<EksAddonParts>;
  readonly dependsOn?: readonly Dependency[];
}

/** Installs EKS's own add-ons, each with its role. The caller says what each comes after. */
export class EksAddons extends Component {
  readonly addons: Record<string, EksAddon> = {};

  constructor(
    scope: Construct,
    id: string,
    private readonly addonProps: EksAddonsProps,
  ) {
    super(scope, id, addonProps);
  }

  /** Returns the add-on, or nothing for one that is turned off. `defaults` lie under the user's configuration. */
  install(name: string, after: readonly Dependency[], defaults: AnyMap = {}): EksAddon[] {
    const { cluster, eksAddons, transform } = this.addonProps;
    const spec = eksAddons[name] ?? eksAddonSchema.parse({});
    if (spec === false) return [];
    const values = spec.configuration ? mergeValues(defaults, spec.configuration) : unlessEmpty(defaults);
    const identity = identityOf(name, spec, cluster);
    const role = identity && spec.roleArn === undefined ? this.addRole(name, spec, identity) : undefined;
    const roleArn = spec.roleArn ?? role?.role.arn ?? "";
    const usesAgent = identity === "pod-identity";
    const addon = this.add(
      EksAddon,
      name,
      {
        clusterName: cluster.name,
        addonName: name,
        addonVersion: this.versionOf(name, spec),
        configurationValues: values && (unlessEmpty(values) ? this.json([name, "configuration"], values) : "{}"),
        serviceAccountRoleArn: identity === "irsa" ? roleArn : undefined,
        // EKS makes these associations itself, before it starts the pods.
        podIdentityAssociation: usesAgent
          ? serviceAccountsOf(name, spec).map(({ name: serviceAccount }) => ({ serviceAccount, roleArn }))
          : undefined,
        resolveConflictsOnCreate: "OVERWRITE",
        resolveConflictsOnUpdate: "OVERWRITE",
        // Networking and DNS go with the cluster, and never from under running pods. On Karpenter's nodes DNS goes
        // first, or its disruption budget would keep the last of them from draining.
        preserve: (CORE_ADDONS.includes(name) && spec.stack !== "addons") || undefined,
        tags: unlessEmpty({ ...cluster.tags, ...spec.tags }),
        dependsOn: dependablesOf([...after, ...(role ? [role] : [])]),
      },
      transform?.addon,
    );
    guardKeptSettings(addon, keptByAddon);
    return [(this.addons[name] = addon)];
  }

  private versionOf(addonName: string, { version }: EksAddonSpec): string | undefined {
    if (version !== "latest" && version !== "default") return version;
    // The version as written, not the cluster's attribute, so that the plan shows what will be installed.
    const { kubernetesVersion } = this.addonProps.cluster.facts;
    const config = { addonName, kubernetesVersion, mostRecent: version === "latest" };
    return this.add(DataAwsEksAddonVersion, addonName, config).version;
  }

  private addRole(name: string, spec: EksAddonSpec, identity: Identity): ServiceRole {
    const { cluster, transform } = this.addonProps;
    const recommended = unlessEmpty(spec.policyArns) ? [] : (KNOWN_ADDONS[name]?.policies ?? []);
    return new ServiceRole(this, `${name}-addon`, {
      cluster,
      trust: serviceAccountsOf(name, spec).map((account) =>
        identity === "irsa" ? irsaTrust(cluster.oidcProvider(), account) : podIdentityTrust(cluster.arn, account),
      ),
      awsPolicies: recommended,
      policyArns: spec.policyArns,
      statements: spec.statements,
      transform: (config) => applyTransform(config, name, transform?.addonRole),
      dependsOn: this.prerequisites,
    });
  }
}
