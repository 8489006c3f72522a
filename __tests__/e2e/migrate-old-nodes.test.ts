// Groups that no key can hold move in a `.tf` file, and are replaced by the steps that the report gives.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { expectMigration, REGION, startSite } from "./migrate/site";

test("an Amazon Linux 2 group and a self-managed one stay managed, and go only once their successors run", async () => {
  const site = await startSite("old-nodes", {});
  const { aws, old } = site;
  await old.apply();
  const { result, project } = await expectMigration(site);
  const olds = result.moves.filter(({ from }) => /^aws_(eks_node|autoscaling)_group\./.test(from)).map(({ to }) => to);
  expect(olds).toHaveLength(2);

  /** Deploys the fleet, and gives what that changed or deleted. */
  async function deploy(fleet: object) {
    const stack = (await project.synth(fleet)).stack("shop-infra");
    const { file, changes } = await stack.plan();
    await stack.run(["apply", "-no-color", file]);
    return changes
      .filter(({ mode, change }) => mode === "managed" && change.actions.join() !== "create")
      .map(({ address, change }) => `${change.actions} ${address}`)
      .sort();
  }

  const fleet = parse(readFileSync(project.fleetFile, "utf8"));
  const successors = result.notes.flatMap((note) => /add (\{.*\}) to nodeGroups/.exec(note)?.[1] ?? []);
  fleet.clusters.shop.nodeGroups = Object.assign({}, ...successors.map((text) => JSON.parse(text)));
  expect(await deploy(fleet)).toEqual([]);

  const nodes = join(project.folder, "shop/infra/nodes.tf");
  const groupBlock = /^resource "aws_(eks_node|autoscaling)_group" [^]*?^}\n/gm;
  writeFileSync(nodes, readFileSync(nodes, "utf8").replace(groupBlock, ""));
  expect(await deploy(fleet)).toEqual(olds.map((address) => `delete ${address}`).sort());

  const eks = (path: string) => aws.call(REGION, "eks", `GET /clusters/shop/${path}`);
  const names: string[] = (await eks("node-groups")).nodegroups.sort();
  const groups = await Promise.all(names.map(async (name) => (await eks(`node-groups/${name}`)).nodegroup));
  const amiType = "AL2023_x86_64_STANDARD";
  expect(groups).toMatchObject([
    { amiType, instanceTypes: ["m5.large"], labels: { workload: "general" }, scalingConfig: { desiredSize: 3 } },
    { amiType, instanceTypes: ["m5.xlarge"], scalingConfig: { minSize: 1, maxSize: 2 } },
  ]);
  // The old group shared its role with its successor, whose nodes must still get in.
  expect((await eks("access-entries")).accessEntries).toEqual(
    expect.arrayContaining(groups.map(({ nodeRole }) => nodeRole)),
  );
  expect(await project.stack("shop-infra").drift()).toBe("");
});
