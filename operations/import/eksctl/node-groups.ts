// eksctl's node groups. Those that it manages itself become managed ones.
import { basename } from "node:path";
import { acceleratorOf } from "../../../constructs/aws/eks/node-groups/images";
import { instanceTable, type InstanceType } from "../../../constructs/aws/instance-types";
import { quote, type Path } from "../../../constructs/core";
import { listAt } from "../../../constructs/core/differences";
import { asCode } from "../../../constructs/terraform/migration";
import type { SourceNode } from "../source-node";
import { CLUSTER_ADDRESS, type Conversion } from "./conversion";
import { attach, convertAddonPolicies, setBoundary } from "./iam";
import type { EksctlSubnet } from "./network";
import { convertImage } from "./user-data";

const DEFAULTS = { instanceType: "m5.large", size: 2, volumeSize: 80, publicKey: "~/.ssh/id_rsa.pub" };
const MOST_TYPES = 20;
/** eksctl's example spells two actions in a way that the AWS provider refuses. */
const REPAIR_ACTIONS = new Map([
  ["Terminate", "Replace"],
  ["Restart", "Reboot"],
]);
/** The policies that Keelson's node role has anyway, or has the equal of. */
const NODE_POLICIES =
  /:aws:policy\/(AmazonEKSWorkerNodePolicy|AmazonEKS_CNI_Policy|AmazonEC2ContainerRegistry(Pull|Read)Only)$/;

interface Group {
  readonly cluster: Conversion;
  readonly name: string;
  readonly piece: SourceNode;
  /** Its place in the cluster. */
  readonly at: Path;
  /** The place of its launch template's `transform`. */
  readonly template: Path;
}

export function convertNodeGroups(cluster: Conversion, subnets: readonly EksctlSubnet[]): void {
  const { config } = cluster;
  const pieces = [...config.at("nodeGroups").items, ...config.at("managedNodeGroups").items];
  for (const piece of pieces) {
    const name = cluster.text(piece.at("name"));
    if (name === undefined || cluster.get("nodeGroups", name) !== undefined) {
      cluster.refuse(
        piece,
        "import/incomplete-object",
        "This node group has no name, or that of another.",
        "Give it a name of its own.",
      );
      continue;
    }
    const group = { cluster, name, piece, at: ["nodeGroups", name], template: ["transform", `launchTemplate.${name}`] };
    cluster.put(group.at, piece, {});
    if (piece.path[0] === "nodeGroups") cluster.changed(piece, "This self-managed group is now a managed node group.");
    const types = convertInstances(group);
    convertSize(group);
    convertPlace(group, subnets);
    convertScheduling(group);
    convertRole(group);
    convertSsh(group);
    convertImage(cluster, group.at, piece, types[0] ?? "");
    if (piece.at("launchTemplate").isGiven) convertOwnTemplate(group);
    else convertTemplate(group);
    convertLoadBalancers(group);
    addDevicePlugins(group, types);
  }
  if (pieces[0]) {
    const message =
      "Nodes get Keelson's defaults: encrypted disks, no SSM policy, no alpha.eksctl.io labels, and pods kept from the node's role.";
    cluster.changed(
      pieces[0],
      message,
      'Where you rely on eksctl\'s, set "nodePolicies", "labels" or "metadataHopLimit: 2".',
    );
  }
}

function convertInstances({ cluster, piece, at }: Group): string[] {
  const mix = piece.at("instancesDistribution");
  const [single, selector] = [cluster.text(piece.at("instanceType")), piece.at("instanceSelector")];
  const listed = [...cluster.texts(piece.at("instanceTypes")), ...cluster.texts(mix.at("instanceTypes"))];
  if (single && single !== "mixed") listed.push(single);
  const isSelected = listed.length === 0 && selector.keys.length > 0;
  const types = isSelected ? selectTypes(cluster, selector) : listed.length > 0 ? listed : [DEFAULTS.instanceType];
  cluster.set([...at, "instanceTypes"], types, isSelected ? selector : piece.at("instanceType"));

  const share = cluster.number(mix.at("onDemandPercentageAboveBaseCapacity")) ?? 100;
  const base = cluster.number(mix.at("onDemandBaseCapacity")) ?? 0;
  const isSpot = share === 0 && base === 0;
  if (cluster.flag(piece.at("spot")) || isSpot) cluster.put([...at, "spot"], piece.at("spot"), true);
  if (share < 100 && !isSpot)
    cluster.dropped(
      mix,
      "A managed group is all Spot or all On-Demand, so this one is On-Demand.",
      'Add a second group with "spot: true".',
    );
  cluster.lost(mix.at("maxPrice"), "A managed group takes no price limit: it pays up to the On-Demand price.");
  const strategy = mix.at("spotAllocationStrategy");
  if (strategy.text?.endsWith("capacity-optimized"))
    cluster.converted(strategy, "EKS chooses a managed group's Spot pools by their capacity itself.");
  if (mix.at("capacityRebalance").value === true) cluster.use(mix.at("capacityRebalance"));
  return types;
}

