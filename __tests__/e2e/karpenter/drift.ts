// Gives each edit a pool and a node of its own, makes all the edits in one apply, and compares `diff` with the controller.
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { keelson } from "../rig";
import { element } from "../rig/aws-call";
import { conditionOf, workloadOn } from "../rig/karpenter";
import { classEdits, METADATA_EDITS, POOL_EDITS, REQUIREMENTS, type Surroundings, TEMPLATE_EDITS } from "./edits";
import { type Deployed, IMAGE_PARAMETER, OTHER_ROLE } from "./scenario";

/** The controller says nothing of a node that it finds unchanged, so its answer is final once it has been still this long. */
const STILL_SECONDS = 30;

async function surroundingsOf({ aws, region, controller }: Deployed): Promise<Surroundings> {
  const [{ status }] = await controller.list("ec2nodeclasses");
  const vpc = element(
    "vpcId",
    await aws.call(region, "ec2", "DescribeSubnets", { "SubnetId.1": status.subnets[0].id }),
  );
  const groups = await aws.call(region, "ec2", "DescribeSecurityGroups", {
    ...{ "Filter.1.Name": "vpc-id", "Filter.1.Value.1": vpc },
    ...{ "Filter.2.Name": "group-name", "Filter.2.Value.1": "default" },
  });
  const image = status.amis.find(({ name }) => name.includes("x86_64-nvidia"));
  await aws.call(region, "ssm", "AmazonSSM.PutParameter", {
    Name: IMAGE_PARAMETER,
    Type: "String",
    Value: image.id,
    Overwrite: true,
  });
  return {
    subnets: status.subnets.toSorted((a, b) => a.zone.localeCompare(b.zone)),
    otherSecurityGroup: element("groupId", groups),
    otherRole: OTHER_ROLE,
    imageParameter: IMAGE_PARAMETER,
  };
}

/** The pools and classes before (0) or after (1) the edits, each under its edit's name. */
function objectsAt(side: 0 | 1, { existing = false, karpenter: { nodeClasses } }, surroundings: Surroundings) {
  const pool = ({ spec = {}, metadata = undefined, node = {} }) => ({
    ...spec,
    template: { metadata, spec: { nodeClassRef: { name: "default" }, requirements: REQUIREMENTS, ...node } },
    // Drifted nodes stay to be counted.
    disruption: { ...spec.disruption, budgets: [{ nodes: "0" }] },
  });
  const each = (edits, make) => Object.entries(edits).map(([name, edit]) => [name, make(edit[side], name)]);
  const classes = classEdits(surroundings);
  const pools = [
    ...each(POOL_EDITS, (spec) => pool({ spec })),
    ...each(METADATA_EDITS, (metadata) => pool({ metadata })),
    ...each(TEMPLATE_EDITS(surroundings), (node) => pool({ node })),
    ...each(classes, (_, name) => pool({ node: { nodeClassRef: { name } } })),
  ];
  // A new cluster takes every other edit, and an existing one the rest.
  const nodePools = Object.fromEntries(pools.filter((_, index) => index % 2 === Number(existing)));
  const edited = each(classes, (spec) => ({ ...nodeClasses.default, ...spec })).filter(([name]) => name in nodePools);
  return { nodePools, nodeClasses: { twin: { ...nodeClasses.default }, ...Object.fromEntries(edited) } };
}

/** By edit, why the controller found its node drifted, and why `diff` said that it would. */
export async function compareDrift(run: Deployed) {
  const { controller, cluster, project, settings } = run;
  const surroundings = await surroundingsOf(run);
  const write = async (side: 0 | 1) => {
    const { nodePools, nodeClasses } = objectsAt(side, settings, surroundings);
    Object.assign(settings.karpenter.nodePools, nodePools);
    Object.assign(settings.karpenter.nodeClasses, nodeClasses);
    await run.synth();
    await run.addons.apply();
    await controller.untilReady();
    return Object.keys(nodePools);
  };
  const names = await write(0);
  const claims = async () => (await controller.list("nodeclaims")).filter((claim) => names.includes(poolOf(claim)));
  const drifted = async () => {
    const marked = (await claims()).filter((claim) => conditionOf(claim, "Drifted")?.status === "True");
    return Object.fromEntries(marked.map((claim) => [poolOf(claim), conditionOf(claim, "Drifted").reason]));
  };

  await cluster.apply(
    names.map((name) => workloadOn(name, { "topology.kubernetes.io/zone": surroundings.subnets[0]!.zone })),
  );
  await controller.waitFor(
    "a node in each pool",
    async () => {
      const ready = (await claims()).filter((claim) => conditionOf(claim, "Ready")?.status === "True");
      return new Set(ready.map(poolOf)).size === names.length;
    },
    600,
  );
  expect(await drifted()).toEqual({});

  const before = join(project.folder, "before.yaml");
  copyFileSync(project.fleetFile, before);
  await write(1);
  let marked = await drifted();
  for (let last; JSON.stringify(last) !== JSON.stringify(marked); marked = await drifted()) {
    last = marked;
    await sleep(STILL_SECONDS * 1000);
  }

  const { changes } = JSON.parse((await keelson(["diff", before, project.fleetFile, "--format", "json"])).stdout);
  return names.map((name) => ({
    name,
    controller: marked[name],
    diff: changes.find(({ effect, object }) => effect === "rolls-nodes" && object?.endsWith(`[${name}]`))?.why,
  }));
}

const poolOf = ({ metadata }) => metadata.labels["karpenter.sh/nodepool"];
