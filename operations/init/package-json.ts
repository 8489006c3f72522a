import { isMap, type AnyMap } from "../../constructs/core/maps";
import { refusal } from "../../constructs/core/problem";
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

/** The text of package.json with what a project needs added, Keelson from `source`. Every entry that it has stays as it is. */
export function withKeelson(existing: AnyMap, template: TemplateName, source: string, original = NEW_PACKAGE): string {
  const own = require("cdktf-keelson/package.json") as OwnPackage;
  const section = (name: string): AnyMap => (isMap(existing[name]) ? existing[name] : {});
  const present = { ...section("dependencies"), ...section("devDependencies") };
  // The versions that this release was tested with.
  const lacking = (...names: string[]): AnyMap =>
    Object.fromEntries(
      names.filter((name) => !(name in present)).map((name) => [name, own.devDependencies[name] ?? source]),
    );

  const providers = [cloudOf(template), "helm", "kubernetes"].map((name) => `@cdktf/provider-${name}`);
  const test = `jest ${TEST_FILE}`;
  // `npm init` writes a test script that only fails.
  const ownScripts = Object.fromEntries(
    Object.entries(section("scripts")).filter(([, script]) => !String(script).includes("no test specified")),
  );
  const scripts = {
    check: "keelson check fleet.yaml",
    synth: "cdktf synth",
    deploy: 'cdktf synth && keelson recover && cdktf deploy "*" --skip-synth',
    typecheck: "tsc",
    [(ownScripts.test ?? test) === test ? "test" : "test:fleet"]: test,
  };
  const merged = {
    ...existing,
    scripts: { ...ownScripts, ...scripts, ...ownScripts },
    dependencies: { ...section("dependencies"), ...lacking(...providers, "cdktf", own.name, "constructs") },
    devDependencies: { ...section("devDependencies"), ...lacking("@types/node", "cdktf-cli", "jest", "typescript") },
  };
  const text = `${JSON.stringify(merged, null, /^[ \t]+/m.exec(original)?.[0] ?? 2)}\n`;
  return original.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
}
