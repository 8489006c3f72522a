import { randomUUID } from "node:crypto";
import { mapValues } from "../../constructs/core";
import { DEPLOY_WORKFLOWS } from "./deploy-workflows";
import { WORKFLOWS } from "./workflows";

export const TEST_FILE = "__tests__/fleet.test.cjs";

const MAIN = `import { runFleet } from "cdktf-keelson/fleet";

runFleet("fleet.yaml");
`;

const SNAPSHOT_TEST = `// Keeps the Terraform that fleet.yaml gives in __tests__/stacks, a file for each stack, so that a reviewer sees every
// change to it. Accept one with "npx jest --updateSnapshot".
const { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { synthFleet } = require("cdktf-keelson/fleet");

const folder = mkdtempSync(join(tmpdir(), "fleet-"));
const outdir = join(folder, "cdktf.out");
const snapshots = join(__dirname, "stacks");
const { ok, stacks, problems } = synthFleet(join(__dirname, "../fleet.yaml"), { outdir });

// Which snapshots Jest would write: "all" with --updateSnapshot, "none" with --ci, and otherwise "new".
const writes = () => expect.getState().snapshotState._updateSnapshot;
const read = (file) => JSON.parse(readFileSync(file, "utf8"), (key, value) => (value?.metadata && key === "//" ? undefined : value));

beforeAll(() => mkdirSync(snapshots, { recursive: true }));
afterAll(() => rmSync(folder, { recursive: true }));

test("the fleet has no errors", () => {
  expect(problems.filter(({ severity }) => severity === "error")).toEqual([]);
});

for (const stack of stacks) {
  test(stack, () => {
    const [json, file] = [read(join(outdir, "stacks", stack, "cdk.tf.json")), join(snapshots, stack + ".json")];
    const isWritten = writes() === "all" || (writes() === "new" && !existsSync(file));
    if (isWritten) writeFileSync(file, JSON.stringify(json, null, 2) + "\\n");
    if (!existsSync(file)) throw new Error('This stack has no snapshot. Run "npx jest", and commit __tests__/stacks.');
    expect(json).toEqual(read(file));
  });
}

test("no snapshot has outlived its stack", () => {
  const stale = readdirSync(snapshots).filter((name) => ok && name.endsWith(".json") && !stacks.includes(name.slice(0, -5)));
  if (writes() === "all") for (const name of stale.splice(0)) rmSync(join(snapshots, name));
  expect(stale).toEqual([]);
});
`;

const TSCONFIG = {
  compilerOptions: { target: "ES2023", module: "node16", strict: true, skipLibCheck: true, noEmit: true },
  exclude: ["node_modules", "cdktf.out"],
};

interface Project {
  readonly isEsModule: boolean;
  /** Whether synth needs one of the project's devDependencies. */
  readonly needsDev: boolean;
}

/** A new project's files by path, all but package.json. */
export function projectFiles(fleet: string, { isEsModule, needsDev }: Project): Record<string, string> {
  const cdktf = {
    language: "typescript",
    // In a package of ES modules, Node would hand a main script to its other loader, which the hook does not reach.
    app: `node -r cdktf-keelson/register ${isEsModule ? "-r ./main.ts -e 0" : "main.ts"}`,
    projectId: randomUUID(),
    sendCrashReports: "false",
    terraformProviders: [],
    terraformModules: [],
  };
  return {
    "fleet.yaml": fleet,
    "main.ts": MAIN,
    "cdktf.json": `${JSON.stringify(cdktf, null, 2)}\n`,
    "tsconfig.json": `${JSON.stringify(TSCONFIG, null, 2)}\n`,
    ".gitignore": "node_modules\ncdktf.out\n.keelson/charts\n*.tfstate\n*.tfstate.*\n",
    [TEST_FILE]: SNAPSHOT_TEST,
    // Most jobs run only the command, which needs no development dependency.
    ...mapValues({ ...WORKFLOWS, ...DEPLOY_WORKFLOWS }, (text) =>
      needsDev ? text.replaceAll(" --omit=dev", "") : text,
    ),
  };
}
