// Puts each of the controller's calls to a policy simulator, under the policies that its role has at that moment.
// The resources and condition keys of each call are those of AWS's Service Authorization Reference.
import { runSimulation, runUnsafeSimulation } from "@cloud-copilot/iam-simulate";
import { ACCOUNT, type Aws } from "../aws";
import { element, elements } from "../aws-call";
import { reply } from "../eks-objects";
import { policiesOf } from "../role-policies";
import { ec2Error, type Tags, tagsFor, tagsOf, xmlReply } from "./query";

/** A launch template that the controller made. */
export interface LaunchTemplate {
  id: string;
  tags: Tags;
  data: never;
}

interface Check {
  action: string;
  resource: string;
  context?: Record<string, string | string[]>;
}

const keyed = (prefix: string, tags: Tags) =>
  Object.fromEntries(Object.entries(tags).map(([key, value]) => [`${prefix}/${key}`, value]));
const requested = (tags: Tags) => ({ ...keyed("aws:RequestTag", tags), "aws:TagKeys": Object.keys(tags) });
const having = (tags: Tags) => keyed("aws:ResourceTag", tags);

export class Permissions {
  /** The role whose credentials the controller has. */
  roleArn!: string;
  /** The actions that were asked for and allowed, such as `ec2:CreateFleet`. */
  readonly allowed = new Set<string>();
  /** Lines of an action and its resource. */
  readonly denied: string[] = [];
  private policies?: { read: Promise<object[]>; iamWrites: number };
  private readonly verdicts = new Map<string, Promise<string>>();

  constructor(
    private readonly aws: Aws,
    private readonly region: string,
    private readonly templates: Map<string, LaunchTemplate>,
  ) {}

  /** The service's answer to a call that is not allowed, or nothing. */
  async refusalOf({ service, action, region, input }) {
    for (const check of await this.checksOf(`${service}:${action}`, input)) {
      const verdict = await this.simulate(check, region);
      if (verdict === "Allowed") {
        this.allowed.add(check.action);
        continue;
      }
      const message = `${check.action} on ${check.resource}: ${verdict}`;
      this.denied.push(message);
      if (service === "ec2") return ec2Error(403, "UnauthorizedOperation", message);
      if (service === "iam")
        return xmlReply("ErrorResponse", { Error: { Code: "AccessDenied", Message: message } }, 403);
      return reply({ __type: "AccessDeniedException", message }, 403);
    }
    return undefined;
  }

  private async simulate({ action, resource, context }: Check, region: string) {
    const simulation = {
      identityPolicies: await this.rolePolicies(),
      serviceControlPolicies: [],
      resourceControlPolicies: [],
      request: {
        principal: this.roleArn,
        action,
        resource: { resource, accountId: ACCOUNT },
        contextVariables: { "aws:RequestedRegion": region, ...context },
      },
    };
    const key = JSON.stringify(simulation.request);
    if (!this.verdicts.has(key)) this.verdicts.set(key, verdictOn(simulation));
    return this.verdicts.get(key)!;
  }

  /** Read again whenever anyone has changed a policy. */
  private rolePolicies() {
    const iamWrites = this.aws.calls.filter(
      ({ service, action }) => service === "iam" && /^(?!Get|List).*Policy/.test(action),
    ).length;
    if (this.policies?.iamWrites !== iamWrites) {
      this.policies = { read: policiesOf(this.aws, this.roleArn), iamWrites };
      this.verdicts.clear();
    }
    return this.policies.read;
  }

  /** All that AWS authorizes for one call. */
  private async checksOf(action: string, input): Promise<Check[]> {
    const on = (resource: string, context?: Check["context"]) => [{ action, resource, context }];
    const existing = (type: string, ids: string[], context = {}) =>
      Promise.all(
        ids.map(async (id) => ({
          action,
          resource: this.arn("ec2", `${type}/${id}`),
          context: { ...having(await this.ec2Tags(id)), ...context },
        })),
      );

    switch (action) {
      case "ec2:CreateLaunchTemplate":
        return this.creation(action, "launch-template", tagsFor("launch-template", input));
      case "ec2:DeleteLaunchTemplate":
        return existing("launch-template", [
          input.LaunchTemplateId ?? this.templates.get(input.LaunchTemplateName)!.id,
        ]);
      case "ec2:TerminateInstances":
        return existing("instance", input.InstanceId);
      case "ec2:CreateTags":
        return existing("instance", input.ResourceId, requested(tagsOf(input.Tag)));
      case "ec2:RunInstances":
        return this.launch(action, input, input.LaunchTemplate, input.NetworkInterface ?? [input]);
      case "ec2:CreateFleet": {
        const launches = input.LaunchTemplateConfigs.flatMap(({ LaunchTemplateSpecification: template, Overrides }) =>
          [action, "ec2:RunInstances"].map((one) => this.launch(one, input, template, Overrides)),
        );
        return [...this.creation(action, "fleet", tagsFor("fleet", input)), ...(await Promise.all(launches)).flat()];
      }
      case "iam:CreateInstanceProfile": {
        // IAM also authorizes the tagging, and takes the new profile to have the tags already.
        const [resource, tags] = [this.profileArn(input.Path + input.InstanceProfileName), tagsOf(input.Tags)];
        const tagging = {
          action: "iam:TagInstanceProfile",
          resource,
          context: { ...requested(tags), ...having(tags) },
        };
        return [...on(resource, requested(tags)), tagging];
      }
      case "iam:GetInstanceProfile":
      case "iam:TagInstanceProfile":
      case "iam:AddRoleToInstanceProfile":
      case "iam:RemoveRoleFromInstanceProfile":
      case "iam:DeleteInstanceProfile": {
        const { arn, tags } = await this.profile(input.InstanceProfileName);
        const checks = on(arn, { ...having(tags), ...(input.Tags && requested(tagsOf(input.Tags))) });
        if (action !== "iam:AddRoleToInstanceProfile") return checks;
        return [...checks, passing(element("Arn", await this.iam("GetRole", { RoleName: input.RoleName })))];
      }
      case "iam:CreateServiceLinkedRole":
        return on(`arn:aws:iam::${ACCOUNT}:role/aws-service-role/${input.AWSServiceName}/AWSServiceRoleForEC2Spot`, {
          "iam:AWSServiceName": input.AWSServiceName,
        });
      case "iam:GetRole":
        return on(`arn:aws:iam::${ACCOUNT}:role/${input.RoleName}`);
      case "ssm:GetParameter": {
        const account = input.Name.startsWith("/aws/service/") ? "" : ACCOUNT;
        return on(this.arn("ssm", `parameter/${input.Name.replace(/^\//, "")}`, account));
      }
      case "eks:DescribeCluster":
        return on(this.arn("eks", `cluster/${input.name}`));
      default:
        // The other calls only list, and so name no resource.
        return on(
          action.startsWith("sqs:") ? this.arn("sqs", input.QueueName ?? input.QueueUrl.split("/").at(-1)) : "*",
        );
    }
  }

