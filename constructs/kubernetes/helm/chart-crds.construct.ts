// Helm installs a chart's `crds` folder once and never upgrades it. So a plan reads the folder, and releases of a
// small chart apply what it holds before the chart's own release. Only `helm_template` can read it. That renders the
// chart offline, which some charts refuse, and Terraform cannot catch the error. So as little as possible is rendered.
import { DataHelmTemplate } from "@cdktf/provider-helm/lib/data-helm-template";
import { Release } from "@cdktf/provider-helm/lib/release";
import { DataKubernetesServerVersion } from "@cdktf/provider-kubernetes/lib/data-kubernetes-server-version";
import { Aspects, Lazy, TerraformResource, TerraformStack, Token, type IResolvable } from "cdktf";
import { Construct } from "constructs";
import {
  getOrInsert,
  hasToken,
  isMap,
  isToken,
  known,
  listAt,
  mergeValues,
  shortHash,
  unlessEmpty,
  valueAt,
  type AnyMap,
} from "../../core";
import { Component, type ComponentProps } from "../../terraform/component.construct";
import { argumentsOf } from "../../terraform/element.construct";
import { addStackFiles } from "../../terraform/stack-files.construct";
import { expression, isKnownAtPlan } from "../../terraform/text.construct";
import { CERTIFICATE, HTTP_ROUTE, POD_MONITOR, PROMETHEUS_RULE, SERVICE_MONITOR } from "../installable";
import { ClusterConnection } from "../installed.construct";
import { ReleaseRecovery } from "../recovery/release-recovery.construct";
import { ASSUMED_KUBERNETES } from "./chart";
import { CRDS_CHART } from "./crds";
import { installation } from "./installation.construct";
import type { ManifestsSpec } from "./schema";

/**
 * Some charts fail to render if an API that their values ask for is missing. Its CRD may arrive only during the apply,
 * so these are assumed.
 */
const ASSUMED_APIS = [SERVICE_MONITOR, POD_MONITOR, PROMETHEUS_RULE, CERTIFICATE, HTTP_ROUTE].flatMap(
  ({ group, kind }) => [`${group}/v1`, `${group}/v1/${kind}`],
);

// A release's record holds each CRD twice, compressed, in a Secret of at most 1 MiB. So a large CRD travels alone.
const LARGE = 250_000;
const SMALL_TOGETHER = 8;

const STAND_IN = "unknown";
/** Terraform prints the address with the chart's error. */
const WAY_OUT = "if-this-fails-set-upgradeCrds-false";
const TEXT_TOKEN = /\$\{TfToken\[[\w:.-]+\]\}/g;
const CHART_ARGUMENTS =
  `chart repository version devel verify keyring dependency_update pass_credentials repository_username
  repository_password repository_ca_file repository_cert_file repository_key_file`.split(/\s+/);

interface ChartCrdsProps extends Pick<ComponentProps, "dependsOn"> {
  /** The chart's own release. It gets a `depends_on` on the CRDs' releases. */
  readonly release: Release;
  readonly spec: Omit<ManifestsSpec, "objects" | "wait"> & { readonly name: string };
  /** The release's values, which decide the subcharts whose CRDs count. `encoded` is the same as the release has them. */
  readonly values: AnyMap;
  readonly encoded?: string;
  /** Values to render the chart with in place of the release's, if the chart is known to need no others. */
  readonly readWith?: AnyMap;
  /** What to read in place of the release's chart: a copy without templates. */
  readonly bareChart?: string;
  /**
   * If given, the chart is rendered only once this differs from its value at the first apply. Until then, the CRDs that
   * Helm installed are current.
   */
  readonly revision?: string;
  /** The API groups whose CRDs belong to someone else, and the values that make the chart render only its other CRDs. */
  readonly leftOut?: { readonly groups: readonly string[]; readonly values: AnyMap };
}

/** Takes its chart from a release when the stack is written, since logins and overrides come late. */
class HelmTemplate extends DataHelmTemplate {
  inherited: () => AnyMap = () => ({});

