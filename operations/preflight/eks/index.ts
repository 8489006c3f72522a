// Runs the EKS checks, and holds those of the account, the cluster and its names.
import { POD_IDENTITY_AGENT } from "../../../constructs/aws/eks/addons/schema";
import { partitionOf } from "../../../constructs/aws/names";
import { known, listOf, minorsBehind, nextMinor, quote, refusal, type Problem } from "../../../constructs/core";
import { hasUnknown } from "../../../constructs/terraform/read/unknown";
import type { EksClusterSpec } from "../../../stacks/eks/schema";
import { awsCli, type AwsSettings } from "../../live/program";
import {
  checkEach,
  nameTaken,
  PURPOSE,
  runLiveRules,
  unchecked,
  upgradeOf,
  type CloudResult,
  type Deployment,
  type LiveRule,
} from "../checks";
import { AwsAccount, type LiveEksCluster } from "./account";
import { liveAddonRules } from "./addons";
import { liveNetworkRules } from "./network";
import { quotaRules } from "./quotas";
import { resourceRules } from "./resources";

export async function preflightEks(deployment: Deployment, spec: EksClusterSpec, to?: string): Promise<CloudResult> {
  const { region, assumeRole, accountId } = spec;
  if (!deployment.knows(["region"], region) || !deployment.knows(["assumeRole"], assumeRole)) return { problems: [] };
  const { profile, assume_role } = deployment.provider("aws") as AwsSettings;
  if (hasUnknown([profile, assume_role])) {
    const fix = "For a variable, set TF_VAR_NAME in the environment.";
    deployment.skip(
      ["transform"],
      "anything in the account, since only Terraform knows whom the provider acts as",
      fix,
    );
    return { problems: [] };
  }
  const aws = new AwsAccount(deployment, spec, awsCli({ region, profile, assume_role }, PURPOSE));
  try {
    aws.id = (await aws.ask<{ Account: string }>("sts get-caller-identity")).Account ?? "";
    if (accountId !== undefined && deployment.knows(["accountId"], accountId) && accountId !== aws.id)
      return { problems: wrongAccount(aws) };
    aws.live = (await aws.ask<{ cluster: LiveEksCluster }>("eks describe-cluster", { name: aws.name })).cluster;
  } catch (error) {
    return { problems: unchecked("anything in the account", error) };
  }
  aws.upgrade = upgradeOf(aws.live?.version, spec.kubernetesVersion, to);
  if (to !== undefined && aws.live === undefined)
    deployment.skip([], `the upgrade to ${to}, since there is no cluster yet`, "Leave --to out.");
  const rules = [
    names,
    existingCluster,
    version,
    insights,
    ...liveNetworkRules,
    ...quotaRules,
    ...liveAddonRules,
    ...resourceRules,
  ];
  return { problems: await runLiveRules(rules, aws), version: aws.live?.version, upgrade: aws.upgrade };
}

function wrongAccount({ id, spec }: AwsAccount): readonly Problem[] {
  const message = `The credentials are for the account ${id}, and not for ${spec.accountId}. Nothing else was checked.`;
  const fix = 'Log in to that account, or name a role there in "assumeRole".';
  return refusal("preflight/wrong-account", message, fix, { path: ["accountId"] }).problems;
}

const names = nameTaken<AwsAccount>([
  { type: "aws_eks_cluster", noun: "cluster", exists: async ({ live }) => live },
  {
    type: "aws_iam_role",
    noun: "role",
    exists: async (aws, RoleName) => (await aws.ask<{ Role: object }>("iam get-role", { RoleName })).Role,
  },
  {
    type: "aws_iam_instance_profile",
    noun: "instance profile",
    exists: async (aws, InstanceProfileName) =>
      (await aws.ask<{ InstanceProfile: object }>("iam get-instance-profile", { InstanceProfileName })).InstanceProfile,
  },
  {
    // SQS would hand over a queue that has the same settings, and two clusters would then take each other's messages.
    type: "aws_sqs_queue",
    noun: "queue",
    exists: async (aws, QueueName) =>
      (await aws.ask<{ QueueUrl: string }>("sqs get-queue-url", { QueueName })).QueueUrl,
  },
  {
    type: "aws_eks_access_entry",
    noun: "access entry of",
    attribute: "principal_arn",
    async exists(aws, arn) {
      if (!aws.live || !takesAccessEntries(aws.live)) return false;
      const answer = await aws.ask<{ accessEntries: string[] }>("eks list-access-entries", { clusterName: aws.name });
      return answer.accessEntries?.includes(arn);
    },
  },
]);

function takesAccessEntries({ accessConfig }: LiveEksCluster): boolean {
  return accessConfig?.authenticationMode !== "CONFIG_MAP";
}

