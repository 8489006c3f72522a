import type { AnyMap } from "../../constructs/core/maps";
import { worstFirst, type Change } from "./change";
import { isSame } from "../../constructs/core/differences";
import { judgeUpgrade } from "./kubernetes/karpenter";
import { labelOf } from "./kubernetes/objects";
import { shown } from "../../constructs/terraform/read/unknown";
import { StackComparison } from "./terraform/stack";

/** Terraform JSON by the name of its stack. */
export type Stacks = ReadonlyMap<string, AnyMap>;

/** Every change between two sets of stacks, the worst first, with secrets masked. */
export function diffStacks(before: Stacks, after: Stacks): Change[] {
  const names = [...new Set([...before.keys(), ...after.keys()])].sort();
  const stacks = names.map((name) => new StackComparison(name, before.get(name), after.get(name)));
  const direct = stacks
    .filter(({ name }) => !isSame(before.get(name), after.get(name)))
    .flatMap((stack) => stack.changes());
  const drifts = direct.flatMap((change) => upgradeDrift(change, stacks));
  return shown([...direct, ...drifts]).sort(worstFirst);
}

/** What a new Kubernetes version does to Karpenter's nodes, which are usually in another stack than the cluster. */
function upgradeDrift({ stack, address, path, before, after }: Change, stacks: readonly StackComparison[]): Change[] {
  if (!address.startsWith("aws_eks_cluster.") || path !== "version") return [];
  const cluster = stacks.find(({ name }) => name === stack)?.fresh.value(`\${${address}.name}`);
  return stacks
    .filter((other) => runsKarpenterOn(cluster, other))
    .flatMap((other) => {
      const held = other.objects();
      return held.flatMap(({ address: release, object }) => {
        const verdict = judgeUpgrade(
          object,
          held.map((one) => one.object),
        );
        const label = labelOf(object);
        return verdict
          ? [
              {
                stack: other.name,
                address: release,
                object: label,
                path: `${label}.status.amis`,
                before,
                after,
                ...verdict,
              },
            ]
          : [];
      });
    });
}

function runsKarpenterOn(cluster: unknown, { fresh }: StackComparison): boolean {
  return [...fresh.configuration.blocks.values()].some(
    (block) =>
      block.mode === "resource" &&
      block.address.startsWith("module.") &&
      fresh.attributes(block).cluster_name === cluster,
  );
}