/** eksctl asks EC2 for the types that fit. Here the table answers, with its cheapest. */
function selectTypes(cluster: Conversion, selector: SourceNode): string[] {
  const [cpu, gpus] = [cluster.number(selector.at("vCPUs")), cluster.number(selector.at("gpus"))];
  const [, amount, unit = "g"] =
    /^([\d.]+) ?(?:([mgt])i?b?)?$/.exec(selector.at("memory").text?.toLowerCase() ?? "") ?? [];
  if (amount) cluster.use(selector.at("memory"));
  const memoryMiB = Number(amount) * 1024 ** "mgt".indexOf(unit);
  const arch = cluster.text(selector.at("cpuArchitecture")) === "arm64" ? "arm64" : "amd64";
  const price = ({ onDemandPrice }: InstanceType): number => onDemandPrice ?? Number.MAX_VALUE;
  const types = instanceTable()
    .allTypes()
    .filter((type) => type.arch === arch && type.hypervisor === "nitro" && (cpu ?? type.cpu) === type.cpu)
    .filter(
      (type) =>
        (!amount || type.memoryMiB === memoryMiB) &&
        (gpus === undefined || (type.gpu ? type.gpu.count || -1 : 0) === gpus),
    )
    .sort((a, b) => price(a) - price(b))
    .slice(0, MOST_TYPES);
  const fix = 'Remove any that the region lacks: see "aws ec2 describe-instance-type-offerings".';
  cluster.changed(selector, "The selector is now a list of the cheapest Nitro instance types that fit it.", fix);
  return types.map(({ name }) => name);
}

/** Those that eksctl installs unasked (ClusterTasksForNodeGroups in its pkg/eks/tasks.go). */
function addDevicePlugins({ cluster, piece, at }: Group, types: readonly string[]): void {
  const add = (name: string): void => {
    cluster.put(["addons", name], piece, {});
    cluster.changed(piece, `eksctl installs a device plugin for these nodes, which is now the add-on ${name}.`);
  };
  const devices = types.map(acceleratorOf);
  const family = piece.at("amiFamily").text ?? "AmazonLinux2023";
  if (devices.includes("NVIDIA") && /^AmazonLinux/i.test(family)) add("nvidia-device-plugin");
  if (cluster.get(...at, "efa") === true) add("aws-efa-device-plugin");
  // Bottlerocket's image has this one built in.
  if (devices.includes("NEURON") && !/^Bottlerocket/i.test(family))
    cluster.dropped(
      piece,
      "eksctl installs the Neuron device plugin for these nodes, and Keelson has no add-on for it.",
      'Add its chart to "releases".',
    );
}

function convertSize({ cluster, piece, at, name }: Group): void {
  const [least, desired, most] = ["minSize", "desiredCapacity", "maxSize"].map((key) => cluster.number(piece.at(key)));
  const min = least ?? desired ?? DEFAULTS.size;
  cluster.put([...at, "min"], piece.at("minSize"), min);
  cluster.put([...at, "max"], piece.at("maxSize"), most ?? Math.max(desired ?? min, 1));
  if (desired !== min) cluster.put([...at, "desired"], piece.at("desiredCapacity"), desired);
  cluster.copy(at, piece, {
    "updateConfig.maxUnavailable": "maxUnavailable",
    "nodeRepairConfig.enabled": "repair",
    releaseVersion: "releaseVersion",
  });
  const percentage = cluster.number(piece.at("updateConfig", "maxUnavailablePercentage"));
  if (percentage !== undefined) cluster.put([...at, "maxUnavailable"], piece.at("updateConfig"), `${percentage}%`);
  // The provider's names for the rest are eksctl's.
  const [repair, to] = [piece.at("nodeRepairConfig"), ["transform", `nodeGroup.${name}`, "nodeRepairConfig"]];
  for (const key of repair.keys.filter((one) => one !== "enabled")) cluster.put([...to, key], repair.at(key));
  for (const [index, override] of repair.at("nodeRepairConfigOverrides").items.entries()) {
    const given = override.at("repairAction");
    const action = REPAIR_ACTIONS.get(given.text ?? "");
    if (action === undefined) continue;
    cluster.put([...to, "nodeRepairConfigOverrides", index, "repairAction"], given, action);
    cluster.changed(given, `EKS calls this action ${quote(action)}.`);
  }
}

