import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { program } from "./programs";
import { tempFolder } from "./resources";
import { Terraform } from "./terraform";

/** What a remote runner has: an upload of the stack's folder, its own state, and no program but Terraform. */
export function upload(stack: Terraform, env: NodeJS.ProcessEnv) {
  const runner = tempFolder("runner");
  const [folder, bin] = [join(runner, "upload"), join(runner, "bin")];
  cpSync(stack.folder, folder, { recursive: true });
  writeFileSync(join(folder, "backend_override.tf.json"), JSON.stringify({ terraform: { backend: { local: {} } } }));
  mkdirSync(bin);
  symlinkSync(program("terraform"), join(bin, "terraform"));
  return new Terraform(folder, { env: { ...env, PATH: bin } });
}
