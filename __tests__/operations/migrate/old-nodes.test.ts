import { ARN, cluster, group, migrated, resource } from "./states";

const successorsOf = (...resources: object[]) =>
  migrated([cluster(), ...resources]).notes.flatMap((note) =>
    [...note.matchAll(/add (\{.*\}) to nodeGroups/g)].map(([, text]) => JSON.parse(text)),
  );

const template = resource("aws_launch_template.old", {
  id: "lt-0a",
  metadata_options: [{ http_put_response_hop_limit: 2 }],
  block_device_mappings: [{ ebs: [{ volume_size: 75 }] }],
});

test("an Amazon Linux 2 group's successor has its size, labels, taints, disk and role, and neither its image nor its template", () => {
  const old = group("general", {
    ami_type: "AL2_x86_64",
    version: "1.34",
    launch_template: [{ id: "lt-0a", version: "3" }],
    labels: { a: "b" },
    taint: [{ key: "batch", effect: "NO_SCHEDULE" }],
  });
  const general = {
    ...{ instanceTypes: ["m5.large"], min: 2, max: 3, desired: 3, disk: { size: 75 }, metadataHopLimit: 2 },
    ...{ labels: { a: "b" }, taints: [{ key: "batch", effect: "NoSchedule" }], roleArn: `${ARN}:role/nodes` },
  };
  expect(successorsOf(old, template, group("system"))).toEqual([{ general }]);
});

test("a self-managed group's has its instance types and subnets, and another cluster's group gets none", () => {
  const autoScaling = (name: string, owner: string) =>
    resource(`aws_autoscaling_group.${name}`, {
      ...{ name, id: name, min_size: 1, max_size: 9, desired_capacity: 1, vpc_zone_identifier: ["subnet-0c"] },
      tag: [{ key: `kubernetes.io/cluster/${owner}`, value: "owned" }],
      mixed_instances_policy: [
        {
          instances_distribution: [{ on_demand_percentage_above_base_capacity: 0 }],
          launch_template: [{ override: [{ instance_type: "c5.large" }, { instance_type: "c5a.large" }] }],
        },
      ],
    });
  expect(successorsOf(autoScaling("spot", "shop"), autoScaling("other", "blog"))).toEqual([
    { spot: { instanceTypes: ["c5.large", "c5a.large"], min: 1, max: 9, spot: true, subnetIds: ["subnet-0c"] } },
  ]);
});
