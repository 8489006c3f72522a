// Repairs what moto gets wrong about EKS, and does what EKS is documented to do by itself.
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import Ajv from "ajv";
import { parse } from "yaml";
import { callAws, type Caller, element, principalIn, principalOf } from "./aws-call";
import { EksObjects, failure, type Fields, MISSING_KINDS, type Reply, reply, UPDATED } from "./eks-objects";
import type { Kubernetes } from "./kubernetes";
import { sourcePath } from "./sources";

interface EksRequest {
  caller: Caller;
  method: string;
  url: string;
  body: string;
}

export class EksFront {
  readonly apiServers = new Map<string, Kubernetes>();
  private readonly missing = new EksObjects();
  /** By ARN, what AWS would say of a cluster or node group and moto does not. */
  private readonly repairs = new Map<string, Fields>();
  /** By cluster name, a creator who was made an administrator. */
  private readonly creators = new Map<string, string>();

  /** The access entries that EKS made itself, each with the ARNs of the node groups or the cluster that use it. */
  private readonly ownEntries = new Map<string, Set<string>>();

  keys() {
    return [...this.missing.objects.keys()];
  }

  /** Whether the principal made the cluster, or has an access entry with the policy of a cluster's administrator. */
  isAdministrator(cluster: string, principal: string) {
    return [...this.holdersOf(cluster, "AmazonEKSClusterAdminPolicy"), this.creators.get(cluster)].includes(principal);
  }

  /** The principals whose access entry has this access policy. */
  holdersOf(cluster: string, policy: string) {
    return this.keys()
      .map((key) => key.split(" "))
      .filter((path) => path[2] === cluster && path.at(-1)!.endsWith(`/${policy}`))
      .map((path) => principalIn(path[4]!));
  }

  async answer({ caller, method, url, body }: EksRequest, askMoto: () => Promise<Reply>) {
    const path = url.split("?")[0]!.split("/").slice(1).map(decodeURIComponent);
    const input = body ? JSON.parse(body) : Object.fromEntries(new URLSearchParams(url.split("?")[1]));
    if (path.at(-2) === "updates") return UPDATED;
    if (path.at(-1) === "supported-versions") return addonVersions(input);
    if (path[0] === "tags" && method !== "GET" && !path[1]!.includes(":cluster/"))
      return this.retag(caller, path[1]!, input.tags, new URLSearchParams(url.split("?")[1]).getAll("tagKeys"));
    const why = await this.whyRefused(caller, method, path, input);
    if (why) return failure(400, "InvalidParameterException", why);
    if (path[0] === "clusters" && MISSING_KINDS[path[2]!])
      return this.missing.answer(method, caller.region, path, input);
    if (method === "POST" && ["updates", "update-version"].includes(path.at(-1)!))
      return this.updateVersion(caller, path.slice(0, -1), input);
    if (method === "POST" && path.at(-1) === "update-config") {
      const hadEntries = hasEntries(await this.describe(caller, path[1]!));
      await this.updateRepairs(caller, path.slice(0, -1), input);
      const cluster = await this.describe(caller, path[1]!);
      if (path.length === 3) await this.actOn(caller, cluster, input);
      if (!hadEntries && hasEntries(cluster)) await this.addFirstEntries(caller, cluster);
      // moto answers for a node group's size, labels and taints, and not as EKS does for a cluster.
      return path.length > 3 ? askMoto() : UPDATED;
    }

    const answer = await askMoto();
    const { cluster, nodegroup, fargateProfile } =
      answer.status === 200 ? JSON.parse(answer.body.toString()) : ({} as Fields);
    if (method === "POST" && fargateProfile) {
      const owner = await this.describe(caller, path[1]!);
      this.addEntry(caller, owner, owner.arn, input.podExecutionRoleArn, "FARGATE_LINUX");
    }
    if (!cluster && !nodegroup) return answer;
    const arn = cluster?.arn ?? nodegroup.nodegroupArn;
    if (method === "POST") {
      this.repairs.set(
        arn,
        await (cluster ? this.completeCluster(caller, input) : completeNodeGroup(caller, nodegroup, input)),
      );
    }
    const repairs = this.repairs.get(arn)!;
    if (method === "POST" && cluster) await this.actOn(caller, { ...cluster, ...repairs }, input);
    if (method === "POST" && nodegroup) {
      // EKS cannot tell the system of a custom image (aws/containers-roadmap, issue 2327).
      const type = input.amiType?.startsWith("WINDOWS") ? "EC2_WINDOWS" : "EC2_LINUX";
      this.addEntry(caller, await this.describe(caller, path[1]!), arn, input.nodeRole, type);
    }
    if (method === "DELETE") this.releaseEntries(arn);
    if (method === "DELETE" && cluster) {
      const GroupId = (repairs.resourcesVpcConfig as Fields).clusterSecurityGroupId;
      await callAws(caller, "ec2", "DeleteSecurityGroup", { GroupId });
    }
    return reply(
      cluster
        ? { cluster: { ...cluster, ...repairs, ...this.connection(cluster.name) } }
        : { nodegroup: { ...nodegroup, ...repairs } },
    );
  }

