// The roles, policies, keys, images and other things that the file names, and that must be there.
import { architectureOf } from "../../../constructs/aws/eks/node-groups/images";
import type { PreflightCall } from "../../../constructs/aws/terraform-cloud/policies";
import { known, listOf, quote, valueAt, valuesAt, type Path } from "../../../constructs/core";
import { imageParameters } from "../../../constructs/karpenter/upgrade";
import { checkEach, type LiveFinding, type LiveRule, type Setting } from "../checks";
import type { AwsAccount } from "./account";

function missing({ id }: AwsAccount, { path, value }: Setting, noun: string): LiveFinding {
  return {
    path,
    message: `The account ${id} has no ${noun} ${quote(value.split("/").at(-1))}.`,
    fix: "Correct it, or make it first.",
  };
}

/** Like `missing`, but only a warning if an earlier apply has used the resource already. */
async function gone(aws: AwsAccount, setting: Setting, noun: string): Promise<LiveFinding> {
  return { ...missing(aws, setting, noun), severity: await aws.deployment.severityOfMissing(setting.value) };
}

/** Leaves out, and reports, the ARNs of another account, which these credentials cannot read. */
function readable(aws: AwsAccount, ...patterns: string[]): Setting[] {
  return aws.deployment.settings(...patterns).filter(({ path, value }) => {
    const owner = value.startsWith("arn:") ? value.split(":")[4] : aws.id;
    if (owner === aws.id || owner === "aws") return true;
    aws.deployment.skip(path, `what belongs to the account ${owner}`, "Ask its owner, and waive this.");
    return false;
  });
}

/** By setting, the service that must be able to assume the role. */
const ROLES: Readonly<Record<string, string | undefined>> = {
  clusterRoleArn: "eks",
  "nodeGroups.*.roleArn": "ec2",
  "karpenter.nodeRoleArn": "ec2",
  "karpenter.nodeClasses.*.role": "ec2",
  "autoMode.nodeRoleArn": "ec2",
  "fargateProfiles.*.roleArn": "eks-fargate-pods",
  "remoteNetworks.roleArn": undefined,
  "eksAddons.*.roleArn": undefined,
  "addons.*.roleArn": undefined,
  "workloadRoles.*.roleArn": undefined,
  deployers: undefined,
  "access.*.principalArn": undefined,
};

const role: LiveRule<AwsAccount> = {
  name: "preflight/role",
  about: "the roles that the file names",
  check(aws) {
    const made = aws.deployment.planned("aws_iam_role").map(({ name }) => name);
    const given = Object.entries(ROLES)
      .flatMap(([pattern, service]) => readable(aws, pattern).map((setting) => ({ ...setting, service })))
      .filter(({ value }) => !/^arn:.*:(user\/.*|root)$/.test(value));
    return checkEach(given, async function* (setting) {
      const { path, value, service } = setting;
      const RoleName = value.split("/").at(-1);
      if (made.includes(RoleName)) return;
      // The CLI parses the trust policy.
      type Answer = { Role: { Arn: string; AssumeRolePolicyDocument: unknown } };
      const { Role } = await aws.ask<Answer>("iam get-role", { RoleName });
      if (Role === undefined) return yield await gone(aws, setting, "role");
      if (value.startsWith("arn:") && Role.Arn.toLowerCase() !== value.toLowerCase())
        yield { severity: aws.untilApplied, path, message: "The role has another path.", fix: `Write "${Role.Arn}".` };
      const allowing = [valueAt(Role.AssumeRolePolicyDocument, ["Statement"])]
        .flat()
        .filter((one) => valueAt(one, ["Effect"]) === "Allow");
      const trusted = valuesAt(allowing, ["Principal", "Service"]).flat();
      if (service === undefined || trusted.some((one) => String(one).startsWith(`${service}.`))) return;
      const principal = `${service}.amazonaws.com`;
      yield {
        path,
        message: `The role does not trust ${principal}.`,
        fix: `Let ${principal} assume it, in its trust policy.`,
      };
    });
  },
};

const POLICIES = [
  ...["", "karpenter.", "addons.*.", "workloadRoles.*."].map((owner) => `${owner}permissionsBoundary`),
  ...["cluster", "node", "fargate", "karpenter.node"].map((owner) => `${owner}Policies.*`),
  ...["eksAddons", "addons", "workloadRoles"].map((owner) => `${owner}.*.policyArns.*`),
];

const policy: LiveRule<AwsAccount> = {
  name: "preflight/policy",
  about: "the policies that the file names",
  check: (aws) =>
    checkEach(readable(aws, ...POLICIES), async function* (setting) {
      if (aws.deployment.planned("aws_iam_policy").some(({ name }) => setting.value.endsWith(`/${String(name)}`)))
        return;
      const { Policy } = await aws.ask<{ Policy: object }>("iam get-policy", { PolicyArn: setting.value });
      if (Policy === undefined) yield await gone(aws, setting, "policy");
    }),
};

const KEYS = [
  "secretsKey",
  "logs.keyArn",
  "nodeGroups.*.disk.keyArn",
  "nodeGroups.*.volumes.*.keyArn",
  "karpenter.nodeClasses.*.blockDeviceMappings.ebs.kmsKeyID",
  "addons.*.kmsKeyArn",
];

