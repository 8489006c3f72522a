// The pods that EKS and its add-ons run, with the default requests of the charts aws-vpc-cni 1.23 and
// aws-ebs-csi-driver 2.64, and of eksctl's copies of EKS's kube-proxy and CoreDNS (`pkg/addons/default`).
import { mapAt, mergeValues, stepsTo, unlessEmpty, valueAt, type AnyMap } from "../../core";
import { OS } from "../../kubernetes/scheduling/labels";
import type { NodeProvider } from "../../kubernetes/scheduling/nodes";
import { daemonSet } from "../../kubernetes/scheduling/placement";
import type { Workload } from "../../kubernetes/scheduling/workloads";
import { addonsAfterNodes, eksAddonPods } from "./addons/placement";
import { BEFORE_NODES, eksAddonSchema, listedAddons, type EksAddonSpec } from "./addons/schema";
import { isAutoModeOnly } from "./facts";
import type { NewClusterSpec } from "./schema";

const CSI = { cpu: "10m", memory: "40Mi" };

/**
 * `at` and `sidecarsAt` are the paths of the containers' `resources` in the configuration. A sidecar without any gets
 * the main container's.
 */
interface DaemonSet {
  readonly name: string;
  readonly requests?: AnyMap;
  readonly at?: string;
  readonly sidecarsAt?: readonly string[];
}

/** By add-on. */
const DAEMON_SETS: Readonly<Record<string, DaemonSet>> = {
  "vpc-cni": { name: "aws-node", requests: { cpu: "25m" }, sidecarsAt: ["nodeAgent"] },
  "kube-proxy": { name: "kube-proxy", requests: { cpu: "100m" } },
  "eks-pod-identity-agent": { name: "eks-pod-identity-agent" },
  "aws-ebs-csi-driver": {
    name: "ebs-csi-node",
    requests: CSI,
    at: "node",
    sidecarsAt: ["sidecars.nodeDriverRegistrar", "sidecars.livenessProbe"],
  },
  "aws-efs-csi-driver": { name: "efs-csi-node", at: "node" },
};

const DEFAULTS: Readonly<Record<string, AnyMap>> = {
  coredns: { replicaCount: 2, resources: { requests: { cpu: "100m", memory: "70Mi" } } },
  "aws-ebs-csi-driver": { controller: { replicaCount: 2, resources: { requests: CSI } } },
};

/** Fargate and Auto Mode have these built in. */
const ON_EC2 = [
  { key: OS, operator: "In", values: ["linux"] },
  { key: "eks.amazonaws.com/compute-type", operator: "NotIn", values: ["fargate", "auto"] },
];

/**
 * `made` is absent for an existing cluster, which is assumed to have EKS's default add-ons. `unsized` lists the add-ons
 * whose requests are unknown.
 */
export function eksSystemPods(
  made: NewClusterSpec | undefined,
  nodes: readonly NodeProvider[],
): { pods: Workload[]; unsized: string[] } {
  const plain = (names: readonly string[]): Record<string, EksAddonSpec> =>
    Object.fromEntries(names.map((name) => [name, eksAddonSchema.parse({})]));
  const core = made ? (isAutoModeOnly(made) ? [] : BEFORE_NODES) : ["vpc-cni", "kube-proxy"];
  const all = listedAddons({ ...plain(core), ...made?.eksAddons });
  const daemonSets = all.flatMap(([addon, { configuration }]) => {
    const { name, requests, at = "", sidecarsAt = [] } = DAEMON_SETS[addon] ?? {};
    const settingsAt = (path: string): AnyMap => mapAt(valueAt(configuration, stepsTo(path)));
    const first = mergeValues({ requests }, mapAt(settingsAt(at).resources));
    const sidecars = sidecarsAt
      .map(settingsAt)
      .filter(({ enabled }) => enabled !== false)
      .map(({ resources }) => unlessEmpty(mapAt(resources)) ?? first);
    return (name && daemonSet(name, [first, ...sidecars], ON_EC2)) || [];
  });
  const deployments = (made ? addonsAfterNodes(made) : []).flatMap(([name, addon]) =>
    eksAddonPods(name, { ...addon, configuration: mergeValues(DEFAULTS[name], addon.configuration) }, nodes),
  );
  const unsized = all.map(([name]) => name).filter((name) => !(name in DAEMON_SETS) && !(name in DEFAULTS));
  return { pods: [...daemonSets, ...deployments], unsized };
}
