// An AWS account and an API server, on which an old configuration makes a cluster.
import { ACCOUNT, awsInventory, startAws, startKubernetes } from "../rig";
import type { Call } from "../rig/aws";
import { element } from "../rig/aws-call";
import { type Reply, reply } from "../rig/eks-objects";
import { serveIssuer } from "../rig/internet";
import { xmlReply } from "../rig/karpenter/query";
import type { KubernetesOptions } from "../rig/kubernetes";
import { OldConfiguration } from "./old-configuration";
import { takeOver } from "./take-over";

export const REGION = "us-east-1";

export type Site = Awaited<ReturnType<typeof startSite>>;

export async function startSite(configuration: string, options: KubernetesOptions, name = "shop") {
  const [aws, cluster] = await Promise.all([startAws(), startKubernetes(options), serveIssuer(REGION)]);
  aws.attach(name, cluster);
  /** Karpenter deletes its launch templates a minute after it last used them. */
  const ownTemplates: string[] = [];
  aws.onAnswer = (call, answer) => {
    if (call.action === "CreateLaunchTemplate" && call.body.includes("LaunchTemplateName=karpenter.k8s.aws"))
      ownTemplates.push(element("launchTemplateId", answer.body.toString()));
    return lookUp(call) ?? answer;
  };
  await aws.call(REGION, "iam", "CreateRole", { RoleName: "Deployer", AssumeRolePolicyDocument: "{}" });
  const env = await aws.envAs(`arn:aws:iam::${ACCOUNT}:role/Deployer`);
  const old = new OldConfiguration(configuration, { ...env, ...cluster.env });
  const initialInventory = await awsInventory(aws, REGION);
  return { aws, cluster, name, region: REGION, env, old, ownTemplates, initialInventory };
}

/** What the modules look up in AWS's catalogues, which moto lacks. */
function lookUp({ action, body }: Call): Reply | undefined {
  // An add-on's version, which for kube-proxy must be one for the cluster's Kubernetes.
  if (action.includes("supported-versions")) {
    const { addonName, kubernetesVersion } = Object.fromEntries(new URLSearchParams(action.split("?")[1]));
    const version = { addonVersion: `v${kubernetesVersion}.0-eksbuild.1`, compatibilities: [{ defaultVersion: true }] };
    return reply({ addons: [{ addonName, addonVersions: [version] }] });
  }
  const name = action === "DescribeImages" && /amazon-eks-node-[\d.]+-v/.exec(body)?.[0];
  if (!name) return undefined;
  const image = { imageId: "ami-0a1b2c3d4e5f60718", name: `${name}20251126`, creationDate: "2025-11-26T00:00:00.000Z" };
  return xmlReply("DescribeImagesResponse", { imagesSet: [image] });
}

/** Each Kubernetes object that the old configuration or its Karpenter made, with its UID and any hash of Karpenter's. */
export async function identities({ cluster }: Site) {
  const crds = (await cluster.get("crds")).items.map(({ metadata }) => metadata.name);
  const kinds = "crds,nodes,namespaces,deployments,services,serviceaccounts,configmaps";
  const { items } = await cluster.get([kinds, ...crds.filter((name) => name.includes(".karpenter."))].join(), "-A");
  return items.map(({ kind, metadata: { name, uid, annotations = {} } }) =>
    [
      kind,
      name,
      uid,
      annotations["karpenter.sh/nodepool-hash"],
      annotations["karpenter.k8s.aws/ec2nodeclass-hash"],
    ].join(" "),
  );
}

/** Takes the cluster over, and fails if AWS or Kubernetes lost an object, or a node group was given anything new to run. */
export async function expectMigration(site: Site, variables = {}) {
  const { aws } = site;
  const [objects, inventory] = [await identities(site), await awsInventory(aws, REGION)];
  const firstCall = aws.calls.length;

  const migration = await takeOver(site.old, { ...site.env, ...variables });
  const harmful =
    /^(Delete|Detach|Disassociate|Revoke|Terminate|DELETE \/clusters)|CreateLaunchTemplateVersion|update-version|Refresh/;
  const isLasting = (text: string) => !site.ownTemplates.some((id) => text.includes(id));
  expect(aws.calls.slice(firstCall).filter(({ action, body }) => harmful.test(action) && isLasting(body))).toEqual([]);
  expect(await awsInventory(aws, REGION)).toEqual(expect.arrayContaining(inventory.filter(isLasting)));
  expect(await identities(site)).toEqual(expect.arrayContaining(objects));
  return migration;
}
