import { chosenAddons } from "../../addons";
import type { Rule } from "../../core";
import type { ClusterTemplateSpec } from "../template";

export const addonSetting: Rule<ClusterTemplateSpec> = {
  name: "cluster-api/addon-setting",
  severity: "error",
  summary: "An add-on in a template has a setting that the workflow would not act on.",
  *check(template) {
    for (const { definition, settings } of chosenAddons(template.addons)) {
      if (!Object.hasOwn(template.addons, definition.name)) continue;
      const idle = {
        delivery: settings.delivery === "argo-cd",
        adopt: settings.adopt,
        dependsOn: Boolean(settings.dependsOn?.length),
        identity: settings.identity !== undefined && settings.identity !== "none",
        roleArn: settings.roleArn !== undefined,
        roleName: settings.roleName !== undefined,
        statements: settings.statements.length > 0 && definition.usesInstanceProfile,
      };
      for (const [key] of Object.entries(idle).filter(([, isSet]) => isSet)) {
        yield {
          path: ["addons", definition.name, key],
          message: `The workflow installs add-ons with Helm, into a new cluster and with no role, so "${key}" would do nothing.`,
          fix: "Remove it.",
        };
      }
    }
  },
};
