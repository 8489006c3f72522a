import type { TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import { selectorOf } from "../kubernetes/helm/chart";
import { AdoptionCheck } from "../kubernetes/helm/adoption-check.construct";

const NAME = "karpenter";

/** Stops the plan of Karpenter's first release when adopting would leave a second controller running. */
export function checkKarpenterAdoption(scope: Construct, first: TerraformResource, namespace: string): void {
  const selector = selectorOf({ releaseName: NAME, overrides: {} }, NAME);
  const { preconditions } = new AdoptionCheck(scope, "running", {
    addon: "Karpenter",
    releaseName: NAME,
    namespace,
    workloads: [{ kind: "Deployment", name: NAME, selector }],
    singleton: `${NAME}/controller`,
    // Its install guide has used both.
    usualNamespaces: [NAME, "kube-system"],
  });
  first.lifecycle = { ...first.lifecycle, precondition: [...(first.lifecycle?.precondition ?? []), ...preconditions] };
}
