import { execFileSync } from "node:child_process";
import { ROOT, writeMirror } from "./programs";

export default function setUp() {
  writeMirror();
  execFileSync(process.execPath, ["scripts/build.js", "--no-types"], { cwd: ROOT, stdio: "inherit" });
}
