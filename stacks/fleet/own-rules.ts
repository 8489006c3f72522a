// A project's own rules, and what they are shown of a cluster.
import type { Construct } from "constructs";
import * as z from "zod";
import { mapLeaves, once, valueAt, type AnyMap } from "../../constructs/core/maps";
import { maskText } from "../../constructs/core/masking";
import { parseSpec } from "../../constructs/core/parse";
import { formatPath, KeelsonError, OWN_RULE_FAILED, type Path, type Problem } from "../../constructs/core/problem";
import type { Rule, Waiver } from "../../constructs/core/rule";
import { addClusterCheck } from "../../constructs/kubernetes/order/rules";
import type { KubernetesObject, Taint } from "../../constructs/kubernetes/fields";
import type { Installed } from "../../constructs/kubernetes/installable";
import type { Inventory } from "../../constructs/kubernetes/objects/inventory";
import { contentsShape } from "../contents/schema";
import type { ClusterSpec } from "../kinds";

/** What a rule of your own gets. It is a copy. A value that only Terraform will know is a token: see `isToken`. */
export interface RuleSubject {
  /** The cluster's key in the fleet, or in an app its name. */
  readonly name: string;
  /** Its settings, after profiles, files and defaults. In an app, those of its constructs under the same keys. */
  readonly spec: ClusterSpec;
  /** What Keelson derives from the settings. */
  readonly resolved: {
    /** Every source of nodes. */
    readonly nodes: readonly RuleNodes[];
    /** Karpenter, the add-ons, the releases and all else that is put on the cluster. */
    readonly installed: readonly RuleInstalled[];
  };
  /** The objects of its manifests, and in `check` and `diff` those of each chart that is at hand. */
  readonly objects: readonly RuleObject[];
}

/** A node group, a NodePool, a GKE pool, or Fargate. */
export interface RuleNodes {
  /** Such as `node group` or `NodePool`. */
  readonly kind: string;
  /** Its key in the settings. */
  readonly name: string;
  /** Where its settings stand. It is empty where it has none. */
  readonly path: Path;
  /** All that it can launch, the cheapest first. */
  readonly instanceTypes: readonly string[];
  /** Whether it may launch others too, which Keelson cannot list. */
  readonly isIncomplete: boolean;
  /** Which of `on-demand`, `spot` and `reserved` it allows. */
  readonly capacityTypes: readonly string[];
  /** Its zones, where they are known. */
  readonly zones?: readonly string[];
  /** Its nodes' taints. */
  readonly taints: readonly Taint[];
}

/** One thing that is put on a cluster. */
export interface RuleInstalled {
  /** The key of a cluster that holds it, such as `addons` or `releases`. */
  readonly section: string;
  /** Where its settings stand. */
  readonly path: Path;
  /** Its namespace. */
  readonly namespace?: string;
  /** Its chart, after the mirrors. */
  readonly chart?: { readonly chart: string; readonly repository?: string; readonly version?: string };
  /** Its chart's final values, with all that Keelson adds. */
  readonly values: AnyMap;
  /** The images that its settings, the catalogue and its rendered chart name, after the mirrors. */
  readonly images: readonly { readonly address: string; readonly path: Path }[];
  /** Whether `objects` has all of its objects. It is false for a chart that was not rendered. */
  readonly hasAllObjects: boolean;
}

/** A Kubernetes object that will be applied. */
export interface RuleObject {
  /** The object itself. A chart's Secret holds digests in place of its values. */
  readonly object: KubernetesObject;
  /** Its own namespace, or else its release's. */
  readonly namespace: string;
  /** Where it stands in the settings. For a chart's object, that is the release or add-on. */
  readonly path: Path;
}

export type OwnRule = Rule<RuleSubject>;

/** Gives a rule its types. A module that `rules` names exports a list of these as its default. */
export function defineRule(rule: OwnRule): OwnRule {
  return rule;
}

