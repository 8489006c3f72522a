import { mergeValues } from "../../constructs/core/maps";

export const ROLE = "arn:aws:iam::111122223333:role";

/** A valid new EKS cluster of a fleet, with some settings changed. Maps merge. */
export function eksCluster(changes = {}) {
  return mergeValues(
    {
      kind: "eks",
      region: "eu-west-1",
      kubernetesVersion: "1.36",
      network: { cidr: "10.20.0.0/16", zones: ["eu-west-1a", "eu-west-1b"] },
      nodeGroups: { main: { instanceTypes: ["m6i.large"], min: 2, max: 4 } },
    },
    changes,
  );
}

export function existingEksCluster(changes = {}) {
  return { kind: "eks", existing: true, region: "eu-west-1", kubernetesVersion: "1.36", ...changes };
}

/** Changes to the node group of `eksCluster`. */
export function withGroup(group, changes = {}) {
  return eksCluster({ nodeGroups: { main: group }, ...changes });
}

/** `eksCluster` on a network that is given by its IDs. */
export function onOwnNetwork(network = {}, changes = {}) {
  return { ...eksCluster(changes), network: { vpcId: "vpc-0a", subnetIds: ["subnet-0a", "subnet-0b"], ...network } };
}

/** Every resource that Terraform makes before this one and destroys after it. */
export function ancestorsOf(json, address, found = new Set<string>()) {
  const [type, name] = address.split(".");
  const text = JSON.stringify({ ...json.resource[type][name], "//": undefined });
  for (const [other, otherType, otherName] of text.matchAll(/(?<!data\.)\b(aws_\w+)\.([\w-]+)/g)) {
    if (found.has(other) || json.resource[otherType!]?.[otherName!] === undefined) continue;
    ancestorsOf(json, other, found.add(other));
  }
  return [...found];
}
