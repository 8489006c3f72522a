// Keys are taken out of running clusters, and a pinned node group's launch template is edited, with the real providers.
import { eksCluster, ROLE } from "../support/eks";
import { gkeCluster } from "../support/gke";
import { startGkeApi } from "./gke-api";
import { ACCOUNT, Project, run, startAws, startKubernetes } from "./rig";

async function start(env) {
  const project = new Project({ env });
  return async (shop) => (await project.synth({ version: 1, clusters: { shop } })).stack("shop-infra");
}

/** What a run that must stop says, on one line. */
async function refusal(stack, ...args: string[]) {
  const { status, output } = await stack.run([...args, "-no-color"], { allowFailure: true });
  expect(status).toBe(1);
  return output.replace(/\s+/g, " ");
}

const afterOf = ({ changes }, type) => changes.find((one) => one.type === type).change.after;
const group = (more = {}) => ({ instanceTypes: ["m6i.large"], min: 2, max: 4, ...more });

test("on EKS, a removed key returns to its default, or stops the plan until the default is written", async () => {
  const aws = await startAws();
  const infraOf = await start(aws.env);
  const access = (more = {}) => ({
    ci: { principalArn: `${ROLE.replace(/\d+/, ACCOUNT)}/ci`, policy: "view", ...more },
  });
  const full = eksCluster({
    autoMode: {},
    zonalShift: true,
    controlPlaneTier: "tier-xl",
    support: "standard",
    eksAddons: { coredns: { configuration: { replicaCount: 3 } } },
    nodeGroups: { main: group({ repair: true, disk: { iops: 4000, throughput: 250 } }) },
    access: access({ username: "ci" }),
  });
  await (await infraOf(full)).apply();

  const ofCluster = await refusal(await infraOf(eksCluster()), "plan");
  for (const words of ['"autoMode: false"', '"zonalShift: false"', '"iops: 3000"', '"throughput: 125"'])
    expect(ofCluster).toContain(words);
  const off = { autoMode: false, zonalShift: false };
  const disk = { iops: 3000, throughput: 125 };
  const ofParts = await refusal(
    await infraOf(eksCluster({ ...off, nodeGroups: { main: { disk } }, access: access() })),
    "plan",
  );
  for (const words of ["eksAddons.coredns", '"username" back']) expect(ofParts).toContain(words);

  const defaults = eksCluster({
    ...off,
    nodeGroups: { main: { disk } },
    eksAddons: { coredns: { configuration: {} } },
  });
  await (await infraOf(defaults)).apply();
  const { changes, json } = await (await infraOf(eksCluster())).plan();
  // Only the IAM that Auto Mode needed on its way out is left to remove.
  expect(changes.filter(({ type }) => !type.startsWith("aws_iam_role"))).toEqual([]);
  const valuesOf = (type) =>
    json.prior_state.values.root_module.resources.find((one) => one.mode === "managed" && one.type === type).values;
  expect(valuesOf("aws_eks_cluster")).toMatchObject({
    compute_config: [{ enabled: false }],
    zonal_shift_config: [{ enabled: false }],
    control_plane_scaling_config: [{ tier: "standard" }],
    upgrade_policy: [{ support_type: "EXTENDED" }],
  });
  expect(valuesOf("aws_eks_node_group").node_repair_config).toMatchObject([{ enabled: false }]);
});

test("a VPC's IPv6 ranges cannot be removed", async () => {
  const infraOf = await start((await startAws()).env);
  const target = "-target=aws_subnet.cluster_network_private_eu-west-1a";
  const dual = await infraOf(eksCluster({ network: { ipv6: true } }));
  await dual.run(["apply", "-auto-approve", target]);
  expect(await refusal(await infraOf(eksCluster()), "plan", target)).toContain('Write "ipv6: true"');
});

test("an EKS cluster can get a key for its Secrets, and no edit then changes or deletes that key", async () => {
  const aws = await startAws();
  const infraOf = await start(aws.env);
  const withKey = (secretsKey) => infraOf(eksCluster({ secretsKey }));
  const clusterOf = ({ json }) =>
    json.prior_state.values.root_module.resources.find(({ type }) => type === "aws_eks_cluster").values;
  const made = await withKey("create");
  await made.apply();
  const own = clusterOf(await made.plan()).encryption_config[0].provider[0].key_arn;
  expect(await refusal(await withKey(`${own.slice(0, -4)}0000`), "plan")).toContain('last "secretsKey" back');
  const { changes } = await (await withKey(own)).plan();
  expect(changes.map(({ type, change }) => `${change.actions} ${type}`)).toEqual(["forget aws_kms_key"]);

  const laterOf = await start((await startAws()).env);
  await (await laterOf(eksCluster({ secretsKey: "aws-owned" }))).apply();
  const first = await (await laterOf(eksCluster({ secretsKey: own }))).plan();
  expect(afterOf(first, "aws_eks_cluster").encryption_config).toMatchObject([{ provider: [{ key_arn: own }] }]);
});

