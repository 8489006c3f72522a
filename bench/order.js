// `node bench/order.js`: ten times as many releases may cost at most twelve times the CPU time and the output, start-up
// aside. It exits with 1 when a target is missed.
const { mkdtempSync, rmSync, statSync, writeFileSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { measure } = require("./measure.js");

require("../bin/built.js");

const ROUNDS = 3;
const MOST = 12;
/** Differences below this are noise, so the smaller input counts as at least this much. */
const NOISE_SECONDS = 0.05;

const many = (length, entry) => Object.fromEntries(Array.from({ length }, (_, index) => entry(index)));
const release = (more) => ({ chart: "oci://example.com/web", version: "1.0.0", ...more });
const group = (kind, name) => ({ objects: [{ apiVersion: "v1", kind, metadata: { name } }] });

const WORK = {
  "releases and manifest groups": {
    size: 500,
    isSynth: true,
    contents: (size) => ({
      releases: many(size, (n) => [`r${n}`, release()]),
      manifests: many(size, (n) => [`m${n}`, group("ConfigMap", `c${n}`)]),
    }),
  },
  "releases, each in a group's Namespace": {
    size: 500,
    isSynth: true,
    contents: (size) => ({
      releases: many(size, (n) => [`r${n}`, release({ namespace: `n${n}` })]),
      manifests: many(size, (n) => [`m${n}`, group("Namespace", `n${n}`)]),
    }),
  },
  "releases in a chain": {
    size: 2000,
    contents: (size) => ({
      releases: many(size, (n) => [`r${n}`, release({ dependsOn: n + 1 < size ? [`r${n + 1}`] : [] })]),
    }),
  },
  "misspelt dependsOn": {
    size: 5000,
    status: 1,
    contents: (size) => ({ releases: many(size, (n) => [`release-${n}`, release({ dependsOn: [`relaese-${n}`] })]) }),
  },
};

const folder = mkdtempSync(join(tmpdir(), "keelson-bench-"));

function caseOf({ contents, isSynth, status }, size) {
  const place = mkdtempSync(join(folder, "case-"));
  const file = join(place, "fleet.json");
  const clusters = { shop: { kind: "kubernetes", ...contents(size) } };
  writeFileSync(file, JSON.stringify({ version: 1, clusters }, null, 1));
  const command = isSynth ? ["synth", file, "--out", join(place, "out")] : ["check", file];
  const bytes = () => statSync(join(place, "out/stacks/shop-addons/cdk.tf.json")).size;
  return { args: ["bin/keelson.js", ...command], status, bytes };
}

try {
  console.log("| Input | CPU time | Ratio | JSON | Ratio | Target |\n| --- | --- | --- | --- | --- | --- |");
  for (const [name, work] of Object.entries(WORK)) {
    const cases = { one: caseOf(work, 1), small: caseOf(work, work.size / 10), large: caseOf(work, work.size) };
    const { one, small, large } = measure(cases, ROUNDS);
    const time = (large.seconds - one.seconds) / Math.max(small.seconds - one.seconds, NOISE_SECONDS);
    const bytes = work.isSynth ? [cases.small.bytes(), cases.large.bytes()] : undefined;
    const output = bytes && bytes[1] / bytes[0];
    const isMissed = time > MOST || output > MOST;
    if (isMissed) process.exitCode = 1;
    const cells = [
      `${work.size / 10}, then ${work.size} ${name}`,
      `${small.seconds.toFixed(2)} s, then ${large.seconds.toFixed(2)} s`,
      `${time.toFixed(1)}×`,
      bytes?.map((size) => `${Math.round(size / 1000)} KB`).join(", then ") ?? "",
      output ? `${output.toFixed(1)}×` : "",
      `≤ ${MOST}×${isMissed ? " **missed**" : ""}`,
    ];
    console.log(`| ${cells.join(" | ")} |`);
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}
