// Groups an app's constructs by cluster, and resolves and checks each group as a fleet file's cluster would be.
import { CloudBackend, RemoteBackend, TerraformModule, TerraformResource, TerraformStack } from "cdktf";
import type { IConstruct } from "constructs";
import { groupBy, isWaived, mapAt, runRules, startsWith, valueAt, withValue, type Problem, type Waiver } from "../core";
import { Component } from "../terraform/component.construct";
import { ANY_CLUSTER, resolveCluster, type Connection, type Platform } from "./cluster";
import type { Installable } from "./installable";
import type { Inventory } from "./objects/inventory";
import { appRules, checkResolved, clusterChecksOf } from "./order/rules";

/** A construct's role: a cluster has only `platform`, something installed has `installable`, and a provider has `connection`. */
export interface Part {
  /** Without one, the construct is on its stack's cluster. */
  readonly platform?: Platform;
  readonly installable?: Installable;
  readonly connection?: Omit<Connection, "isRemote">;
}

/** What the rules need to know of one construct. All paths are construct paths. */
export interface AppMember extends Part {
  readonly construct: IConstruct;
  readonly path: string;
  /** The construct that reports this one's problems. */
  readonly ownerPath: string;
  readonly isCluster: boolean;
  /** The Keelson constructs that it waits for, its own children included. */
  readonly dependsOn: readonly string[];
  /** Whether it also waits for a plain resource or module. */
  readonly awaitsUnknown: boolean;
  readonly waivers: readonly Waiver[];
  /** Its settings with their defaults, unless a parent has checked them. */
  readonly settings?: unknown;
}

/** Returns the problems by the path of the construct that reports them. `all` is every construct of the app. */
export function checkApp(members: readonly AppMember[], all: readonly IConstruct[]): Map<unknown, Problem[]> {
  // A construct that names no cluster is on its stack's. If the stack may reach several, the construct is checked alone.
  const stackClusters = new Map<TerraformStack, object | undefined>();
  for (const [stack, inStack] of groupBy(members, stackOf)) {
    const reached = new Set(inStack.flatMap((one) => (one.installable || one.connection ? (one.platform ?? []) : [])));
    const helmProviders = stack.allProviders().filter(({ terraformResourceType: type }) => type === "helm");
    stackClusters.set(stack, reached.size > 1 || helmProviders.length > 1 ? undefined : ([...reached][0] ?? stack));
  }
  const ownTypes = all
    .filter(({ node }) => !(node.scope instanceof Component))
    .flatMap((one) =>
      one instanceof TerraformResource ? one.terraformResourceType : one instanceof TerraformModule ? "module" : [],
    );
  const clusters = groupBy(members, (one) => one.platform ?? stackClusters.get(stackOf(one)) ?? one);
  const problems = [...clusters.values()].flatMap((cluster) => checkCluster(cluster, ownTypes));
  const platforms = members.flatMap(({ isCluster, platform, path }) =>
    isCluster && platform ? { ...platform, path: [path] } : [],
  );
  return groupBy([...problems, ...runRules(appRules, platforms)], ({ path }) => path[0]);
}

function stackOf({ construct }: AppMember): TerraformStack {
  return TerraformStack.of(construct);
}

function checkCluster(members: readonly AppMember[], ownTypes: readonly string[]): Problem[] {
  const platform = members.find((one) => one.platform)?.platform ?? ANY_CLUSTER;
  const installed = members.filter(({ installable }) => installable);
  const keys = new Set(installed.map(({ path }) => path));
  // Stacks may be applied in an order that no construct states.
  const spansStacks = new Set(installed.map(stackOf)).size > 1;
  const installables = installed.map((one): Installable => ({
    ...(one.installable as Installable),
    key: one.path,
    path: [one.ownerPath],
    dependsOn: one.dependsOn.filter((key) => keys.has(key)),
    awaitsUnknown: spansStacks || one.awaitsUnknown,
  }));
  const connected = members.find(({ connection }) => connection);
  const connection = connected?.connection && {
    ...connected.connection,
    isRemote: stackOf(connected).node.children.some(
      (one) => one instanceof CloudBackend || one instanceof RemoteBackend,
    ),
  };
  const cluster = resolveCluster({ platform, installables, ownTypes, connection });

  // The problem of a rule that throws has no path. The cluster reports it, or else the first construct.
  const at = [(members.find(({ isCluster }) => isCluster) ?? members[0])?.path ?? ""];
  const waivers = new Map(members.map((one) => [one.path, one.waivers]));
  const waived = ({ path: [owner, ...path], ...problem }: Problem): boolean =>
    isWaived({ ...problem, path }, waivers.get(String(owner)));
  const { problems, inventory } = checkResolved(cluster, waived, { at });
  return [
    ...problems.map((problem) => (problem.path.length > 0 ? problem : { ...problem, path: at })),
    ...runOwnChecks(members, inventory),
  ];
}

/** Runs the app's own rules on the constructs' settings, laid out as in a fleet file, and maps each problem back to its construct. */
function runOwnChecks(members: readonly AppMember[], inventory: Inventory): Problem[] {
  const checks = clusterChecksOf(members.flatMap(({ construct }) => construct.node.scopes));
  const own = members.filter(({ settings }) => settings !== undefined);
  const cluster = own.find(({ isCluster }) => isCluster);
  const reporter = cluster ?? own[0];
  if (checks.length === 0 || reporter === undefined) return [];

  const { kind, existing } = cluster ? inventory.cluster.platform : ANY_CLUSTER;
  let settings: unknown = { ...mapAt(cluster?.settings), kind, existing };
  const places = own.flatMap((one) => {
    if (one.installable === undefined) return [];
    const { path } = one.installable;
    // Two stacks may each have a release with the same ID. Auto Mode's pools merge into the cluster's own key.
    const place = path.length > 1 && valueAt(settings, path) ? [...path.slice(0, -1), one.path] : path;
    settings = withValue(settings, place, { ...mapAt(valueAt(settings, place)), ...mapAt(one.settings) });
    return [{ place, owner: one.path }];
  });
  return checks
    .flatMap((check) => check(inventory, mapAt(settings)))
    .map((problem) => {
      if (own.some(({ path }) => path === problem.path[0])) return problem;
      const { place = [], owner = reporter.path } = places.find((one) => startsWith(problem.path, one.place)) ?? {};
      return { ...problem, path: [owner, ...problem.path.slice(place.length)] };
    });
}
