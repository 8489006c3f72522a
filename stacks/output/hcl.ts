// `synth --hcl`: turns stacks that were just written as JSON into .tf files.
import { join } from "node:path";
import { mapAt, mapValues } from "../../constructs/core";
import { writeHcl } from "../../constructs/terraform/hcl/folder";
import { STACK_FILE } from "../../constructs/terraform/read/folder";
import { jsonIn, type Manifest } from "./folder";

export function convertToHcl(out: string, manifest: Manifest): Manifest {
  const stacks = mapValues(manifest.stacks, (entry, name) => {
    const folder = join(out, "stacks", name);
    const file = writeHcl(folder, mapAt(jsonIn(join(folder, STACK_FILE))));
    return { ...mapAt(entry), synthesizedStackPath: `stacks/${name}/${file}` };
  });
  return { ...manifest, stacks };
}
