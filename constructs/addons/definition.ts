import * as z from "zod";
import type { FargateSelector } from "../aws/eks/facts";
import type { PolicyStatement } from "../aws/fields";
import { compareVersions, isToken, text, type AnyMap, type Claim, type Rule } from "../core";
import type { GoogleGrant } from "../gcp/gke/workload-identity";
import type { Toleration } from "../kubernetes/fields";
import type { ChartValueNames, ChartWorkload } from "../kubernetes/helm/chart";
import type { ChartSummary } from "../kubernetes/objects/summary";
import type { ChartPod } from "../kubernetes/scheduling/placement";
import type { Leftovers } from "../kubernetes/teardown/guard";
import type { AddonSettings } from "./settings";

/** The kind of cluster that an add-on goes on. `aws` is a self-managed one on EC2. */
export type AddonPlatform = "eks" | "aws" | "gke" | "kubernetes";

/** The cluster that an add-on goes on. Any of its text may be a token. */
export interface AddonCluster {
  readonly platform: AddonPlatform;
  readonly name: string;
  readonly kubernetesVersion: string;
  /** Whether the cluster may hold things from before Keelson. */
  readonly existing: boolean;
  /** The names of the add-ons on this cluster. */
  readonly addons: readonly string[];
  /** Whether the Prometheus Operator's CRDs are there before this add-on. */
  readonly isMonitored?: boolean;
  /** What a pod must tolerate to find any node. */
  readonly tolerations: readonly Toleration[];
  /** Whether it has Windows nodes, which the add-on's pods must keep off. */
  readonly windows?: boolean;
  /** On GKE, the cluster's project. */
  readonly project?: string;
  /** On GKE, whether it is an Autopilot cluster. */
  readonly autopilot?: boolean;
  /** On GKE, whether GKE installs the Gateway API's CRDs. */
  readonly gatewayApi?: boolean;
  /** This and the rest mean something only on AWS. */
  readonly region: string;
  readonly partition: string;
  readonly accountId: string;
  readonly vpcId: string;
  /** Tags that find the VPC, given only where the values must be known before its ID is. */
  readonly vpcTags?: Readonly<Record<string, string>>;
  /** The family of its pods' and Services' addresses. */
  readonly ipFamily?: "ipv4" | "ipv6";
  /** Whether it has no way to the internet, and reaches AWS through VPC endpoints. */
  readonly isolated?: boolean;
  /** Whether EKS Auto Mode makes its load balancers. */
  readonly autoMode?: boolean;
  /** Whether an existing cluster has Auto Mode on. It may have drivers and controllers of its own as well. */
  readonly existingAutoMode?: boolean;
  /** Whether it has managed node groups, where Keelson makes the cluster. */
  readonly hasNodeGroups?: boolean;
  /** The names of its EKS add-ons, likewise. */
  readonly eksAddons?: readonly string[];
  /** The selectors of its Fargate profiles, where Keelson makes them. */
  readonly fargate?: readonly FargateSelector[];
}

/** What a definition's functions are given. */
export interface AddonContext<Options = AnyMap> {
  /** The add-on's own options, with their defaults. */
  readonly options: Options;
  readonly cluster: AddonCluster;
  readonly namespace: string;
  readonly releaseName: string;
  /** The chart's version to install, or the pinned one where only Terraform knows that. */
  readonly version: string;
  /** The values that the user gave. They are merged in later, so only read them. */
  readonly overrides: AnyMap;
  /** The URL of the add-on's queue, when it asks for `events`. */
  readonly queueUrl: string;
  /** An image as `mirrors` redirects it, for one that `images` cannot reach. */
  mirrored(image: string): string;
}

/** What an add-on's own rules are given. Their paths start at its settings. */
export interface AddonRuleSubject<Options = AnyMap> extends AddonContext<Options> {
  /** The settings that every add-on takes. */
  readonly settings: AddonSettings;
  /** Whether Argo CD delivers it. */
  readonly isDeferred: boolean;
}

