// `keelson migrate` from start to end on published EKS modules, and then a destroy. Version 21 is in migrate-eks.
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { modulesFor } from "./migrate/old-configuration";
import { expectMigration, REGION, type Site, startSite } from "./migrate/site";
import { awsInventory, needs } from "./rig";

const CHARTS = [
  ...["aws-load-balancer-controller-3.5.0", "cert-manager-v1.21.1", "external-dns-1.21.1", "metrics-server-3.13.1"],
  ...["karpenter-1.14.0", "karpenter-crd-1.14.0"],
].map((chart) => `charts/${chart}`);

/** Applies the old configuration and migrates it. Gives the cluster's settings too. */
async function migrate(site: Site) {
  await site.old.apply();
  const migration = await expectMigration(site);
  const [settings] = Object.values(parse(readFileSync(migration.project.fleetFile, "utf8")).clusters);
  async function expectCleanDestroy() {
    await migration.destroy();
    expect(await awsInventory(site.aws, REGION)).toEqual(site.initialInventory);
  }
  return { ...migration, settings, expectCleanDestroy };
}

needs({ sources: modulesFor("eks-19") }).test(
  "terraform-aws-eks 19 moves whole, with its VPC, aws-auth, Amazon Linux 2 and a self-managed group",
  async () => {
    const site = await startSite("eks-19", { controllers: false });
    // EKS makes this with the first managed group.
    await site.cluster.request("POST", "/api/v1/namespaces/kube-system/configmaps", { metadata: { name: "aws-auth" } });
    const { forgotten, expectCleanDestroy } = await migrate(site);

    expect(forgotten).toEqual(["module.eks.kubernetes_config_map_v1_data.aws_auth[0]"]);
    const { data } = await site.cluster.get("configmap", "aws-auth", "--namespace=kube-system");
    const mapped = [...parse(data.mapRoles), ...parse(data.mapUsers)].map((one) => one.rolearn ?? one.userarn);
    const { accessEntries } = await site.aws.call(REGION, "eks", "GET /clusters/shop/access-entries");
    expect(mapped).toHaveLength(7);
    expect(accessEntries.sort()).toEqual(mapped.sort());
    await expectCleanDestroy();
  },
);

needs({ sources: [...modulesFor("eks-20"), "modules/karpenter-21_19_0", ...CHARTS] }).test(
  "terraform-aws-eks 20 moves whole, and the charts of eks-blueprints-addons become add-ons with their roles",
  async () => {
    const { forgotten, result, settings, expectCleanDestroy } = await migrate(await startSite("eks-20", {}));
    const withRole = { roleArn: expect.anything() };
    expect(settings).toMatchObject({
      karpenter: { nodeRoleName: "karpenter-shop" },
      addons: {
        "aws-load-balancer-controller": withRole,
        "cert-manager": withRole,
        "external-dns": withRole,
        "metrics-server": {},
      },
    });
    expect([forgotten, result.variables]).toEqual([[], []]);
    await expectCleanDestroy();
  },
);

needs({ sources: modulesFor("cloudposse") }).test("cloudposse's cluster and node group move whole", async () => {
  const site = await startSite("cloudposse", { controllers: false }, "acme-prod-shop-cluster");
  const { forgotten, expectCleanDestroy } = await migrate(site);
  expect(forgotten).toEqual([]);
  await expectCleanDestroy();
});
