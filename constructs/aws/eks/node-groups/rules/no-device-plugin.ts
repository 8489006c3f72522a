import type { Finding, Path, Rule } from "../../../../core";
import { mayRun, type ResolvedCluster } from "../../../../kubernetes/cluster";
import { eachNodeGroup, type NewClusterSubject } from "../../rules/subject";
import { acceleratorOf } from "../images";

const PLUGINS = {
  NVIDIA: { resource: "nvidia.com/gpu", name: /nvidia|gpu-operator/, fix: 'Add "nvidia-device-plugin" to "addons".' },
  NEURON: { resource: "aws.amazon.com/neuron", name: /neuron/, fix: 'Add the Neuron device plugin to "releases".' },
  EFA: { resource: "vpc.amazonaws.com/efa", name: /\befa\b/, fix: 'Add "aws-efa-device-plugin" to "addons".' },
};

/** The accelerator that all of these instance types or families have. */
export function deviceOfAll(types: readonly string[]): keyof typeof PLUGINS | undefined {
  const [first, ...others] = new Set(types.map(acceleratorOf));
  return others.length === 0 ? first : undefined;
}

export function missingPlugin(
  cluster: ResolvedCluster,
  device: keyof typeof PLUGINS | undefined,
  path: Path,
): Finding[] {
  if (device === undefined || mayRun(cluster, PLUGINS[device].name)) return [];
  const { resource, fix } = PLUGINS[device];
  const message = `Nothing on this cluster registers ${resource}, so pods that ask for it would stay pending beside idle nodes.`;
  return [{ path, message, fix }];
}

export const noDevicePlugin: Rule<NewClusterSubject> = {
  name: "eks/no-device-plugin",
  severity: "warning",
  summary: "Nodes have GPUs, Neuron chips or EFA, and nothing on a new cluster offers those to pods.",
  check: eachNodeGroup(({ instanceTypes, efa, os }, { resolved }) => [
    // Bottlerocket's images have the plugins for their accelerators built in.
    ...missingPlugin(resolved, os === "bottlerocket" ? undefined : deviceOfAll(instanceTypes), []),
    ...missingPlugin(resolved, efa ? "EFA" : undefined, ["efa"]),
  ]),
};
