import { valueAt } from "../../../constructs/core/maps";
import { hasOnlyPlannedTags, isNamed, isTagged, kind, lists, mapFew, type Kind, type Search, type Tags } from "./kind";

/** The two calls that spell their filters in the singular. */
const WITH_ONE_FILTER = ["NatGateways", "FlowLogs"];
const LIVING = ["pending", "running", "stopping", "stopped"];

/** One of EC2's lists, named as in its answer: `RouteTables` calls `describe-route-tables`. */
export async function describe<Item>(search: Search, list: string, filters: Record<string, string>): Promise<Item[]> {
  const command = `ec2 describe${list.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  const conditions = Object.entries(filters).map(([Name, value]) => ({ Name, Values: [value] }));
  const input = { [WITH_ONE_FILTER.includes(list) ? "Filter" : "Filters"]: conditions };
  return (await search.aws<Record<string, Item[]>>(command, input))[list] ?? [];
}

export const EC2_KINDS: Record<string, Kind> = {
  aws_launch_template: kind({
    // Clusters may share a prefix. The name that a template gives to its instances tells them apart.
    keys: ["tag_specifications.0.tags.Name"],
    isUnique: false,
    async find({ "tag_specifications.0.tags.Name": instanceName }, search, planned) {
      type Template = { LaunchTemplateId: string; LaunchTemplateName: string; CreateTime: string; Tags?: Tags };
      const templates = await describe<Template>(search, "LaunchTemplates", {});
      const named = templates.filter(({ LaunchTemplateName }) => isNamed(LaunchTemplateName, planned, "name"));
      return mapFew(named, async ({ LaunchTemplateId: id, CreateTime: madeAt, Tags }) => {
        if (!isTagged(await instanceTagsOf(search, id), { Name: instanceName })) return [];
        return [
          { id, madeAt, isUsed: await hasInstances(search, instanceName), isExact: hasOnlyPlannedTags(Tags, planned) },
        ];
      });
    },
  }),

  aws_security_group_rule: kind({
    keys: ["security_group_id", "type", "protocol", "cidr_blocks.0"],
    isUnique: true,
    async find({ security_group_id: group, type, protocol }, search, planned) {
      type Permission = { IpProtocol: string; FromPort?: number; ToPort?: number; IpRanges?: { CidrIp: string }[] };
      type Group = Record<"IpPermissions" | "IpPermissionsEgress", Permission[] | undefined>;
      const [found] = await describe<Group>(search, "SecurityGroups", { "group-id": group });
      const { from_port: from, to_port: to } = planned;
      const open = (found?.[type === "ingress" ? "IpPermissions" : "IpPermissionsEgress"] ?? [])
        .filter(({ IpProtocol, FromPort, ToPort }) => IpProtocol === protocol && FromPort === from && ToPort === to)
        .flatMap(({ IpRanges = [] }) => IpRanges.map(({ CidrIp }) => CidrIp));
      const ranges = valueAt(planned, ["cidr_blocks"]) as string[];
      if (!ranges.every((range) => open.includes(range))) return [];
      const isOnOurs = search.holds("aws_eks_cluster", group, "vpc_config.0.cluster_security_group_id");
      return [{ id: [group, type, protocol, from, to, ...ranges].join("_"), isOnOurs }];
    },
  }),
};

async function instanceTagsOf(search: Search, LaunchTemplateId: string): Promise<Tags | undefined> {
  type Version = { LaunchTemplateData: { TagSpecifications?: { Tags: Tags }[] } };
  const { LaunchTemplateVersions: [first] = [] } = await search.aws<{ LaunchTemplateVersions: Version[] }>(
    "ec2 describe-launch-template-versions",
    { LaunchTemplateId },
  );
  return first?.LaunchTemplateData.TagSpecifications?.[0]?.Tags;
}

function hasInstances(search: Search, name: string): Promise<boolean> {
  const Filters = [
    { Name: "tag:Name", Values: [name] },
    { Name: "instance-state-name", Values: LIVING },
  ];
  return lists(search, "ec2 describe-instances", { Filters }, "Reservations.0.ReservationId");
}
