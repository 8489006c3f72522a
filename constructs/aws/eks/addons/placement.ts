// Where EKS's own add-ons run. One whose Deployment finds no node stays degraded until the apply times out.
import { compareVersions, mergeValues, stepsTo, withValue, type AnyMap, type Finding, type Path } from "../../../core";
import type { Toleration } from "../../../kubernetes/fields";
import { INERT } from "../../../kubernetes/installable";
import { OS } from "../../../kubernetes/scheduling/labels";
import type { NodeProvider } from "../../../kubernetes/scheduling/nodes";
import {
  CHART_LABELS,
  podOf,
  tolerationsFor,
  whyPending,
  type ChartPod,
} from "../../../kubernetes/scheduling/placement";
import type { Workload } from "../../../kubernetes/scheduling/workloads";
import { isAutoModeOnly, type EksFacts, type EksInstallable } from "../facts";
import type { NewClusterSpec } from "../schema";
import {
  BEFORE_NODES,
  eksAddonSchema,
  KNOWN_ADDONS,
  listedAddons,
  POD_IDENTITY_AGENT,
  type EksAddonSpec,
  type EksAddonsSpec,
} from "./schema";

const DNS_LABELS = { "k8s-app": "kube-dns", "eks.amazonaws.com/component": "coredns" };

function podsOf(name: string, { version = "" }: EksAddonSpec): readonly ChartPod[] {
  const { pods = [], since = "0" } = KNOWN_ADDONS[name] ?? {};
  return /^v\d/.test(version) && compareVersions(version, since) < 0 ? [] : pods;
}

function podIn(name: string, configuration: AnyMap, pod: ChartPod): Workload | undefined {
  const { namespace = "kube-system" } = KNOWN_ADDONS[name] ?? {};
  const labels = name === "coredns" ? { podLabels: DNS_LABELS } : { podLabels: {}, otherLabels: CHART_LABELS };
  return podOf(configuration, pod, { name, namespace, ...labels });
}

/**
 * An add-on's configuration, plus the tolerations that its pods need on these nodes. In EKS, a list of tolerations
 * replaces the default one.
 */
export function placeEksAddon(
  name: string,
  spec: EksAddonSpec,
  nodes: readonly NodeProvider[],
  hasWindows = false,
): AnyMap {
  const { configuration = {} } = spec;
  const linux = hasWindows && KNOWN_ADDONS[name]?.selectsNoSystem ? { nodeSelector: { [OS]: "linux" } } : {};
  const derived = podsOf(name, spec).map((pod) => {
    const workload = podIn(name, configuration, pod);
    const added = workload && tolerationsFor(workload, nodes);
    if (workload === undefined) return undefined;
    if (name === "coredns" && added === undefined && nodes.some(({ claims }) => claims && claims(workload) !== false))
      return { computeType: "fargate" };
    // CoreDNS's default tolerations are written out whenever it needs them to run.
    const needed = name === "coredns" ? tolerationsFor({ ...workload, tolerations: [] }, nodes) : added;
    if (!needed?.length) return undefined;
    const tolerations = [...(pod.defaults?.tolerations as Toleration[]), ...(added ?? [])];
    return withValue({}, [...stepsTo(pod.at), "tolerations"], tolerations) as AnyMap;
  });
  return mergeValues(linux, ...derived, configuration);
}

/**
 * The Pod Identity agent's usual DaemonSet needs EC2's metadata service, so it avoids hybrid nodes. This turns on the
 * DaemonSet for those.
 */
export function hybridAgentConfiguration({ eksAddons }: NewClusterSpec): AnyMap {
  const { version = "", configuration } = eksAddons[POD_IDENTITY_AGENT] || {};
  const isTooOld = /^v\d/.test(version) && compareVersions(version, "1.3.3") < 0;
  // A user who sets `daemonsets` has chosen already: Bottlerocket needs another one than `hybrid`.
  return isTooOld || configuration?.daemonsets ? {} : { daemonsets: { hybrid: { create: true } } };
}

/** The pods of an add-on's Deployments, as they are placed on these nodes. */
export function eksAddonPods(name: string, spec: EksAddonSpec, nodes: readonly NodeProvider[]): Workload[] {
  const configuration = placeEksAddon(name, spec, nodes);
  return podsOf(name, spec).flatMap((pod) => podIn(name, configuration, pod) ?? []);
}

/** Why an add-on would stay degraded on these nodes. */
export function whyDegraded(name: string, spec: EksAddonSpec, nodes: readonly NodeProvider[]): string | undefined {
  const configuration = placeEksAddon(name, spec, nodes);
  // CoreDNS runs on Fargate only with `computeType: Fargate`.
  const offered =
    name === "coredns" && !/^fargate$/i.test(String(configuration.computeType))
      ? nodes.filter(({ claims }) => !claims)
      : nodes;
  return podsOf(name, spec)
    .flatMap((pod) => podIn(name, configuration, pod) ?? [])
    .map((pod) => whyPending(pod, offered))
    .find(Boolean);
}

/** The add-ons that come after the nodes. Auto Mode's nodes have DNS built in. */
export function addonsAfterNodes(spec: NewClusterSpec): [name: string, spec: EksAddonSpec][] {
  const dns: EksAddonsSpec = isAutoModeOnly(spec) ? {} : { coredns: eksAddonSchema.parse({}) };
  return listedAddons({ ...dns, ...spec.eksAddons }).filter(([name]) => !BEFORE_NODES.includes(name));
}

/** The add-ons that are installed in the second stack: those that ask for it, and those that no node of the first stack can run. */
export function lateAddonsOf(
  spec: NewClusterSpec,
  nodes: readonly NodeProvider[],
  decided?: readonly string[],
): Record<string, EksAddonSpec> {
  const isLate = (name: string, addon: EksAddonSpec): boolean =>
    addon.stack === undefined ? whyDegraded(name, addon, nodes) !== undefined : addon.stack === "addons";
  return Object.fromEntries(
    addonsAfterNodes(spec).filter(([name, addon]) => decided?.includes(name) ?? isLate(name, addon)),
  );
}

/**
 * The stages of late EKS add-ons in a fleet file's order. CoreDNS is first, because it needs only nodes and everything
 * else needs it. An add-on that asks for the second stack may need an operator, so it comes later.
 */
export const EKS_STAGES = { dns: "dns", moved: "early-eks-addons", asked: "eks-addons" };

export function lateAddonInstallable(name: string, spec: EksAddonSpec, { windows }: EksFacts): EksInstallable {
  return {
    ...INERT,
    section: "eksAddons",
    path: ["eksAddons", name],
    name,
    stage: EKS_STAGES[name === "coredns" ? "dns" : spec.stack === "addons" ? "asked" : "moved"],
    waits: true,
    place: (nodes) => ({ ...INERT.place(), values: placeEksAddon(name, spec, nodes?.all() ?? [], windows) }),
    podRules: [
      {
        ...DEGRADED,
        *check({ self }) {
          const why = self.nodesAtHand && whyDegraded(name, spec, self.nodesAtHand.all());
          if (why !== undefined) yield degraded([], why);
        },
      },
    ],
  };
}

export const DEGRADED = {
  name: "eks/addon-has-no-node",
  severity: "error",
  summary: "No node takes the pods of an EKS add-on, so it would stay degraded until the apply timed out.",
} as const;

export function degraded(path: Path, why: string, remedy = "give the cluster nodes that take it"): Finding {
  const fix = `Correct its "configuration", or ${remedy}. If it runs already, set "stack" to "infra".`;
  return { path, message: `This add-on would stay degraded until the apply timed out. ${why}`, fix };
}
