// `npm run bench:install`: what a new EKS project installs. It asks the npm registry, so `npm run bench` leaves it out.
const { execSync } = require("node:child_process");
const { lstatSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");

const LARGEST = 4;
const folder = mkdtempSync(join(tmpdir(), "keelson-bench-"));
const project = join(folder, "project");
const run = (command, cwd = project) => execSync(command, { cwd, stdio: ["ignore", "ignore", 2] });

function row(name, command) {
  const start = performance.now();
  run(`${command} --prefer-offline --no-audit --loglevel=error`);
  const seconds = (performance.now() - start) / 1000;
  const modules = join(project, "node_modules");
  const sizes = new Map();
  for (const file of readdirSync(modules, { recursive: true })) {
    const [owner] = /^(@[^/\\]+[/\\])?[^/\\]+/.exec(file);
    sizes.set(owner, (sizes.get(owner) ?? 0) + lstatSync(join(modules, file)).size / 1e6);
  }
  const total = [...sizes.values()].reduce((sum, size) => sum + size);
  const largest = [...sizes].sort((a, b) => b[1] - a[1]).slice(0, LARGEST);
  const parts = largest.map(([owner, size]) => `\`${owner}\` ${size.toFixed(0)}`).join(", ");
  console.log(`| ${name} | ${total.toFixed(0)} MB | ${seconds.toFixed(0)} s | ${parts} |`);
}

try {
  run(`npm pack --silent --pack-destination "${folder}"`, join(__dirname, ".."));
  const [tarball] = readdirSync(folder);
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), "{}");
  console.log("| Install | Size | Time | Largest, in MB |\n| --- | --- | --- | --- |");
  row("Keelson alone", `npm install ../${tarball}`);
  run("npx keelson init --yes");
  run("npm install --package-lock-only --prefer-offline --no-audit --loglevel=error");
  row("The pull-request job", "npm ci --omit=dev --ignore-scripts");
  row("The whole project", "npm ci");
} finally {
  rmSync(folder, { recursive: true, force: true });
}
