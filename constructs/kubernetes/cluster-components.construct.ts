import { TerraformStack } from "cdktf";
import { Construct, type IConstruct } from "constructs";
import { groupBy } from "../core/maps";
import type { Problem } from "../core/problem";
import type { Dependency } from "../terraform/component.construct";
import { checkOwners, type ClusterComponent, type Contribution } from "./order/components";

interface Member {
  readonly component: ClusterComponent;
  readonly stack: TerraformStack;
}

interface Registry {
  readonly members: Map<IConstruct, Member>;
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
  dependsOn: readonly Dependency[] = [],
): () => Problem[] {
  const { root, path: key } = construct.node;
  const app: Registry = registries.get(root) ?? { members: new Map() };
  registries.set(root, app);
  const stack = TerraformStack.of(construct);
  const awaited = dependsOn.map((one) =>
    (Construct.isConstruct(one) ? one.node.scopes : []).flatMap((scope) => app.members.get(scope) ?? []),
  );
  const awaits = awaited.flat().map(({ component }) => component.key);
  const awaitsUnknown = dependsOn.some((one, index) => awaited[index]?.length === 0 && !("facts" in one));
  const member = { component: { ...contribution, key, awaits, awaitsUnknown }, stack };
  app.members.set(construct, member);
  app.clashes = undefined;
  return () => (app.clashes ??= new Map(byCluster([...app.members.values()]).flatMap(clashesAmong))).get(member) ?? [];
}

/** A construct that names no cluster is on its stack's. Where a stack may reach several, it is judged alone. */
function byCluster(members: readonly Member[]): Member[][] {
  const homes = new Map<TerraformStack, object | undefined>();
  for (const [stack, inStack] of groupBy(members, (member) => member.stack)) {
    const clusters = [...new Set(inStack.flatMap(({ component }) => component.cluster ?? []))];
    const helmProviders = stack.allProviders().filter(({ terraformResourceType: type }) => type === "helm");
    homes.set(stack, clusters.length > 1 || helmProviders.length > 1 ? undefined : (clusters[0] ?? stack));
  }
  return [...groupBy(members, (member) => member.component.cluster ?? homes.get(member.stack) ?? member).values()];
}

function clashesAmong(members: readonly Member[]): [Member, Problem[]][] {
  // Stacks may be applied in an order that no construct states.
  const spansStacks = new Set(members.map(({ stack }) => stack)).size > 1;
  const components = members.map(({ component }) => (spansStacks ? { ...component, awaitsUnknown: true } : component));
  const checks = new Set([...components.flatMap((component) => component.checks ?? []), checkOwners]);
  // A rule that fails has no path, and the first construct reports it.
  const problems = groupBy(
    [...checks].flatMap((check) => check(components)),
    ({ path }) => path[1] ?? components[0]?.key,
  );
  return members.map((member) => [
    member,
    (problems.get(member.component.key) ?? []).map((problem) => ({ ...problem, path: problem.path.slice(2) })),
  ]);
}

/** An add-on's construct, as far as this layer can know it. */
interface AddonLike {
  readonly definition?: { readonly name: string; readonly apiGroups?: readonly string[] };
  readonly argoCd?: object;
}

/** The names of the add-ons among some dependencies that Argo CD delivers. */
export function lateAddonsIn(dependencies: readonly object[] = []): string[] {
  return dependencies.flatMap(({ definition, argoCd }: AddonLike) => (definition && argoCd ? definition.name : []));
}

/** The API groups of the add-ons among some dependencies. Those that Argo CD delivers arrive too late, unless they count. */
export function apiGroupsIn(dependencies: readonly object[] = [], { countsLate = false } = {}): string[] {
  return dependencies.flatMap(({ definition, argoCd }: AddonLike) =>
    argoCd && !countsLate ? [] : (definition?.apiGroups ?? []),
  );
}
