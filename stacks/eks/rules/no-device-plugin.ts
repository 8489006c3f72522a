import type { Rule } from "../../../constructs/core/rule";
import { acceleratorOf } from "../../../constructs/aws/eks/node-groups/images";
import type { Path } from "../../../constructs/core/path";
import { choiceOf, instanceConditions, valuesAmong } from "../../../constructs/karpenter/model/instance-types";
import { FAMILY } from "../../../constructs/karpenter/model/labels";
import type { NodePoolSpec } from "../../../constructs/karpenter/node-pools/pool-schema";
import { familyOf } from "../../../constructs/karpenter/node-pools/rules/subject";
import { mayInstall, type EksContentsSubject } from "./subject";

const PLUGINS = {
  NVIDIA: { resource: "nvidia.com/gpu", name: /nvidia|gpu-operator/, fix: 'Add "nvidia-device-plugin" to "addons".' },
  NEURON: { resource: "aws.amazon.com/neuron", name: /neuron/, fix: 'Add the Neuron device plugin to "releases".' },
  EFA: { resource: "vpc.amazonaws.com/efa", name: /\befa\b/, fix: 'Add "aws-efa-device-plugin" to "addons".' },
};
type Device = keyof typeof PLUGINS;

/** Only a pool with such words needs the table of instance types. */
const NAMES_DEVICE = /gpu|accelerator|"(g|gr|p|inf|trn)(\d[^"]*)?"/;

function deviceOfAll(types: readonly string[]): Device | undefined {
  const [first, ...others] = new Set(types.map(acceleratorOf));
  return others.length === 0 ? first : undefined;
}

function deviceOfPool(pool: NodePoolSpec): Device | undefined {
  const conditions = NAMES_DEVICE.test(JSON.stringify(pool.template.spec.requirements)) && instanceConditions(pool);
  if (!conditions) return undefined;
  return deviceOfAll((valuesAmong(choiceOf(conditions), FAMILY) ?? []).filter((family) => family !== "g4ad"));
}

export const noDevicePlugin: Rule<EksContentsSubject> = {
  name: "eks/no-device-plugin",
  severity: "warning",
  summary: "Nodes have GPUs, Neuron chips or EFA, and nothing on a new cluster offers those to pods.",
  *check(cluster) {
    const { spec } = cluster;
    if (spec.existing) return;
    const found: { path: Path; device?: Device; isBottlerocket?: boolean }[] = [];
    for (const [name, { instanceTypes, efa, os }] of Object.entries(spec.nodeGroups)) {
      found.push({
        path: ["nodeGroups", name],
        device: deviceOfAll(instanceTypes),
        isBottlerocket: os === "bottlerocket",
      });
      if (efa) found.push({ path: ["nodeGroups", name, "efa"], device: "EFA" });
    }
    for (const [name, pool] of Object.entries(spec.karpenter?.nodePools ?? {})) {
      const nodeClass = spec.karpenter?.nodeClasses[pool.template.spec.nodeClassRef.name];
      const isBottlerocket = nodeClass && familyOf(nodeClass) === "Bottlerocket";
      found.push({ path: ["karpenter", "nodePools", name], device: deviceOfPool(pool), isBottlerocket });
    }
    for (const { path, device, isBottlerocket } of found) {
      // Bottlerocket's images have the plugins for their accelerators built in.
      if (device === undefined || isBottlerocket || mayInstall(cluster, PLUGINS[device].name)) continue;
      yield {
        path,
        message: `Nothing on this cluster registers ${PLUGINS[device].resource}, so pods that ask for it would stay pending beside idle nodes.`,
        fix: PLUGINS[device].fix,
      };
    }
  },
};