  protected override synthesizeAttributes(): AnyMap {
    return { ...(super.synthesizeAttributes() as AnyMap), ...this.inherited() };
  }
}

const serverVersions = new WeakMap<TerraformStack, Map<string | undefined, string>>();
const constructsOf = new WeakMap<TerraformStack, Construct[]>();
/** The last CRD release of each stack, by the dependencies that it waits for. */
const latest = new WeakMap<TerraformStack, Map<string, Release>>();

/** Keeps the CRDs in a chart's `crds` folder at the chart's version. Nothing here ever deletes one. */
export class ChartCrds extends Component {
  constructor(scope: Construct, id: string, props: ChartCrdsProps) {
    super(scope, id, { dependsOn: props.dependsOn });
    const { release, spec, leftOut } = props;
    const files = `flatten(data.helm_template.${this.template(props).friendlyUniqueId}[*].crds)`;
    const documents = `flatten([for file in ${files} : split("\\n---", file)])`;
    const crds = `distinct([for one in ${documents} : one if strcontains(one, "CustomResourceDefinition")])`;
    const large = `[for one in crds : [one] if length(one) > ${LARGE}]`;
    const small = `chunklist([for one in crds : one if length(one) <= ${LARGE}], ${SMALL_TOGETHER})`;
    const parts = `[for crds in [${crds}] : concat(${large}, ${small})][0]`;
    const settings = this.helmValues("settings", {
      owner: this.atPlanTime(`${spec.namespace}/${spec.name}`),
      adopt: spec.adopt,
      leftOut: leftOut?.groups ?? [],
      template: shortHash(JSON.stringify(CRDS_CHART.files)),
    });

    // Helm fails if a CRD appears between its check and its create. Two charts may share a CRD, so their releases run
    // one after the other.
    const peers = getOrInsert(latest, TerraformStack.of(this), () => new Map<string, Release>());
    const turn = this.prerequisites.map((one) => (Construct.isConstruct(one) ? one.node.path : "")).join();
    const peer = peers.get(turn);
    // These releases are never upgraded: changed CRDs get a new release. An upgrade would delete a CRD that left the
    // release, unless the live CRD still has `resource-policy: keep`. An uninstall reads that policy from Helm's
    // record, which always has it. The timestamp in the name keeps a killed install's record from locking the next
    // install.
    const applied = this.add(Release, "", {
      ...installation(this, { ...spec, adopt: true, wait: true }),
      name: `${CRDS_CHART.prefix}${expression("each.key")}-${expression('formatdate("YYYYMMDDhhmmss", plantimestamp())')}`,
      chart: addStackFiles(this, CRDS_CHART.name, CRDS_CHART.files),
      // Megabytes of schema would bury the rest of a plan.
      values: [settings, expression("sensitive(jsonencode({ crds = each.value }))")],
      dependsOn: peer && [peer],
    });
    peers.set(turn, applied);
    const key = `substr(sha256(jsonencode([local.${this.address(["settings"])}, part])), 0, 12)`;
    applied.addOverride("for_each", expression(`{ for part in ${parts} : ${key} => part }`));
    applied.addOverride("lifecycle.ignore_changes", "all");
    // The chart's release may have preconditions, such as the adoption check. They must stop the CRDs too.
    applied.lifecycle = release.lifecycle?.precondition && { precondition: release.lifecycle.precondition };
    release.dependsOn = [...(release.dependsOn ?? []), `helm_release.${applied.friendlyUniqueId}`];
  }

