// A cluster with Karpenter goes up two minor versions, as `keelson upgrade --write` edits its file.
import { readFileSync } from "node:fs";
import { CORE_ADDONS } from "../../constructs/aws/eks/addons/schema";
import { NEW_CLUSTER, NEW_VERSION, expectNoDrift, startScenario } from "./lifecycle/scenario";
import { completeForPreflight } from "./preflight/aws";
import { keelson, needs } from "./rig";
import { reply } from "./rig/eks-objects";

/** It does not support Kubernetes 1.36. */
const OLD_KARPENTER = "1.12.0";
const charts = [OLD_KARPENTER, NEW_VERSION].flatMap((version) => [
  `charts/karpenter-${version}`,
  `charts/karpenter-crd-${version}`,
]);

needs({ sources: ["modules/karpenter-21_19_0", ...charts] }).test(
  "each version takes one apply that settles, and the core add-ons move with it and at no other time",
  async () => {
    const scenario = await startScenario(NEW_CLUSTER);
    const { aws, project, name, settings } = scenario;
    settings.kubernetesVersion = "1.34";
    settings.karpenter.version = OLD_KARPENTER;
    // AWS publishes a new default for every add-on after each apply.
    let build = 1;
    aws.onAnswer = (call, answer) => {
      const query = new URLSearchParams(/supported-versions\?(.*)/.exec(call.action)?.[1]);
      const [addonName, clusterVersion] = [query.get("addonName"), query.get("kubernetesVersion")];
      if (addonName === null) return completeForPreflight(call, answer);
      const compatibilities = [{ clusterVersion, defaultVersion: true }];
      const addonVersions = [{ addonVersion: `v${clusterVersion}.0-eksbuild.${build}`, compatibilities }];
      return reply({ addons: [{ addonName, addonVersions }] });
    };
    await (await scenario.synth()).deploy();

    // With the real state and the real CLI, an applied cluster clashes with nothing of its own.
    const preflight = ["preflight", name, "--format", "json"];
    const { stdout } = await keelson(preflight, { cwd: project.folder, env: aws.env, allowFailure: true });
    expect(JSON.parse(stdout).problems).toEqual([]);

    const eks = (path = "") => aws.call(settings.region, "eks", `GET /clusters/${name}${path}`);
    async function versions() {
      const [group] = (await eks("/node-groups")).nodegroups;
      const karpenter = (await scenario.controller()).metadata.labels["app.kubernetes.io/version"];
      const addons = await Promise.all(
        CORE_ADDONS.map(async (one) => (await eks(`/addons/${one}`)).addon.addonVersion),
      );
      const { nodegroup } = await eks(`/node-groups/${group}`);
      return [(await eks()).cluster.version, nodegroup.version, karpenter, ...new Set(addons)].join(" ");
    }
    const seen = [await versions()];
    const upgrade = ["upgrade", project.fleetFile, name, "--to", "1.36", "--write", "--format", "json"];
    while (JSON.parse((await keelson(upgrade)).stdout).steps.length > 0) {
      await (await project.synth(readFileSync(project.fleetFile, "utf8"))).deploy();
      build++;
      await expectNoDrift(scenario);
      seen.push(await versions());
    }

    // The control plane, the node group, Karpenter and the core add-ons.
    expect(seen).toEqual([
      "1.34 1.34 1.12.0 v1.0.0-eksbuild.1",
      "1.35 1.35 1.14.1 v1.35.0-eksbuild.1",
      "1.36 1.36 1.14.1 v1.36.0-eksbuild.2",
    ]);
    const updates = aws.calls.flatMap(
      ({ action }) => /^POST .*\/(updates|kube-proxy\/update|update-version)$/.exec(action)?.[1] ?? [],
    );
    const oneVersion = ["updates", "kube-proxy/update", "update-version"];
    expect(updates).toEqual([...oneVersion, ...oneVersion]);
  },
);