  private async describe(caller: Caller, name: string) {
    const { cluster } = await callAws(caller, "eks", `GET /clusters/${name}`);
    return { ...cluster, ...this.repairs.get(cluster.arn) };
  }

  /** moto changes the tags of clusters alone. */
  private async retag(caller: Caller, arn: string, added: Fields, removed: string[]) {
    const [, cluster, group] = /:nodegroup\/([^/]+)\/([^/]+)/.exec(arn) ?? [];
    const object = this.repairs.get(arn) ?? [...this.missing.objects.values()].find((one) => isNamed(one, arn));
    if (!object) return failure(404, "NotFoundException", `${arn} was not found`);
    if (group)
      object.tags ??= (await callAws(caller, "eks", `GET /clusters/${cluster}/node-groups/${group}`)).nodegroup.tags;
    const tags = Object.entries({ ...(object.tags as Fields), ...added });
    object.tags = Object.fromEntries(tags.filter(([key]) => !removed.includes(key)));
    return reply({});
  }

  /** The limits that the API reference gives in words, and its model does not hold. */
  private async whyRefused(caller: Caller, method: string, path: string[], input) {
    if (method === "POST" && path.join() === "clusters") {
      const { subnetIds = [], securityGroupIds = [] } = input.resourcesVpcConfig;
      if (subnetIds.length < 2) return "A cluster needs at least two subnets";
      return securityGroupIds.length > 5 && "A cluster takes up to five security groups";
    }
    if (method === "DELETE" && path[0] === "clusters" && path.length === 2) {
      const cluster = await this.describe(caller, path[1]!).catch(() => undefined);
      return cluster?.deletionProtection && "The cluster has deletion protection";
    }
    if (method !== "POST") return undefined;
    if (path[2] === "access-entries" && !hasEntries(await this.describe(caller, path[1]!)))
      return "Access entries need the authentication mode API or API_AND_CONFIG_MAP";
    if (path[2] === "addons") return configurationFault(input.addonName ?? path[3], input.configurationValues);
    if (path[2] !== "node-groups") return undefined;
    const running = path.length > 3 && (await callAws(caller, "eks", `GET /${path.slice(0, 4).join("/")}`)).nodegroup;
    const { minSize, desiredSize, maxSize } = { ...running.scalingConfig, ...input.scalingConfig };
    if (desiredSize < minSize || desiredSize > maxSize) return "The desired size must lie within the group's limits";
    if (running) return undefined;
    const { version } = await this.describe(caller, path[1]!);
    if (![undefined, version].includes(input.version)) return `A new group must have the cluster's version, ${version}`;
    if (!input.launchTemplate) return undefined;
    const { id, name, version: number = "$Default" } = input.launchTemplate;
    const template: string = await callAws(caller, "ec2", "DescribeLaunchTemplateVersions", {
      ...(id ? { LaunchTemplateId: id } : { LaunchTemplateName: name }),
      "LaunchTemplateVersion.1": number,
    });
    const excluded = [
      ...["diskSize", "remoteAccess"],
      ...(template.includes("<instanceType>") ? ["instanceTypes"] : []),
      ...(template.includes("<imageId>") ? ["amiType", "version", "releaseVersion"] : []),
    ].find((key) => String(input[key] ?? "") && input[key] !== "CUSTOM");
    return excluded && `${excluded} cannot be given with this launch template`;
  }