const existingCluster: LiveRule<AwsAccount> = {
  name: "preflight/existing-cluster",
  about: "whether the cluster is as the file says",
  async *check(aws) {
    const { spec, live, name, deployment } = aws;
    if (!spec.existing) return;
    if (live === undefined) {
      const message = `The account ${aws.id} has no cluster ${quote(name)} in ${spec.region}.`;
      return yield { path: ["name"], message, fix: 'Correct "name" or "region", or log in to its account.' };
    }
    if (!takesAccessEntries(live) && deployment.planned("aws_eks_access_entry").length > 0) {
      yield {
        path: ["existing"],
        message: "The cluster authenticates by CONFIG_MAP only, and so takes no access entry.",
        fix: `Run "aws eks update-cluster-config --region ${spec.region} --name ${name} --access-config authenticationMode=API_AND_CONFIG_MAP".`,
      };
    }
    const { ipFamily = "ipv4" } = live.kubernetesNetworkConfig ?? {};
    if ((known(spec.ipFamily) ?? ipFamily) !== ipFamily)
      yield { path: ["ipFamily"], message: `The cluster has ${ipFamily} addresses.`, fix: `Write "${ipFamily}".` };
    if (spec.autoMode && !live.computeConfig?.enabled)
      yield {
        path: ["autoMode"],
        message: "The cluster has Auto Mode off.",
        fix: "Turn it on with the tool that manages the cluster.",
      };

    const parts = [
      { key: "oidcProvider", type: "aws_iam_openid_connect_provider", noun: "OIDC provider", exists: hasOidcProvider },
      { key: "podIdentityAgent", type: "aws_eks_addon", noun: `add-on ${POD_IDENTITY_AGENT}`, exists: hasAgent },
    ] as const;
    yield* checkEach(parts, async function* ({ key, type, noun, exists }) {
      // The setting is tested too, because the fleet file's own Terraform may have blocks of these types.
      if (spec[key] === "existing" && deployment.looksUp(type) && !(await exists(aws)))
        yield { path: [key], message: `The cluster has no ${noun}.`, fix: `Write "${key}: create".` };
      const isMade = spec[key] === "create" && deployment.planned(type).length > 0;
      if (isMade && (await exists(aws)) && (await deployment.applied(type)).length === 0)
        yield { path: [key], message: `The cluster has its ${noun} already.`, fix: `Write "${key}: existing".` };
    });
  },
};

async function hasOidcProvider(aws: AwsAccount): Promise<boolean> {
  const issuer = aws.live?.identity?.oidc?.issuer?.replace("https://", "");
  const input = {
    OpenIDConnectProviderArn: `arn:${partitionOf(aws.spec.region)}:iam::${aws.id}:oidc-provider/${issuer}`,
  };
  return (await aws.ask<{ Url: string }>("iam get-open-id-connect-provider", input)).Url !== undefined;
}

async function hasAgent(aws: AwsAccount): Promise<boolean> {
  const input = { clusterName: aws.name, addonName: POD_IDENTITY_AGENT };
  return (await aws.ask<{ addon: object }>("eks describe-addon", input)).addon !== undefined;
}

const version: LiveRule<AwsAccount> = {
  name: "preflight/version",
  about: "the Kubernetes version",
  async *check(aws) {
    const { spec, live, upgrade, deployment } = aws;
    const [path, inFile] = [["kubernetesVersion"], spec.kubernetesVersion];
    const isKnown = deployment.knows(path, inFile);
    const ahead = live && isKnown ? minorsBehind(live.version, inFile) : 0;
    if (live && ahead !== 0 && (spec.existing || ahead !== 1)) {
      // EKS can roll a recent upgrade back.
      const isPossible = spec.existing || ahead === -1;
      yield {
        severity: isPossible ? "warning" : "error",
        path,
        message: `The cluster runs ${live.version}${isPossible ? `, and not ${inFile}` : ", and EKS moves it one minor version at a time"}.`,
        fix: `Write "${ahead > 0 && !spec.existing ? nextMinor(live.version) : live.version}".`,
      };
    }
    const wanted = upgrade ?? (live || spec.existing || !isKnown ? undefined : inFile);
    if (wanted === undefined) return;
    type Answer = { clusterVersions: { clusterVersion: string; versionStatus?: string }[] };
    const { clusterVersions = [] } = await aws.ask<Answer>("eks describe-cluster-versions");
    const offered = clusterVersions
      .filter((one) => one.versionStatus !== "UNSUPPORTED")
      .map((one) => one.clusterVersion);
    if (!offered.includes(wanted))
      yield {
        path,
        message: `EKS does not offer Kubernetes ${wanted} in ${spec.region}.`,
        fix: `Use ${listOf(offered)}.`,
      };
  },
};

interface Insight {
  readonly id: string;
  readonly name: string;
  readonly kubernetesVersion?: string;
  readonly insightStatus?: { readonly status?: string; readonly reason?: string };
}

const insights: LiveRule<AwsAccount> = {
  name: "preflight/upgrade-insight",
  about: "EKS's upgrade insights",
  async *check(aws) {
    const { upgrade, name: clusterName, spec } = aws;
    if (upgrade === undefined) return;
    const input = { clusterName, filter: { categories: ["UPGRADE_READINESS"] } };
    const { insights: all = [] } = await aws.ask<{ insights: Insight[] }>("eks list-insights", input);
    for (const { id, name, kubernetesVersion = upgrade, insightStatus: { status, reason } = {} } of all) {
      if (status === "PASSING" || minorsBehind(upgrade, kubernetesVersion) > 0) continue;
      yield {
        severity: status === "ERROR" ? "error" : "warning",
        path: ["kubernetesVersion"],
        message: `EKS's insight ${quote(name)} is ${status}${reason ? `: ${reason}` : "."}`,
        fix: `See "aws eks describe-insight --region ${spec.region} --cluster-name ${clusterName} --id ${id}".`,
      };
    }
  },
};
