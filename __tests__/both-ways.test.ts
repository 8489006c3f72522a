// Each example as a fleet file and as an app, as it is and with seeded mistakes: the same problems and the same resources.
import { readdirSync } from "node:fs";
import { App, Testing } from "cdktf";
import fc from "fast-check";
import { isMap, mergeValues } from "../constructs/core/maps";
import { formatPath } from "../constructs/core/problem";
import { addClusterStacks } from "../stacks";
import { checkFleetWithErrors } from "../stacks/fleet/check";
import { readFleetFile } from "../stacks/fleet/source";
import { asApp } from "./support/as-app";
import { NODE_CLASS } from "./support/karpenter";
import { example } from "./support/synth";

/** The rules on keys that only a fleet file has. */
const FLEET_ONLY = /^(fleet|bootstrap|terraform|registry|kubernetes|variable)\//;
/** An app is warned of these, since another app may install what is lacking. */
const WARNS_AN_APP = ["order/missing-crd", "argo-cd/not-installed"];

const taints = [{ key: "dedicated", value: "system", effect: "NoSchedule" }];
const each = (map, change) => Object.fromEntries(Object.keys(map ?? {}).map((key) => [key, change]));
const pod = (spec) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "probe" },
  spec: { containers: [{ image: "quay.io/a/b" }], ...spec },
});
const pool = (spec) => ({ template: { spec: { nodeClassRef: { name: "more" }, requirements: [], ...spec } } });
const selectors = { subnetSelectorTerms: [{ id: "subnet-0a" }], securityGroupSelectorTerms: [{ id: "sg-0a" }] };
const withPool = (spec, more = {}) => ({
  karpenter: { nodeClasses: { more: { ...NODE_CLASS, ...selectors, ...more } }, nodePools: { more: pool(spec) } },
});
const isNewEks = (spec) => spec.kind === "eks" && !spec.existing;

/** Each gives settings to merge into a cluster, or nothing where it does not apply. */
const EDITS = [
  () => ({ production: true }),
  () => ({ addons: { "cert-manager": { nodeSelector: { tier: "none" } } } }),
  () => ({ addons: { keda: { values: { resources: { operator: { requests: { cpu: "900" } } } } } } }),
  () => ({ addons: { "kube-prometheus-stack": {}, "argo-cd": {} } }),
  () => ({
    addons: {
      "ingress-nginx": { namespace: "kube-system", values: { controller: { admissionWebhooks: { port: 7443 } } } },
    },
  }),
  () => ({ manifests: { probe: { objects: [pod({ nodeSelector: { tier: "none" } })] } } }),
  () => ({
    manifests: { old: { objects: [{ apiVersion: "batch/v1beta1", kind: "CronJob", metadata: { name: "old" } }] } },
  }),
  (spec) =>
    isNewEks(spec) && { nodeGroups: each(spec.nodeGroups, { taints }), eksAddons: { "aws-efs-csi-driver": {} } },
  (spec) => isNewEks(spec) && { nodeGroups: { gpus: { instanceTypes: ["g6.xlarge"], min: 1, max: 2 } } },
  (spec) =>
    isNewEks(spec) && { nodeGroups: { windows: { instanceTypes: ["m7i.large"], os: "windows2022", min: 1, max: 2 } } },
  (spec) => isNewEks(spec) && spec.network.cidr && { network: { nat: "none" }, endpoint: { public: false } },
  (spec) => isNewEks(spec) && { eksAddons: { adot: {} }, addons: { "cert-manager": {} } },
  (spec) => isNewEks(spec) && { eksAddons: { "metrics-server": { stack: "addons" } } },
  (spec) => spec.karpenter && { karpenter: { resources: { requests: { cpu: "64" } } } },
  (spec) =>
    spec.karpenter && withPool({ startupTaints: [{ key: "node.cilium.io/agent-not-ready", effect: "NoSchedule" }] }),
  (spec) =>
    spec.karpenter &&
    withPool(
      { requirements: [{ key: "node.kubernetes.io/instance-type", operator: "In", values: ["g6.xlarge"] }] },
      { kubelet: { maxPods: 200 } },
    ),
  (spec) => spec.kind === "gke" && { nodePools: each(spec.nodePools, { taints }) },
  (spec) => spec.clusterApi && { addons: { "argo-workflows": { values: { singleNamespace: true } } } },
];

