import type { Rule } from "../../core";
import { controllerIsOnFargate } from "../placement";
import type { KarpenterSubject } from ".";

export const controllerIdentityOnFargate: Rule<KarpenterSubject> = {
  name: "karpenter/pod-identity-on-fargate",
  severity: "error",
  summary: "The controller runs on Fargate, where Pod Identity does not work.",
  *check({ karpenter, cluster }) {
    if (karpenter.identity !== "pod-identity" || !controllerIsOnFargate(karpenter, cluster)) return;
    yield {
      path: ["identity"],
      message:
        "A Fargate profile takes the controller's pods, and Fargate has no Pod Identity agent, so it would have no credentials.",
      fix: 'Use "irsa", or remove the key.',
    };
  },
};
