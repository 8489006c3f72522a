// What edits of Auto Mode, the pods' addresses and the control plane's extras do, beside what holds for any cluster.
import { fieldOf, valuesAt } from "../../../core/differences";
import { some } from "../../../core/wording";
import type { ResourceTypes } from "../../../kubernetes/kind";
import { added, isNew, newRanges, removed, turnedOff } from "../../../terraform/hazards";
import { changes, type ResourceEdit, type Verdict } from "../../../terraform/resource-type";
import { CUSTOM_NETWORKING, PREFIX_DELEGATION } from "./vpc-cni";

export const eksNetworkingTypes: ResourceTypes = {
  resources: {
    aws_eks_cluster: { judge: judgeAutoMode, risk: clusterRisk },
    aws_eks_addon: { risk: cniRisk },
  },
};

function judgeAutoMode(edit: ResourceEdit): Verdict | undefined {
  const [wasOn, isOn] = [edit.before, edit.after].map((side) => valuesAt(side, ["compute_config", "enabled"])[0]);
  if (wasOn !== true || isOn === undefined) return undefined;
  const rolls = (why: string): Verdict => ({ effect: "rolls-nodes", why });
  if (isOn === false) {
    if (!changes(edit, "compute_config.enabled")) return undefined;
    return { effect: "destroy", why: "EKS terminates Auto Mode's nodes, and deletes its load balancers." };
  }
  if (fieldOf(edit.difference.steps) === "version") return rolls("Auto Mode replaces its nodes after an upgrade.");
  const pools = removed(edit, "compute_config.node_pools");
  return pools.length > 0 ? rolls(`EKS deletes the pool ${some(pools)}, and drains all of its nodes.`) : undefined;
}

function clusterRisk(edit: ResourceEdit): string | undefined {
  const [tier] = added(edit, "control_plane_scaling_config.tier").filter((one) => one !== "standard");
  if (tier !== undefined) return `A provisioned control plane of ${tier} is billed by the hour, on top of the cluster.`;
  if (isNew(edit)) return undefined;
  const remote = newRanges(edit, "remote_network_config.remote_node_networks.cidrs");
  if (remote) return `Machines in ${remote} can join the cluster as nodes.`;
  return turnedOff(edit, { "zonal_shift_config.enabled": "Zonal shift is turned off." });
}

function cniRisk(edit: ResourceEdit): string | undefined {
  if (edit.after.addon_name !== "vpc-cni" || isNew(edit)) return undefined;
  const isSwitched = (variable: string): boolean => {
    const field = `configuration_values.env.${variable}`;
    return [...added(edit, field), ...removed(edit, field)].includes("true");
  };
  if (removed(edit, `configuration_values.env.${CUSTOM_NETWORKING}`).includes("true"))
    return "Running nodes keep interfaces in the pods' subnets, which cannot be deleted until those nodes are replaced.";
  if (!isSwitched(CUSTOM_NETWORKING) && !isSwitched(PREFIX_DELEGATION)) return undefined;
  return "Running nodes keep their pods' addresses and their maxPods. Replace every node after this apply.";
}
