// What the checks of every kind of cluster share: how they run, and how they tell the cluster's own objects from others'.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import {
  hasToken,
  KeelsonError,
  known,
  mapLeaves,
  minorsBehind,
  once,
  quote,
  refusal,
  valueAt,
  type AnyMap,
  type Finding,
  type Path,
  type Problem,
  type Severity,
} from "../../constructs/core";
import { inScratchFolder } from "../../constructs/core/files";
import { lookupOf } from "../../constructs/recovery";
import { isImported } from "../../constructs/terraform/read/configuration";
import type { StackReader } from "../../constructs/terraform/read/stack";
import type { Fleet } from "../../stacks/fleet/check";
import type { CheckedCluster } from "../../stacks/fleet/check-cluster";
import type { Purpose } from "../live/program";
import { StateBackend, terraformLine } from "../recover/backend";
import type { StackState } from "../recover/state";
import { isKnownText, readStack } from "../verify/stack";

export const UNCHECKED = "preflight/unchecked";

export const PURPOSE: Purpose = {
  area: "preflight",
  to: "look at the cloud",
  fix: "Log in with the read-only permissions that the manual's page on preflight lists.",
};

/** An error, unless it says otherwise. */
export interface LiveFinding extends Finding {
  readonly severity?: Severity;
}

/** A rule that asks the cloud or the cluster. */
export interface LiveRule<Subject> {
  readonly name: string;
  /** What the rule checks, in words for the message that says that it could not. */
  readonly about: string;
  check(subject: Subject): AsyncIterable<LiveFinding>;
}

/** Runs the rules concurrently. A rule that throws becomes an error, beside the findings that it had yielded. */
export async function runLiveRules<Subject>(rules: readonly LiveRule<Subject>[], subject: Subject): Promise<Problem[]> {
  const results = rules.map(async (rule) => {
    const problems: Problem[] = [];
    try {
      for await (const finding of rule.check(subject))
        problems.push({ rule: rule.name, severity: "error", ...finding });
    } catch (error) {
      problems.push(...unchecked(rule.about, error));
    }
    return problems;
  });
  return (await Promise.all(results)).flat();
}

export function unchecked(about: string, error: unknown, severity: Severity = "error"): Problem[] {
  if (!(error instanceof KeelsonError)) throw error;
  return error.problems.map(({ message, fix }) => ({
    rule: UNCHECKED,
    severity,
    path: [],
    message: `Not checked: ${about}. ${message}`,
    fix,
  }));
}

/** Looks at all items at once, and gives the findings in the items' order. One item's failure hides no other's finding. */
export async function* checkEach<Item>(
  items: Iterable<Item>,
  check: (item: Item) => AsyncIterable<LiveFinding>,
): AsyncIterable<LiveFinding> {
  const found = [...items].map((item) => ({ item, findings: [] as LiveFinding[] }));
  const results = await Promise.allSettled(
    found.map(async ({ item, findings }) => {
      for await (const finding of check(item)) findings.push(finding);
    }),
  );
  yield* found.flatMap(({ findings }) => findings);
  for (const result of results) if (result.status === "rejected") throw result.reason;
}

/** What a cloud says of a cluster. */
export interface CloudResult {
  readonly problems: readonly Problem[];
  /** The Kubernetes version that it runs, if it exists. */
  readonly version?: string;
  /** The version that it is about to move to. */
  readonly upgrade?: string;
}

/** The version that a running cluster is about to move to: the one that was asked for, or else the file's if that is newer. */
export function upgradeOf(running?: string, inFile?: string, to?: string): string | undefined {
  if (running === undefined) return undefined;
  return to ?? (minorsBehind(running, known(inFile) ?? running) > 0 ? inFile : undefined);
}

/** A text in the cluster's settings, and where it stands. */
export interface Setting {
  readonly path: Path;
  readonly value: string;
}

