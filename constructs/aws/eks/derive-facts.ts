import { mapValues } from "../../core/maps";
import type { EksFacts } from "./facts";
import type { ExistingClusterSpec, NewClusterSpec } from "./schema";
import { isNewNetwork, networkFacts } from "../vpc/schema";

export function capacityOf(spec: NewClusterSpec): NonNullable<EksFacts["capacity"]> {
  return {
    nodeGroups: mapValues(spec.nodeGroups, ({ min, max, desired = min, labels, taints, roleArn, userData }) => ({
      min,
      max,
      desired,
      labels,
      taints,
      roleArn,
      userData,
    })),
    fargate: Object.values(spec.fargateProfiles).flatMap(({ selectors }) => selectors),
  };
}

/** What synth knows of a cluster from its settings. */
export function factsOf(spec: NewClusterSpec | ExistingClusterSpec): EksFacts {
  const { name, region, kubernetesVersion, tags } = spec;
  if (!("network" in spec)) return { name, region, kubernetesVersion };
  return {
    name,
    region,
    kubernetesVersion,
    capacity: capacityOf(spec),
    eksAddons: Object.keys(spec.eksAddons),
    network: isNewNetwork(spec.network) ? networkFacts({ ...spec.network, name, tags }) : undefined,
  };
}