/** A rule that knows where in the user's code an error of its own came from. */
export type LocatedRule = OwnRule & { placeOf(error: unknown): Pick<Problem, "file" | "line"> };

const ruleList = once(() =>
  z.array(
    z.looseObject({
      name: z.string().regex(/^[\w.-]+\/[\w./-]+$/, 'a name is written as "area/what-is-wrong"'),
      severity: z.enum(["error", "warning"]),
      summary: z.string(),
      check: z.custom((check) => typeof check === "function", "this must be a function"),
    }),
  ),
);
const finding = once(() =>
  z.object({ path: z.array(z.union([z.string(), z.number()])), message: z.string(), fix: z.string() }),
);

/** What is wrong with a list of rules, whose types nothing may have checked. `taken` gains their names. */
export function checkRuleList(rules: unknown, taken = new Set<string>()): Problem[] {
  const fix = 'Write "[defineRule({ name, severity, summary, *check() {…} })]".';
  const invalid = (message: string): Problem => ({ rule: "rules/invalid", severity: "error", path: [], message, fix });
  const { data, error } = ruleList().safeParse(rules);
  if (error) return error.issues.map((issue) => invalid(`This is no list of rules: ${describeIssue(issue)}.`));
  return data.flatMap(({ name }) =>
    taken.size < taken.add(name).size
      ? []
      : { ...invalid(`Two rules are named ${name}, so a waiver would turn off both.`), fix: "Rename one." },
  );
}

function describeIssue({ path, message }: z.core.$ZodIssue): string {
  return [formatPath(path as Path), message.replace(/^Invalid \w+: /, "")].filter(Boolean).join(": ");
}

/** Runs rules on every cluster that the constructs of an app or a stack make or use, when the app is synthesized. */
export function useRules(scope: Construct, rules: readonly OwnRule[]): void {
  const problems = checkRuleList(rules);
  if (problems.length > 0) throw new KeelsonError(problems);
  const defaults = parseSpec(z.object(contentsShape), {}).spec;
  const placeOf: LocatedRule["placeOf"] = (error) => framesOf(error).find(({ file }) => !isLibrary(file)) ?? {};
  const located = rules.map((rule) => ({ ...rule, placeOf }));
  addClusterCheck(scope, (inventory, settings) => {
    const name = inventory.cluster.platform.name ?? "";
    return runOwnRules(located, { name, spec: { ...defaults, ...settings } as ClusterSpec }, inventory);
  });
}

function isLibrary(file: string): boolean {
  return file.startsWith("node:") || /[/\\]node_modules[/\\]/.test(file);
}

/** The calls that an error came through, the innermost first. */
export function framesOf(error: unknown): { file: string; line: number; column: number }[] {
  const stack = String((Object(error) as Partial<Error>).stack);
  return Array.from(stack.matchAll(/^ +at (?:.*? \()?(.+):(\d+):(\d+)\)?$/gm), ([, file = "", line, column]) => ({
    file,
    line: Number(line),
    column: Number(column),
  }));
}

export function messageOf(error: unknown): string {
  return maskText(String((Object(error) as Partial<Error>).message ?? error)).split("\n")[0] ?? "";
}

/** Paths start at the cluster. */
export function runOwnRules(
  rules: readonly LocatedRule[],
  cluster: Pick<RuleSubject, "name" | "spec">,
  inventory: Inventory,
): Problem[] {
  if (rules.length === 0) return [];
  const subject = subjectOf(cluster, inventory);
  return rules.flatMap((rule): Problem[] => {
    const failed = (cause: string, error?: unknown): Problem[] => {
      const [message, fix] = [`The rule ${rule.name} could not decide: ${cause}`, "Mend the rule."];
      return [{ rule: OWN_RULE_FAILED, severity: "error", path: [], message, fix, ...rule.placeOf(error) }];
    };
    try {
      const result = rule.check(subject);
      if (!(Symbol.iterator in Object(result))) {
        // An async check that throws would end the process with its own stack trace.
        Promise.resolve(result).catch(() => {});
        return failed('it gives no findings. Write "*check()" and yield them, or return a list, without "async".');
      }
      const { data, error } = z.array(finding()).safeParse([...result]);
      if (error) return failed(`a finding is not { path, message, fix }: ${error.issues.map(describeIssue)[0]}.`);
      return data.map((found) => ({ rule: rule.name, severity: rule.severity, ...found }));
    } catch (error) {
      return failed(messageOf(error), error);
    }
  });
}

