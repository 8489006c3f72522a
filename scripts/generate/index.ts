// Writes the files that are made from the source. With `--check` it writes nothing, and fails when one is stale.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { apiReport, constructsPage } from "./api";
import { argumentsJson } from "./arguments";
import { editorSchema } from "./json-schema";
import { keyPages, rowsOf } from "./key-reference";
import { CLUSTERS, faults, SETTINGS } from "./keys";
import { ruleNames, rulesPage } from "./rule-reference";
import { ROOT } from "./types";

function keyReport(): string[] {
  // Keys that several kinds share are listed under the first.
  const rows = Object.entries({ fleet: SETTINGS, ...CLUSTERS }).flatMap(([kind, schema]) =>
    rowsOf(schema, "", (path) => path.endsWith(".addons")).map((row) => ({
      kind,
      key: row.slice(0, 3).join(" | ").replaceAll("`", ""),
    })),
  );
  const seen = new Set<string>();
  const isFirst = (key: string): boolean => !/^[^ ]*[.[]/.test(key) || seen.size < seen.add(key).size;
  return rows.filter(({ key }) => isFirst(key)).map(({ kind, key }) => `key ${kind} ${key}`.replace(/ \| $/, ""));
}

const report = [
  "# The public API: exports, fleet keys and rule names. `npm run generate` writes it.",
  "# A line that goes or changes may break users: see docs/architecture.md.",
  ...apiReport(),
  ...keyReport(),
  ...ruleNames().map((name) => `rule ${name}`),
];
const pages = { ...keyPages(), "constructs.md": constructsPage(), "rules.md": rulesPage() };
const files = {
  "fleet.schema.json": editorSchema(),
  "constructs/terraform/arguments.json": argumentsJson(),
  "compatibility/api.txt": `${report.join("\n")}\n`,
  ...Object.fromEntries(Object.entries(pages).map(([name, text]) => [`docs/reference/${name}`, text])),
};

const complaints = [...new Set(faults)];
for (const [name, text] of Object.entries(files)) {
  const file = join(ROOT, name);
  if (existsSync(file) && readFileSync(file, "utf8") === text) continue;
  if (process.argv.includes("--check")) {
    complaints.push(`${name} is stale. Run "npm run generate", and review what changes.`);
  } else {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
}
for (const complaint of complaints) console.error(complaint);
process.exitCode = complaints.length > 0 ? 1 : 0;