export interface AddonChart {
  /** An `https://` or `oci://` repository. */
  readonly repository: string;
  readonly name: string;
  readonly version: string;
}

/** An image that the chart pulls, and the value that redirects it to a mirror. Value paths are joined by dots. */
export interface AddonImage {
  /** The chart's default, with its registry and without a tag. */
  readonly name: string;
  readonly at: string;
  /** Where the registry's host goes, for a chart that keeps it apart from the rest. */
  readonly registryAt?: string;
}

/** A Deployment, DaemonSet or StatefulSet that the chart makes. Its selector cannot change, which limits adoption. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- An alias would lose this name in the declarations.
export interface AddonWorkload extends ChartWorkload {}

/** A kind that the chart can render, and whose CRD something else installs. */
export interface AddonApiNeed {
  readonly group: string;
  readonly kind: string;
  /** The values that must all be on for it, as `a.b`, or as `a.b=text` for one that must have that text. @default [] */
  readonly when?: readonly string[];
  /** Whether the add-on also installs without the CRD, and only does less. */
  readonly isOptional?: boolean;
}

/** An entry of an Argo CD Application's `ignoreDifferences`. */
export interface IgnoredDifference {
  readonly group?: string;
  readonly kind: string;
  readonly name?: string;
  readonly jsonPointers?: readonly string[];
  readonly jqPathExpressions?: readonly string[];
}

/** An EventBridge pattern. */
export interface AddonEvent {
  readonly source: string[];
  readonly "detail-type": string[];
  readonly detail?: AnyMap;
}

export type OptionsOf<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;

