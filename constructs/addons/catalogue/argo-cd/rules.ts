import type { Rule } from "../../../core/rule";
import type { AddonRuleSubject } from "../../definition";

export const selfDelivery: Rule<AddonRuleSubject> = {
  name: "argo-cd/self-delivery",
  severity: "error",
  summary: "Argo CD is asked to install itself.",
  *check({ settings }) {
    if (settings.delivery !== "argo-cd") return;
    yield {
      path: ["delivery"],
      message: "Nothing would be running to sync the Application that installs Argo CD.",
      fix: "Remove the key. Argo CD always arrives by Helm.",
    };
  },
};
