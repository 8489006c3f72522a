// Writes Keelson's tables of Compute Engine's machine types and zones from a git checkout of
// Cyclenerd/google-cloud-pricing-cost-calculator, which keeps the output of `gcloud compute machine-types list` and
// `gcloud compute zones list`:
//   npx tsx scripts/compute-engine.ts FOLDER
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

const TABLE = join(__dirname, "../constructs/gcp/catalogue.generated.ts");

const [folder] = process.argv.slice(2);
if (folder === undefined) throw new Error("Give the folder of the checkout.");

const git = (...args: string[]): string => execFileSync("git", ["-C", folder, ...args], { encoding: "utf8" }).trim();

function rowsOf(list: string): string[][] {
  const [, ...lines] = git("show", `HEAD:tools/${list}.csv`).split("\n");
  return lines.map((line) => line.split(";"));
}

const date = git("log", "-1", "--format=%as");
const machineTypes = new Set(
  rowsOf("machinetypes").map(([name, cpus, , memory]) => `${name} ${cpus} ${Number(memory)}`),
);
const zones = rowsOf("zones").map(([name]) => name);

writeFileSync(
  TABLE,
  `// Written by scripts/compute-engine.ts. Do not edit.

export const CATALOGUE_DATE = "${date}";

/** One machine type a line: its name, its vCPUs and its memory in GB. */
export const MACHINE_TYPES = \`${[...machineTypes].join("\n")}\`;

export const ZONES = \`${zones.join("\n")}\`;
`,
);