  /** What EKS makes for the settings of a new or an updated cluster. */
  private async actOn(caller: Caller, cluster, { remoteNetworkConfig = {}, computeConfig, logging }) {
    const networks = Object.values<{ cidrs: string[] }[]>(remoteNetworkConfig).flat();
    for (const CidrIp of networks.flatMap(({ cidrs }) => cidrs)) {
      const GroupId = cluster.resourcesVpcConfig.clusterSecurityGroupId;
      const rule = { GroupId, CidrIp, IpProtocol: "tcp", FromPort: 443, ToPort: 443 };
      await callAws(caller, "ec2", "AuthorizeSecurityGroupIngress", rule).catch(unless(/Duplicate/));
    }
    if (computeConfig?.nodeRoleArn) this.addEntry(caller, cluster, cluster.arn, computeConfig.nodeRoleArn, "EC2");
    if (logging?.clusterLogging?.some(({ enabled, types }) => enabled && types?.length)) {
      const logGroupName = `/aws/eks/${cluster.name}/cluster`;
      await callAws(caller, "logs", "Logs_20140328.CreateLogGroup", { logGroupName }).catch(unless(/AlreadyExists/));
    }
  }

  /** EKS gives a role of nodes an access entry, unless it has one of any type. */
  private addEntry({ region }: Caller, cluster, user: string, principalArn: string, type: string) {
    if (!hasEntries(cluster)) return;
    const path = ["clusters", cluster.name, "access-entries"];
    const key = [region, ...path, principalArn].join(" ");
    if (this.missing.answer("POST", region, path, { principalArn, type }).status === 200)
      this.ownEntries.set(key, new Set());
    this.ownEntries.get(key)?.add(user);
  }

  /** A cluster that turns access entries on gets those of its node groups, and one for its creator. */
  private async addFirstEntries(caller: Caller, cluster) {
    const groups = `GET /clusters/${cluster.name}/node-groups`;
    for (const name of (await callAws(caller, "eks", groups)).nodegroups) {
      const { nodegroup } = await callAws(caller, "eks", `${groups}/${name}`);
      this.addEntry(caller, cluster, nodegroup.nodegroupArn, nodegroup.nodeRole, "EC2_LINUX");
    }
    const creator = this.creators.get(cluster.name)?.replace(/(\d+)/, "arn:aws:iam::$1:role");
    if (creator) this.addEntry(caller, cluster, cluster.arn, creator, "STANDARD");
  }

  private releaseEntries(user: string) {
    for (const [key, users] of this.ownEntries) {
      if (!users.delete(user) || users.size > 0) continue;
      this.ownEntries.delete(key);
      this.missing.objects.delete(key);
    }
  }

  private async updateRepairs(caller: Caller, path: string[], changes: Fields) {
    const { cluster, nodegroup } = await callAws(caller, "eks", `GET /${path.join("/")}`);
    const repairs = this.repairs.get(cluster?.arn ?? nodegroup.nodegroupArn)!;
    for (const [key, value] of Object.entries(changes).filter(([key]) => cluster ?? key in repairs))
      repairs[key] = /^(resourcesVpc|kubernetesNetwork)Config$/.test(key)
        ? { ...(repairs[key] as Fields), ...(value as Fields) }
        : value;
  }

  /** EKS moves a control plane one minor version at a time, and no node group past it. */
  private async updateVersion(caller: Caller, path: string[], { version, releaseVersion, launchTemplate }: Fields) {
    const describe = (parts: string[]) => callAws(caller, "eks", `GET /${parts.join("/")}`);
    const { cluster } = await describe(path.slice(0, 2));
    const { nodegroup } = path.length > 2 ? await describe(path) : {};
    const present = (this.repairs.get(cluster.arn)!.version ?? cluster.version) as string;
    const step = Number(String(version ?? present).split(".")[1]) - Number(present.split(".")[1]);
    if (nodegroup ? step > 0 : step !== 1)
      return failure(400, "InvalidParameterException", `${version} is not allowed with a control plane at ${present}`);
    // By the API reference, a version that is left out is the cluster's, and a release that is left out is the newest.
    Object.assign(this.repairs.get(nodegroup?.nodegroupArn ?? cluster.arn)!, {
      version: version ?? present,
      ...(nodegroup && { releaseVersion: releaseVersion ?? `${version ?? present}.99-20991231` }),
      ...(launchTemplate ? { launchTemplate: { ...nodegroup.launchTemplate, ...launchTemplate } } : {}),
    });
    return UPDATED;
  }

