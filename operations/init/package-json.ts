import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { isMap, refusal, valueAt, type AnyMap } from "../../constructs/core";
import { TEST_FILE } from "./files";
import { cloudOf, type TemplateName } from "./fleets";

interface OwnPackage {
  readonly name: string;
  readonly devDependencies: Readonly<Record<string, string>>;
}

const NEW_PACKAGE = '{\n  "private": true\n}\n';

export function parsePackage(text: string | undefined, file: string): AnyMap {
  let cause = "It holds no JSON object.";
  try {
    const parsed: unknown = JSON.parse((text ?? NEW_PACKAGE).replace(/^\ufeff/, ""));
    if (isMap(parsed)) return parsed;
  } catch (error) {
    cause = `${(error as Error).message}.`;
  }
  throw refusal(
    "file/syntax",
    `Nothing was written, because this file cannot be added to. ${cause}`,
    "Correct it, and run init again.",
    { file },
  );
}

/** The two libraries cannot be mixed, and `init` changes no entry that a project has. */
export function refuseCdktf(existing: AnyMap, file: string): void {
  const versions = ["dependencies", "devDependencies"].flatMap(
    (section) => valueAt(existing, [section, "cdktf"]) ?? [],
  );
  if (versions.every((version) => String(version).startsWith("npm:cdktn@"))) return;
  throw refusal(
    "init/has-cdktf",
    "Nothing was written, because this project depends on cdktf, which cannot be mixed with cdktn.",
    'Run "npm uninstall cdktf cdktf-cli", and run init again.',
    { file },
  );
}

interface Needs {
  readonly template: TemplateName;
  /** Where Keelson comes from. */
  readonly source: string;
  /** The library and its command line. */
  readonly tool: "cdktf" | "cdktn";
  /** Jest refuses a second configuration. */
  readonly hasJestConfig: boolean;
  /** Whether a review or a deploy runs the project's own cdktf and bindings, and not the copies in Keelson's command. */
  readonly runsPeers: boolean;
}

/** The text of package.json with what a project needs added. Every entry that it has stays as it is. */
export function withKeelson(
  existing: AnyMap,
  { template, source, tool, hasJestConfig, runsPeers }: Needs,
  original = NEW_PACKAGE,
): string {
  const own = require("cdktf-keelson/package.json") as OwnPackage;
  const section = (name: string): AnyMap => (isMap(existing[name]) ? existing[name] : {});
  const present = { ...section("dependencies"), ...section("devDependencies") };
  // The versions that this release was tested with.
  const { cdktn } = own.devDependencies;
  const versions = {
    ...own.devDependencies,
    ...(tool === "cdktn" && { cdktf: `npm:cdktn@${cdktn}`, "cdktn-cli": cdktn }),
  } as AnyMap;
  const lacking = (...names: string[]): AnyMap =>
    Object.fromEntries(names.filter((name) => !(name in present)).map((name) => [name, versions[name] ?? source]));

  const providers = [cloudOf(template), "helm", "kubernetes"].map((name) => `@cdktf/provider-${name}`);
  const peers = lacking(...providers, "cdktf", "constructs");
  // `npm init` writes a test script that only fails.
  const ownScripts = Object.fromEntries(
    Object.entries(section("scripts")).filter(([, script]) => !String(script).includes("no test specified")),
  );
  const scripts = {
    check: "keelson check fleet.yaml",
    synth: `${tool} synth`,
    deploy: `${tool} synth && keelson recover && ${tool} deploy "*" --skip-synth`,
    typecheck: "tsc",
    ...((ownScripts.test ?? "jest") === "jest" ? { test: "jest" } : { "test:fleet": `jest ${TEST_FILE}` }),
  };
  const merged = {
    ...existing,
    scripts: { ...ownScripts, ...scripts, ...ownScripts },
    dependencies: {
      ...section("dependencies"),
      ...(runsPeers && peers),
      ...lacking(own.name, ...(isBuilt(source) ? [] : ["@kubernetes/client-node"])),
    },
    devDependencies: {
      ...section("devDependencies"),
      ...(!runsPeers && peers),
      ...lacking("@types/jest", "@types/node", `${tool}-cli`, "jest", "typescript"),
    },
    ...(!hasJestConfig && { jest: existing.jest ?? { preset: own.name } }),
    // The bindings import "cdktf" too.
    ...(tool === "cdktn" && { overrides: { cdktf: "$cdktf", ...section("overrides") } }),
  };
  const text = `${JSON.stringify(merged, null, /^[ \t]+/m.exec(original)?.[0] ?? 2)}\n`;
  return original.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
}

/** Where a project in `folder` can install this copy of Keelson from. The package is on no registry. */
export function ownSource(folder: string, root = dirname(require.resolve("cdktf-keelson/package.json"))): string {
  const host = join(root, "../..");
  const file = join(host, "package.json");
  const manifest = parsePackage(existsSync(file) ? readFileSync(file, "utf8") : undefined, file);
  const source = ["dependencies", "devDependencies"]
    .map((section) => valueAt(manifest, [section, "cdktf-keelson"]))
    .find((one) => typeof one === "string");
  if (source !== undefined && !source.startsWith("file:")) return source;
  const path = source === undefined ? root : resolve(host, source.slice("file:".length));
  return `file:${relative(folder, path).replaceAll(sep, "/")}`;
}

/** For a tarball that lies outside the project: where it is, and the path inside the project for a copy. */
export function outsideTarball(folder: string, source: string): { from: string; to: string } | undefined {
  if (!isOutside(source) || !source.endsWith(".tgz")) return undefined;
  const from = resolve(folder, source.slice("file:".length));
  return existsSync(from) ? { from, to: `vendor/${basename(from)}` } : undefined;
}

/** Whether a source is built already. An npm that runs no scripts leaves a git URL unbuilt, and so without the peers' copies. */
export function isBuilt(source: string): boolean {
  return /^(file:|npm:|[~^]?\d)|\.tgz$/.test(source);
}

export function isOutside(source: string): boolean {
  return /^file:(\.\.(\/|$)|\/|\w:)/.test(source);
}