function convertPlace({ cluster, piece, at }: Group, subnets: readonly EksctlSubnet[]): void {
  const isPublic = !cluster.flag(piece.at("privateNetworking"));
  const [zones, named] = [cluster.texts(piece.at("availabilityZones")), cluster.texts(piece.at("subnets"))];
  const tier = subnets.filter((subnet) => subnet.isPublic === isPublic);
  const chosen = named.map((name) => tier.find(({ key }) => key === name) ?? { zone: name, id: name });
  cluster.lost(
    piece.at("localZones"),
    "EKS runs no managed node group in a Local Zone, so this one runs in the region.",
  );
  const hasEfa = piece.at("efaEnabled").value === true;
  /** A group with EFA gets a placement group, which lies in one zone. */
  const narrowed = <Place>(own: readonly Place[], all: readonly Place[]): readonly Place[] => {
    const places = own.length > 0 ? own : all;
    if (!hasEfa || places.length < 2) return own;
    const fix = 'Name another in the group\'s "zones" or "subnetIds" if that one lacks the instance type.';
    cluster.changed(piece.at("efaEnabled"), "EFA's traffic cannot leave a zone, so this group runs in the first.", fix);
    return places.slice(0, 1);
  };
  if (cluster.get("network", "vpcId") === undefined) {
    const own = [...zones, ...chosen.map(({ zone }) => zone)];
    cluster.put(
      [...at, "zones"],
      piece.at("availabilityZones"),
      narrowed(own, listAt(cluster.get("network", "zones"))),
    );
    if (isPublic) cluster.put([...at, "public"], piece.at("privateNetworking"), true);
    return;
  }
  const inZones = tier.filter(({ zone }) => zones.includes(zone));
  if (named.length === 0 && zones.some((zone) => !inZones.some((subnet) => subnet.zone === zone)))
    cluster.lost(
      piece.at("availabilityZones"),
      "The file does not say which subnets lie in these zones.",
      'List them in the group\'s "subnetIds".',
    );
  const places = [chosen, inZones, isPublic ? tier : []].find(({ length }) => length > 0) ?? [];
  cluster.put(
    [...at, "subnetIds"],
    piece.at("subnets"),
    structuredClone(
      narrowed(
        places.map(({ id }) => id),
        listAt(cluster.get("network", "subnetIds")),
      ),
    ),
  );
}

function convertScheduling({ cluster, piece, at }: Group): void {
  for (const key of ["labels", "tags"]) cluster.put([...at, key], piece.at(key), cluster.textMap(piece.at(key)));
  const given = piece.at("taints");
  const taints = [
    ...given.items.map((taint) => ["key", "value", "effect"].map((key) => cluster.text(taint.at(key)))),
    // The older form is a map from key to "value:effect".
    ...Object.entries(cluster.textMap(given) ?? {}).map(([key, text]) => [
      key,
      ...(text.includes(":") ? text : `:${text}`).split(":"),
    ]),
  ];
  cluster.put(
    [...at, "taints"],
    given,
    taints.map(([key, value, effect]) => ({ key, ...(value && { value }), effect })),
  );
  if (cluster.flag(piece.at("propagateASGTags")))
    cluster.converted(
      piece.at("propagateASGTags"),
      'Keelson tags the Auto Scaling group with the labels and taints when "min" is 0.',
    );
}