/** Everything that Keelson knows of one add-on. Only the first four keys are required. */
export interface AddonDefinition<Shape extends z.ZodRawShape = z.ZodRawShape> {
  /** The key under `addons`, and the release's default name. */
  readonly name: string;
  /** One sentence for the reference. */
  readonly summary: string;
  readonly chart: AddonChart;
  /** The chart's versions that its values, role and companions fit, as a range such as `>=1.15.0 <2`. Another gets a warning. */
  readonly versions?: string;
  /** The default namespace. On Autopilot, the add-on's name takes the place of `kube-system`. */
  readonly namespace: string;
  /** Settings of its own, as zod schemas by key. They stand beside those that every add-on takes. */
  readonly options?: Shape;
  /** Whether it needs nodes on EC2. One that has `statements` needs EKS besides. @default "anywhere" */
  readonly runsOn?: "anywhere" | "aws";
  /** Whether, on a self-managed AWS cluster, the control plane's instance profile stands in for its role. */
  readonly usesInstanceProfile?: boolean;
  /**
   * The service account that gets the role: its default name, the values that hold `create`, `name` and `annotations`,
   * and its pods' annotations where those are not `podAnnotations` under the first of `pods`.
   */
  readonly serviceAccount?: { readonly name: string; readonly at: string; readonly podAnnotationsAt?: string };
  /** Its kinds of pod, the service account's first, each as the values that hold its `nodeSelector` and `tolerations`. @default [""] */
  readonly pods?: readonly (string | ChartPod)[];
  /** Whether its pods are large, and so stay off tainted groups where a pool without taints takes them. */
  readonly avoidsSystemNodes?: boolean;
  readonly images?: readonly AddonImage[];
  /** The API groups whose CRDs it installs. */
  readonly apiGroups?: readonly string[];
  /** Its kinds, where another add-on serves other kinds of the same group. */
  readonly apiKinds?: readonly string[];
  /** The API groups that its chart brings when it is a plain release, where those are not its `apiGroups`. */
  readonly chartApiGroups?: readonly string[];
  /** The kinds that it needs from others. In a fleet file, whatever has their CRDs is installed first. */
  readonly apiNeeds?: readonly AddonApiNeed[];
  /** The values that list cluster-wide objects by `name`, with how to keep it from making them. */
  readonly objectLists?: readonly { at: string; group: string; kind: string; optOut?: string }[];
  /** The kinds of built-in objects that its webhooks refuse while it starts. One that names `Service` is installed first. */
  readonly intercepts?: readonly string[];
  /** The pod ports that the control plane must reach. */
  readonly webhookPorts?: readonly number[];
  /** The value that moves the first of those ports. */
  readonly webhookPortAt?: string;
  /** More values for where a Fargate profile covers its namespace. The kubelet there holds every pod's port 10250. */
  readonly fargateValues?: AnyMap;
  /** The last part of its image's name, when two copies must never run in one cluster. */
  readonly singleton?: string;
  /** Whether Helm installs it even where the cluster's `delivery`, or that of an add-on that requires it, is `argo-cd`. */
  readonly helmOnly?: boolean;
  /** Why GKE needs none, as the rest of a sentence that starts with "GKE". */
  readonly builtIntoGke?: string;
  /** Why EKS Auto Mode needs none, as the rest of a sentence that starts with "Auto Mode". */
  readonly builtIntoAutoMode?: string;
  /** Why it is of no use where Fargate runs every pod, as the rest of a sentence that starts with "Fargate". */
  readonly notOnFargate?: string;
  /** The values that describe the Services which it makes later, whose `type` defaults to `LoadBalancer`. */
  readonly loadBalancersAt?: string;
  /** The chart's first version whose image can use Pod Identity, where `versions` has older ones. */
  readonly podIdentitySince?: string;
  /** The newest Kubernetes version that any version of it supports, where one is known. `keelson upgrade` stops there. */
  readonly newestKubernetes?: string;
  /** That its project has ended: since when it has had no fixes, and what to use instead. */
  readonly retired?: { readonly since: string; readonly successor: string };
  /** The objects whose cloud resources only it can delete. On EKS, a guard keeps it installed while any remain. */
  readonly leftovers?: Leftovers;
  /**
   * For a chart that templates CRDs and cannot mark them to keep: the value that leaves them out, and more
   * values to render them with. Under Helm they then get a release of their own, which leaves them when it goes.
   */
  readonly templatedCrds?: { readonly at: string; readonly values?: AnyMap };
  /**
   * Each plan renders the chart to read its `crds` folder. Give `false` if it has none or something else upgrades it, or
   * the few values that it renders with, so that none of the user's but `crds` can fail the plan.
   */
  readonly crdsFolder?: false | AnyMap;
  /** The value that names its queue, and the environment variable in which its pods get that. */
  readonly queue?: { readonly at: string; readonly variable: string };
  /** Finds the cluster's name, as its first group, among the arguments of a running copy. */
  readonly clusterNameArgument?: RegExp;
  /** Checks of its own settings. */
  readonly rules?: readonly Rule<AddonRuleSubject<OptionsOf<NoInfer<Shape>>>>[];
  /** The values that its chart reads, to warn of any other. It is called only when the user gives values. */
  valueNames?(): ChartValueNames;
  /** What its pinned chart installs, for when that is not at hand. Keelson generates the catalogue's. */
  chartSummary?(): ChartSummary;
  /** The chart's values, before the service account, scheduling, mirrors and the user's own are merged in. */
  values?(context: AddonContext<OptionsOf<Shape>>): AnyMap;
  /** More values for a cluster with the Prometheus Operator's CRDs, which have its metrics scraped. */
  scrapeValues?(context: AddonContext<OptionsOf<Shape>>): AnyMap;
  /** What its role may do. Without any statement it gets no role. */
  statements?(context: AddonContext<OptionsOf<Shape>>): PolicyStatement[];
  /** What its Google service account may do on GKE. Without any grant it gets no account. */
  grants?(context: AddonContext<OptionsOf<Shape>>): GoogleGrant[];
  /** The events for a queue of its own, by a name for each rule. Its role may consume that queue. */
  events?(context: AddonContext<OptionsOf<Shape>>): Record<string, AddonEvent>;
  /** The value that names the cluster, where its role is limited to what is tagged with that name. */
  clusterNameAt?(context: AddonContext<OptionsOf<Shape>>): string | undefined;
  /** The events on which it drains nodes, which Karpenter may handle too. */
  drainsOn?(options: OptionsOf<Shape>): "all" | "rebalance";
  /** Where it would refuse a kubelet's self-signed certificate: the `values` that make it accept one. */
  refusesKubelets?(context: AddonContext<OptionsOf<Shape>>): string | undefined;
  /** The add-ons that it cannot work without. They are installed first, with their defaults unless they are listed. */
  requires?(options: OptionsOf<Shape>, cluster: AddonCluster): AddonDefinition[];
  /** By name, the versions of those that go with a version of this one. They take the place of the pinned ones. */
  companionVersions?(version: string): Readonly<Record<string, string | undefined>>;
  /** The names of add-ons that must be running before it, where the cluster has them. */
  waitsFor?(context: AddonContext<OptionsOf<Shape>>): string[];
  /**
   * The groups of its `crds` folder that must be left to someone else. Its `values` then turn the whole folder off, and
   * these turn it on again, for Keelson to install the rest.
   */
  leftOutCrds?(context: AddonContext<OptionsOf<Shape>>): { groups: string[]; values: AnyMap } | undefined;
  /** What it takes outside the cluster, and no other cluster of a fleet may. Paths start at its settings. */
  claims?(context: AddonContext<OptionsOf<Shape>>): Claim[];
  /** What adoption compares with the cluster, before Helm takes the objects over. */
  workloads?(context: AddonContext<OptionsOf<Shape>>): AddonWorkload[];
  /** What Argo CD must not count as drift. */
  ignoreDifferences?(context: AddonContext<OptionsOf<Shape>>): IgnoredDifference[];
}

