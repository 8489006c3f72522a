// The decisions, with Terraform's plan and the clouds' answers given. __tests__/e2e/recover*.test.ts has the real programs.
import { Finder } from "../../../operations/recover/finder";
import { StackState } from "../../../operations/recover/state";
import { OrphanScan } from "../../../operations/recover/orphans";

const [EARLIER, START, LATER] = ["2026-03-01T09:00:00Z", "2026-03-01T10:00:00Z", "2026-03-01T10:01:00Z"];
const ROLE = { id: "shop", name: "shop", arn: "arn:aws:iam::111122223333:role/shop" };
const OWNED = { Tags: [{ Key: "owner", Value: "other" }] };
const TAINTED = { action_reason: "replace_because_tainted" };
const NEW_FIRST = ["create", "delete"];

const resource = (type, attributes, more = {}, name = "it") => ({
  mode: "managed",
  type,
  name,
  instances: [{ attributes, ...more }],
});
const stateOf = (resources) => new StackState(JSON.stringify({ version: 4, serial: 1, lineage: "one", resources }));
const change = (type, values, actions = ["create"], more = {}) => ({
  type,
  name: "it",
  address: `${type}.it`,
  change: { actions, before: actions.join() === "create" ? null : values, after: values },
  ...more,
});

/** `answers` are by AWS command or Google path. A list gives one answer a call, and then its last. */
async function survey(changes, answers, { held = [], since = undefined, timeout = "1m", afterImport = "no-op" } = {}) {
  const state = stateOf(held);
  const [asked, remembered] = [[], new Map()];
  const answer = async (key) => {
    asked.push(key);
    const given = answers[key] ?? {};
    return !Array.isArray(given) ? given : given.length > 1 ? given.shift() : given[0];
  };
  const clouds = { aws: answer, google: (_, path) => answer(path) };
  const run = new OrphanScan(state, {
    isCovered: () => true,
    command: (...words) => `terraform ${words.join(" ")}`,
    finderFor: ({ refreshed }) =>
      new Finder(clouds, refreshed, {
        since: since && new Date(since),
        timeout,
        onWait: () => {},
        answers: remembered,
      }),
    async plan(current, imports) {
      const refreshed = new StackState(current.nextVersion());
      const planned = changes.map((one) => {
        const id = imports.get(one.address);
        if (id) refreshed.copyFrom(stateOf([resource(one.type, { ...one.change.after, id })]), one);
        const isKept = one.action_reason && !current.nextVersion().includes("tainted");
        return id || isKept ? change(one.type, one.change.after, afterImport.split()) : one;
      });
      return { changes: planned, refreshed, providers: {} };
    },
  });
  await run.run();
  const instances = JSON.parse(state.nextVersion()).resources.flatMap((one) => one.instances);
  return { repairs: run.repairs.map(({ action, id }) => `${action} ${id}`), instances, asked };
}

describe("a role that the plan would make, and that exists", () => {
  const trusting = (Service) => ({ Statement: [{ Principal: { Service }, Action: ["b", "a"] }] });
  const changes = [change("aws_iam_role", { name: "shop", assume_role_policy: JSON.stringify(trusting(["eks"])) })];
  const bare = (CreateDate, more = {}) => ({
    "iam get-role": { Role: { CreateDate, AssumeRolePolicyDocument: trusting("eks"), ...more } },
  });
  const withPolicy = (time) => ({ ...bare(time), "iam list-role-policies": { PolicyNames: ["own"] } });

  test("is imported if it is as planned, unused, and from the killed run", async () => {
    expect((await survey(changes, bare(LATER), { since: START })).repairs).toEqual(["import shop"]);
  });

  test.each([
    ["has an inline policy", withPolicy(LATER), START],
    [
      "has a managed policy",
      { ...bare(LATER), "iam list-attached-role-policies": { AttachedPolicies: [{ PolicyArn: "arn" }] } },
      START,
    ],
    ["has been assumed", bare(LATER, { RoleLastUsed: { LastUsedDate: LATER } }), START],
    ["trusts someone else", bare(LATER, { AssumeRolePolicyDocument: trusting("ec2") }), START],
    ["has a tag that is not planned", bare(LATER, OWNED), START],
    ["is older than the killed run", bare(EARLIER), START],
    ["was made long after the killed run", bare("2026-03-01T11:01:00Z"), START],
    ["is found with no sign of a killed run", bare(LATER), undefined],
  ])("is refused, with the command, if it %s", async (_, answers, since) => {
    await expect(survey(changes, answers, { since })).rejects.toThrow(
      /not-ours[^]*terraform import aws_iam_role.it shop/,
    );
  });

  test("is refused if the next apply would replace it", async () => {
    await expect(survey(changes, bare(LATER), { since: START, afterImport: "create" })).rejects.toThrow(
      "recover/made-otherwise",
    );
  });
});

