const { spawnSync } = require("node:child_process");
const { cpSync, symlinkSync } = require("node:fs");
const { join } = require("node:path");

/** The command as it is installed, in a folder. In a checkout, each start also looks whether the bundles are current. */
function installedIn(folder) {
  require("../bin/built.js");
  for (const part of ["bin", "dist", "operations/report/page", "package.json"])
    cpSync(join(__dirname, "..", part), join(folder, "package", part), { recursive: true });
  symlinkSync(join(__dirname, "../node_modules"), join(folder, "package/node_modules"), "junction");
  return join(folder, "package/bin/keelson.js");
}

/** Runs each case in turn, round after round, so that a busy moment falls on all alike. Gives the medians by name. */
function measure(cases, rounds) {
  const runs = Object.fromEntries(Object.keys(cases).map((name) => [name, []]));
  for (let round = 1; round <= rounds; round++) {
    for (const [name, { rounds: most = rounds, ...one }] of Object.entries(cases)) {
      if (round > most) continue;
      if (process.stderr.isTTY) process.stderr.write(`\r\x1b[KRound ${round} of ${rounds}: ${name}`);
      runs[name].push(runOnce(name, one));
    }
  }
  if (process.stderr.isTTY) process.stderr.write("\r\x1b[K");
  const median = (usages, key) => usages.map((usage) => usage[key]).sort((a, b) => a - b)[usages.length >> 1];
  return Object.fromEntries(
    Object.entries(runs).map(([name, usages]) => [
      name,
      {
        seconds: median(usages, "seconds"),
        megabytes: median(usages, "megabytes"),
        outputMegabytes: usages[0].outputMegabytes,
      },
    ]),
  );
}

function runOnce(name, { args, env, cwd = join(__dirname, ".."), status: expected = 0, keepsOutput }) {
  const { status, output } = spawnSync(process.execPath, ["-r", join(__dirname, "usage.js"), ...args], {
    cwd,
    env: { ...process.env, AWS_EC2_METADATA_DISABLED: "true", ...env },
    stdio: ["ignore", keepsOutput ? "pipe" : "ignore", "pipe", "pipe"],
    maxBuffer: Infinity,
  });
  if (status !== expected) throw new Error(`"${name}" exited with ${status}:\n${output[2]}`);
  return { ...JSON.parse(output[3]), outputMegabytes: output[1]?.length / 1e6 };
}

module.exports = { installedIn, measure };
