// `npm run bench`. It runs every benchmark, and exits with 1 when any of them misses a target.
const { spawnSync } = require("node:child_process");

for (const name of ["order", "diff", "run", "charts"]) {
  const { status } = spawnSync(process.execPath, [`${__dirname}/${name}.js`], { stdio: "inherit" });
  if (status !== 0) process.exitCode = 1;
  console.log();
}