  /** Making a resource with tags also needs the right to tag it. */
  private creation(action: string, type: string, tags: Tags): Check[] {
    const [resource, context] = [this.arn("ec2", `${type}/*`), requested(tags)];
    const tagging = {
      action: "ec2:CreateTags",
      resource,
      context: { ...context, "ec2:CreateAction": action.slice(4) },
    };
    return [{ action, resource, context }, ...(Object.keys(tags).length > 0 ? [tagging] : [])];
  }

  /** What launching from one template uses and makes. A fleet launches with its caller's right to `RunInstances`. */
  private async launch(action: string, input, { LaunchTemplateName }, places: Tags[]): Promise<Check[]> {
    const { id, tags, data: template } = this.templates.get(LaunchTemplateName)!;
    const isFleet = action === "ec2:CreateFleet";
    const isSpot = input.TargetCapacitySpecification?.DefaultTargetCapacityType === "spot";
    const made = [
      "instance",
      "volume",
      ...(isFleet ? [] : ["network-interface", ...(isSpot ? ["spot-instances-request"] : [])]),
    ];
    const groups = isFleet ? [] : (template.SecurityGroupId ?? template.NetworkInterface[0].SecurityGroupId);
    const used = new Set([
      ...places.map(({ SubnetId }) => this.arn("ec2", `subnet/${SubnetId}`)),
      ...places.map(({ ImageId }) => this.arn("ec2", `image/${ImageId ?? template.ImageId}`, "")),
      ...groups.map((group) => this.arn("ec2", `security-group/${group}`)),
    ]);
    return [
      { action, resource: this.arn("ec2", `launch-template/${id}`), context: having(tags) },
      ...[...used].map((resource) => ({ action, resource })),
      ...made.flatMap((type) => this.creation(action, type, { ...tagsFor(type, template), ...tagsFor(type, input) })),
      ...(await this.profile(template.IamInstanceProfile.Name)).roles.map(passing),
    ];
  }

  async profile(InstanceProfileName: string) {
    const xml = await this.iam("GetInstanceProfile", { InstanceProfileName }).catch(() => "");
    const arns = elements("Arn", xml);
    return {
      arn: arns.find((arn) => arn.includes(":instance-profile/")) ?? this.profileArn(`/${InstanceProfileName}`),
      roles: arns.filter((arn) => arn.includes(":role/")),
      tags: tagsIn(xml.replace(/<Roles>.*<\/Roles>/s, "")),
    };
  }

  private async ec2Tags(id: string) {
    const filter = { "Filter.1.Name": "resource-id", "Filter.1.Value.1": id };
    return tagsIn(await this.aws.call(this.region, "ec2", "DescribeTags", filter));
  }

  private arn = (service: string, resource: string, account = ACCOUNT) =>
    `arn:aws:${service}:${this.region}:${account}:${resource}`;
  private profileArn = (pathAndName: string) => `arn:aws:iam::${ACCOUNT}:instance-profile${pathAndName}`;
  private iam = (action: string, input: object): Promise<string> => this.aws.call(this.region, "iam", action, input);
}

async function verdictOn(simulation): Promise<string> {
  // The simulator's check of its input knows no form of ARN for a public parameter, which has no account.
  if (/^arn:aws:ssm:[^:]+::/.test(simulation.request.resource.resource)) return runUnsafeSimulation(simulation, {});
  const result = await runSimulation(simulation, {});
  return result.resultType === "error" ? JSON.stringify(result.errors) : result.overallResult;
}

function passing(roleArn: string): Check {
  return { action: "iam:PassRole", resource: roleArn, context: { "iam:PassedToService": "ec2.amazonaws.com" } };
}

function tagsIn(xml: string): Tags {
  const pairs = xml.matchAll(/<key>([^<]*)<\/key>.*?<value(?:\s*\/>|>([^<]*))/gis);
  return Object.fromEntries([...pairs].map(([, key, value = ""]) => [key, value]));
}