/** One cluster of a fleet, with its stacks as they would be deployed and the state of what has been. */
export class Deployment {
  /** What was passed over, because nobody can know it yet. */
  readonly skipped: Problem[] = [];
  private readonly stacks: { name: string; reader: StackReader }[];
  private readonly leaves: { path: Path; value: unknown }[] = [];

  constructor(
    fleet: Fleet,
    readonly cluster: CheckedCluster,
    private readonly options: { readonly outdir: string; readonly beforeRecover?: boolean },
  ) {
    const { writeFleet } =
      require("../../stacks/output/write.construct") as typeof import("../../stacks/output/write.construct");
    this.stacks = inScratchFolder("preflight", (out) =>
      Object.keys(writeFleet({ ...fleet, clusters: [cluster] }, out).stacks).map((name) => ({
        name,
        reader: readStack(JSON.parse(readFileSync(join(out, "stacks", name, "cdk.tf.json"), "utf8")) as AnyMap),
      })),
    );
    mapLeaves(cluster.spec, (value, path) => this.leaves.push({ path, value }));
  }

  /** The attributes of the resources of a type that an apply makes, if it has not yet. */
  planned(type: string, stacks = this.stacks): AnyMap[] {
    return stacks.flatMap(({ reader }) =>
      reader
        .resources(type)
        .filter(({ address, config }) => config.count !== 0 && !isImported(address, reader.configuration))
        .map((block) => reader.attributes(block)),
    );
  }

  /** A provider's configuration, after `transform`. It is the same in all stacks. */
  provider(name: string): AnyMap {
    return this.stacks[0]?.reader.provider(name) ?? {};
  }

  /** Whether the stacks look up something of a type. */
  looksUp(type: string): boolean {
    return this.stacks.some(({ reader }) =>
      [...reader.configuration.blocks.values()].some((block) => block.mode === "data" && block.type === type),
    );
  }

  /** The attributes of the objects of a type in the cluster's state. Ask only where the answer matters: it may need Terraform. */
  async applied(type: string): Promise<AnyMap[]> {
    return (await this.states()).flatMap((state) => state.objects(type));
  }

  /**
   * The severity of a missing resource that the file names. It is a warning if the state mentions the resource, because
   * this apply may not need it again.
   */
  async severityOfMissing(value: string): Promise<Severity> {
    const states = await this.states().catch(() => []);
    return states.some((state) => state.mentions(value)) ? "warning" : "error";
  }

  /** Whether `recover` will decide who owns an object before the apply. It skips an empty state, and a state in Terraform Cloud. */
  async leavesToRecover(type: string, isIt: (planned: AnyMap) => boolean): Promise<boolean> {
    if (!this.options.beforeRecover || !lookupOf(type)?.isUnique) return false;
    const states = await this.states();
    return this.stacks.some(
      (stack, at) =>
        this.planned(type, [stack]).some(isIt) && !states[at]?.isEmpty && this.backendOf(stack).kind !== "cloud",
    );
  }

  /** The texts at these dotted paths, in which `*` is any key and a list's index is left out. */
  settings(...patterns: string[]): Setting[] {
    const matches = (keys: Path, pattern: string[]): boolean =>
      keys.length === pattern.length && pattern.every((step, index) => step === "*" || step === keys[index]);
    return this.leaves.flatMap(({ path, value }) => {
      const keys = path.filter((step) => typeof step === "string");
      const isMeant = typeof value === "string" && patterns.some((pattern) => matches(keys, pattern.split(".")));
      return isMeant && this.knows(path, value) ? [{ path, value }] : [];
    });
  }

  /** The path of the setting that holds a name. For a derived name, it is the path of the cluster's name. */
  pathOfName(name: string): Path {
    return (
      this.leaves.find(({ path, value }) => value === name && /(name|arn|^\d+)$/i.test(`${path.at(-1)}`))?.path ?? [
        "name",
      ]
    );
  }

  /** The key of a Helm release, where the file has one by its name. */
  pathOfRelease(name: string): Path {
    return (
      [
        ["releases", name],
        ["addons", name],
      ].find((path) => valueAt(this.cluster.spec, path)) ?? []
    );
  }

