// Writes the files that are made from the source. With `--check` it writes nothing, and fails when one is stale.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { programFor } from "../../cli/main";
import { groupBy } from "../../constructs/core/maps";
import { KINDS } from "../../stacks/kinds";
import { apiReport, constructsPage } from "./api";
import { argumentsJson } from "./arguments";
import { editorSchema } from "./json-schema";
import { keyPages, rowsOf } from "./key-reference";
import { CLUSTERS, faults, SETTINGS, STRUCTURE } from "./keys";
import { ruleNames, rulesPage } from "./rule-reference";
import { ROOT } from "./types";

/** Each key with every kind that takes it, so that a kind which loses a shared key changes a line. */
function keyReport(): string[] {
  const rows = Object.entries({ fleet: SETTINGS, ...CLUSTERS }).flatMap(([kind, schema]) =>
    // A Cluster API template's add-ons are the catalogue's, which are listed already.
    rowsOf(schema, "", (path) => path.endsWith(".NAME.addons")).map((row) => ({
      kind,
      key: row.slice(0, 3).join(" | ").replaceAll("`", "").replace(/ \| $/, ""),
    })),
  );
  return [
    ...Object.keys(STRUCTURE).map((key) => `key fleet ${key}`),
    ...[...groupBy(rows, ({ key }) => key)].map(([key, all]) => `key ${all.map(({ kind }) => kind).join()} ${key}`),
  ];
}

/** What `$cluster` can name, in a cluster that has every setting. */
function factReport(): string[] {
  return Object.entries(KINDS).flatMap(([name, kind]) =>
    ["name", ...Object.keys(kind().facts((key) => key))].map((fact) => `fact ${name} ${fact}`),
  );
}

function commandReport(parent = programFor([]), prefix = "command"): string[] {
  return parent.commands.flatMap((command) => {
    const name = `${prefix} ${command.name()}`;
    return [name, ...command.options.map(({ flags }) => `${name} ${flags}`), ...commandReport(command, name)];
  });
}

const report = [
  "# The public API: exports, fleet keys, facts, commands and rule names. `npm run generate` writes it.",
  "# A line that goes or changes may break users: see docs/contributing/architecture.md.",
  ...apiReport(),
  ...keyReport(),
  ...factReport(),
  ...commandReport(),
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
