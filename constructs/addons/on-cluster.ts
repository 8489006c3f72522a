// Add-ons and workload roles beside the other things on their cluster.
import { runRules } from "../core/rule";
import { valueAt } from "../core/maps";
import { quote } from "../core/wording";
import { checkCapacity, eksAmong, karpenterObjects } from "../karpenter/on-cluster";
import type { KarpenterSpec } from "../karpenter/schema";
import { contentsOf, orderOf, specsIn, type ClusterCheck, type Contribution } from "../kubernetes/order/components";
import { missingCrd } from "../kubernetes/order/rules/missing-crd";
import { SYSTEM_NAMESPACES, type EarlierObject } from "../kubernetes/order/rules/subject";
import type { AddonsSpec } from ".";
import { argoCdSchema, deliveryOf, type ArgoCdSpec } from "./delivery";
import { addonSteps, managedGroupsOf, servedByRelease } from "./order";
import { argoNotInstalled } from "./rules/argo-not-installed";
import type { HelmReleaseSpec } from "../kubernetes/helm/schema";
import type { Step } from "../kubernetes/order/steps";
import { eksNodeSources } from "./node-sources";
import { knownEksCluster, type EksSite } from "./on-eks";
import { planAddon, stepsTo, type ChosenAddon, type KnownCluster } from "./plan";
import { componentRules } from "./rules";
import { cannotWait } from "./rules/cannot-wait";
import type { AddonSetSubject } from "./rules/subject";
import type { WorkloadRoleSpec } from "./workload-roles/schema";

const OWN_ACCOUNT = 'set "serviceAccount: { existing: true }" there';

/** An add-on's construct, with the project that delivers it. */
interface PlacedAddon extends ChosenAddon {
  readonly argoCd?: ArgoCdSpec;
}

export function addonContribution(addon: ChosenAddon, cluster?: EksSite, argoCd?: ArgoCdSpec): Contribution {
  const { definition, settings } = addon;
  return {
    section: "addons",
    spec: { ...addon, argoCd },
    cluster,
    singleton: definition.singleton && definition.name,
    step: () => addonSteps([addon], knownOf(cluster), "helm")[0] as Step,
    objects: () => addonObjects(addon, knownOf(cluster), settings.delivery !== "argo-cd"),
    checks: [checkAddons, checkCapacity],
  };
}

export function roleContribution(id: string, spec: WorkloadRoleSpec, cluster?: EksSite): Contribution {
  const objects = (): EarlierObject[] => roleObjects(id, spec);
  const nothing = { dependsOn: [], requires: [], serves: [], needs: [], objects: [] };
  const step = (): Step => ({
    section: "addons",
    stage: "addons",
    key: id,
    namespace: spec.namespace,
    adopt: false,
    ...nothing,
  });
  return { section: "workloadRoles", spec, cluster, objects, step, checks: [checkAddons, checkCapacity] };
}

function knownOf(eks?: EksSite): KnownCluster {
  return eks
    ? knownEksCluster({ facts: eks.facts, identity: eks.identity })
    : { platform: "kubernetes", existing: true };
}

