// What governs a deploy and is no resource's setting: the rules that apply, the order of the roll-out, what is taken
// over, and the programs that a plan runs with the deploy's credentials before anyone has approved it.
import { isSame, keysOf, listAt, mapAt, valuesAt } from "../../constructs/core/differences";
import { groupBy, type AnyMap } from "../../constructs/core/maps";
import { startsWith, type Path } from "../../constructs/core/problem";
import { some } from "../../constructs/core/wording";
import { entriesOf, providerOf } from "../../constructs/terraform/read/configuration";
import type { StackReader } from "../../constructs/terraform/read/stack";
import { withoutCauses } from "../../constructs/terraform/read/unknown";
import { layersIn, mergeLayers, origin } from "../../stacks/fleet/profiles";
import { FIRST_WAVE } from "../../stacks/fleet/settings";
import { clusterOfStack } from "../../stacks/output/folder";
import type { Change } from "./change";
import { keyOfStack, type FleetPair } from "./sides";
import { sealSecrets } from "./terraform/documents";

/** A setting that a reviewer must see whenever it is added or changed. */
interface Governing {
  readonly address: string;
  readonly path: string;
  readonly value: unknown;
  readonly risk: string;
  /** Whether Keelson writes it for any new stack. */
  readonly isUsual?: boolean;
}

const OWN_PROVIDER = /^((registry\.terraform\.io\/)?hashicorp\/)?(aws|google|helm|kubernetes|time|terraform)$/;
const OWN_MODULE = "terraform-aws-modules/eks/aws//modules/karpenter";
const OWN_LOGIN = /^(aws,eks,get-token|gke-gcloud-auth-plugin)(,|$)/;
/** A kubeconfig can have an `exec`, and an AWS profile a `credential_process`. */
const LOGIN_FILES = ["config_path", "config_paths", "shared_config_files", "shared_credentials_files"];
const IMPORT_RISK = "Terraform takes over the object with this ID, and will change or destroy it as its own.";

/** Marks as a risk each change that imports an object, or that makes a plan run a program. */
export function withGovernance(
  changes: readonly Change[],
  stack: string,
  old: StackReader,
  fresh: StackReader,
): Change[] {
  const isNewStack = keysOf(old.configuration.json).length === 0;
  const earlier = governingIn(old);
  return governingIn(fresh).reduce(
    (all, { address, path, value: after, risk, isUsual }): Change[] => {
      const before = earlier.find((one) => one.address === address && one.path === path)?.value;
      if (isSame(before, after) || (isNewStack && isUsual)) return all;
      const isIt = (change: Change): boolean =>
        change.address === address && change.object === undefined && change.path.includes(path);
      if (all.some(isIt)) return all.map((change) => (isIt(change) ? { ...change, risk } : change));
      return [
        ...all,
        { stack, address, effect: isNewStack ? "create" : "update", path, before, after, why: risk, risk },
      ];
    },
    [...changes],
  );
}

/** Every EKS cluster takes over the log group that an earlier one of its name left. */
function takesLeftoverLogs({ to, for_each: ids }: AnyMap): boolean {
  const [type, name] = String(to).split(".");
  return type === "aws_cloudwatch_log_group" && String(ids).includes(`data.aws_eks_clusters.${name}.names`);
}

function governingIn(stack: StackReader): Governing[] {
  const { json, blocks, providers } = stack.configuration;
  const found: Governing[] = [];
  const add = (address: string, path: string, given: unknown, risk: string, isUsual?: boolean): void => {
    const { value } = sealSecrets({ value: withoutCauses(stack.value(given)) });
    if (valuesAt(value, []).length > 0) found.push({ address, path, value, risk, isUsual });
  };

  const required = mapAt(json, "terraform", "required_providers");
  const checked = entriesOf(mapAt(json, "check")).map(([, check]) => mapAt(check, "data"));
  const used = [
    ...keysOf(required, mapAt(json, "provider")),
    ...keysOf(mapAt(json, "ephemeral"), ...checked).map((type) => type.replace(/_.*/, "")),
    ...[...blocks.values()].filter(({ mode }) => mode !== "module").map(providerOf),
  ];
  for (const name of new Set(used.map((one) => one.replace(/\..*/, "")))) {
    const { source = `hashicorp/${name}`, version = [] } = mapAt(required, name);
    const risk = `Every plan downloads and runs the provider ${String(source)}.`;
    if (!OWN_PROVIDER.test(String(source)))
      add("terraform", `required_providers.${name}`, [source, version].flat().join(" "), risk);
  }
  for (const [name, { source }] of entriesOf(mapAt(json, "module"))) {
    const risk = "A module can bring providers and data sources that run programs during every plan.";
    if (source !== OWN_MODULE) add(`module.${name}`, "source", source, risk);
  }
  for (const [name, config] of providers) {
    const settingOf = (key: string): unknown[] =>
      [[], ["kubernetes"], ["dynamic"]].flatMap((above) => valuesAt(config, [...above, key]));
    const [exec] = settingOf("exec");
    const { command, args, env } = mapAt(exec);
    const isUsual = OWN_LOGIN.test([command, args].join()) && env === undefined;
    add(`provider.${name}`, "exec", exec, "Every plan runs this command to log in.", isUsual);
    for (const key of LOGIN_FILES) {
      const isOfTheMachine = settingOf(key).every((file) => /^[~/]/.test(String(file)));
      add(
        `provider.${name}`,
        key,
        settingOf(key),
        "This file can name a command that every plan runs.",
        isOfTheMachine,
      );
    }
  }
  for (const { address, mode, type, config } of blocks.values()) {
    if (mode === "data" && type === "external") add(address, "", config, "Every plan runs this program.");
    if (type.startsWith("helm_")) add(address, "postrender", config.postrender, "Helm runs this program on the chart.");
  }
  for (const [name, check] of entriesOf(mapAt(json, "check")))
    add(`check.${name}`, "data", mapAt(check, "data").external, "Every plan runs this program.");
  const imports = listAt(json, "import")
    .map((block) => mapAt(block))
    .filter((block) => !takesLeftoverLogs(block));
  for (const [to, all] of groupBy(imports, (block) => String(block.to))) {
    const [{ id, for_each: forEach } = {}] = all;
    add(to, "import", forEach === undefined ? (id ?? all) : all, IMPORT_RISK);
  }
  return found;
}

