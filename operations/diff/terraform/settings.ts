import { win32 } from "node:path";
import { differences, formatSteps, isSame, keysOf, mapAt, type AnyMap } from "../../../constructs/core";
import type { Change, Verdict } from "../change";
import { sealSecrets } from "./documents";
import { entriesOf } from "../../../constructs/terraform/read/configuration";
import type { StackReader } from "../../../constructs/terraform/read/stack";

const STATE_LOCATION = [
  "bucket",
  "key",
  "prefix",
  "path",
  "address",
  "organization",
  "container_name",
  "storage_account_name",
];

const WHY: Readonly<Record<string, string>> = {
  terraform: "A setting of Terraform itself changes.",
  provider: "A provider's setting changes, for every resource that uses it.",
  output: "An output changes.",
  var: "A variable's declaration changes.",
  data: "A data source changes. Keelson cannot tell what it will read.",
  ephemeral: "An ephemeral resource changes. Terraform opens it in every run, and keeps nothing of it.",
  check: "A check changes.",
};

/** Changes to all of a stack that is not a resource: backend, versions, providers, variables, outputs and the like. */
export function settingChanges(old: StackReader, fresh: StackReader): Omit<Change, "stack">[] {
  const [before, after] = [settingsOf(old), settingsOf(fresh)];
  return keysOf(before, after).flatMap((address): Omit<Change, "stack">[] => {
    if (address === "terraform.backend") {
      const [from, to] = [mapAt(before, address), mapAt(after, address)];
      return isSame(from, to) ? [] : [{ address, path: "", before: from, after: to, ...judgeBackend(from, to) }];
    }
    const why = WHY[address.split(".")[0] ?? ""] ?? "";
    return differences(before[address], after[address]).map(({ steps, ...values }) => ({
      address,
      effect: "update",
      path: formatSteps(steps),
      why,
      ...values,
    }));
  });
}

function settingsOf(resolver: StackReader): AnyMap {
  const { json, providers } = resolver.configuration;
  const { backend, cloud, ...terraform } = mapAt(json, "terraform");
  const named = (prefix: string, name: string, config: AnyMap): [string, unknown] => [
    `${prefix}.${name}`,
    mapAt(sealSecrets({ [name]: sealSecrets(config) }), name),
  ];
  const typed = (section: string): [string, unknown][] =>
    Object.keys(mapAt(json, section)).flatMap((type) =>
      entriesOf(mapAt(json, section, type)).map(([name, config]) => named(`${section}.${type}`, name, config)),
    );
  return Object.fromEntries([
    ["terraform.backend", sealSecrets(cloud ? { cloud } : portable(mapAt(backend)))],
    ["terraform", terraform],
    // As written: a provider that only follows a new cluster has not been edited.
    ...[...providers].map(([name, config]) => named("provider", name, config)),
    ...entriesOf(mapAt(json, "variable")).map(([name, config]) => named("var", name, config)),
    ...typed("ephemeral"),
    ...typed("data").filter(([address]) => isPlainData(json, address)),
    ...entriesOf(mapAt(json, "check")).map(([name, config]) => named("check", name, config)),
    ...entriesOf(mapAt(json, "output")).map(([name, config]) => named("output", name, config)),
  ]);
}

/** Whether a data source was written as plain Terraform. Those of constructs show through the resources that use them. */
function isPlainData(json: AnyMap, address: string): boolean {
  return "//" in json && !("//" in mapAt(json, ...address.split(".")));
}

/** CDKTF's default backend holds the absolute path of the checkout, which is no change to the stack. */
function portable(backend: AnyMap): AnyMap {
  const { path } = mapAt(backend, "local");
  return typeof path === "string" && win32.isAbsolute(path) ? { local: { path: win32.basename(path) } } : backend;
}

function judgeBackend(before: AnyMap, after: AnyMap): Verdict {
  const location = (backend: AnyMap): unknown =>
    Object.keys(backend).map((type) => {
      const { hostname = "app.terraform.io", ...settings } = mapAt(backend, type);
      return [type, hostname, mapAt(settings, "workspaces").name, ...STATE_LOCATION.map((key) => settings[key])];
    });
  if (isSame(location(before), location(after))) return { effect: "update", why: "The state stays where it is." };
  return {
    effect: "replace",
    why: 'The state is looked for in another place. Unless "terraform init -migrate-state" moves it, everything is made a second time.',
  };
}