test("a later plan does not ask again what an earlier one did", async () => {
  const changes = [
    change("aws_eks_access_entry", { cluster_name: "shop", principal_arn: ROLE.arn }),
    change("aws_iam_role", { name: "absent" }),
  ];
  const held = [resource("aws_eks_cluster", { id: "shop" })];
  const { repairs, asked } = await survey(changes, { "eks describe-access-entry": { accessEntry: {} } }, { held });
  expect(repairs).toHaveLength(1);
  expect(asked).toEqual(["eks describe-access-entry", "iam get-role"]);
});

test("an object that moves to another address is not recorded twice", async () => {
  const entry = { cluster_name: "shop", principal_arn: ROLE.arn };
  const held = [resource("aws_eks_cluster", { id: "shop" }), resource("aws_eks_access_entry", entry, {}, "old")];
  const answers = { "eks describe-access-entry": { accessEntry: {} } };
  const changes = [change("aws_eks_access_entry", entry)];
  expect((await survey(changes, answers, { held })).repairs).toEqual([]);
  expect((await survey(changes, answers, { held: held.slice(0, 1) })).repairs).toEqual([`import shop:${ROLE.arn}`]);
});

test.each([
  [
    "aws_route",
    { route_table_id: "rtb-1", gateway_id: "igw-1", destination_cidr_block: null, destination_ipv6_cidr_block: "::/0" },
    { destination_cidr_block: "0.0.0.0/0", destination_ipv6_cidr_block: "" },
    "rtb-1_::/0",
  ],
  [
    "aws_security_group_rule",
    {
      security_group_id: "sg-1",
      type: "ingress",
      protocol: "tcp",
      from_port: 80,
      to_port: 80,
      cidr_blocks: ["10.0.0.0/8"],
      ipv6_cidr_blocks: null,
    },
    { from_port: 443, to_port: 443, ipv6_cidr_blocks: [] },
    "sg-1_ingress_tcp_80_80_10.0.0.0/8",
  ],
])("an %s is not taken for the one beside it", async (type, values, differences, id) => {
  const permission = { IpProtocol: "tcp", FromPort: 80, ToPort: 80, IpRanges: [{ CidrIp: "10.0.0.0/8" }] };
  const answers = {
    "ec2 describe-route-tables": {
      RouteTables: [{ Routes: [{ DestinationIpv6CidrBlock: "::/0", GatewayId: "igw-1" }] }],
    },
    "ec2 describe-security-groups": { SecurityGroups: [{ IpPermissions: [permission] }] },
  };
  const repairsBeside = async (other) => {
    const parents = [resource("aws_route_table", { id: "rtb-1" }), resource("aws_security_group", { id: "sg-1" })];
    const held = [...parents, resource(type, other, {}, "other")];
    return (await survey([change(type, values)], answers, { held })).repairs;
  };
  expect(await repairsBeside({ ...values, ...differences })).toEqual([`import ${id}`]);
  expect(await repairsBeside({ ...values, ipv6_cidr_blocks: [], destination_cidr_block: "" })).toEqual([]);
});

const tagsOf = (tags) => Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
const subnet = (Name) => ({ "ec2 describe-subnets": { Subnets: [{ AvailabilityZone: "a", Tags: tagsOf({ Name }) }] } });

test.each([
  ["is empty", {}, {}, ["import vpc-1"]],
  ["has only Keelson's subnets", {}, subnet("shop-private-a"), ["import vpc-1"]],
  ["has another subnet", {}, subnet("databases"), []],
  ["is in use", {}, { "ec2 describe-network-interfaces": { NetworkInterfaces: [{}] } }, []],
  ["is tagged otherwise", { team: "data" }, {}, []],
  ["has one more tag", { owner: "other" }, {}, []],
])("a VPC of the same name and range that %s", async (_, otherTags, answers, expected) => {
  const tags = { Name: "shop", team: "web" };
  const { repairs } = await survey(
    [change("aws_vpc", { cidr_block: "10.0.0.0/16", tags })],
    {
      "ec2 describe-vpcs": { Vpcs: [{ VpcId: "vpc-1", Tags: tagsOf({ ...tags, ...otherTags }) }] },
      ...answers,
    },
    { since: START },
  );
  expect(repairs).toEqual(expected);
});

