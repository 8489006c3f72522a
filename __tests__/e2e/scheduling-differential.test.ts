// `keelson check` against the real kube-scheduler. A fleet file goes in, and only the problems and the stacks are read.
import { writeFileSync } from "node:fs";
import pLimit from "p-limit";
import { stringify } from "yaml";
import { chosen } from "../support/addons";
import { keelson, type Kubernetes, needs, Project, startKubernetes, waitFor } from "./rig";
import { register } from "./rig/karpenter/nodes";
import { ADDONS, generateClusters } from "./scheduling/clusters";
import { chartOf, fargateNodes, groupNodes, podsOf, poolNodes } from "./scheduling/output";

const SEED = Number(process.env.KEELSON_SEED ?? 1);
const CLUSTERS = 120;
const [FITS, NO_CAPACITY, PENDING, NO_NODE] = [
  "fits",
  "karpenter/no-capacity",
  "karpenter/pending-replica",
  "addons/no-node",
];
const PODS = "/api/v1/namespaces/default/pods";

const charts = Object.entries(ADDONS).map(([name, [options]]) => chosen(name, options).definition.chart);
const sources = ["charts/karpenter-1.14.1", ...charts.map(({ name, version }) => chartOf({ chart: name, version }))];

/** One release's pods, alone on some nodes. `refusals` gets the scheduler's reason for each pod that it left pending. */
interface Trial {
  nodes: { labels?: object }[];
  pods: { metadata: { labels?: object }; spec: { nodeSelector?: object } }[];
  refusals: string[];
}

/** Runs all trials on one API server. A label that only its pods select keeps each to its own nodes. */
async function schedule(cluster: Kubernetes, trials: Trial[]) {
  const limit = pLimit(8);
  const create = async (path: string, object: object) =>
    expect(await cluster.request("POST", path, object)).toMatchObject({ status: 201 });
  const createPod = ({ metadata, spec }, trial: string) =>
    create(PODS, {
      metadata: { ...metadata, annotations: { trial } },
      spec: { ...spec, nodeSelector: { ...spec.nodeSelector, trial } },
    });
  const addNode = (node, trial: string, index: number) =>
    register(cluster, `node-${trial}-${index}`, { ...node, labels: { ...node.labels, trial } });
  const refusalOf = ({ status }) => status.conditions?.find(({ reason }) => reason === "Unschedulable")?.message;
  const unbound = async () => (await cluster.request("GET", `${PODS}?fieldSelector=spec.nodeName=`)).body.items;

  await create("/api/v1/namespaces/default/serviceaccounts", { metadata: { name: "default" } });
  await Promise.all(
    trials.flatMap(({ nodes }, id) => nodes.map((node, index) => limit(() => addNode(node, `${id}`, index)))),
  );
  // The scheduler learns of nodes in order, so it knows them all once it binds a pod to the last.
  await addNode({ arch: "amd64", zone: "last", capacity: { pods: "1" } }, "last", 0);
  await createPod({ metadata: { name: "last" }, spec: { containers: [{ name: "last", image: "pause" }] } }, "last");
  await waitFor("the scheduler", async () => (await unbound()).length === 0);

  await Promise.all(trials.flatMap(({ pods }, id) => pods.map((pod) => limit(() => createPod(pod, `${id}`)))));
  await waitFor("a verdict on every pod", async () => (await unbound()).every(refusalOf), 900, 2000);
  for (const pod of await unbound()) {
    const { generateName, annotations } = pod.metadata;
    trials[annotations.trial]!.refusals.push(`${generateName}: ${refusalOf(pod).split(". ")[0]}`);
  }
}