/** A transform is typed otherwise on a construct. */
const withoutTransforms = (value) =>
  isMap(value)
    ? Object.fromEntries(
        Object.entries(value)
          .filter(([key]) => key !== "transform")
          .map(([key, item]) => [key, withoutTransforms(item)]),
      )
    : value;

const cases = readdirSync(example(""))
  .filter((file) => file.endsWith(".yaml"))
  .flatMap((file, seed) => {
    const source = { data: withoutTransforms(readFleetFile(example(file)).data), folder: example("") };
    return checkFleetWithErrors(source).fleet!.clusters.flatMap(({ name, spec }, index) => {
      const edits = EDITS.map((edit) => edit(spec)).filter(Boolean);
      const picks = fc.sample(fc.shuffledSubarray(edits, { minLength: 1, maxLength: 2 }), {
        seed: seed * 100 + index,
        numRuns: 4,
      });
      return [[], ...picks].map((picked) => ({ file, name, source, edit: mergeValues(...picked) }));
    });
  });

/** What each stack manages. An app states its order itself, and has no plain Terraform of the file's. */
function resourcesIn(app, { terraform = {} }) {
  const plain = Object.values(terraform).flatMap((blocks) => Object.keys(blocks.resource ?? {}));
  return app.node.children.map((stack) => {
    const {
      resource = {},
      module,
      locals = {},
    } = JSON.parse(Testing.synth(stack), (key, value) => (["//", "depends_on"].includes(key) ? undefined : value));
    const blocks = Object.entries(resource)
      .filter(([type]) => !plain.includes(type))
      .flatMap(([type, byName]) => Object.entries(byName).map(([name, block]) => [`${type}.${name}`, block]));
    const own = (entries) => Object.fromEntries(entries.filter(([name]) => !/^terraform_data\.before-/.test(name)));
    return { stack: stack.node.id, resources: own(blocks), module, locals: own(Object.entries(locals)) };
  });
}

const seen = new Set();

test.each(cases)("$name of $file with $edit", ({ name, source, edit }) => {
  const data = mergeValues(source.data, { clusters: { [name]: edit } });
  const { fleet, problems } = checkFleetWithErrors({ ...source, data }, { only: [name] });
  expect(problems.filter(({ rule }) => rule.startsWith("schema/"))).toEqual([]);
  const [checked] = fleet!.clusters;
  const { app, paths } = asApp(checked);

  const inApp = [...paths].flatMap(([construct, at]) => {
    const errors = construct.node.validate();
    const warnings = construct.node.metadata.filter(({ type }) => type === "@cdktf/warn").map(({ data: text }) => text);
    return [...errors, ...warnings].map((text) => {
      const [, severity, rule, path = ""] = /^(\w+) +(\S+)\n(?: {2}(\S+)\n)?/.exec(text)!;
      return `${severity} ${rule} ${[formatPath(at), path].filter(Boolean).join(".")}`;
    });
  });
  const waived = checked!.spec.waivers.map(({ rule }) => rule);
  const inFleet = problems
    .filter(({ rule }) => !FLEET_ONLY.test(rule))
    .map(
      ({ severity, rule, path }) =>
        `${WARNS_AN_APP.includes(rule) ? "warning" : severity} ${rule} ${formatPath(path.slice(2))}`,
    );
  expect(inApp.filter((line) => !waived.includes(line.split(" ")[1]!)).sort()).toEqual(inFleet.sort());
  for (const { rule } of problems) seen.add(rule);

  if (problems.some(({ severity }) => severity === "error")) return;
  const fromFleet = new App({ stackTraces: false });
  addClusterStacks(fromFleet, checked!);
  expect(resourcesIn(app, checked!.spec)).toEqual(resourcesIn(fromFleet, checked!.spec));
});

test("the mistakes reach rules of every feature", () => {
  const wanted = [
    "production/open-endpoint",
    "addons/no-node",
    "manifests/unschedulable",
    "karpenter/no-capacity",
    "eks/unreachable-image",
    "eks/no-device-plugin",
    "gke/webhook-port-closed",
  ];
  expect([...seen]).toEqual(expect.arrayContaining(wanted));
});
