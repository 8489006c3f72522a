import { catalogue } from "..";
import { statementsOf } from "../plan";
import type { Rule } from "../../core/rule";
import type { AddonSubject } from "./subject";

export const noDnsProvider: Rule<AddonSubject> = {
  name: "addons/no-dns-provider",
  severity: "error",
  summary: "external-dns has neither Route 53 zones nor another provider.",
  *check(addon) {
    const { definition, settings, cluster } = addon;
    if (definition !== catalogue["external-dns"] || statementsOf(addon, cluster).length > 0) return;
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