/** For constructs. */
const checkAddons: ClusterCheck = (components) => {
  const { eks, karpenter } = eksAmong(components);
  const chosen = Object.entries(specsIn<PlacedAddon>(components, "addons")).map(([key, addon]) => ({ ...addon, key }));
  const capacity = eks?.facts.capacity;
  const spec: AddonSetSubject["spec"] = {
    addons: Object.fromEntries(chosen.map(({ definition, settings }) => [definition.name, settings])) as AddonsSpec,
    delivery: "helm",
    argoCd: argoCdSchema.parse({}),
    workloadRoles: specsIn(components, "workloadRoles"),
    ...contentsOf(components),
  };
  const subject = {
    spec,
    chosen,
    cluster: knownOf(eks),
    site: eks && { facts: eks.facts, identity: eks.identity },
    nodes: capacity && eksNodeSources(capacity.nodeGroups, karpenter),
    hasKarpenter: karpenter !== undefined,
  };
  // A release that does not wait for an add-on may come before it.
  const waiting = Object.fromEntries(Object.entries(spec.releases).filter(([, { dependsOn }]) => dependsOn.length > 0));
  const releases = specsIn<HelmReleaseSpec>(components, "releases");
  const order = orderOf(components, (key) => servedByRelease(releases[key] as HelmReleaseSpec));
  const hasArgoCd = order
    .serversOf({ group: "argoproj.io", kind: "Application" })
    .some((step) => step.section !== "addons");
  const lacking = [
    ...runRules([missingCrd], {
      order,
      earlier: [],
      existing: subject.cluster.existing ?? true,
      managedGroups: managedGroupsOf(eks?.facts.eksAddons),
    }),
    ...chosen.flatMap(({ argoCd, ...addon }) =>
      argoCd && !hasArgoCd
        ? runRules([argoNotInstalled], { ...subject, chosen: [addon], spec: { ...spec, argoCd } }).map((problem) => ({
            ...problem,
            path: ["addons", addon.key, "argoCd"],
            fix: "Install Argo CD first, and give the ArgoCdProject its namespace.",
          }))
        : [],
    ),
  ];
  return [
    // Another app may install what is lacking.
    ...lacking.map((problem) => ({ ...problem, severity: "warning" as const })),
    ...runRules(componentRules, subject),
    ...runRules([cannotWait], { ...subject, spec: { ...spec, releases: waiting } }),
  ];
};

interface Makers {
  readonly chosen: readonly ChosenAddon[];
  readonly cluster: KnownCluster;
  readonly karpenter?: KarpenterSpec;
}

/** What a fleet file's cluster holds besides its releases and manifests, as far as synth can tell. */
export function earlierObjects(spec: AddonSetSubject["spec"], { chosen, cluster, karpenter }: Makers): EarlierObject[] {
  if (Object.keys(spec.manifests).length === 0) return [];
  return [
    ...SYSTEM_NAMESPACES,
    ...(karpenter ? karpenterObjects(karpenter) : []),
    ...chosen.flatMap((addon) => addonObjects(addon, cluster, deliveryOf(addon, spec.delivery) === "helm")),
    ...Object.entries(spec.workloadRoles).flatMap(([key, role]) => roleObjects(key, role)),
  ];
}

function roleObjects(key: string, { namespace, serviceAccount }: WorkloadRoleSpec): EarlierObject[] {
  if (serviceAccount.existing) return [];
  const maker = `the workload role ${quote(key)}`;
  return [namespaceOf(namespace, maker), accountOf(serviceAccount.name ?? key, namespace, maker)];
}

function addonObjects(addon: ChosenAddon, cluster: KnownCluster, isByHelm: boolean): EarlierObject[] {
  const { definition } = addon;
  const maker = `the add-on ${definition.name}`;
  const { namespace, values } = planAddon(addon, cluster);
  // Argo CD makes a namespace in its own time, which may be later.
  const objects: EarlierObject[] = isByHelm ? [{ ...namespaceOf(namespace, maker), key: definition.name }] : [];

  const account = definition.serviceAccount && valueAt(values, stepsTo(definition.serviceAccount.at));
  const name = valueAt(account, ["name"]);
  if (valueAt(account, ["create"]) === true && typeof name === "string" && !values.namespaceOverride) {
    objects.push(accountOf(name, namespace, maker));
  }
  for (const { at, ...type } of definition.objectLists ?? []) {
    for (const entry of [valueAt(values, stepsTo(at))].flat()) {
      const objectName = valueAt(entry, ["name"]);
      if (typeof objectName === "string") objects.push({ ...type, name: objectName, maker });
    }
  }
  return objects;
}

function namespaceOf(name: string, maker: string): EarlierObject {
  return { group: "", kind: "Namespace", name, maker };
}

function accountOf(name: string, namespace: string, maker: string): EarlierObject {
  return { group: "", kind: "ServiceAccount", name, namespace, maker, optOut: OWN_ACCOUNT };
}
