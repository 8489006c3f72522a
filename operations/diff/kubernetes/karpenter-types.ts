import { fieldOf } from "../../../constructs/core/differences";
import type { Consequence, ResourceTypes, StackContents } from "../../../constructs/kubernetes/kind";
import type { ResourceEdit } from "../../../constructs/terraform/resource-type";
import { karpenterModule } from "../../../constructs/karpenter/model/module";
import { judgeControllerUpgrade, judgeNodeClass, judgeNodePool, judgeUpgrade } from "./karpenter";

export const karpenterTypes: ResourceTypes = {
  resources: {
    helm_release: { judge: ({ block, difference }) => judgeControllerUpgrade(block.config, difference) },
  },
  kinds: {
    "NodePool.karpenter.sh": {
      isClusterScoped: true,
      judge: judgeNodePool,
      holds: "nodes",
      loss: "Karpenter drains and deletes all of a deleted pool's nodes, whatever the budgets say.",
    },
    "EC2NodeClass.karpenter.k8s.aws": { isClusterScoped: true, judge: judgeNodeClass },
  },
  modules: [karpenterModule],
  consequences: upgradeDrift,
};

/** What a new Kubernetes version does to Karpenter's nodes, which are usually in another stack than the cluster. */
function upgradeDrift({ block, after, difference }: ResourceEdit, stacks: readonly StackContents[]): Consequence[] {
  if (block.type !== "aws_eks_cluster" || fieldOf(difference.steps) !== "version") return [];
  return stacks
    .filter((stack) => runsKarpenterOn(after.name, stack))
    .flatMap((stack) => {
      const all = stack.objects().map(({ object }) => object);
      return stack.objects().flatMap(({ address, object }) => {
        const verdict = judgeUpgrade(object, all);
        return verdict ? [{ stack: stack.name, address, object, field: "status.amis", ...verdict }] : [];
      });
    });
}

function runsKarpenterOn(cluster: unknown, { reader }: StackContents): boolean {
  return [...reader.configuration.blocks.values()].some(
    (block) =>
      block.mode === "resource" &&
      block.address.startsWith("module.") &&
      reader.attributes(block).cluster_name === cluster,
  );
}
