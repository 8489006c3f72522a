import { parse } from "yaml";
import {
  awsInventory,
  kubernetesInventory,
  needs,
  Project,
  readExample,
  serveKarpenterCharts,
  startAws,
  startKubernetes,
  waitFor,
} from "../rig";
import { createClusterWithNode } from "../rig/karpenter";
import { joinNodeGroups } from "../rig/karpenter/nodes";

export const [NEW_CLUSTER, EXISTING_CLUSTER] = ["karpenter-new-cluster.yaml", "karpenter-existing-cluster.yaml"];
export const [OLD_VERSION, NEW_VERSION] = ["1.13.0", "1.14.1"];

export const realSources = needs({
  sources: [
    "modules/karpenter-21_19_0",
    ...[OLD_VERSION, NEW_VERSION].flatMap((version) => [
      `charts/karpenter-${version}`,
      `charts/karpenter-crd-${version}`,
    ]),
  ],
});

const standIns = realSources.met ? "" : " (with stand-ins for the Karpenter module and charts)";
export const scenario = (name, body) => needs({ upstream: true }).concurrent(name + standIns, body);

const NODE_CLASS = "/apis/karpenter.k8s.aws/v1/ec2nodeclasses/default";
const NODE_CLAIMS = "/apis/karpenter.sh/v1/nodeclaims";

export type Scenario = Awaited<ReturnType<typeof startScenario>>;

/** An account and an API server of their own, for the one cluster of an example. Edit `settings`, then `synth()`. */
export async function startScenario(example: string) {
  const fleet = parse(readExample(example));
  const name = Object.keys(fleet.clusters)[0]!;
  const settings = fleet.clusters[name];
  const [aws, cluster] = await Promise.all([
    startAws(),
    startKubernetes({ scheduler: true }),
    serveKarpenterCharts(OLD_VERSION, NEW_VERSION),
  ]);
  const site = { aws, cluster, name, region: settings.region };
  if (settings.existing) await createClusterWithNode(site, settings.kubernetesVersion);
  else aws.attach(name, cluster);

  const project = new Project({ env: aws.env });
  const inventory = async () => [
    ...(await awsInventory(aws, settings.region)),
    ...(await kubernetesInventory(cluster)),
  ];
  // moto loads each service on its first call, and fails if another is loading. The inventory has called them all.
  const initialInventory = await inventory();
  joinNodeGroups(site);
  return {
    aws,
    cluster,
    project,
    name,
    settings,
    addons: project.stack(`${name}-addons`),
    synth: () => project.synth(fleet),
    inventory,
    initialInventory,
    controller: () => cluster.get("deployment", "karpenter", "-n", "kube-system"),
  };
}

export async function expectNoDrift({ project }: Scenario) {
  for (const name of project.stackNames) expect(await project.stack(name).drift()).toBe("");
}

export async function namesOf({ cluster }: Scenario, kind: string) {
  return (await cluster.get(kind)).items.map(({ metadata }) => metadata.name);
}

/** Does what the controller does on launching a node. Gives a function that does what it does once the node is gone. */
export async function launchNode({ cluster }: Scenario, poolName: string) {
  const pool = await cluster.get("nodepool", poolName);
  const owner = {
    apiVersion: pool.apiVersion,
    kind: pool.kind,
    name: poolName,
    uid: pool.metadata.uid,
    blockOwnerDeletion: true,
  };
  const name = `${poolName}-node`;
  await cluster.apply([
    {
      apiVersion: "karpenter.sh/v1",
      kind: "NodeClaim",
      metadata: { name, finalizers: ["karpenter.sh/termination"], ownerReferences: [owner] },
      spec: { nodeClassRef: pool.spec.template.spec.nodeClassRef, requirements: [] },
    },
  ]);
  await cluster.request("PATCH", NODE_CLASS, { metadata: { finalizers: ["karpenter.k8s.aws/termination"] } });

  return async function finishDraining() {
    const path = `${NODE_CLAIMS}/${name}`;
    await waitFor(
      "the NodeClaim's deletion",
      async () => (await cluster.request("GET", path)).body.metadata.deletionTimestamp,
    );
    for (const object of [path, NODE_CLASS]) await cluster.request("PATCH", object, { metadata: { finalizers: null } });
  };
}