function convertRole({ cluster, piece, at }: Group): void {
  const iam = piece.at("iam");
  cluster.put([...at, "roleArn"], iam.at("instanceRoleARN"));
  const roleName = iam.at("instanceRoleName");
  if ((cluster.get("nodeRoleName") ?? roleName.text) === roleName.text) cluster.put(["nodeRoleName"], roleName);
  setBoundary(cluster, "nodeRole", iam.at("instanceRolePermissionsBoundary"));

  const own = cluster.texts(iam.at("attachPolicyARNs")).filter((arn) => !NODE_POLICIES.test(arn));
  for (const arn of own) attach(cluster, ["nodePolicies"], iam.at("attachPolicyARNs"), arn);
  const hasPolicies = convertAddonPolicies(cluster, iam.at("withAddonPolicies")) || own.length > 0;
  if (hasPolicies) {
    const fix = 'To narrow them, give the pods a role under "workloadRoles".';
    cluster.changed(iam, 'The group\'s policies are now in "nodePolicies", on the role that all groups share.', fix);
  }
  const isBlocked = cluster.flag(piece.at("disablePodIMDS"));
  const podsUseRole = isBlocked === undefined ? hasPolicies : !isBlocked;
  if (podsUseRole && !piece.at("launchTemplate").isGiven) cluster.put([...at, "metadataHopLimit"], iam, 2);
}

function convertSsh({ cluster, piece, at, name }: Group): void {
  const ssh = piece.at("ssh");
  const groups = cluster.texts(piece.at("securityGroups", "attachIDs"));
  const shared = cluster.text(cluster.config.at("vpc", "sharedNodeSecurityGroup"));
  cluster.append(
    [...at, "securityGroupIds"],
    piece.at("securityGroups", "attachIDs"),
    shared ? [...groups, shared] : groups,
  );
  for (const key of ["withShared", "withLocal"])
    if (piece.at("securityGroups", key).value === true) cluster.use(piece.at("securityGroups", key));
  if (cluster.flag(ssh.at("enableSsm")))
    attach(cluster, ["nodePolicies"], ssh, cluster.awsPolicy("AmazonSSMManagedInstanceCore"));

  const [keyName, key, path] = ["publicKeyName", "publicKey", "publicKeyPath"].map((one) => cluster.text(ssh.at(one)));
  const sources = cluster.texts(ssh.at("sourceSecurityGroupIds"));
  if (!(cluster.flag(ssh.at("allow")) ?? (keyName ?? key ?? path) !== undefined)) return;
  const add = (type: string, suffix: string, body: object): string =>
    cluster.terraform("resource", type, `ssh_${name}${suffix}`, ssh, { ...body });
  const keyPair = (): unknown => {
    const public_key = asCode(key) ?? keyVariable(cluster, ssh, path ?? DEFAULTS.publicKey);
    return {
      $terraform: `${add("aws_key_pair", "", { key_name_prefix: asCode(`${cluster.key}-${name}-`), public_key })}.key_name`,
    };
  };
  cluster.put([...at, "sshKeyName"], ssh, keyName ?? keyPair());

  const vpcId = `\${${CLUSTER_ADDRESS}.vpc_config[0].vpc_id}`;
  const group = add("aws_security_group", "", { description: "SSH to the nodes of one group", vpc_id: vpcId });
  const isOpen = sources.length === 0 && piece.at("privateNetworking").value !== true;
  const range = (): unknown =>
    cluster.get("network", "cidr") ??
    `\${${cluster.terraform("data", "aws_vpc", "ssh", ssh, { id: vpcId })}.cidr_block}`;
  const peers =
    sources.length > 0
      ? sources.map((id) => ({ referenced_security_group_id: asCode(id) }))
      : [{ cidr_ipv4: isOpen ? "0.0.0.0/0" : range() }];
  for (const [index, peer] of peers.entries())
    add("aws_vpc_security_group_ingress_rule", `_${index}`, {
      security_group_id: `\${${group}.id}`,
      ip_protocol: "tcp",
      from_port: 22,
      to_port: 22,
      ...peer,
    });
  cluster.append([...at, "securityGroupIds"], ssh, [{ $terraform: `${group}.id` }]);
  if (isOpen)
    cluster.changed(
      ssh,
      'As with eksctl, port 22 of these public nodes is open to the internet. The rule stands under "terraform".',
      "Narrow its cidr_ipv4.",
    );
}

/** The key's file is on one person's machine, so a variable takes its place. */
function keyVariable(cluster: Conversion, ssh: SourceNode, path: string): string {
  const name = `ssh_${basename(path).replace(/\W+/g, "_")}`;
  cluster.variables[name] = { description: `The public key in ${path}` };
  cluster.changed(
    ssh,
    `The key in ${quote(path)} now comes from a Terraform variable.`,
    `Set TF_VAR_${name} to that file's content.`,
  );
  return `\${var.${name}}`;
}

