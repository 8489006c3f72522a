// Makes sure that dist/ is there. It is missing after an install from git by an npm that runs no scripts, and in a
// checkout it falls behind the source.
const { existsSync, readdirSync, statSync } = require("node:fs");
const { join } = require("node:path");

const ROOT = join(__dirname, "..");
const isCheckout = existsSync(join(ROOT, "__tests__"));

function isCurrent() {
  const builtAt = statSync(join(ROOT, "dist/keelson.js"), { throwIfNoEntry: false })?.mtimeMs;
  if (builtAt === undefined) return false;
  return (
    !isCheckout ||
    !["cli", "constructs", "operations", "stacks"].some((folder) => hasNewer(join(ROOT, folder), builtAt))
  );
}

function hasNewer(folder, time) {
  return readdirSync(folder, { withFileTypes: true }).some((entry) => {
    const path = `${folder}/${entry.name}`;
    return entry.isDirectory() ? hasNewer(path, time) : statSync(path).mtimeMs > time;
  });
}

if (!isCurrent()) require("../scripts/build.js").build({ types: false, copiesPeers: isCheckout });
