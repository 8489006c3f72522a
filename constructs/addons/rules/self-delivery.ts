import { catalogue } from "..";
import type { Rule } from "../../core/rule";
import type { AddonSubject } from "./subject";

export const selfDelivery: Rule<AddonSubject> = {
  name: "argo-cd/self-delivery",
  severity: "error",
  summary: "Argo CD is asked to install itself.",
  *check({ definition, settings }) {
    if (definition !== catalogue["argo-cd"] || settings.delivery !== "argo-cd") return;
    yield {
      path: ["delivery"],
      message: "Nothing would be running to sync the Application that installs Argo CD.",
      fix: "Remove the key. Argo CD always arrives by Helm.",
    };
  },
};