function hasAllObjects({ renderings }: Inventory, self: Installed): boolean {
  return self.chart === undefined || renderings.get(self)?.objects !== undefined;
}

/** Whether a waiver may be for what one of these rules finds in a chart that is not at hand. */
export function awaitsChart(rules: readonly OwnRule[], { rule, path }: Waiver, inventory: Inventory): boolean {
  const isNear = (own: string): boolean => path !== "" && (own.startsWith(path) || path.startsWith(own));
  return (
    rules.some(({ name }) => name === rule) &&
    inventory.cluster.installed.some((self) => !hasAllObjects(inventory, self) && isNear(formatPath(self.path)))
  );
}

/** The keys under which a source of nodes can stand. */
const NODE_KEYS: Readonly<Record<string, readonly Path[]>> = {
  NodePool: [
    ["karpenter", "nodePools"],
    ["autoMode", "nodePools"],
  ],
  "node group": [["nodeGroups"]],
  "node pool": [["nodePools"]],
};

/** Each part is made when a rule first reads it, and is a copy, so that no rule can change the stacks. */
function subjectOf({ name, spec }: Pick<RuleSubject, "name" | "spec">, inventory: Inventory): RuleSubject {
  const copy = <Value>(value: Value): Value => mapLeaves(value, (leaf) => leaf) as Value;
  // Objects from a chart's summary are left out. They have only some of their fields, so a rule would misjudge them.
  const isWhole = ({ origin }: { origin: string }): boolean => origin !== "summary";
  const nodes = once(() =>
    inventory.cluster.nodes().map(({ kind, name: key, machines, unknown, capacityTypes, zones, taints }) => ({
      ...copy({ kind, name: key, capacityTypes, zones, taints }),
      path: NODE_KEYS[kind]?.map((above) => [...above, key]).find((path) => valueAt(spec, path)) ?? [],
      instanceTypes: machines.map((machine) => machine.name),
      isIncomplete: unknown !== undefined || machines.length === 0,
    })),
  );
  const installed = once(() =>
    inventory.cluster.installed.map((self) => {
      const { section, path, namespace, chart, values } = self;
      const rendered = inventory
        .podOwners()
        .filter(({ owner, origin }) => owner === self && origin === "chart")
        .flatMap((one) =>
          one.containers.flatMap(({ container: { image }, path: at }) =>
            typeof image === "string" ? { address: image, path: inventory.pathOf(one, [...at, "image"]) } : [],
          ),
        );
      const named = self.images().map((image) => ({ ...image, path: [...path, ...image.path] }));
      const isRepeated = ({ address }: { address: string }): boolean =>
        named.some((one) => one.address === address.replace(/(:[\w.-]+)?(@.*)?$/, "") || one.address === address);
      return copy({
        ...{ section, path, namespace, values },
        chart: chart && { chart: chart.chart, repository: chart.repository, version: chart.version },
        images: [...named, ...rendered.filter((image) => !isRepeated(image))],
        hasAllObjects: hasAllObjects(inventory, self),
      });
    }),
  );
  const objects = once(() =>
    inventory.objects
      .filter(isWhole)
      .map((one) => copy({ object: one.object, namespace: one.namespace, path: inventory.pathOf(one) })),
  );
  return {
    name,
    spec: copy(spec),
    resolved: {
      get nodes() {
        return nodes();
      },
      get installed() {
        return installed();
      },
    },
    get objects() {
      return objects();
    },
  };
}