test("of two resources that look alike, only one gets the one object", async () => {
  const one = change("aws_eip", { tags: { Name: "nat" } });
  const answers = {
    "ec2 describe-addresses": { Addresses: [{ AllocationId: "eip-1", Tags: tagsOf({ Name: "nat" }) }] },
  };
  const { repairs } = await survey([one, { ...one, name: "other", address: "aws_eip.other" }], answers, {
    since: START,
  });
  expect(repairs).toEqual(["import eip-1"]);
});

test("an object that was made anew takes the place of the record of one that is gone", async () => {
  const changes = [change("aws_eks_addon", { cluster_name: "shop", addon_name: "coredns" })];
  const held = [resource("aws_eks_cluster", { id: "shop" }), resource("aws_eks_addon", { id: "gone" })];
  const { instances } = await survey(changes, { "eks describe-addon": { addon: { status: "ACTIVE" } } }, { held });
  expect(instances.map(({ attributes }) => attributes.id)).toEqual(["shop", "shop:coredns"]);
});

test("a tainted object is untainted at the address that it is moving from", async () => {
  const held = [resource("aws_iam_role", { id: "shop" }, { status: "tainted" }, "old")];
  const { repairs, instances } = await survey([change("aws_iam_role", ROLE, NEW_FIRST, TAINTED)], {}, { held });
  expect([repairs, instances]).toEqual([["untaint shop"], [{ attributes: { id: "shop" } }]]);
});

test.each([
  ["this cluster's", "shop-system", [], ["import lt-1"]],
  ["another cluster's", "blog-system", [], []],
  ["one that has instances", "shop-system", [{ ReservationId: "r-1" }], []],
])("a launch template with the same prefix that is %s", async (_, Value, Reservations, expected) => {
  const planned = { name_prefix: "system-", tag_specifications: [{ tags: { Name: "shop-system" } }] };
  const { repairs } = await survey(
    [change("aws_launch_template", planned)],
    {
      "ec2 describe-launch-templates": {
        LaunchTemplates: [
          { LaunchTemplateId: "lt-0", LaunchTemplateName: `system-gpu-${"1".repeat(26)}` },
          { LaunchTemplateId: "lt-1", LaunchTemplateName: `system-${"1".repeat(26)}` },
        ],
      },
      "ec2 describe-launch-template-versions": {
        LaunchTemplateVersions: [{ LaunchTemplateData: { TagSpecifications: [{ Tags: [{ Key: "Name", Value }] }] } }],
      },
      "ec2 describe-instances": { Reservations },
    },
    { since: START },
  );
  expect(repairs).toEqual(expected);
});

test.each([
  ["Enabled", [], [], ["import key"]],
  ["Enabled", [{ GrantId: "eks" }], [], []],
  ["Enabled", [], [{ TagKey: "owner", TagValue: "other" }], []],
  ["PendingDeletion", [], [], []],
])("a key that is %s, with the grants %j and the tags %j", async (KeyState, Grants, Tags, expected) => {
  const { repairs } = await survey(
    [change("aws_kms_key", { description: "shop's" })],
    {
      "kms list-keys": { Keys: [{ KeyId: "key" }] },
      "kms describe-key": { KeyMetadata: { Description: "shop's", KeyState } },
      "kms list-grants": { Grants },
      "kms list-resource-tags": { Tags },
    },
    { since: START },
  );
  expect(repairs).toEqual(expected);
});

test("an address that may be from a run of which there is no sign is neither taken nor made twice", async () => {
  const answers = {
    "ec2 describe-addresses": { Addresses: [{ AllocationId: "eip-1", Tags: tagsOf({ Name: "nat" }) }] },
  };
  await expect(survey([change("aws_eip", { tags: { Name: "nat" } })], answers)).rejects.toThrow(
    "import aws_eip.it eip-1",
  );
});

