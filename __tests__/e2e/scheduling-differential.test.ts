// `keelson check` against the real kube-scheduler. A fleet file goes in, and only the problems and the stacks are read.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { stringify } from "yaml";
import { chosen } from "../support/addons";
import {
  ADDONS,
  checkClusters,
  FITS,
  generateClusters,
  NO_CAPACITY,
  NO_NODE,
  PENDING,
} from "../support/scheduling-generator";
import { type Kubernetes, needs, Project, startKubernetes, waitFor } from "./rig";
import { register } from "./rig/karpenter/nodes";
import { chartOf, fargateNodes, groupNodes, podsOf, poolNodes } from "./scheduling-output";

const SEED = Number(process.env.KEELSON_SEED ?? 1);
const RECORD = join(__dirname, "../support/scheduling-verdicts.json");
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

needs({ sources }).describe(`120 generated clusters, with seed ${SEED}`, () => {
  const clusters = generateClusters(SEED);
  let releases;

  beforeAll(async () => {
    const { fleet, said } = checkClusters(clusters);
    const project = await new Project().synth(fleet);
    releases = [];
    const trials: Trial[] = [];
    for (const id of Object.keys(said)) {
      const [name, release] = id.split(" ");
      const [infra, addons] = ["infra", "addons"].map((stack) => project.stack(`${name}-${stack}`).config);
      const isKarpenter = release === "karpenter";
      const { namespace, pods } = await podsOf(addons, release);
      const trialOn = (nodes) => trials[trials.push({ nodes, pods, refusals: [] }) - 1];
      const fargate = fargateNodes(infra, namespace, pods.length);
      const groups = groupNodes(infra, "desired_size");
      const windows = groups.filter(({ os }) => os === "windows");
      releases.push({
        id,
        cluster: clusters[name],
        said: said[id],
        atFirst: trialOn(fargate ?? [...groups, ...(isKarpenter ? [] : poolNodes(addons, 3))]),
        atMost: isKarpenter && trialOn(fargate ?? groupNodes(infra, "max_size")),
        onWindows: !fargate && windows.length > 0 && trialOn(windows),
      });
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
          `${one.id}: check says ${one.said}, and the scheduler ${verdictOf(one)}`,
          ...one.atFirst.refusals.slice(0, 1),
          stringify(one.cluster, { collectionStyle: "flow", lineWidth: 0 }),
        ].join("\n"),
      );
    expect(disagreements.join("\n\n")).toBe("");
  });

  test("no pod can land on a Windows node", () => {
    const tried = releases.filter(({ onWindows }) => onWindows);
    const landed = tried.filter(({ onWindows: { pods, refusals } }) => refusals.length < pods.length);
    expect(tried.length).toBeGreaterThan(10);
    expect(landed.map(({ id }) => id)).toEqual([]);
  });

  // The unit test `pod-placement` replays them. They depend on the tolerations that synth derives.
  test("every verdict occurs, and those of seed 1 are as recorded (KEELSON_RECORD=1 records them)", () => {
    const verdicts = Object.fromEntries(releases.map((one) => [one.id, verdictOf(one)]));
    expect(new Set(Object.values(verdicts))).toEqual(new Set([FITS, NO_CAPACITY, PENDING, NO_NODE]));
    if (SEED !== 1) return;
    if (process.env.KEELSON_RECORD) writeFileSync(RECORD, `${JSON.stringify(verdicts, null, 2)}\n`);
    expect(verdicts).toEqual(JSON.parse(readFileSync(RECORD, "utf8")));
  });
});
