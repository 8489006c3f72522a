import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { TerraformStack, type ISynthesisSession } from "cdktf";
import { Construct } from "constructs";

/** Files that synth writes into a stack's folder, so that a remote run uploads them. */
class StackFiles extends Construct {
  readonly files = new Map<string, string>();

  constructor(stack: TerraformStack, id: string) {
    super(stack, id);
    // The hook that TerraformAsset uses. An asset can only copy from disk, and these files come from memory.
    Object.defineProperty(this, Symbol.for("cdktf/customSynthesis"), {
      value: {
        onSynthesize: (session: ISynthesisSession) =>
          this.write(join(session.outdir, session.manifest.forStack(stack).workingDirectory)),
      },
    });
  }

  private write(folder: string): void {
    for (const [path, content] of this.files) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content);
    }
  }
}

/** Writes files under `assets/FOLDER` in the scope's stack, and returns the path that Terraform finds them at. */
export function addStackFiles(scope: Construct, folder: string, files: Readonly<Record<string, string>>): string {
  const stack = TerraformStack.of(scope);
  const id = "keelson-files";
  const holder = (stack.node.tryFindChild(id) as StackFiles | undefined) ?? new StackFiles(stack, id);
  for (const [name, content] of Object.entries(files)) holder.files.set(`assets/${folder}/${name}`, content);
  return `./assets/${folder}`;
}
