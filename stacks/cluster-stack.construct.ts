import { TerraformOutput, TerraformStack, type TerraformProvider } from "cdktf";
import type { Construct } from "constructs";
import { listAt, mapAt } from "../constructs/core/differences";
import { mapValues, valueAt, type AnyMap } from "../constructs/core/maps";
import { KeelsonError, refusal, type Problem } from "../constructs/core/problem";
import { TERRAFORM_VERSIONS } from "../constructs/core/versions";
import { quote } from "../constructs/core/wording";
import { limitWaits } from "../constructs/kubernetes/helm/installation.construct";
import { useMirrors } from "../constructs/kubernetes/mirrors.construct";
import { Backend } from "../constructs/terraform/backend.construct";
import { CheckedScope } from "../constructs/terraform/component.construct";
import { createElement, transformAll } from "../constructs/terraform/element.construct";
import type { TerraformSource } from "../constructs/terraform/hcl/parse";
import { protect } from "../constructs/terraform/lifecycle.construct";
import { movedInto } from "../constructs/terraform/moves.construct";
import { carryFile, startOwnedRecord, withoutCarried } from "../constructs/terraform/stack-files.construct";
import { encode, resolved } from "../constructs/terraform/text.construct";
import { realName, stackPrefixOf, type FleetCluster } from "./fleet/cluster-kind";
import { Binder, type FactSources } from "./fleet/intrinsics.construct";
import type { FleetSettings } from "./fleet/settings";
import { addImports, danglingReferences, PlainTerraform } from "./fleet/terraform.construct";
import { ClusterTransforms } from "./fleet/transform.construct";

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
  /** Shared by the stacks of one cluster. */
  readonly transforms: ClusterTransforms;
  /** Has the last word on the stack's JSON. */
  rewrite?: (json: AnyMap) => AnyMap;
  private readonly fleet: FleetSettings;
  private readonly binder: Binder;
  private readonly plain?: PlainTerraform;
  private readonly files: readonly TerraformSource[];
  private readonly imports: Record<string, string>;

  constructor(
    scope: Construct,
    private readonly cluster: FleetCluster<unknown>,
    private readonly role: StackRole,
    options: ClusterStackOptions = {},
  ) {
    super(scope, `${stackPrefixOf(cluster)}-${role}`);
    this.fleet = cluster.fleet;
    const transforms = (this.transforms = ClusterTransforms.of(cluster));
    this.binder = new Binder(this, cluster, (settings) => transforms.propFor(settings, this.binder));
    transformAll(this, (config, type, name) => transforms.byAddress(config, type, name, this.binder));
    useMirrors(this, this.fleet.mirrors);
    if (options.longestWait !== undefined) limitWaits(this, options.longestWait);
    new Backend(this, this.fleet.backend);
    this.addOverride("terraform.required_version", TERRAFORM_VERSIONS);
    startOwnedRecord(this);
    this.checked = new CheckedScope(this, "fleet");
    if (role === "addons" && valueAt(cluster.spec, ["deletionProtection"])) {
      const place = ["region", "project", "location"].flatMap((key) => valueAt(cluster.spec, [key]) ?? []);
      protect(this, this.bind([realName(cluster), ...place.map(String)]));
    }
    this.imports = mapValues(mapAt(cluster.spec, "imports", role), (id) => encode(this.bind(String(id))));
    for (const move of listAt(cluster.spec, "terraform", role, "moved")) movedInto(this).add(String(mapAt(move).to));
    if (valueAt(cluster.spec, ["terraform", role])) this.plain = new PlainTerraform(this, cluster, role, this.binder);
    this.files = (valueAt(cluster.spec, ["retired"]) ? undefined : cluster.terraformFiles?.[role]) ?? [];
    for (const file of this.files) carryFile(this, file);
  }

  /** Preparing resolves every token once more, to find references between stacks. Only a user's own code makes those. */
  override prepareStack(): void {
    if (!this.node.tryGetContext(SOLE_CLUSTER)) super.prepareStack();
  }

  /** Adds a provider, with its text escaped. */
  addProvider<Config, Provider extends TerraformProvider>(
    Type: new (scope: Construct, id: string, config: Config) => Provider,
    config: NoInfer<Config>,
  ): Provider {
    return createElement(Type, this, Type.name, encode(config), "");
  }

  /** The constructs of one class in this stack, such as `HelmRelease`, without those that are part of another. */
  constructsOf<Made extends Construct>(Class: abstract new (...args: never[]) => Made): Made[] {
    return this.node
      .findAll()
      .filter((one): one is Made => one instanceof Class && one.node.scope instanceof CheckedScope);
  }

  /** The construct of one class, such as `Karpenter`. Where there are several, `key` is the one's key in the fleet file. */
  constructOf<Made extends Construct>(Class: abstract new (...args: never[]) => Made, key?: string): Made {
    const all = this.constructsOf(Class);
    const [found, second] = all.filter(({ node }) => key === undefined || node.id === key);
    if (found && !second) return found;
    const keys = all.map(({ node }) => quote(node.id)).join(", ");
    throw refusal(
      "keelson/no-such-construct",
      `${this.node.id} has ${second ? "more than one" : "no"} ${Class.name}${key === undefined ? "" : ` named ${quote(key)}`}.`,
      keys ? `Name one of ${keys}.` : "Look in the cluster's other stack, or add it to the fleet file.",
    );
  }

  /** Terraform refuses a plain output that a sensitive variable may reach, so after one is bound all are sensitive. */
  addOutput(name: string, description: string, value: unknown): void {
    new TerraformOutput(this, name, {
      description,
      value: encode(value),
      staticId: true,
      sensitive: this.binder.hasSecret || undefined,
    });
  }

  /**
   * Turns part of a fleet's settings into props: forms become tokens, and all else stays text. Bind only what this
   * stack uses, because Terraform asks for a value for each variable that a stack declares.
   */
  bind<Settings>(settings: Settings): Settings {
    return this.binder.bind(settings) as Settings;
  }

  /** Says where the facts come from that `$cluster` names and the file does not give. */
  offerFacts(facts: FactSources): void {
    this.binder.offerFacts(facts);
  }

  override toTerraform(): AnyMap {
    for (const [name, version] of Object.entries(this.fleet.providerVersions)) {
      if (version !== undefined && this.allProviders().some((one) => one.terraformResourceType === name))
        this.addOverride(`terraform.required_providers.${name}.version`, version);
    }
    const json = super.toTerraform() as AnyMap;
    addImports(json, resolved(this, this.imports));
    const clashes = this.plain?.addTo(json) ?? [];
    refuseAny(this.cluster, [...clashes, ...danglingReferences(json, this.binder.wanted, this.role)]);
    return this.rewrite?.(json) ?? this.files.reduce(withoutCarried, json);
  }
}

/** Stops at problems that only the built stacks show. Their paths start at the cluster. */
export function refuseAny({ locate }: FleetCluster<unknown>, problems: readonly Problem[]): void {
  if (problems.length > 0) throw new KeelsonError(locate?.(problems) ?? problems);
}