test("a launch template edit moves no pinned node group", async () => {
  const aws = await startAws();
  const infraOf = await start(aws.env);
  const releaseVersion = "1.36.1-20260601";
  const withDisk = (size, kubernetesVersion = "1.36") =>
    infraOf(
      eksCluster({
        kubernetesVersion,
        nodeGroups: {
          main: {
            instanceTypes: ["c6i.32xlarge"],
            zones: ["eu-west-1a"],
            ...(size === 50 && { efa: true, placementGroup: "close" }),
          },
          ...(kubernetesVersion === "1.36" && { pinned: group({ disk: { size }, releaseVersion }) }),
          held: group({ disk: { size }, kubernetesVersion: "1.35" }),
        },
      }),
    );
  // EKS makes a group only at the cluster's version.
  await (await withDisk(50, "1.35")).apply();
  await (await withDisk(50)).apply();
  const infra = await withDisk(60);
  const groupsOf = async () => {
    const { resources } = JSON.parse((await infra.run(["show", "-json"])).stdout).values.root_module;
    const groups = resources.filter(({ type }) => type === "aws_eks_node_group");
    return Object.fromEntries(groups.map(({ name, values }) => [name.split("_").at(-1), values]));
  };
  const before = await groupsOf();
  const { changes } = await infra.plan();
  expect(
    changes.find(({ address }) => address === "aws_launch_template.cluster_compute_group_main").change,
  ).toMatchObject({
    before: { network_interfaces: [{ interface_type: "efa" }], placement: [{ group_name: "close" }] },
    after: { network_interfaces: [], placement: [] },
  });

  const [, command] = /run: aws (eks update-nodegroup-version .*? --release-version \S+)/.exec(
    await refusal(infra, "apply", "-auto-approve"),
  )!;
  expect((await groupsOf()).held).toMatchObject({ version: "1.35", launch_template: [{ version: "1" }] });
  await run("aws", [...command!.split(" "), "--region=eu-west-1"], { env: aws.env });
  await infra.apply();
  expect(await infra.drift()).toBe("");
  const launch_template = [{ version: "2" }];
  expect(await groupsOf()).toMatchObject({
    main: { launch_template, id: before.main.id },
    pinned: { launch_template, release_version: releaseVersion },
    held: { launch_template, version: "1.35", id: before.held.id },
  });
});

test("on GKE, a removed key returns to its default, or stops the plan until the default is written", async () => {
  const google = await startGkeApi(await startKubernetes({ controllers: false }));
  const infraOf = await start(google.env);
  const cluster = (settings = {}, pool = {}) =>
    gkeCluster({ deletionProtection: false, pool: { machineType: "n1-standard-4", count: 2, ...pool }, ...settings });
  const fixed = { gpu: { type: "nvidia-tesla-t4" }, localSsds: 1, maxPodsPerNode: 64 };
  const full = cluster(
    {
      features: {
        gatewayApi: true,
        costAllocation: true,
        secretManager: true,
        binaryAuthorization: true,
        backup: true,
      },
      zones: ["asia-east1-a", "asia-east1-b"],
      authorizedNetworks: ["203.0.113.0/24"],
      logging: { components: ["APISERVER"] },
      monitoring: { components: ["POD"] },
      googleGroups: "gke-security-groups@example.com",
      notifications: {},
      autoProvisioning: { limits: { cpu: 99, memoryGb: 99 } },
    },
    { ...fixed, kubelet: { podPidsLimit: 4096 }, disk: { type: "pd-ssd" } },
  );
  await (await infraOf(full)).apply();

  const ofCluster = await refusal(await infraOf(cluster()), "plan");
  const keys =
    "features.backup zones authorizedNetworks logging monitoring googleGroups notifications autoProvisioning";
  for (const key of keys.split(" ")) expect(ofCluster).toContain(`Write "${key}`);
  const defaults = {
    features: { backup: false },
    zones: ["asia-east1-a"],
    authorizedNetworks: ["0.0.0.0/0"],
    logging: { components: ["WORKLOADS"] },
    monitoring: {},
    transform: { cluster: { authenticatorGroupsConfig: { securityGroup: "" } } },
    notifications: false,
    autoProvisioning: false,
  };
  const ofPool = await refusal(await infraOf(cluster(defaults)), "plan");
  for (const words of ['"kubelet: {}"', "type: pd-balanced", ...Object.keys(fixed).map((key) => `"${key}" off`)])
    expect(ofPool).toContain(words);

  const plan = await (
    await infraOf(cluster(defaults, { ...fixed, kubelet: {}, disk: { type: "pd-balanced" } }))
  ).plan();
  // The APIs of the removed features stay on.
  const removed = plan.changes.filter(
    ({ change }) => change.actions.join() !== "update" && change.before?.disable_on_destroy !== false,
  );
  expect(removed.map(({ type }) => type)).toEqual(["google_pubsub_topic"]);
  expect(afterOf(plan, "google_container_cluster")).toMatchObject({
    gateway_api_config: [{ channel: "CHANNEL_DISABLED" }],
    cost_management_config: [{ enabled: false }],
    secret_manager_config: [{ enabled: false }],
    binary_authorization: [{ evaluation_mode: "DISABLED" }],
    authenticator_groups_config: [{ security_group: "" }],
    node_locations: [],
  });
  expect(afterOf(plan, "google_container_node_pool").node_config[0].kubelet_config[0].pod_pids_limit).toBeFalsy();
});
