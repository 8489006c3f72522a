import { randomUUID } from "node:crypto";
import { mapValues } from "../../constructs/core";
import { DEPLOY_WORKFLOWS } from "./deploy-workflows";
import { WORKFLOWS } from "./workflows";

export const TEST_FILE = "__tests__/fleet.test.cjs";

const MAIN = `import { runFleet } from "cdktf-keelson/fleet";

runFleet("fleet.yaml");
`;

const SNAPSHOT_TEST = `// Shows every change to the Terraform that fleet.yaml gives. Accept one with "npx jest --updateSnapshot".
const { mkdtempSync, readFileSync, rmSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { synthFleet } = require("cdktf-keelson/fleet");

const folder = mkdtempSync(join(tmpdir(), "fleet-"));
const outdir = join(folder, "cdktf.out");
const { stacks, problems } = synthFleet(join(__dirname, "../fleet.yaml"), { outdir });

afterAll(() => rmSync(folder, { recursive: true }));

test("the fleet has no errors", () => {
  expect(problems.filter(({ severity }) => severity === "error")).toEqual([]);
});

for (const stack of stacks) {
  test(stack, () => {
    expect(JSON.parse(readFileSync(join(outdir, "stacks", stack, "cdk.tf.json"), "utf8"))).toMatchSnapshot();
  });
}
`;

const TSCONFIG = {
  compilerOptions: { target: "ES2023", module: "node16", strict: true, skipLibCheck: true, noEmit: true },
  exclude: ["node_modules", "cdktf.out"],
};

/** The library and its command line. */
export type Tool = "cdktf" | "cdktn";

interface Project {
  readonly tool: Tool;
  readonly isEsModule: boolean;
  /** Whether synth needs one of the project's devDependencies. */
  readonly needsDev: boolean;
}

/** A new project's files by path, all but package.json. */
export function projectFiles(fleet: string, { isEsModule, needsDev, tool }: Project): Record<string, string> {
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
    ".gitignore": "node_modules\ncdktf.out\n*.tfstate\n*.tfstate.*\n",
    [TEST_FILE]: SNAPSHOT_TEST,
    // A review needs neither the cdktf command line, Jest nor TypeScript.
    ...mapValues(WORKFLOWS, (text) => (needsDev ? text : text.replaceAll("npm ci", "npm ci --omit=dev"))),
    ...mapValues(DEPLOY_WORKFLOWS, (text) => text.replaceAll("npx cdktf ", `npx ${tool} `)),
  };
}