  private async completeCluster(caller: Caller, asked: { name: string } & Record<string, Fields>) {
    const { name, accessConfig, upgradePolicy, deletionProtection, kubernetesNetworkConfig, resourcesVpcConfig } =
      asked;
    if (accessConfig?.bootstrapClusterCreatorAdminPermissions !== false)
      this.creators.set(name, await principalOf(caller));
    const [subnet] = resourcesVpcConfig!.subnetIds as string[];
    const vpcId = element("vpcId", await callAws(caller, "ec2", "DescribeSubnets", { "SubnetId.1": subnet }));
    const group = { GroupName: `eks-cluster-sg-${name}`, GroupDescription: "Made by EKS", VpcId: vpcId };
    const clusterSecurityGroupId = element("groupId", await callAws(caller, "ec2", "CreateSecurityGroup", group));
    const { computeConfig, storageConfig, remoteNetworkConfig, zonalShiftConfig, controlPlaneScalingConfig } = asked;
    const serviceRange =
      kubernetesNetworkConfig?.ipFamily === "ipv6"
        ? { serviceIpv6Cidr: "fd30:1c53:5f8a::/108" }
        : { serviceIpv4Cidr: "172.20.0.0/16" };
    return {
      ...{ computeConfig, storageConfig, remoteNetworkConfig, zonalShiftConfig },
      controlPlaneScalingConfig: controlPlaneScalingConfig ?? { tier: "standard" },
      // moto gives every cluster of a region the same issuer.
      identity: {
        oidc: {
          issuer: `https://oidc.eks.${caller.region}.amazonaws.com/id/${randomUUID().replaceAll("-", "").toUpperCase()}`,
        },
      },
      accessConfig: { authenticationMode: "CONFIG_MAP", ...accessConfig },
      upgradePolicy: upgradePolicy ?? { supportType: "EXTENDED" },
      deletionProtection,
      kubernetesNetworkConfig: { ipFamily: "ipv4", ...serviceRange, ...kubernetesNetworkConfig },
      resourcesVpcConfig: { vpcId, clusterSecurityGroupId, publicAccessCidrs: ["0.0.0.0/0"], ...resourcesVpcConfig },
    };
  }

  private connection(name: string) {
    const apiServer = this.apiServers.get(name);
    return apiServer && { endpoint: apiServer.server, certificateAuthority: { data: btoa(apiServer.ca) } };
  }
}

/** EKS holds an add-on's configuration to its schema. The rig has the newest one, where KEELSON_SOURCES holds it. */
function configurationFault(name: string, values?: string) {
  const file = sourcePath(`eks-addons/${name}.json`);
  if (!values || !existsSync(file)) return undefined;
  const ajv = new Ajv({ strict: false, validateSchema: false, validateFormats: false });
  return !ajv.validate(JSON.parse(readFileSync(file, "utf8")), parse(values)) && `${name}: ${ajv.errorsText()}`;
}

const isNamed = (object: Fields, arn: string) =>
  (object.addonArn ?? object.accessEntryArn ?? object.associationArn) === arn;

const hasEntries = ({ accessConfig }) => accessConfig.authenticationMode !== "CONFIG_MAP";

const unless = (expected: RegExp) => (error: Error) => {
  if (!expected.test(error.message)) throw error;
};

/** Every add-on has two versions, newest first, and the older one is the default. */
export function addonVersions({ addonName, kubernetesVersion: clusterVersion }: Fields) {
  const versions = ["v1.1.0-eksbuild.1", "v1.0.0-eksbuild.1"].map((addonVersion, index) => ({
    addonVersion,
    compatibilities: [{ clusterVersion, defaultVersion: index === 1 }],
  }));
  return reply({ addons: [{ addonName, addonVersions: versions }] });
}

/** moto names an Auto Scaling group without making it. */
async function completeNodeGroup(
  caller: Caller,
  { resources }: { resources: { autoScalingGroups: Fields[] } },
  asked: Fields,
) {
  const { name } = resources.autoScalingGroups[0]!;
  await callAws(caller, "autoscaling", "CreateLaunchConfiguration", {
    LaunchConfigurationName: name,
    ImageId: "ami-00000000",
    InstanceType: "m5.large",
  });
  await callAws(caller, "autoscaling", "CreateAutoScalingGroup", {
    AutoScalingGroupName: name,
    LaunchConfigurationName: name,
    MinSize: 0,
    MaxSize: 0,
    VPCZoneIdentifier: asked.subnets,
  });
  const { updateConfig = { maxUnavailable: 1 }, remoteAccess, nodeRepairConfig } = asked;
  // As a real group shows it: the AWS CLI's examples, and terraform-aws-modules/terraform-aws-eks, issue 3625.
  return { updateConfig: { updateStrategy: "DEFAULT", ...(updateConfig as Fields) }, remoteAccess, nodeRepairConfig };
}
