// Lets `npm test`, `npm run synth` and `npm pack` be the first command in a fresh clone.
const { execSync } = require("node:child_process");
const { existsSync } = require("node:fs");
const { join } = require("node:path");

const root = join(__dirname, "..");

if (!existsSync(join(root, "node_modules/.package-lock.json"))) {
  execSync("npm ci --include=dev --no-dry-run", { cwd: root, stdio: ["ignore", 2, 2] });
}