/** Types a definition's functions by its options. */
export function defineAddon<Shape extends z.ZodRawShape = Record<never, never>, Name extends string = string>(
  definition: AddonDefinition<Shape> & { readonly name: Name },
): AddonDefinition<Shape> & { readonly name: Name } {
  return definition;
}

/** A list that Keelson goes through at synth. Its entries may be tokens, but the whole of it may not. */
export function entries<Item extends z.ZodType>(item: Item): z.ZodArray<Item> {
  return z.array(item).refine((list) => !isToken(list), {
    error: "Each entry becomes part of a policy, so this list cannot be one variable or token.",
    params: { fix: "Write the entries out. Each of them may be a variable or token." },
  });
}

export const CLOUD_DNS_ZONE = /^(projects\/[^/]+\/managedZones\/)?[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/;

export const dnsZones = entries(
  text(
    new RegExp(`^Z[A-Z0-9]{1,31}$|${CLOUD_DNS_ZONE.source}`),
    "a hosted zone's ID or a Cloud DNS zone's name",
    'Write the ID, such as "Z0123456789ABC", with no "/hostedzone/" before it, or on GKE the name, such as "example-zone". Do not write the domain.',
  ),
);

export function hostedZoneArns(partition: string, zones: readonly string[]): string[] {
  return zones.map((zone) => `arn:${partition}:route53:::hostedzone/${zone}`);
}

/** What a table, by the first version of each entry in rising order, has for a version. */
export function forVersion<Value>(
  version: string,
  table: readonly (readonly [since: string, Value])[],
): Value | undefined {
  return table.findLast(([since]) => compareVersions(version, since) >= 0)?.[1];
}

/** For a DaemonSet that must run on every node that it selects. */
export const EVERY_TAINT = { operator: "Exists" } as const;

/** Whether the user has arranged permissions beyond, or in place of, those of the definition. */
export function hasOwnPermissions({ statements, roleArn, serviceAccount, identity }: AddonSettings): boolean {
  return statements.length > 0 || roleArn !== undefined || serviceAccount.existing || identity === "none";
}

/** A chart's default requests, among the `defaults` of its pod. */
export function requesting(cpu: string, memory: string): AnyMap {
  return { resources: { requests: { cpu, memory } } };
}
