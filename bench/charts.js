// `check` of a cluster with ten rendered charts, against the floor and against Helm alone. It needs `helm` on the PATH,
// and KEELSON_CHARTS naming a folder that `keelson pull` has filled for bench/charts.yaml.
const { spawnSync } = require("node:child_process");
const { mkdtempSync, readFileSync, rmSync, writeFileSync, chmodSync, readdirSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { delimiter, join } = require("node:path");
const { installedIn } = require("./measure.js");

const ROUNDS = 5;
const helm = spawnSync("sh", ["-c", "command -v helm"], { encoding: "utf8" }).stdout.trim();
if (!helm || !process.env.KEELSON_CHARTS) {
  console.log("Rendering was not measured: it needs helm, and KEELSON_CHARTS.");
  process.exit();
}
const folder = mkdtempSync(join(tmpdir(), "keelson-bench-"));
const check = `node ${installedIn(folder)} check ${join(__dirname, "charts.yaml")}`;

/** CPU seconds of a script with its children. */
function seconds(script, env) {
  const { stdout, stderr, status } = spawnSync("bash", ["-ec", `{ ${script}\n} >/dev/null; times`], {
    env: { ...process.env, ...env },
    encoding: "utf8",
  });
  if (status !== 0 || stderr.includes("Not looked into")) throw new Error(stderr);
  return [...stdout.matchAll(/(\d+)m([\d.]+)s/g)].reduce((sum, [, m, s]) => sum + m * 60 + Number(s), 0);
}

try {
  // Records each run of Helm, so that the very same can be run alone.
  const recorder = `#!/bin/bash\nprintf '%q ' ${helm} "$@" > ${folder}/$$.args\ntee ${folder}/$$.values | ${helm} "$@"\n`;
  writeFileSync(join(folder, "helm"), recorder);
  chmodSync(join(folder, "helm"), 0o755);
  seconds(check, { PATH: folder + delimiter + process.env.PATH, XDG_CACHE_HOME: join(folder, "recorded") });
  const runs = readdirSync(folder).filter((name) => name.endsWith(".args"));
  const alone = runs.map(
    (name) => `${readFileSync(join(folder, name))} < ${join(folder, name.replace("args", "values"))}`,
  );

  const rounds = Array.from({ length: ROUNDS }, (_, round) => {
    const env = { XDG_CACHE_HOME: join(folder, `cache-${round}`), CDKTF_OUTDIR: join(folder, "floor") };
    return [`node ${join(__dirname, "floor.js")}`, alone.join("\n"), check, check].map((script) =>
      seconds(script, env),
    );
  });
  const [floor, helmAlone, first, repeated] = rounds[0].map(
    (_, index) => rounds.map((one) => one[index]).sort((a, b) => a - b)[ROUNDS >> 1],
  );
  console.log(`| \`check\` with ${runs.length} charts | CPU time | Ratio | Target |\n| --- | --- | --- | --- |`);
  for (const [name, used, base, of, most] of [
    ["The first run", first, helmAlone, "Helm alone", 1.5],
    ["A repeated run", repeated, floor, "floor", 2],
  ]) {
    const isMissed = used / base > most;
    if (isMissed) process.exitCode = 1;
    console.log(
      `| ${name} | ${used.toFixed(2)} s | ${(used / base).toFixed(2)}× ${of} | ≤ ${most}×${isMissed ? " **missed**" : ""} |`,
    );
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}
