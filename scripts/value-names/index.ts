// Writes the value-names.json of each add-on and of Karpenter, from whole charts in FOLDER/NAME-VERSION/.
//   npx tsx scripts/value-names FOLDER
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { definitions } from "../../constructs/addons";
import { KARPENTER_CHARTS, KARPENTER_VERSION } from "../../constructs/karpenter/versions";
import { valueSections } from "./chart";

const CONSTRUCTS = join(__dirname, "../../constructs");
const CHARTS = [
  { home: "karpenter", repository: KARPENTER_CHARTS, name: "karpenter", version: KARPENTER_VERSION },
  ...definitions.flatMap(({ name, chart, valueNames }) =>
    valueNames ? { home: `addons/catalogue/${name}`, ...chart } : [],
  ),
];

const [folder] = process.argv.slice(2);
if (folder === undefined) {
  console.error("Name a folder that holds each chart as NAME-VERSION/, as `helm pull --untar` gives it.");
  process.exit(2);
}

for (const { home, repository, name, version } of CHARTS) {
  const chartFolder = join(folder, `${name}-${version}`);
  if (!["templates", "charts"].some((part) => existsSync(join(chartFolder, part)))) {
    console.error(`${chartFolder} is not a whole chart, so the names of ${name} stay as they are.`);
    process.exitCode = 1;
    continue;
  }
  const file = join(CONSTRUCTS, home, "value-names.json");
  const { date, ...before } = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : { date: undefined };
  const about = { chart: name, version, source: `${repository}/${name}`, generator: "scripts/value-names" };
  const sections = valueSections(chartFolder);
  if (isDeepStrictEqual(before, { ...about, sections })) continue;
  const today = new Date().toISOString().slice(0, 10);
  writeFileSync(file, `${JSON.stringify({ ...about, date: today, sections }, null, 2)}\n`);
  console.log(`Wrote ${file}`);
}