needs({ sources }).describe(`${CLUSTERS} generated clusters, with seed ${SEED}`, () => {
  const clusters = generateClusters(SEED, CLUSTERS);
  let releases;

  beforeAll(async () => {
    const project = new Project();
    writeFileSync(project.fleetFile, JSON.stringify({ version: 1, clusters }, null, 1));
    const checked = await keelson(["check", project.fleetFile, "--format=json"], { allowFailure: true });
    const { problems } = JSON.parse(checked.stdout);
    const problemsAt = (path: string) =>
      problems.filter((problem) => `${problem.path}.`.startsWith(`clusters.${path}.`));

    // A refused cluster has stacks only once its errors are waived.
    const waived = Object.entries(clusters).map(([name, settings]) => {
      const waivers = problemsAt(name)
        .filter(({ severity }) => severity === "error")
        .map(({ rule, path }) => ({ rule, path: path.split(".")[2], reason: "To see its pods." }));
      return [name, { ...settings, waivers }];
    });
    await project.synth(JSON.stringify({ version: 1, clusters: Object.fromEntries(waived) }, null, 1));

    releases = [];
    const trials: Trial[] = [];
    for (const [name, settings] of Object.entries(clusters)) {
      const [infra, addons] = ["infra", "addons"].map((stack) => project.stack(`${name}-${stack}`).config);
      for (const release of [...(settings.karpenter ? ["karpenter"] : []), ...Object.keys(settings.addons)]) {
        const isKarpenter = release === "karpenter";
        const { namespace, pods } = await podsOf(addons, release);
        const trialOn = (nodes) => trials[trials.push({ nodes, pods, refusals: [] }) - 1];
        const fargate = fargateNodes(infra, namespace, pods.length);
        const groups = groupNodes(infra, "desired_size");
        const windows = groups.filter(({ os }) => os === "windows");
        const found = problemsAt(`${name}.${isKarpenter ? "" : "addons."}${release}`).map(({ rule }) => rule);
        releases.push({
          name,
          release,
          said: (isKarpenter ? [NO_CAPACITY, PENDING] : [NO_NODE]).find((rule) => found.includes(rule)) ?? FITS,
          atFirst: trialOn(fargate ?? [...groups, ...(isKarpenter ? [] : poolNodes(addons, 3))]),
          atMost: isKarpenter && trialOn(fargate ?? groupNodes(infra, "max_size")),
          onWindows: !fargate && windows.length > 0 && trialOn(windows),
        });
      }
    }
    await schedule(await startKubernetes({ controllers: false, scheduler: true }), trials);
  });

  function verdictOf({ atFirst: { pods, refusals }, atMost }) {
    if (refusals.length === 0) return FITS;
    if (!atMost) return NO_NODE;
    return refusals.length < pods.length && atMost.refusals.length === 0 ? PENDING : NO_CAPACITY;
  }

  test("check says of Karpenter and each add-on what the scheduler does", () => {
    const disagreements = releases
      .filter((one) => one.said !== verdictOf(one))
      .map((one) =>
        [
          `${one.name} ${one.release}: check says ${one.said}, and the scheduler ${verdictOf(one)}`,
          ...one.atFirst.refusals.slice(0, 1),
          stringify(clusters[one.name], { collectionStyle: "flow", lineWidth: 0 }),
        ].join("\n"),
      );
    expect(disagreements.join("\n\n")).toBe("");
  });

  test("no pod can land on a Windows node", () => {
    const tried = releases.filter(({ onWindows }) => onWindows);
    const landed = tried.filter(({ onWindows: { pods, refusals } }) => refusals.length < pods.length);
    expect(tried.length).toBeGreaterThan(10);
    expect(landed.map(({ name, release }) => `${name} ${release}`)).toEqual([]);
  });

  test("every verdict occurs", () => {
    const verdicts = releases.map(verdictOf);
    const tally = [FITS, NO_CAPACITY, PENDING, NO_NODE].map((one) => [one, verdicts.filter((it) => it === one).length]);
    process.stdout.write(`Seed ${SEED}: ${JSON.stringify(Object.fromEntries(tally))}\n`);
    expect(tally.filter(([, count]) => count === 0)).toEqual([]);
  });
});
