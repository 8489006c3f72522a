// `keelson migrate` from start to end, on a cluster with a node that the real Karpenter launched.
import { readFileSync } from "node:fs";
import { modulesFor } from "./migrate/old-configuration";
import { expectMigration, identities, startSite } from "./migrate/site";
import { makeChart, serveChart } from "./rig";
import { attachKarpenter, conditionOf, createSpotRole, needsKarpenter, workloadOn } from "./rig/karpenter";

const BILLING = `apiVersion: v1
kind: ConfigMap
metadata: { name: billing }
data: {{ toJson .Values }}
`;
const LICENCE = "correct-horse-battery";

const { test } = needsKarpenter(...modulesFor("eks-21"));

test("terraform-aws-eks 21 moves whole with its VPC and its Karpenter, and no node drifts", () => migrate("eks-21"));

test("so does a cluster of plain resources", () => migrate("eks-plain"));

async function migrate(configuration: string) {
  const site = await startSite(configuration, { scheduler: true });
  const { cluster, old } = site;
  await Promise.all([createSpotRole(site), serveChart(makeChart("billing", "1.0.0", { "map.yaml": BILLING }))]);
  const controller = await attachKarpenter(site, ["c5.large", "m5.large", "c6g.large", "m6g.large"]);
  const registered = (count: number) =>
    controller.waitFor(`${count} registered nodes`, async () => {
      const all = await controller.list("nodeclaims");
      return all.filter((claim) => conditionOf(claim, "Registered")?.status === "True").length >= count && all;
    });
  await old.apply();
  await old.apply("contents.tf");
  await controller.untilReady();
  const workload = workloadOn("default");
  await cluster.apply([workload]);
  await registered(1);

  const [objects, logStart] = [await identities(site), controller.log.length];
  const { project, forgotten } = await expectMigration(site, { TF_VAR_shop_billing_licence: LICENCE });
  expect(forgotten).toEqual([]);
  expect(readFileSync(project.fleetFile, "utf8")).not.toContain(LICENCE);
  expect((await cluster.get("configmap", "billing")).data).toEqual({ greeting: "${not-a-template}", licence: LICENCE });

  // The restarted controller launches a node of its own, so by then it has looked at the old one.
  await controller.waitFor("a new controller", () => /acquired lease/i.test(controller.log.slice(logStart)));
  await controller.untilReady();
  workload.spec.template.spec.containers[0].resources.requests.cpu = "1600m";
  await cluster.apply([{ ...workload, metadata: { ...workload.metadata, name: "second" } }]);
  expect((await registered(2)).filter((claim) => conditionOf(claim, "Drifted"))).toEqual([]);
  expect(await identities(site)).toEqual(expect.arrayContaining(objects));
}
