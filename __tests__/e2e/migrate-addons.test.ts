// A release that `keelson migrate` makes an add-on renders from the real chart as it did before.
import { stringify } from "yaml";
import { definitions } from "../../constructs/addons";
import { mergeValues } from "../../constructs/core";
import { checkFleet } from "../../stacks/fleet/check";
import { parseFleet } from "../../stacks/fleet/source";
import { resolveFleetCluster } from "../../stacks/kinds";
import { cluster, group, migrated, operator } from "../operations/migrate/states";
import { needs, run, sourcePath } from "./rig";

/** What a chart cannot do without, and for cert-manager the older switch that its chart refuses beside the newer. */
const VALUES = {
  "aws-load-balancer-controller": { clusterName: "shop", region: "eu-west-1", vpcId: "vpc-0a" },
  "cert-manager": { installCRDs: true },
  "cluster-autoscaler": { autoDiscovery: { clusterName: "shop" } },
  velero: { backupsEnabled: false, snapshotsEnabled: false },
};
const NAMINGS = [
  ["an old name", "old", {}],
  ["a full name of its own", undefined, { fullnameOverride: "own" }],
] as const;

/** The lines that Helm renders, without what each rendering generates and the annotation that keeps a CRD. */
async function render(folder: string, name: string, namespace: string, values: object) {
  const args = ["template", name, sourcePath(folder), "-n", namespace, "--kube-version", "1.36.0", "-f", "-"];
  const { stdout } = await run("helm", args, { input: JSON.stringify(values) });
  const generated = /^\s*"?(caBundle|(ca|tls)\.(crt|key)|admin-password|checksum\/secret|helm\.sh\/resource-policy)"?:/;
  return stdout.split("\n").filter((line) => !generated.test(line) && !/^\s*(annotations:)?\s*$/.test(line));
}

for (const { name, chart, namespace, serviceAccount, templatedCrds } of definitions) {
  const folder = `charts/${chart.name}-${chart.version}`;
  for (const [title, releaseName = name, naming] of NAMINGS.slice(0, serviceAccount ? 2 : 1)) {
    needs({ sources: [folder] }).test(`${name} with ${title} installs the same objects as an add-on`, async () => {
      // Those CRDs get a release of their own.
      const before = mergeValues(VALUES[name], naming, templatedCrds && { [templatedCrds.at]: false });
      const { fleet } = migrated([cluster(), group("system"), operator(name as never, before, { name: releaseName })]);
      expect(fleet.clusters.shop.addons).toHaveProperty([name]);

      // It names only the file of imports, which is not at hand.
      delete fleet.clusters.shop.terraform;
      const [shop] = checkFleet(parseFleet(stringify(fleet), "fleet.yaml")).fleet!.clusters;
      const after = resolveFleetCluster(shop).resolved.installed.find(({ key }) => key === name)!;
      expect([after.name, after.namespace]).toEqual([releaseName, namespace]);
      const [old, fresh] = await Promise.all(
        [before, after.values].map((values) => render(folder, releaseName, namespace, values)),
      );
      expect(old.length).toBeGreaterThan(20);
      expect(fresh).toEqual(old);
    });
  }
}
