import { quote, type Rule } from "../../../../core";
import { isDeepStrictEqual } from "node:util";
import { hasCustomImage } from "../images";
import { nodeGroupSchema, type NodeGroupSpec } from "../schema";
import { eachNodeGroup, type NewClusterSubject } from "../../rules/subject";

type Key = keyof NodeGroupSpec;

/** The settings that only a launch template can hold. */
const IN_TEMPLATE: readonly Key[] = [
  "ami",
  "capacityBlock",
  "capacityReservation",
  "disk",
  "efa",
  "metadataHopLimit",
  "placementGroup",
  "securityGroupIds",
  "sshKeyName",
  "userData",
  "volumes",
];

export const conflictingNodeSettings: Rule<NewClusterSubject> = {
  name: "eks/conflicting-node-settings",
  severity: "error",
  summary: "A node group has settings that EKS does not take together, or that would have no effect.",
  check: eachNodeGroup(function* (group) {
    const isSet = (key: Key, value: unknown = group[key]): boolean =>
      !isDeepStrictEqual(value, nodeGroupSchema.shape[key].parse(undefined));
    const { launchTemplate, disk, instanceTypes, capacityBlock } = group;
    for (const key of launchTemplate === undefined ? [] : IN_TEMPLATE) {
      // With no template at all, EKS takes the disk's size itself.
      const value =
        key === "disk" && !launchTemplate
          ? { ...disk, size: nodeGroupSchema.shape.disk.parse(undefined).size }
          : group[key];
      if (!isSet(key, value)) continue;
      yield {
        path: [key],
        message: `${quote(key)} goes into the launch template that Keelson makes, and this group has none of Keelson's.`,
        fix: launchTemplate
          ? "Set it in your own template."
          : 'Remove it, or remove "launchTemplate", which replaces the group.',
      };
    }
    for (const key of hasCustomImage(group) ? (["amiType", "releaseVersion", "kubernetesVersion"] as const) : []) {
      if (isSet(key))
        yield {
          path: [key],
          message: `EKS takes no ${quote(key)} for a group with an image of its own.`,
          fix: "Remove it.",
        };
    }
    const [first, second] = (["spot", "capacityReservation", "capacityBlock"] as const).filter((key) => isSet(key));
    if (second)
      yield {
        path: [second],
        message: `A node is bought in one way, and ${quote(first)} is set too.`,
        fix: "Keep one.",
      };
    if (
      (capacityBlock !== undefined || (launchTemplate && launchTemplate.setsInstanceType)) &&
      instanceTypes.length > 1
    ) {
      yield {
        path: ["instanceTypes"],
        message: "The launch template holds this group's instance type, and it holds one.",
        fix: "List that type alone.",
      };
    }
  }),
};
