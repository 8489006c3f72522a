import { TerraformStack } from "cdktf";
import type { Construct, IConstruct } from "constructs";
import type { AddonDefinition } from "../addons/definition";
import type { EksSite } from "../addons/on-eks";
import { groupBy } from "../core/maps";
import type { Problem } from "../core/problem";
import type { Contribution, Resident } from "../rules/neighbours";

interface Member {
  readonly resident: Resident;
  readonly stack: TerraformStack;
  /** The EKS cluster that the construct was given. */
  readonly cluster?: EksSite;
}

interface Neighbourhood {
  readonly members: Member[];
  clashes?: Map<Member, Problem[]>;
}

const neighbourhoods = new WeakMap<IConstruct, Neighbourhood>();

/**
 * Notes what a construct puts on its cluster. The result, called once the app is whole, gives the construct's clashes
 * with the others there, at paths that start at its props.
 */
export function joinNeighbours(construct: Construct, contribution: Contribution, cluster?: EksSite): () => Problem[] {
  const { root, path: key } = construct.node;
  const app = neighbourhoods.get(root) ?? { members: [] };
  neighbourhoods.set(root, app);
  const member = { resident: { ...contribution, key }, stack: TerraformStack.of(construct), cluster };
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

function clashesAmong(neighbours: readonly Member[]): [Member, Problem[]][] {
  const { checkNeighbours } = require("../rules/neighbours") as typeof import("../rules/neighbours");
  const cluster = neighbours.find((member) => member.cluster)?.cluster;
  const residents = neighbours.map(({ resident }) => resident);
  const problems = checkNeighbours(residents, cluster && { facts: cluster.facts, identity: cluster.identity });
  // A rule that fails has no path, and the first construct reports it.
  return neighbours.map((member) => [
    member,
    problems
      .filter(({ path }) => (path[1] ?? residents[0]?.key) === member.resident.key)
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
