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

/** Some charts fail without the API of an object that they are asked for. It may arrive only during the apply. */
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
  /** The chart's own release, which is made to wait for the CRDs. */
  readonly release: Release;
  readonly spec: Omit<ManifestsSpec, "objects" | "wait"> & { readonly name: string };
  /** The release's values, which decide the subcharts whose folders count, and the text that they became. */
  readonly values: AnyMap;
  readonly encoded?: string;
  /** The values to read the chart with instead, where it is known to need no others. */
  readonly readWith?: AnyMap;
  /** What to read in place of the release's chart: a copy without templates. */
  readonly bareChart?: string;
  /** If given, the chart is read only once this is not what the first apply had. Until then, Helm's CRDs are current. */
  readonly revision?: string;
  /** The API groups whose CRDs are someone else's, and the values under which the chart has its other CRDs. */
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
/** By stack and by what they wait for, the latest releases of CRDs. */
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

    // Helm fails to create a CRD that appears while it looks, so two charts that share one take turns.
    const peers = getOrInsert(latest, TerraformStack.of(this), () => new Map<string, Release>());
    const turn = this.prerequisites.map((one) => (Construct.isConstruct(one) ? one.node.path : "")).join();
    const peer = peers.get(turn);
    // An upgrade deletes a CRD that leaves a release, unless the live one still says to keep it. An uninstall goes by the
    // record, which always does. So other CRDs get another release, and none is ever upgraded. With the time in its
    // name, the record of a killed install does not lock the next.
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
    // What stops the chart's release, such as a copy that cannot be adopted, stops these too.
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
    // With a count, a refresh-only plan before the first apply finds no record, and not an unknown one.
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
    // A stack that recovers releases has a cluster to ask while it plans.
    const canAsk = this.all(ReleaseRecovery).some(({ release }) => release.provider?.alias === provider?.alias);
    if (stated !== undefined || !canAsk) return stated ?? ASSUMED_KUBERNETES;
    const asked = getOrInsert(serverVersions, TerraformStack.of(this), () => new Map<string | undefined, string>());
    return getOrInsert(asked, provider?.alias, () => this.add(DataKubernetesServerVersion, "", {}).gitVersion);
  }

  /** How many releases there are must be known while planning, and no secret may be rendered into the state. */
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

  /** The value, if it refers to nothing but variables that are no secret. */
  private ifPlanned(value: unknown): unknown {
    return isKnownAtPlan(this, value) ? value : undefined;
  }

  /** Ask only once the stack is whole. */
  private all<One>(Type: abstract new (...args: never[]) => One): One[] {
    const stack = TerraformStack.of(this);
    return getOrInsert(constructsOf, stack, () => stack.node.findAll()).filter((one) => one instanceof Type) as One[];
  }
}