function convertOwnTemplate({ cluster, piece, at, name }: Group): void {
  const given = piece.at("launchTemplate");
  const id = cluster.text(given.at("id"));
  const version = cluster.text(given.at("version")) ?? {
    $terraform: `${cluster.terraform("data", "aws_launch_template", name, given, { id: asCode(id) })}.default_version`,
  };
  const setsInstanceType = !piece.at("instanceTypes").isGiven;
  cluster.put([...at, "launchTemplate"], given, { id, version, ...(setsInstanceType && { setsInstanceType }) });
  const fix = 'Correct "instanceTypes" to match the template, and add "setsImage: true" if it names an image.';
  cluster.changed(given, "Import cannot see inside this launch template.", fix);
}

function convertTemplate({ cluster, piece, at, template, name }: Group): void {
  convertVolume(cluster, [...at, "disk"], piece);
  for (const volume of piece.at("additionalVolumes").items) {
    const place = [...at, "volumes", cluster.text(volume.at("volumeName")) ?? ""];
    convertVolume(cluster, place, volume);
    cluster.put([...place, "snapshotId"], volume.at("snapshotID"));
  }

  const target = piece.at("capacityReservation", "capacityReservationTarget");
  const market = piece.at("instanceMarketOptions", "marketType");
  const reservation = market.text === "capacity-block" && cluster.use(market) ? "capacityBlock" : "capacityReservation";
  cluster.copy(at, target, { capacityReservationID: reservation, capacityReservationResourceGroupARN: reservation });
  cluster.copy(at, piece, { efaEnabled: "efa", "placement.groupName": "placementGroup" });
  cluster.copy(template, piece, {
    enableDetailedMonitoring: "monitoring.enabled",
    enclaveEnabled: "enclaveOptions.enabled",
    cpuCredits: "creditSpecification.cpuCredits",
    "capacityReservation.capacityReservationPreference":
      "capacityReservationSpecification.capacityReservationPreference",
  });
  cluster.put(
    [...template, "ebsOptimized"],
    piece.at("ebsOptimized"),
    cluster.flag(piece.at("ebsOptimized"))?.toString(),
  );
  if (cluster.flag(piece.at("disableIMDSv1")) === false)
    cluster.put([...template, "metadataOptions", "httpTokens"], piece.at("disableIMDSv1"), "optional");

  const [prefix, instanceName] = [cluster.text(piece.at("instancePrefix")), cluster.text(piece.at("instanceName"))];
  if (prefix ?? instanceName)
    cluster.put(
      [...at, "tags", "Name"],
      piece,
      [prefix, instanceName ?? `${cluster.key}-${name}-Node`].filter(Boolean).join("-"),
    );
}

function convertVolume(cluster: Conversion, at: Path, volume: SourceNode): void {
  cluster.put([...at, "size"], volume.at("volumeSize"), cluster.number(volume.at("volumeSize")) ?? DEFAULTS.volumeSize);
  cluster.copy(at, volume, { volumeType: "type", volumeIOPS: "iops", volumeThroughput: "throughput" });
  if (cluster.flag(volume.at("volumeEncrypted")) === false)
    cluster.converted(volume.at("volumeEncrypted"), "Keelson encrypts every disk.");
  const piece = volume.at("volumeKmsKeyID");
  const key = cluster.text(piece);
  if (key === undefined || /^arn:.*:key\//.test(key)) cluster.put([...at, "keyArn"], piece, key);
  else
    cluster.put([...at, "keyArn"], piece, {
      $terraform: `${cluster.terraform("data", "aws_kms_key", key, piece, { key_id: asCode(key) })}.arn`,
    });
}

function convertLoadBalancers({ cluster, piece, name }: Group): void {
  const autoscaling_group_name = `\${aws_eks_node_group.cluster_compute_group_${name}.resources[0].autoscaling_groups[0].name}`;
  for (const [key, argument] of Object.entries({
    targetGroupARNs: "lb_target_group_arn",
    classicLoadBalancerNames: "elb",
  })) {
    for (const [index, target] of cluster.texts(piece.at(key)).entries()) {
      const body = { autoscaling_group_name, [argument]: asCode(target) };
      cluster.terraform("resource", "aws_autoscaling_attachment", `${name}_${argument}_${index}`, piece.at(key), body);
    }
  }
}