describe("an EKS cluster", () => {
  const cluster = { id: "shop", name: "shop" };
  const reports = (...statuses) => ({
    "eks describe-cluster": statuses.map((status) => ({ cluster: { status, roleArn: ROLE.arn } })),
  });
  const held = [resource("aws_eks_cluster", cluster, { status: "tainted" })];
  const whole = { ...cluster, arn: "arn" };
  const tainted = (actions, values = whole) => [change("aws_eks_cluster", values, actions, TAINTED)];

  test("that was tainted by hand stays tainted, and stops the command only if an apply cannot replace it", async () => {
    const byHand = { held: [resource("aws_eks_cluster", whole, { status: "tainted" })] };
    const { repairs, instances } = await survey(tainted(NEW_FIRST.toReversed()), reports("ACTIVE"), byHand);
    expect([repairs, instances[0].status]).toEqual([[], "tainted"]);
    for (const changes of [
      tainted(NEW_FIRST),
      tainted(NEW_FIRST.toReversed(), { ...whole, deletion_protection: true }),
    ])
      await expect(survey(changes, reports("ACTIVE"), byHand)).rejects.toThrow("terraform untaint aws_eks_cluster.it");
  });

  test("that was interrupted speaks for a tainted object which shows nothing by itself", async () => {
    const link = change("aws_route_table_association", { id: "link" }, NEW_FIRST, TAINTED);
    const linked = resource(link.type, { id: "link" }, { status: "tainted" });
    await expect(survey([link], {}, { held: [linked] })).rejects.toThrow("recover/tainted");
    const { repairs } = await survey([link, ...tainted(NEW_FIRST)], reports("ACTIVE"), { held: [linked, ...held] });
    expect(repairs).toEqual(["untaint shop", "untaint link"]);
  });

  test("that someone else made during the killed run is refused", async () => {
    const answers = { "eks describe-cluster": { cluster: { status: "ACTIVE", roleArn: "theirs", createdAt: LATER } } };
    await expect(survey([change("aws_eks_cluster", cluster)], answers, { since: START })).rejects.toThrow(
      "terraform import aws_eks_cluster.it shop",
    );
  });

  test("that is tainted is kept once it is ready, in whichever order it would be replaced", async () => {
    for (const actions of [NEW_FIRST, NEW_FIRST.toReversed()]) {
      const { repairs, instances } = await survey(tainted(actions), reports("ACTIVE"), { held });
      expect([repairs, instances]).toEqual([["untaint shop"], [{ attributes: cluster }]]);
    }
  });

  test("that has failed is left for Terraform to replace, where it can", async () => {
    expect((await survey(tainted(NEW_FIRST.toReversed()), reports("FAILED"), { held })).repairs).toEqual([]);
    await expect(survey(tainted(NEW_FIRST), reports("FAILED"), { held })).rejects.toThrow(
      "terraform apply -target=aws_eks_cluster.it",
    );
  });

  test("that has failed, and is not in the state, is recorded as tainted", async () => {
    const changes = [change("aws_eks_cluster", cluster)];
    const { instances } = await survey(changes, reports("FAILED"), { held: [resource("aws_iam_role", ROLE)] });
    expect(instances.at(-1)).toEqual({ attributes: cluster, status: "tainted" });
  });

  test("that a killed run was upgrading is waited for, up to the time-out", async () => {
    const [changes, answers] = [[change("aws_eks_cluster", cluster, ["update"])], reports("UPDATING")];
    await expect(survey(changes, answers, { timeout: "0s" })).rejects.toThrow("recover/still-busy");
  });
});

test("a tainted object that Terraform deletes first stays tainted, and one that it would make first does not", async () => {
  const held = [resource("aws_iam_role", { id: "shop" }, { status: "tainted" })];
  const repairsFor = async (actions) =>
    (await survey([change("aws_iam_role", ROLE, actions, TAINTED)], {}, { held })).repairs;
  expect([await repairsFor(NEW_FIRST.toReversed()), await repairsFor(NEW_FIRST)]).toEqual([[], ["untaint shop"]]);
});

describe("a GKE cluster's default pool", () => {
  const id = "projects/p/locations/l/clusters/shop";
  const cluster = { id, project: "p", location: "l", name: "shop", remove_default_node_pool: true };
  const refreshed = { ...cluster, self_link: "link", node_pool: [{ name: "default-pool" }] };
  const settled = change("google_container_cluster", refreshed, ["no-op"]);
  const interrupted = [resource("google_container_cluster", { ...cluster, operation: "operation-1" })];

  test("is removed after an interrupt during its removal, which taints the cluster", async () => {
    const changes = [change("google_container_cluster", refreshed, ["delete", "create"], TAINTED)];
    const held = [resource("google_container_cluster", cluster, { status: "tainted" })];
    const { instances } = await survey(changes, { [id]: { status: "RECONCILING" } }, { held });
    expect(instances).toEqual([{ attributes: { ...cluster, remove_default_node_pool: false } }]);
  });

  test("stays if no run was cut short, or if the stack has a pool of that name", async () => {
    const own = change("google_container_node_pool", { name: "default-pool" }, ["no-op"]);
    expect((await survey([settled], {}, { held: [resource("google_container_cluster", cluster)] })).repairs).toEqual(
      [],
    );
    expect((await survey([settled, own], {}, { held: interrupted })).repairs).toEqual([]);
    expect((await survey([settled], {}, { held: interrupted })).repairs).toEqual([`remove-default-pool ${id}`]);
  });
});