  private template({
    release,
    spec,
    values,
    encoded,
    leftOut,
    bareChart,
    readWith,
    revision,
  }: ChartCrdsProps): HelmTemplate {
    const names = this.atPlanTime({ name: spec.name, namespace: spec.namespace });
    const config = { ...names, chart: "", apiVersions: [...new Set(ASSUMED_APIS)] };
    const template = this.add(HelmTemplate, revision === undefined ? "" : WAY_OUT, config);
    if (revision !== undefined) template.addOverride("count", expression(`${this.hasChanged(revision)} ? 1 : 0`));
    const own =
      leftOut || readWith || hasToken(values)
        ? this.helmValues("values", this.atPlanTime(mergeValues(readWith ?? values, leftOut?.values)))
        : encoded;
    template.inherited = () => {
      const given = argumentsOf(release);
      const documents = listAt(given, "values").map((one) => (one === encoded ? own : this.ifPlanned(one)));
      const sets = [
        ...listAt(given, "set").map((one) => [one, this.ifPlanned(valueAt(one, ["value"]))]),
        ...listAt(given, "set_sensitive").map((one) => [one]),
      ].flatMap(([one, value = STAND_IN]) => (isMap(one) ? { ...one, value } : []));
      return {
        ...Object.fromEntries(CHART_ARGUMENTS.map((name) => [name, given[name]])),
        chart: bareChart ?? given.chart,
        values: unlessEmpty(documents.filter((one) => one !== undefined)),
        set: unlessEmpty(sets),
      };
    };
    Aspects.of(template).add({
      visit: () => (template.kubeVersion = template.kubeVersionInput ?? this.kubeVersion(release)),
    });
    return template;
  }

  private hasChanged(revision: string): string {
    const now = this.json("revision", this.atPlanTime(revision));
    // With a count, a refresh-only plan before the first apply sees an empty list here. Without one, it would see an
    // unknown value.
    const first = this.add(TerraformResource, "", {
      terraformResourceType: "terraform_data",
      count: 1,
      lifecycle: { ignoreChanges: ["input"] },
    });
    first.addOverride("input", now);
    const current = `jsonencode(local.${this.address(["revision"])})`;
    return `anytrue([for first in terraform_data.${first.friendlyUniqueId} : first.input != ${current}])`;
  }

  private kubeVersion({ provider }: Release): string {
    const [connection, second] = this.all(ClusterConnection);
    const stated = second ? undefined : known(connection?.platform.kubernetesVersion);
    // A stack with a ReleaseRecovery already reaches its cluster during the plan, so it can ask for the version.
    const canAsk = this.all(ReleaseRecovery).some(({ release }) => release.provider?.alias === provider?.alias);
    if (stated !== undefined || !canAsk) return stated ?? ASSUMED_KUBERNETES;
    const asked = getOrInsert(serverVersions, TerraformStack.of(this), () => new Map<string | undefined, string>());
    return getOrInsert(asked, provider?.alias, () => this.add(DataKubernetesServerVersion, "", {}).gitVersion);
  }

  /**
   * Replaces each token that is sensitive or unknown during the plan by a stand-in. The `for_each` must be known then,
   * and no secret may be rendered into the state.
   */
  private atPlanTime<Value>(value: Value): Value;
  private atPlanTime(value: unknown): unknown {
    const or = (token: unknown, standIn: unknown): IResolvable =>
      Lazy.anyValue({ produce: () => this.ifPlanned(token) ?? standIn });
    if (typeof value === "string") return value.replace(TEXT_TOKEN, (token) => Token.asString(or(token, STAND_IN)));
    if (isToken(value)) return or(value, typeof value === "number" ? 1 : Array.isArray(value) ? [STAND_IN] : null);
    if (Array.isArray(value)) return value.map((item: unknown) => this.atPlanTime(item));
    if (!isMap(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [this.atPlanTime(key), this.atPlanTime(item)]),
    );
  }

  /** Returns the value if it refers only to variables that are not sensitive. */
  private ifPlanned(value: unknown): unknown {
    return isKnownAtPlan(this, value) ? value : undefined;
  }

  /** The stack's constructs of a class. The list is cached, so call this only during synth. */
  private all<One>(Type: abstract new (...args: never[]) => One): One[] {
    const stack = TerraformStack.of(this);
    return getOrInsert(constructsOf, stack, () => stack.node.findAll()).filter((one) => one instanceof Type) as One[];
  }
}
