import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempFolder } from "./resources";
import { sourcePath, upstreamPath } from "./sources";

export const HAS_REAL_MODULE = existsSync(sourcePath("modules/karpenter-21_19_0"));

export type ModuleCalls = Record<string, { source: string; version?: string }>;

/** An entry of Terraform's `modules.json`. The `Key` of a nested call is its path, as in `eks.kms`. */
interface InstalledModule {
  Key: string;
  Source: string;
  Version?: string;
  Dir: string;
}

/** What `terraform get` installed for a block of modules.tf: the module and all that it calls. */
function downloaded(block: string): InstalledModule[] {
  if (!existsSync(sourcePath(`modules/${block}`))) return [];
  const all: InstalledModule[] = JSON.parse(readFileSync(sourcePath("modules/modules.json"), "utf8")).Modules;
  // The folder may have moved since.
  return all
    .filter(({ Key }) => Key.split(".")[0] === block)
    .map((one) => ({ ...one, Dir: sourcePath(one.Dir.slice(one.Dir.indexOf(`modules/${block}`))) }));
}

function listAsInstalled(folder: string, Modules: InstalledModule[]) {
  mkdirSync(join(folder, ".terraform/modules"), { recursive: true });
  writeFileSync(join(folder, ".terraform/modules/modules.json"), JSON.stringify({ Modules }));
}

/** Gives a configuration's module calls, by name, these blocks of modules.tf, so that `init` asks no registry. */
export function installModules(folder: string, blocks: Record<string, string>) {
  const modules = Object.entries(blocks).flatMap(([call, block]) =>
    downloaded(block).map((one) => ({ ...one, Key: one.Key.replace(block, call) })),
  );
  listAsInstalled(folder, modules);
}

/** The same for a stack: its Karpenter module keeps its registry address, also a mirror's. */
export function seedModules(stackFolder: string, calls: ModuleCalls, registry: string) {
  const modules = Object.entries(calls)
    .filter(([, { source }]) => source.endsWith("/eks/aws//modules/karpenter"))
    .map(([key, { source, version }]) => ({
      Key: key,
      Source: source.split("/")[0]!.includes(".") ? source : `${registry}/${source}`,
      Version: version,
      Dir: karpenterModule(version!),
    }));
  // A module that is not listed is installed afresh, and so are those that it calls.
  const local = Object.entries(calls)
    .filter(([, { source }]) => source.startsWith("./"))
    .map(([key, { source }]) => ({ Key: key, Source: source, Dir: source.slice(2) }));
  listAsInstalled(stackFolder, [...local, ...modules]);
}

export function karpenterModule(version: string) {
  return downloaded(`karpenter-${version.replaceAll(".", "_")}`)[0]?.Dir ?? standInModule(version);
}

/** Has the real module's variables, types and outputs. Of its resources it has only two bare roles. */
function standInModule(version: string) {
  const file = upstreamPath("karpenter-module/interface.json");
  const known = existsSync(file) && JSON.parse(readFileSync(file, "utf8"))[version];
  if (!known) throw new Error(`Karpenter module ${version} is in neither KEELSON_SOURCES nor KEELSON_UPSTREAM.`);

  const role = (name: string) => ({
    name: `\${var.${name}_name}`,
    assume_role_policy: JSON.stringify({
      Version: "2012-10-17",
      Statement: [{ Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } }],
    }),
  });
  const valueOf = (output: string) => {
    if (Object.hasOwn(known.variables, output) && !output.includes("iam_role")) return `\${var.${output}}`;
    const [, resource, attribute] = /^(.*iam_role)_(name|arn|unique_id)$/.exec(output) ?? [];
    return resource ? `\${aws_iam_role.${resource}.${attribute}}` : "stand-in";
  };
  const folder = tempFolder("stand-in-module");
  const module = {
    terraform: {
      required_version: known.terraform,
      required_providers: { aws: { source: "hashicorp/aws", version: known.awsProvider } },
    },
    variable: known.variables,
    resource: { aws_iam_role: { iam_role: role("iam_role"), node_iam_role: role("node_iam_role") } },
    output: Object.fromEntries(known.outputs.map((name: string) => [name, { value: valueOf(name) }])),
  };
  writeFileSync(join(folder, "main.tf.json"), JSON.stringify(module));
  return folder;
}
