import { parse } from "yaml";
import { awsInventory, kubernetesInventory, Project, readExample, startAws, startKubernetes } from "../rig";
import { attachKarpenter, createClusterWithNode, KARPENTER_VERSION } from "../rig/karpenter";

/** What the account has for the drift test's edits. */
export const [OTHER_ROLE, IMAGE_PARAMETER] = ["OtherNodes", "/images/node"];

const INSTANCE_TYPES = ["c5", "m5", "r5", "t3", "c6g", "m6g"].flatMap((family) => [
  `${family}.large`,
  `${family}.xlarge`,
]);

export type Deployed = Awaited<ReturnType<typeof deployExample>>;

/** Runs `cdktf deploy` on an example, changed only to name the version of the controller that is at hand. */
export async function deployExample(example: string) {
  const fleet = parse(readExample(example));
  const name = Object.keys(fleet.clusters)[0]!;
  const settings = fleet.clusters[name];
  settings.karpenter.version = KARPENTER_VERSION;

  const [aws, cluster] = await Promise.all([startAws(), startKubernetes({ scheduler: true })]);
  const site = { aws, cluster, name, region: settings.region as string };
  if (settings.existing) await createClusterWithNode(site, settings.kubernetesVersion);
  else aws.attach(name, cluster);
  const Statement = [{ Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } }];
  const AssumeRolePolicyDocument = JSON.stringify({ Version: "2012-10-17", Statement });
  await aws.call(site.region, "iam", "CreateRole", { RoleName: OTHER_ROLE, AssumeRolePolicyDocument });

  const inventory = async () => [...(await awsInventory(aws, site.region)), ...(await kubernetesInventory(cluster))];
  const initialInventory = await inventory();
  const controller = await attachKarpenter(site, INSTANCE_TYPES);
  const project = new Project({ env: aws.env });
  const synth = () => project.synth(fleet);
  await (await synth()).deploy();
  return {
    ...site,
    controller,
    project,
    settings,
    synth,
    addons: project.stack(`${name}-addons`),
    inventory,
    initialInventory,
  };
}