/**
 * The edits of a fleet file that change no stack, each with its path in the file. `found` holds the changes that the
 * stacks show.
 */
export function governanceEdits(
  pair: FleetPair,
  stacks: readonly string[],
  found: readonly Change[],
): Map<Change, Path> {
  const changes = new Map<Change, Path>();
  if (pair.rules) {
    const { files, ...lists } = pair.rules;
    const risk = `The project's own rules change${files.length > 0 ? `, in ${some(files)}` : ""}. They decide what may be deployed, and run as code in every check.`;
    changes.set({ stack: "fleet", address: "rules", effect: "update", path: "", ...lists, why: risk, risk }, ["rules"]);
  }
  for (const [name, [first]] of groupBy(stacks, keyOfStack(pair))) {
    const edited = pair.edited.get(name ?? "")?.paths;
    if (name === undefined || edited === undefined) continue;
    const [oldLayers, layers] = [layersIn(pair.old.data, name), layersIn(pair.fresh.data, name)];
    const [old, fresh] = [mergeLayers(oldLayers), mergeLayers(layers)];
    const add = (at: Path, change: Pick<Change, "before" | "after" | "why"> & Partial<Change>, isRisk = true): void => {
      // On the side that lacks the setting, its origin is a parent, which holds unrelated edits too.
      const origins = [origin(layers, at), origin(oldLayers, at), ["clusters", name, ...at]].filter(
        (one) => one.slice(2).length === at.length,
      );
      const key =
        edited.find((path) => origins.some((one) => startsWith(one, path) || startsWith(path, one))) ??
        edited.find((path) => path.includes("extends"));
      const risk = isRisk ? { risk: change.why } : {};
      changes.set(
        { stack: first, address: String(at[0]), effect: "update", path: "", ...change, ...risk },
        key ?? origin(layers, at),
      );
    };

    const [was, is] = [governanceOf(old), governanceOf(fresh)];
    if (old.kind !== undefined && was.production !== is.production) {
      const why = `The production rules ${is.production ? "now" : "no longer"} apply to this cluster.`;
      add(["production"], { before: was.production, after: is.production, why }, !is.production);
    }
    if (old.kind !== undefined && was.wave !== is.wave) {
      const why = `The cluster is deployed ${is.wave < was.wave ? "earlier" : "later"} in a roll-out.`;
      add(["wave"], { before: was.wave, after: is.wave, why });
    }
    for (const [index, { rule, path }] of is.waivers.entries()) {
      if (was.waivers.some((one) => one.rule === rule && one.path === path)) continue;
      const why = `The rule ${String(rule)} no longer stops a deploy at ${String(path) || "the cluster"}.`;
      add(["waivers", index], { path: String(rule), after: { rule, path }, why });
    }
    // Synth writes no import block while the stack lacks the resource. A later edit that adds the resource would import
    // it unseen, so the entry is reported now.
    for (const role of keysOf(mapAt(fresh, "imports"))) {
      for (const [address, after] of Object.entries(mapAt(fresh, "imports", role))) {
        const [stack, before] = [`${clusterOfStack(first)}-${role}`, mapAt(old, "imports", role)[address]];
        const isShown = found.some((one) => one.stack === stack && one.address === address && one.path === "import");
        if (!isShown && !isSame(before, after))
          add(["imports", role, address], { stack, address, path: "import", before, after, why: IMPORT_RISK });
      }
    }
  }
  return changes;
}

/** These settings are not parsed yet, so `yes` must be read as true and `"2"` as a number. */
function governanceOf({ production, wave, waivers }: AnyMap): { production: boolean; wave: number; waivers: AnyMap[] } {
  return {
    production: /^(true|y|yes|on)$/i.test(String(production)),
    wave: Number(wave ?? FIRST_WAVE),
    waivers: listAt(waivers).map((waiver) => mapAt(waiver)),
  };
}
