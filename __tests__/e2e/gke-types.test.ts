import { join } from "node:path";
import ts from "typescript";
import { ROOT } from "./rig";

const FILE = join(ROOT, "user-app.ts");
const SOURCE = `
import type { GkeClusterProps } from "./constructs/exports/gcp";
const settings = { name: "shop", project: "example-project", location: "asia-east1", network: { cidr: "10.0.0.0/20" } };
export const withPools: GkeClusterProps = { ...settings, nodePools: { web: { machineType: "e2-medium", count: 3 } } };
export const withoutPools: GkeClusterProps = settings;
`;

test("leaving out nodePools is a compile error", () => {
  const { config } = ts.readConfigFile(join(ROOT, "tsconfig.json"), ts.sys.readFile);
  const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, ROOT);
  const host = ts.createCompilerHost(options);
  host.readFile = (file) => (file === FILE ? SOURCE : ts.sys.readFile(file));
  const program = ts.createProgram([FILE], options, host);

  const errors = program.getSemanticDiagnostics(program.getSourceFile(FILE)).map(({ start, length, messageText }) => ({
    at: SOURCE.slice(start, start! + length!),
    message: ts.flattenDiagnosticMessageText(messageText, " "),
  }));
  expect(errors).toEqual([{ at: "withoutPools", message: expect.stringContaining("'nodePools' is missing") }]);
});