const key: LiveRule<AwsAccount> = {
  name: "preflight/key",
  about: "the keys that the file names",
  check: (aws) =>
    checkEach(readable(aws, ...KEYS), async function* (setting) {
      const { path, value: KeyId } = setting;
      if (KeyId === "create" || KeyId === "aws-owned") return;
      if (KeyId.startsWith("arn:") && KeyId.split(":")[3] !== aws.spec.region)
        return aws.deployment.skip(path, "a key in another region", "Look at it there, and waive this.");
      type Answer = { KeyMetadata: { KeyState: string; KeySpec: string } };
      const { KeyMetadata: found } = await aws.ask<Answer>("kms describe-key", { KeyId });
      if (found === undefined) yield await gone(aws, setting, "key");
      else if (found.KeySpec !== "SYMMETRIC_DEFAULT")
        yield { path, message: `The key is of the kind ${found.KeySpec}.`, fix: "Use a symmetric encryption key." };
      else if (found.KeyState !== "Enabled")
        yield { path, message: `The key is ${found.KeyState}.`, fix: "Enable it, or use another." };
    }),
};

const image: LiveRule<AwsAccount> = {
  name: "preflight/image",
  about: "the nodes' images",
  async *check(aws) {
    const { deployment, spec, upgrade } = aws;
    const given = deployment.settings("nodeGroups.*.ami", "karpenter.nodeClasses.*.amiSelectorTerms.id");
    type Image = { ImageId: string; State: string; Architecture: string };
    const filter = { "image-id": given.map(({ value }) => value) };
    const images = await aws.find<Image>("ec2 describe-images", "Images", filter, { IncludeDeprecated: true });
    for (const { path, value } of given) {
      const found = images.find(({ ImageId, State }) => ImageId === value && State === "available");
      const type = aws.groups().find(({ key }) => path[0] === "nodeGroups" && key === path[1])?.instanceTypes[0];
      if (found === undefined)
        yield {
          severity: await deployment.severityOfMissing(value),
          path,
          message: `The account cannot launch ${value} in ${spec.region}.`,
          fix: "An image has an ID of its own in each region. Use this region's.",
        };
      else if (type && (architectureOf(type) === "ARM_64") !== (found.Architecture === "arm64"))
        yield {
          path,
          message: `The image is for ${found.Architecture}, and ${type} is not.`,
          fix: "Use an image of the instances' architecture.",
        };
    }

    yield* checkEach(
      deployment.settings("karpenter.nodeClasses.*.amiSelectorTerms.alias"),
      async function* ({ path, value }) {
        for (const version of new Set([known(spec.kubernetesVersion), upgrade].flatMap((one) => one ?? []))) {
          const Names = imageParameters(value, version);
          if (Names.length === 0) continue;
          const { Parameters = [] } = await aws.ask<{ Parameters: object[] }>("ssm get-parameters", { Names });
          if (Parameters.length > 0) continue;
          const message = `${value} has no image for Kubernetes ${version} in ${spec.region}, so Karpenter would launch no node.`;
          yield { path, message, fix: "Pin a release that has one." };
        }
      },
    );
  },
};

/** What EC2 lists by a filter: the setting, its noun, the call, the answer's list and the filter's name. */
const LAUNCHED_WITH: readonly [pattern: string, noun: string, call: PreflightCall, list: string, filter: string][] = [
  ["nodeGroups.*.sshKeyName", "key pair", "ec2 describe-key-pairs", "KeyPairs", "key-name"],
  ["nodeGroups.*.placementGroup", "placement group", "ec2 describe-placement-groups", "PlacementGroups", "group-name"],
];

const launchSetting: LiveRule<AwsAccount> = {
  name: "preflight/launch-setting",
  about: "the node groups' templates, key pairs and reservations",
  async *check(aws) {
    for (const [pattern, noun, call, list, filter] of LAUNCHED_WITH) {
      for (const setting of aws.deployment.settings(pattern))
        if ((await aws.find(call, list, { [filter]: [setting.value] })).length === 0)
          yield await gone(aws, setting, noun);
    }
    yield* checkEach(aws.groups(), async function* (group) {
      const { launchTemplate: template, capacityBlock, capacityReservation } = group;
      const at = (key: string): Path => [...group.path, key];
      if (template && aws.deployment.knows(at("launchTemplate"), template)) {
        const input = { LaunchTemplateId: template.id, Versions: [String(template.version)] };
        const versions = await aws.find("ec2 describe-launch-template-versions", "LaunchTemplateVersions", {}, input);
        if (versions.length === 0)
          yield missing(
            aws,
            { path: at("launchTemplate"), value: template.id },
            `version ${template.version} of the template`,
          );
      }
      const [path, value] = [
        at(capacityBlock ? "capacityBlock" : "capacityReservation"),
        capacityBlock ?? capacityReservation,
      ];
      if (value === undefined || !aws.deployment.knows(path, value) || !value.startsWith("cr-")) return;
      const found = (await aws.reservations()).find(({ CapacityReservationId }) => CapacityReservationId === value);
      const [zones, needed] = [await aws.zonesOf(group), await aws.missingNodes(group)];
      if (found === undefined) {
        // An expired reservation blocks nothing while its group needs no nodes.
        yield { ...missing(aws, { path, value }, "reservation"), severity: needed > 0 ? "error" : aws.untilApplied };
      } else if (
        !group.instanceTypes.includes(found.InstanceType) ||
        (zones.length > 0 && !zones.includes(found.AvailabilityZone))
      ) {
        const message = `The reservation is for ${found.InstanceType} in ${found.AvailabilityZone}, and the group is in ${listOf(zones, "and")} with ${listOf(group.instanceTypes)}.`;
        yield { path, message, fix: "Give the group that type and that zone." };
      } else if (needed > (found.State === "active" ? found.AvailableInstanceCount : 0)) {
        const message = `The group needs ${needed} more, and the reservation is ${found.State} with room for ${found.AvailableInstanceCount}.`;
        yield { path, message, fix: 'Lower "min" until it has room.' };
      }
    });
  },
};

export const resourceRules = [role, policy, key, image, launchSetting];
