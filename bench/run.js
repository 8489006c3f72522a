// The commands against the floor. With KEELSON_BENCH_PEER naming a folder where @aws-quickstart/eks-blueprints is
// installed, it measures that too.
const { mkdtempSync, readFileSync, rmSync, writeFileSync } = require("node:fs");
const { cpus, tmpdir } = require("node:os");
const { join } = require("node:path");
const { installedIn, measure } = require("./measure.js");
const { pools, replicated, workloads } = require("./scheduling.js");

const ROUNDS = 7;
const folder = mkdtempSync(join(tmpdir(), "keelson-bench-"));
const example = readFileSync(join(__dirname, "../examples/karpenter-new-cluster.yaml"), "utf8");
const peer = process.env.KEELSON_BENCH_PEER;

const installed = installedIn(folder);

function file(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

/** The example's cluster, written out in full so many times. */
function fleetOf(size, more = "") {
  const [head, cluster] = example.split("clusters:\n");
  const clusters = Array.from({ length: size }, (_, index) => cluster.replace("shop:", `shop-${index}:`) + more);
  return file(`fleet-${size}-${more.length}.yaml`, `${head}clusters:\n${clusters.join("")}`);
}

/** 1,000 clusters that extend a profile of 100,000 values. */
function profileBomb() {
  const clusters = Array.from({ length: 1000 }, (_, index) => `c${index}: { extends: p }`);
  return `version: 1
x-a: &a [${"1,".repeat(100)}]
profiles: { p: { kind: kubernetes, releases: { a: { values: { a: [${"*a,".repeat(1000)}] } } } } }
clusters: { ${clusters.join(", ")} }`;
}

const keelson = (...args) => ({ args: [installed, ...args] });
const synth = (fleet, ...flags) =>
  keelson("synth", fleet, "--out", join(mkdtempSync(join(folder, "out-")), "out"), ...flags);
const refuse = (name, content) => ({ ...keelson("check", file(name, content)), status: 1, rounds: 3 });
const OPERATORS = "    addons: { aws-load-balancer-controller: {}, aws-ebs-csi-driver: {}, metrics-server: {} }\n";
const pack = (replicas) => ({
  ...keelson(
    "capacity",
    file("roomy.yaml", pools(6, 100_000)),
    "--workloads",
    file(`pods-${replicas}.yaml`, replicated(replicas)),
  ),
  rounds: 3,
});
const blueprints = (size) => ({
  args: [join(__dirname, "peer.js"), String(size)],
  cwd: peer,
  env: { CDK_OUTDIR: join(folder, "cdk.out") },
});

const cases = {
  floor: { args: ["bench/floor.js"], env: { CDKTF_OUTDIR: join(folder, "floor") } },
  check: keelson("check", fleetOf(1)),
  synth: synth(fleetOf(1)),
  "main.ts": {
    args: ["-r", "cdktf-keelson/register", "main.ts"],
    env: { KEELSON_FLEET: fleetOf(1), CDKTF_OUTDIR: join(folder, "main") },
  },
  "synth 100": { ...synth(fleetOf(100)), rounds: 3 },
  "synth 1,000": { ...synth(fleetOf(1000)), rounds: 1 },
  "--only 1 of 1,000": synth(fleetOf(1000), "--only", "shop-500"),
  capacity: keelson("capacity", fleetOf(1)),
  "capacity, 100 pools × 1,000 workloads": {
    ...keelson("capacity", file("pools.yaml", pools(100)), "--workloads", file("workloads.yaml", workloads(1000))),
    status: 1,
    rounds: 3,
  },
  "pack 10,000 pods of 1,000 workloads": pack(10),
  "pack 100,000 pods": pack(100),
  "report 100 as HTML": { ...keelson("report", fleetOf(100), "--format", "html"), keepsOutput: true, rounds: 1 },
  "refuse 200 MB": refuse("large.yaml", Buffer.alloc(200e6, "a")),
  "refuse a late alias bomb": refuse("bomb.yaml", `a: &a [${"1,".repeat(590_000)}]\nb: [*a, *a]`),
  "refuse late deep nesting": refuse("deep.yaml", `a: {${"a,".repeat(590_000)}}\nb: ${"[".repeat(100)}`),
  "refuse a profile bomb": refuse("profile.yaml", profileBomb()),
  ...(peer && {
    "synth with operators": synth(fleetOf(1, OPERATORS)),
    "synth 10 with operators": synth(fleetOf(10, OPERATORS)),
    "EKS Blueprints": blueprints(1),
    "EKS Blueprints, 10": blueprints(10),
  }),
};

const TARGETS = {
  check: { of: "floor", most: 1 },
  synth: { of: "floor", most: 2, megabytes: 150 },
  "main.ts": { of: "floor", megabytes: 150 },
  "synth 100": { of: "synth", most: 10 },
  "synth 1,000": { of: "synth 100", most: 11, megabytes: 1024 },
  "--only 1 of 1,000": { of: "synth", most: 3 },
  capacity: { of: "floor", most: 1.5 },
  "capacity, 100 pools × 1,000 workloads": { of: "floor", most: 10, megabytes: 300 },
  "pack 10,000 pods of 1,000 workloads": { of: "floor", most: 15, megabytes: 400 },
  "pack 100,000 pods": { of: "pack 10,000 pods of 1,000 workloads", most: 12 },
  "report 100 as HTML": { outputMegabytes: 5 },
  "refuse 200 MB": { seconds: 2, megabytes: 300 },
  "refuse a late alias bomb": { seconds: 2, megabytes: 300 },
  "refuse late deep nesting": { seconds: 2, megabytes: 300 },
  "refuse a profile bomb": { seconds: 2, megabytes: 300 },
  "EKS Blueprints": { of: "synth with operators", least: 2.2 },
  "EKS Blueprints, 10": { of: "synth 10 with operators", least: 2.2 },
};

function row(name, results) {
  const used = results[name];
  const { of, most, least, seconds, megabytes, outputMegabytes } = TARGETS[name] ?? {};
  const ratio = of && used.seconds / results[of].seconds;
  const isMissed =
    ratio > most ||
    ratio < least ||
    used.seconds > seconds ||
    used.megabytes > megabytes ||
    used.outputMegabytes > outputMegabytes;
  if (isMissed) process.exitCode = 1;
  const target = [
    most && `≤ ${most}×`,
    least && `≥ ${least}×`,
    seconds && `≤ ${seconds} s`,
    megabytes && `≤ ${megabytes} MB`,
    outputMegabytes && `${used.outputMegabytes.toFixed(1)} MB of output ≤ ${outputMegabytes} MB`,
  ].filter(Boolean);
  const cells = [
    name,
    `${used.seconds.toFixed(2)} s`,
    `${used.megabytes.toFixed(0)} MB`,
    of ? `${ratio.toFixed(2)}× ${of}` : "",
    target.join(", ") + (isMissed ? " **missed**" : ""),
  ];
  return `| ${cells.join(" | ")} |`;
}

try {
  const results = measure(cases, ROUNDS);
  console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}\n`);
  console.log("| Work | CPU time | Peak memory | Ratio | Target |\n| --- | --- | --- | --- | --- |");
  for (const name of Object.keys(cases)) console.log(row(name, results));
  if (!peer) console.log("\nEKS Blueprints was not measured: KEELSON_BENCH_PEER is not set.");
} finally {
  rmSync(folder, { recursive: true, force: true });
}