  /** Whether a value can be checked. One that cannot is reported. */
  knows(path: Path, value: unknown): boolean {
    if (!hasToken(value)) return true;
    const fix = "For a variable, set TF_VAR_NAME in the environment.";
    this.skip(path, "what depends on this value, which only Terraform knows", fix);
    return false;
  }

  skip(path: Path, what: string, fix: string): void {
    this.skipped.push({ rule: UNCHECKED, severity: "warning", path, message: `Not checked: ${what}.`, fix });
  }

  private readonly states = once(() => Promise.all(this.stacks.map((stack) => this.stateOf(stack))));

  private folderOf(name: string): string {
    return join(this.options.outdir, "stacks", name);
  }

  private backendOf({ name, reader }: Deployment["stacks"][number]): StateBackend {
    return new StateBackend({ folder: this.folderOf(name), json: reader.configuration.json });
  }

  /** It never runs `terraform init`, which makes a workspace in Terraform Cloud and a file in a GCS bucket. */
  private async stateOf(stack: Deployment["stacks"][number]): Promise<StackState> {
    const { name } = stack;
    const [folder, backend] = [this.folderOf(name), this.backendOf(stack)];
    if (backend.kind === "local" || existsSync(join(folder, process.env.TF_DATA_DIR ?? ".terraform")))
      return backend.read();
    const fix = `Synthesize the fleet, and run "${terraformLine(folder, ["init"])}".`;
    throw refusal(UNCHECKED, `Only the state of ${name} shows what is this cluster's own, and it cannot be read.`, fix);
  }
}

/** A resource type whose objects need a name that no other has. */
export interface UniqueName<Subject> {
  readonly type: string;
  readonly noun: string;
  /** @default "name" */
  readonly attribute?: string;
  exists(subject: Subject, name: string, planned: AnyMap): Promise<unknown>;
}

export function nameTaken<Subject extends { readonly deployment: Deployment }>(
  kinds: readonly UniqueName<Subject>[],
): LiveRule<Subject> {
  return {
    name: "preflight/name-taken",
    about: "whether the names are free",
    check(subject) {
      const { deployment } = subject;
      const all = kinds.flatMap((kind) => deployment.planned(kind.type).map((planned) => ({ kind, planned })));
      return checkEach(all, async function* ({ kind: { type, noun, attribute = "name", exists }, planned }) {
        const name = planned[attribute];
        if (!isKnownText(name)) return;
        const isIt = (one: AnyMap): boolean => one[attribute] === name;
        const isOwn = deployment.applied(type).then((objects) => objects.some(isIt));
        // An unreadable state is an error only if the name is taken, so `isOwn` is awaited a second time.
        if ((await isOwn.catch(() => false)) || !(await exists(subject, name, planned)) || (await isOwn)) return;
        const isUndecided = await deployment.leavesToRecover(type, isIt);
        yield {
          severity: isUndecided ? "warning" : "error",
          path: deployment.pathOfName(name),
          message: `The ${noun} ${quote(name)} exists, and this cluster's state does not hold it.`,
          fix: isUndecided
            ? "If a killed apply made it, the deploy imports it. Otherwise the deploy stops before it applies."
            : 'Choose another name, delete it, or list it under "imports". After a killed apply, run "keelson recover".',
        };
      });
    },
  };
}

/** What a quota allows, and what all its users have taken, this cluster included. */
export interface Quota {
  readonly name: string;
  readonly limit: number;
  readonly used: number;
  /** How to get more. */
  readonly fix: string;
}

/** `needed` is what the cluster does not have yet. */
export function* shortfall({ name, limit, used, fix }: Quota, needed: number, path: Path): Iterable<LiveFinding> {
  if (needed <= 0 || used + needed <= limit) return;
  yield { path, message: `This needs ${needed} more of the quota ${name}, where ${used} of ${limit} are in use.`, fix };
}
