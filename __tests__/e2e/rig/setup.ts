import { execFileSync } from "node:child_process";
import { installPrograms, ROOT } from "./programs";

export default async function setUp(_, { globals }) {
  await installPrograms(globals.programs);
  execFileSync(process.execPath, ["scripts/build.js", "--no-types"], { cwd: ROOT, stdio: "inherit" });
}
