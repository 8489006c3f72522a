import { TerraformOutput, TerraformStack, TerraformVariable, Token, type TerraformProvider } from "cdktf";
import type { Construct } from "constructs";
import { isMap } from "../constructs/core/maps";
import { TERRAFORM_VERSIONS, type ProviderName } from "../constructs/core/versions";
import { limitWaits } from "../constructs/kubernetes/helm/installation.construct";
import type { FleetSettings } from "./fleet/settings";
import { CheckedScope } from "../constructs/terraform/component.construct";
import { useMirrors } from "../constructs/kubernetes/mirrors.construct";
import { encode, plainText } from "../constructs/terraform/text.construct";
import { startOwnedRecord } from "../constructs/terraform/stack-files.construct";
import { Backend } from "../constructs/terraform/backend.construct";
import type { FleetCluster } from "./fleet/cluster-kind";
import { variableName } from "./fleet/variables";

export type StackRole = "infra" | "addons";

interface ClusterStackOptions {
  /** The longest that a release may wait, in seconds, where credentials expire. */
  readonly longestWait?: number;
}

/** The context key of an app that holds one cluster's stacks and nothing else. */
export const SOLE_CLUSTER = "keelson:soleCluster";

/** One of a cluster's stacks, with the fleet's backend, provider versions, mirrors and variables. */
export class ClusterStack extends TerraformStack {
  /** The scope for constructs built from the fleet's settings, which have passed the rules already. */
  readonly checked: Construct;
  private readonly fleet: FleetSettings;
  private hasSecret = false;

  constructor(scope: Construct, cluster: FleetCluster<unknown>, role: StackRole, options: ClusterStackOptions = {}) {
    super(scope, `${cluster.name}-${role}`);
    this.fleet = cluster.fleet;
    useMirrors(this, this.fleet.mirrors);
    if (options.longestWait !== undefined) limitWaits(this, options.longestWait);
    new Backend(this, this.fleet.backend);
    this.addOverride("terraform.required_version", TERRAFORM_VERSIONS);
    startOwnedRecord(this);
    this.checked = new CheckedScope(this, "fleet");
  }

  /** Preparing resolves every token once more, to find references between stacks. Only a user's own code makes those. */
  override prepareStack(): void {
    if (!this.node.tryGetContext(SOLE_CLUSTER)) super.prepareStack();
  }

  /** Adds a provider, with its text escaped and the fleet's version for it. */
  addProvider<Config, Provider extends TerraformProvider>(
    Type: new (scope: Construct, id: string, config: Config) => Provider,
    config: NoInfer<Config>,
  ): Provider {
    const provider = new Type(this, Type.name, encode(config));
    const name = provider.terraformResourceType as ProviderName;
    const version = this.fleet.providerVersions[name];
    if (version !== undefined) this.addOverride(`terraform.required_providers.${name}.version`, version);
    return provider;
  }

  /** Terraform refuses a plain output that a sensitive variable may reach, so after one is bound all are sensitive. */
  addOutput(name: string, description: string, value: unknown): void {
    new TerraformOutput(this, name, {
      description,
      value: encode(value),
      staticId: true,
      sensitive: this.hasSecret || undefined,
    });
  }

  /**
   * Turns part of a fleet's settings into props: variables become tokens, and all else stays text. Bind only what this
   * stack uses, because Terraform asks for a value for each variable that a stack declares.
   */
  bind<Settings>(settings: Settings): Settings {
    const name = variableName(settings, this.fleet.variables);
    if (name !== undefined) return this.variable(name) as Settings;
    if (typeof settings === "string") return plainText(settings) as Settings;
    if (Array.isArray(settings)) return settings.map((item: unknown) => this.bind(item)) as Settings;
    if (!isMap(settings)) return settings;
    return Object.fromEntries(
      Object.entries(settings).map(([key, value]) => [plainText(key), this.bind(value)]),
    ) as Settings;
  }

  private variable(name: string): unknown {
    const { type, sensitive, ...rest } = this.fleet.variables[name] ?? { type: "string" };
    const id = `variable-${name}`;
    let variable = this.node.tryFindChild(id) as TerraformVariable | undefined;
    if (variable === undefined) {
      const config = { ...rest, type: type === "list" ? "list(string)" : type, sensitive: sensitive || undefined };
      variable = new TerraformVariable(this, id, config);
      variable.overrideLogicalId(name);
      if (sensitive) this.hasSecret = true;
    }
    if (type === "number") return variable.numberValue;
    return type === "list" ? variable.listValue : Token.asString(variable.value);
  }
}
