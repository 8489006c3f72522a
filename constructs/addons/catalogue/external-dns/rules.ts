import type { Rule } from "../../../core/rule";
import type { AddonRuleSubject } from "../../definition";

export const noDnsProvider: Rule<AddonRuleSubject<{ zones: string[] }>> = {
  name: "addons/no-dns-provider",
  severity: "error",
  summary: "external-dns has neither Route 53 zones nor another provider.",
  *check({ options, settings, cluster }) {
    if (options.zones.length > 0 || settings.statements.length > 0) return;
    const hasOwnRole =
      settings.roleArn !== undefined || settings.serviceAccount.existing || settings.identity === "none";
    if (hasOwnRole || settings.values.provider !== undefined) return;
    yield {
      path: [],
      message: "external-dns would start against Route 53 with no permission, and keep no record.",
      fix: `${cluster.platform === "eks" ? 'List the IDs of your hosted zones under "zones", or name' : "Name"} your DNS provider in values.provider.name.`,
    };
  },
};
