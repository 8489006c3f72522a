import { TerraformStack } from "cdktf";
import type { Construct, IConstruct } from "constructs";
import type { AddonDefinition } from "../addons/definition";
import type { EksSite } from "../addons/on-eks";
import { groupBy } from "../core/maps";
import type { Problem } from "../core/problem";
import type { Contribution, ClusterComponent } from "../addons/rules/cluster-components";

interface Member {
  readonly component: ClusterComponent;
  readonly stack: TerraformStack;
  /** The EKS cluster that the construct was given. */
  readonly cluster?: EksSite;
}

interface Registry {
  readonly members: Member[];
  clashes?: Map<Member, Problem[]>;
}

const registries = new WeakMap<IConstruct, Registry>();

/**
 * Notes what a construct puts on its cluster. The result, called once the app is whole, gives the construct's clashes
 * with the others there, at paths that start at its props.
 */
export function registerOnCluster(
  construct: Construct,
  contribution: Contribution,
  cluster?: EksSite,
): () => Problem[] {
  const { root, path: key } = construct.node;
  const app = registries.get(root) ?? { members: [] };
  registries.set(root, app);
  const member = { component: { ...contribution, key }, stack: TerraformStack.of(construct), cluster };
  app.members.push(member);
  app.clashes = undefined;
  return () => (app.clashes ??= new Map(byCluster(app.members).flatMap(clashesAmong))).get(member) ?? [];
}

/** A construct that names no cluster is on its stack's. Where a stack may reach several, it is judged alone. */
function byCluster(members: readonly Member[]): Member[][] {
  const homes = new Map<TerraformStack, object | undefined>();
  for (const [stack, inStack] of groupBy(members, (member) => member.stack)) {
    const clusters = [...new Set(inStack.flatMap(({ cluster }) => cluster ?? []))];
    const helmProviders = stack.allProviders().filter(({ terraformResourceType: type }) => type === "helm");
    homes.set(stack, clusters.length > 1 || helmProviders.length > 1 ? undefined : (clusters[0] ?? stack));
  }
  return [...groupBy(members, (member) => member.cluster ?? homes.get(member.stack) ?? member).values()];
}

function clashesAmong(members: readonly Member[]): [Member, Problem[]][] {
  const { checkClusterComponents } =
    require("../addons/rules/cluster-components") as typeof import("../addons/rules/cluster-components");
  const cluster = members.find((member) => member.cluster)?.cluster;
  const components = members.map(({ component }) => component);
  const problems = checkClusterComponents(components, cluster && { facts: cluster.facts, identity: cluster.identity });
  // A rule that fails has no path, and the first construct reports it.
  return members.map((member) => [
    member,
    problems
      .filter(({ path }) => (path[1] ?? components[0]?.key) === member.component.key)
      .map((problem) => ({ ...problem, path: problem.path.slice(2) })),
  ]);
}

/** The names of the add-ons among some dependencies that Argo CD delivers. */
export function lateAddonsIn(dependencies: readonly object[] = []): string[] {
  return dependencies.flatMap((one) => {
    const { definition, argoCd } = one as { definition?: AddonDefinition; argoCd?: object };
    return definition && argoCd ? definition.name : [];
  });
}
