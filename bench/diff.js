// `node bench/diff.js`: what `keelson diff` and its masking cost as the input grows. It exits with 1 when a target is missed.
const { mkdtempSync, readFileSync, rmSync, writeFileSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { measure } = require("./measure.js");

require("../bin/built.js");

const ROUNDS = 3;
/** The timer's noise, which stands in for a smaller difference. */
const LEAST_SECONDS = 0.05;

const scratch = mkdtempSync(join(tmpdir(), "keelson-bench-"));
const [head, example] = readFileSync(join(__dirname, "../examples/karpenter-new-cluster.yaml"), "utf8").split(
  "clusters:\n",
);

/** Compares a file's text before and after an edit. */
function diffOf(textOf, size) {
  const files = [false, true].map((isEdited) => {
    const file = join(mkdtempSync(join(scratch, "side-")), "fleet.yaml");
    writeFileSync(file, textOf(size, isEdited));
    return file;
  });
  return { args: ["bin/keelson.js", "diff", ...files] };
}

const onOneCluster = (contents) =>
  JSON.stringify({ version: 1, clusters: { shop: { kind: "kubernetes", ...contents } } });

function objects(size, isEdited) {
  const object = (_, index) => ({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: `c${index}` },
    data: { a: isEdited ? `b${index}` : "a" },
  });
  return onOneCluster({ manifests: { group: { objects: Array.from({ length: size }, object) } } });
}

const textOf = (piece) => (kilobytes, isEdited) => {
  const text = piece.repeat((kilobytes * 1000) / piece.length) + isEdited;
  return onOneCluster({ releases: { web: { chart: "oci://example.com/web", version: "1.0.0", values: { text } } } });
};

function fleet(size, isEdited) {
  const cluster = (_, index) =>
    example.replace("shop:", `shop-${index}:`).replace("cpu: 200", `cpu: ${isEdited && index === 0 ? 400 : 200}`);
  return `${head}clusters:\n${Array.from({ length: size }, cluster).join("")}`;
}

/** Ten times the input may cost twelve times the CPU time, start-up aside. */
const GROWTH = [
  ["edited objects in a group", objects, 200],
  ...["eyJ-", "a://a:", "token={", "<token "].map((piece) => [`KB of \`${piece}\` to mask`, textOf(piece), 20]),
];

function report(input, small, large, ratio, most) {
  if (ratio > most) process.exitCode = 1;
  const times = [small, large].map(({ seconds }) => `${seconds.toFixed(2)} s`).join(", then ");
  console.log(`| ${input} | ${times} | ${ratio.toFixed(1)}× | ≤ ${most}×${ratio > most ? " **missed**" : ""} |`);
}

try {
  console.log("| Input | CPU time | Ratio | Target |\n| --- | --- | --- | --- |");
  const { start } = measure({ start: diffOf(objects, 1) }, ROUNDS);
  for (const [name, input, size] of GROWTH) {
    const { small, large } = measure({ small: diffOf(input, size), large: diffOf(input, size * 10) }, ROUNDS);
    const ratio = (large.seconds - start.seconds) / Math.max(small.seconds - start.seconds, LEAST_SECONDS);
    report(`${size}, then ${size * 10} ${name}`, small, large, ratio, 12);
  }
  const { one, many } = measure({ one: diffOf(fleet, 1), many: diffOf(fleet, 1000) }, ROUNDS);
  report("One edit in a fleet of 1, then 1,000", one, many, many.seconds / one.seconds, 5);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
